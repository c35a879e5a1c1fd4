import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import gates
from gates import InputError
from gates.model_file import decode_model, encode_model


@pytest.fixture(scope="module")
def stored():
    return encode_model(gates.train("seven-segment"))


@pytest.mark.parametrize("options", [{}, {"preset": "keras-relu"}, {"preset": "perceptron"}])
@pytest.mark.parametrize("source", ["xor", "seven-segment"])
def test_a_model_comes_back_whole(source, options, tmp_path):
    model = gates.train(source, **options)
    gates.save_model(model, tmp_path / "model.gates")
    loaded = gates.load_model(tmp_path / "model.gates")
    assert (loaded.origin, loaded.verification) == (model.origin, model.verification)
    assert np.array_equal(loaded.table.cells, model.table.cells)
    assert loaded.table == model.table
    assert np.array_equal(loaded.loss_history, model.loss_history)
    assert np.array_equal(loaded.values(model.table.rows), model.values(model.table.rows))


def test_format_1_keeps_opening():
    model = gates.load_model(Path(__file__).parent / "data" / "format-1.gates")
    assert model.table == gates.read_table("full-adder")
    assert gates.verify(model.network, model.table).exact
    assert model.origin.recipe.hidden == (4,)


def test_a_newer_format_is_refused_untouched(stored, tmp_path):
    tensors = safetensors.numpy.load(stored)
    manifest = json.loads(tensors["manifest"].tobytes()) | {"gates_format": 2}
    tensors["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    path, newer = tmp_path / "newer.gates", safetensors.numpy.save(tensors)
    path.write_bytes(newer)
    with pytest.raises(InputError, match=r"newer\.gates: .*newer Gates"):
        gates.load_model(path)
    assert path.read_bytes() == newer


@given(st.data())
def test_a_damaged_file_is_refused(stored, data):
    place = data.draw(st.integers(0, len(stored) - 1))
    flipped = stored[:place] + bytes([stored[place] ^ 0x10]) + stored[place + 1 :]
    for damaged in (flipped, stored[:place]):
        with pytest.raises(InputError):
            decode_model(damaged)


def test_a_failed_save_leaves_the_old_file(stored, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.gates"
    path.write_bytes(stored)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        gates.save_model(gates.train("xor"), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == stored


def test_a_verified_model_cannot_be_changed():
    model = gates.train("xor")
    for array in (model.weights[0], model.table.cells):
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1
