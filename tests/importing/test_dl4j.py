import io
import json
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gates import InputError, LimitError, TruthTable
from gates.export import export_bytes
from gates.export.nd4j import encode_vector
from gates.importing import dl4j, import_model
from tests.export.jvm import run_with_dl4j
from tests.export.models import assert_same_values, random_model

MODEL = random_model("relu")
ANY_TABLE = TruthTable.from_arrays(None, np.zeros((8, 2)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder of zips from the real ModelSerializer."""
    folder = tmp_path_factory.mktemp("saved")
    run_with_dl4j(Path(__file__).with_name("SaveNetworks.java"), folder)
    return folder


@pytest.mark.full
@pytest.mark.parametrize(
    "name",
    [
        *("SIGMOID", "TANH", "HARDTANH", "RELU", "LEAKYRELU", "IDENTITY", "SOFTMAX"),
        *("HARDSIGMOID", "RELU6", "relu-max", "relu-slope", "double", "unbiased", "frozen"),
        *("separate-layers", "standardized", "min-max"),
    ],
)
def test_a_real_zip_gives_the_values_that_dl4j_does(saved, name):
    values = np.array(json.loads((saved / f"{name}.json").read_text()))
    assert np.ptp(values, axis=0).max() > 0.01
    model = import_model(saved / f"{name}.zip", TruthTable.from_arrays(None, values > 0.5))
    assert model.exact
    assert_same_values(values, model)


@pytest.mark.full
def test_a_slope_keeps_the_precision_of_float32_as_everywhere_in_gates(saved):
    values = json.loads((saved / "double-leaky.json").read_text())
    model = import_model(saved / "double-leaky.zip", ANY_TABLE)
    np.testing.assert_allclose(model.values(ANY_TABLE.rows), values, atol=1e-7)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("GELU", "layer 0 .*'GELU'"),
        ("batch-norm", "layer 0 is 'BatchNormalization'"),
        ("layer-norm", "hasLayerNorm"),
        ("relu-threshold", "threshold"),
        ("half", "'HALF'"),
        ("labels", "fitLabel"),
        ("graph", "ComputationGraph"),
        ("preprocessor", "CnnToFeedForwardPreProcessor"),
    ],
)
def test_a_real_zip_with_more_than_dense_layers_is_refused_by_name(saved, name, message):
    with pytest.raises(InputError, match=message):
        import_model(saved / f"{name}.zip", ANY_TABLE)


@pytest.fixture
def edited(tmp_path):
    """Writes our own export with some entries replaced, or some settings of its first layer."""

    def edit(entries=(), method=zipfile.ZIP_DEFLATED, **settings):
        original = zipfile.ZipFile(io.BytesIO(export_bytes(MODEL, "dl4j")))
        contents = {name: original.read(name) for name in original.namelist()}
        configuration = json.loads(contents["configuration.json"])
        configuration["confs"][0]["layer"] |= settings
        contents |= {"configuration.json": json.dumps(configuration)} | dict(entries)
        with zipfile.ZipFile(path := tmp_path / "edited.zip", "w", method) as archive:
            for name, content in contents.items():
                if content is not None:
                    archive.writestr(name, content)
        return path

    return edit


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"@class": "org.deeplearning4j.nn.conf.layers.LSTM"}, "layer 0 is 'LSTM'"),
        ({"@class": "com.acme.DenseLayer"}, "'com.acme.DenseLayer'"),
        ({"activationFn": {"@class": "com.acme.ActivationReLU"}}, "'com.acme.ActivationReLU'"),
        ({"activationFn": None}, "no activationFn"),
        ({"hasBias": False}, "the layers have 82 parameters, but the zip 89"),
        ({"nin": -5}, "has -5 inputs"),
        ({"nin": "five"}, "Expected `int`"),
        ({"nin": 2**40}, "too many parameters"),
        ({"entries": {"configuration.json": None}}, "not a DL4J model"),
        ({"entries": {"configuration.json": "{}"}}, "no dense layer"),
        ({"entries": {"configuration.json": '{"a":' + "[" * 10**5}}, "not as DL4J 1.0 writes"),
        ({"entries": {"coefficients.bin": encode_vector(np.ones(89))[:-1]}}, "cut short"),
        ({"entries": {"coefficients.bin": encode_vector(np.full(89, np.inf))}}, "infinite"),
        ({"entries": {"preprocessor.bin": b"\xac\xed"}}, "serialised Java object"),
        ({"entries": {"normalizer.bin": b"\0\nNORMALIZER\0\0\0\1\0\6CUSTOM"}}, "'CUSTOM'"),
        ({"entries": {"gates.json": '{"inputs": ["a"], "outputs": []}'}}, "do not fit"),
        ({"entries": dict.fromkeys(map(str, range(2000)), "")}, "too many entries"),
        ({"method": zipfile.ZIP_BZIP2}, "compressed in a way"),
    ],
)
def test_a_bad_zip_is_refused(edited, changes, message):
    with pytest.raises(InputError, match=message):
        import_model(edited(**changes), MODEL.table)


@pytest.mark.parametrize("entry", ["configuration.json", "coefficients.bin", "normalizer.bin"])
@pytest.mark.parametrize("honest", [True, False])
def test_a_bomb_is_never_inflated(edited, entry, honest):
    size = 2**25
    path = edited({entry: bytes(size)})
    data = path.read_bytes()
    if not honest:
        data = data.replace(struct.pack("<I", size), struct.pack("<I", 99))
    tracemalloc.start()
    try:
        with pytest.raises(LimitError if honest else InputError):
            dl4j.read(data, path)
        assert tracemalloc.get_traced_memory()[1] < size / 4
    finally:
        tracemalloc.stop()


def test_two_entries_of_one_name_are_refused(edited):
    with zipfile.ZipFile(path := edited(), "a") as archive, pytest.warns(UserWarning, match="Dup"):
        archive.writestr("configuration.json", "{}")
    with pytest.raises(InputError, match="same name"):
        import_model(path, MODEL.table)
