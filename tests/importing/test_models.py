"""What holds for every format: the round trip, matching columns, logits, and damage."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates import InputError, TruthTable, export_model, load_model, read_table, save_model, train
from gates.backends.registry import backend_names
from gates.importing import import_arrays, import_model
from tests.export.models import KINDS, awkwardly_named_model, constructed_model, random_model

SUFFIXES = [".gates", ".zip", ".onnx", ".java"]
XOR = [np.ones((2, 2)), [0, -1], [[1], [-2]]]


@pytest.fixture(params=SUFFIXES)
def exported(request, tmp_path):
    def export(model):
        export_model(model, path := tmp_path / f"Model{request.param}")
        return path

    return export


def relabelled(table, inputs, outputs):
    return TruthTable.from_arrays(table.rows, table.cells, inputs=inputs, outputs=outputs)


def test_every_kind_of_model_comes_back(exported):
    for model in [*(random_model(*kind) for kind in KINDS), awkwardly_named_model()]:
        imported = import_model(exported(model), model.table)
        assert imported.exact
        assert imported.origin.notes == ()
        rows = model.table.rows
        np.testing.assert_allclose(imported.values(rows), model.values(rows), 2e-5, 2e-5)


def test_a_constructed_model_comes_back_weight_for_weight(exported):
    model = constructed_model(12, 16)
    imported = import_model(exported(model), model.table)
    assert imported.exact
    assert np.array_equal(imported.network.parameters(), model.network.parameters())


def test_no_backend_is_said_to_have_trained_it(exported, tmp_path):
    save_model(import_model(exported(train("xor")), "xor"), tmp_path / "saved")
    origin = load_model(tmp_path / "saved").origin
    assert origin.backend not in backend_names()
    assert (origin.outcome, origin.steps, origin.recipe) == ("imported", 0, None)


def test_one_changed_cell_is_found(exported):
    model = train("adder:2")
    cells = model.table.cells.copy()
    cells[5, 1] ^= 1
    changed = TruthTable.from_arrays(None, cells, inputs=model.inputs, outputs=model.outputs)
    imported = import_model(exported(model), changed)
    assert [row.inputs for row in imported.verification.first_wrong] == ["0101"]
    assert "made for a table whose names or cells differ" in imported.origin.notes[0]


def test_columns_are_matched_by_name(exported):
    model = random_model("tanh", inputs=list("pqrst"), outputs=list("xyz"))
    table, inputs, outputs = model.table, [2, 0, 1, 4, 3], [1, 2, 0]
    shuffled = TruthTable.from_arrays(
        table.rows[:, inputs], table.cells[:, outputs], inputs=list("rpqts"), outputs=list("yzx")
    )
    assert import_model(exported(model), shuffled).exact
    assert not import_model(exported(model), shuffled, by_position=True).exact


def test_other_names_are_refused_unless_matched_by_position(exported):
    model = random_model("tanh", inputs=list("pqrst"), outputs=list("xyz"))
    renamed = relabelled(model.table, list("pqrsu"), list("xyz"))
    with pytest.raises(InputError, match="only the network has 't', and only the table has 'u'"):
        import_model(exported(model), renamed)
    assert import_model(exported(model), renamed, by_position=True).exact


def test_columns_that_nobody_named_go_by_position(exported):
    unnamed, named = random_model("tanh"), random_model("tanh", inputs=list("pqrst"))
    assert import_model(exported(unnamed), named.table).exact
    assert import_model(exported(named), unnamed.table).exact
    with pytest.raises(InputError, match="the inputs differ"):  # a and b have plainly moved
        import_model(exported(unnamed), relabelled(unnamed.table, list("bapqr"), None))


@pytest.mark.parametrize("by_position", [False, True])
def test_a_table_of_another_size_is_refused(exported, by_position):
    with pytest.raises(InputError, match=r"only the table has 'c'|but the table has 3"):
        import_model(exported(train("xor")), "01101001", by_position=by_position)


@pytest.mark.parametrize("suffix", [".gates", ".onnx", ".java"])
def test_a_file_that_takes_its_own_bits_has_no_logits(tmp_path, suffix):
    model = random_model("identity")
    export_model(model, path := tmp_path / f"Model{suffix}")
    with pytest.raises(InputError, match="ends in a threshold"):
        import_model(path, model.table, logits=True)


@pytest.mark.parametrize("suffix", [".gates", ".zip"])
def test_a_file_saved_under_any_name_is_recognised(tmp_path, suffix):
    export_model(train("xor"), path := tmp_path / f"model{suffix}")
    assert import_model(path.rename(tmp_path / "model.bin"), "xor").exact


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, suffix):
    model = random_model("leaky-relu")
    export_model(model, path := tmp_path / f"Model{suffix}")
    whole = path.read_bytes()

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=3))
    def check(at, junk):
        path.write_bytes(whole[:at] + junk + whole[at + len(junk) :])
        with contextlib.suppress(InputError):
            assert import_model(path, model.table).network.is_finite

    check()
    for cut in (0, 1, len(whole) // 2):
        path.write_bytes(whole[:cut])
        with pytest.raises(InputError, match=path.name):
            import_model(path, model.table)


def test_arrays_with_and_without_biases():
    model = import_arrays(XOR, ["relu", "linear"], read_table("xor"))
    assert (model.exact, model.layers, model.backend) == (True, [2, 2, 1], "imported")
    assert not import_arrays(XOR, ["relu", "linear"], "or").exact


def test_arrays_are_copied_and_keep_their_precision():
    source = random_model("leaky-relu")
    weights = [array.copy() for array in source.weights]
    model = import_arrays(weights, ["leaky_relu"] * 3, source.table, slope=0.3)
    weights[0] += 1
    assert model.network.dtype == np.float32
    assert np.array_equal(model.values(source.table.rows), source.values(source.table.rows))


def test_logits_are_suggested_but_never_assumed():
    weights = [[[0.2], [0.2]], [-0.3]]
    model = import_arrays(weights, ["linear"], "and")
    assert not model.exact
    assert "--logits" in model.origin.notes[0]
    assert import_arrays(weights, ["linear"], "and", logits=True).exact
    with pytest.raises(InputError, match="ends in sigmoid"):
        import_arrays(weights, ["sigmoid"], "and", logits=True)


@pytest.mark.parametrize(
    ("weights", "activations", "message"),
    [
        ([], [], "at least one layer"),
        (XOR, ["relu"], "a list of 2 activations"),
        (XOR, ["relu", "gelu"], "unknown activation 'gelu'"),
        (XOR, ["leaky_relu", "linear"], "give the slope"),
        ([np.ones((3, 3, 1, 8))], ["relu"], r"weights\[0\] has shape \(3, 3, 1, 8\)"),
        ([np.ones((2, 1)), [0], [1]], ["relu"], r"weights\[2\] has shape \(1,\)"),
        ([np.ones((2, 3)), np.ones((1, 3))], ["relu"] * 2, r"layer 2 has weights of shape \(1, 3"),
        ([[[1], [1, 2]]], ["relu"], "not a rectangular array"),
        ([[[np.nan], [1]]], ["relu"], "not a number"),
        ([np.ones((3, 1))], ["relu"], "the network has 3 inputs"),
        ([np.broadcast_to(0.0, (2, 2**40))], ["relu"], "too many parameters"),
    ],
)
def test_bad_arrays_are_refused(weights, activations, message):
    with pytest.raises(InputError, match=message):
        import_arrays(weights, activations, "xor")
