import json

import numpy as np
import onnx
import onnxruntime
import pytest

from gates import InputError, export_model, train
from gates.export import export_bytes
from tests.export.models import (
    KINDS,
    awkwardly_named_model,
    constructed_model,
    one_unit_model,
    random_model,
)


def run(model):
    data = export_bytes(model, "onnx")
    onnx.checker.check_model(data, full_check=True)
    rows = model.table.rows.astype(np.float32)
    return onnxruntime.InferenceSession(data).run(["values", "bits"], {"input": rows})


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_onnxruntime_computes_what_the_model_does(kind):
    model = random_model(*kind)
    values, bits = run(model)
    np.testing.assert_allclose(values, model.values(model.table.rows), 2e-5, 2e-5)
    assert (bits == model.table.cells)[model.table.cells >= 0].all()


def test_learned_and_constructed_models_are_exact():
    for model in (train("adder:3"), constructed_model(12, 3)):
        assert np.array_equal(run(model)[1], model.table.cells)


def test_the_signature_and_the_metadata():
    model = awkwardly_named_model()
    session = onnxruntime.InferenceSession(export_bytes(model, "onnx"))
    ports = [*session.get_inputs(), *session.get_outputs()]
    assert [(port.name, port.type, port.shape) for port in ports] == [
        ("input", "tensor(float)", ["N", 4]),
        ("values", "tensor(float)", ["N", 2]),
        ("bits", "tensor(bool)", ["N", 2]),
    ]
    metadata = session.get_modelmeta().custom_metadata_map
    assert tuple(json.loads(metadata["gates.inputs"])) == model.inputs
    assert tuple(json.loads(metadata["gates.outputs"])) == model.outputs
    assert metadata["gates.table_sha256"] == model.table.digest


@pytest.mark.parametrize(("weight", "bias"), [(1e-12, 0.5), (2e300, -1e300)])
def test_an_export_that_would_change_a_bit_is_refused(tmp_path, weight, bias):
    model = one_unit_model(weight, bias, "identity", "float64")
    assert model.exact
    (path := tmp_path / "model.onnx").write_text("the last good export")
    with pytest.raises(InputError, match="output 'y' would change on row '1'"):
        export_model(model, path)
    assert path.read_text() == "the last good export"
