import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper, parser

from gates import InputError, LimitError, TruthTable
from gates.arrays import all_rows
from gates.importing import import_model

REAL = Path(__file__).with_name("onnx")
HALF_ADDER = TruthTable.from_arrays(None, [[0, 0], [0, 1], [0, 1], [1, 0]])
ANY_TABLE = TruthTable.from_arrays(None, np.zeros((8, 3)))
CONSTANTS = {
    "w": np.random.default_rng(0).normal(size=(3, 3)).astype(np.float32),
    "b": np.float32([0.3, -0.2, 0.6]),
    "zero": np.float32(0),
    "one": np.float32(1),
    "half": np.float32(0.5),
    "column": np.float32([[1], [-2], [1.5]]),
    "rows": np.int64([-1, 3]),
    "flat": np.int64([-1]),
    "yes": np.True_,
}


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("pytorch-dynamo", HALF_ADDER),
        ("pytorch-torchscript", HALF_ADDER),
        ("pytorch-one-row", HALF_ADDER),
        ("keras", HALF_ADDER),
        ("sklearn-binary", "xor"),
        ("sklearn-scaled", "xor"),
        ("sklearn-multilabel", HALF_ADDER),
        ("sklearn-multiclass", TruthTable.from_arrays(None, np.eye(4))),
        ("sklearn-regressor", "xor"),
        ("sklearn-regressor-2", HALF_ADDER),
    ],
)
def test_what_real_tools_write_gives_the_values_that_onnxruntime_does(name, table):
    model = import_model(REAL / f"{name}.onnx", table)
    assert model.exact
    session = onnxruntime.InferenceSession(REAL / f"{name}.onnx")
    [port], rows = session.get_inputs(), all_rows(2).astype(model.network.dtype)
    batches = rows if len(port.shape) == 1 else [rows]
    values = [session.run(None, {port.name: batch})[-1] for batch in batches]
    if isinstance(values[0], list):  # of a ZipMap
        values = [list(row.values()) for row in values[0]]
    expected = np.reshape(values, (4, -1))[:, -len(model.outputs) :]
    np.testing.assert_allclose(model.values(rows), expected, atol=1e-5)


def test_logits():
    model = import_model(REAL / "pytorch-logits.onnx", HALF_ADDER, logits=True)
    assert model.exact
    whole = import_model(REAL / "pytorch-torchscript.onnx", HALF_ADDER)
    assert np.array_equal(model.values(all_rows(2)), whole.values(all_rows(2)))


def graph(body, signature="(float[N, 3] x) => (float[N, M] y)", opset=13):
    header = f'<ir_version: 8, opset_import: ["": {opset}]>'
    model = parser.parse_model(f"{header} g {signature} {{ {body.replace(';', ' ')} }}")
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), name)
        for name, value in CONSTANTS.items()
        if name in used
    )
    return model


@pytest.fixture
def read(tmp_path):
    def read_model(model, table=ANY_TABLE):
        (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString())
        return import_model(path, table)

    return read_model


@pytest.mark.parametrize(
    "body",
    [
        "y = Gemm<alpha=2.0, beta=-0.5, transB=1>(x, w, b)",
        "t = Transpose(w); u = Identity(t); h = MatMul(x, u); y = Add(b, h)",
        "h = MatMul(x, w); y = Gemm(h, w, b)",
        "h = Sub(x, half); i = Div(h, b); j = Gemm(i, w, b); k = Mul(b, j); y = Sub(one, k)",
        "h = Gemm(x, w, b); i = Tanh(h); j = Mul(i, b); k = Add(j, one); y = MatMul(k, w)",
        "h = Gemm(x, w, b); i = Relu(h); y = Softmax(i)",
        "h = Gemm(x, w, b); y = HardSigmoid<alpha=0.3, beta=0.4>(h)",
        "h = Gemm(x, w, b); i = Clip(h, zero, half); y = MatMul(i, w)",
        "h = Gemm(x, w, b); y = Clip(h, zero)",
        "h = Gemm(x, w, b); y = LeakyRelu(h)",
        "h = Gemm(x, w, b); i = Greater(h, half); j = Cast<to=1>(i); y = MatMul(j, w)",
        "h = Reshape(x, rows); i = Dropout(h, half); y = MatMul(i, w)",
        "c = Constant<value_floats=[1.0, 2.0, 3.0]>(); h = MatMul(x, w); y = Mul(h, c)",
        "h = MatMul(x, column); i = Reshape(h, flat); y = Sigmoid(i)",
        "unused = Erf(x); y = MatMul(x, w)",
    ],
)
def test_everything_that_changes_the_outputs_is_honoured(read, body):
    model, rows = graph(body), all_rows(3)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    expected = session.run(None, {"x": rows.astype(np.float32)})[0].reshape(8, -1)
    imported = read(model, TruthTable.from_arrays(None, expected > 0.5))
    np.testing.assert_allclose(imported.values(rows), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (graph("h = Conv(x, w); i = Relu(h); y = MatMul(i, w)"), "'Conv'"),
        (graph("all, last = LSTM(x, w, w); y = MatMul(last, w)"), "'LSTM'"),
        (graph("h = MatMul(x, w); y = BatchNormalization(h, b, b, b, b)"), "'BatchNormalization'"),
        (graph("h = MatMul(x, w); i = Erf(h); y = Mul(h, i)"), "'Erf'"),
        (graph("h = MatMul(x, w); y = com.acme.Relu(h)"), "'com.acme.Relu'"),
        (graph("h = MatMul(x, w); y = Add(h, x)"), "joins 2 computed values"),
        (graph("h = MatMul(x, w); y = Softmax<axis=0>(h)"), "mix the rows"),
        (graph("h = MatMul(x, column); i = Squeeze(h); y = Softmax(i)"), "mix the rows"),
        (graph("y = Gemm<transA=1>(x, w)"), "by a constant matrix"),
        (graph("y = MatMul(w, x)"), "by a constant matrix"),
        (graph("h = MatMul(x, w); y = Div(one, h)"), "first operand is a constant"),
        (graph("h = MatMul(x, w); y = Add(h, column)"), r"shape \(3, 1\) for 3 units"),
        (graph("h = MatMul(x, w); y = Div(h, zero)"), "infinite"),
        (graph("h = MatMul(x, w); y = Cast<to=7>(h)"), "rounds the values"),
        (graph("h = MatMul(x, w); y = Clip(h, half, one)"), r"clips to \[0.5, 1\]"),
        (graph("h = MatMul(x, w); y = Dropout(h, half, yes)"), "training mode"),
        (graph("h = MatMul(x, w); kept, y = Dropout(h)"), "by-product"),
        (graph("h = Reshape(x, flat); y = MatMul(h, w)"), "does not keep the shape"),
        (graph("h = MatMul(x, w); y = ArgMax<axis=1>(h)"), "only a class"),
        (graph("y = Relu(x)"), "no dense layer"),
        (graph("h = Relu(y); y = MatMul(h, w)"), "not yet defined"),
        (graph("y = MatMul(x, w)", opset=6), "opset is 6"),
        (graph("y = MatMul(x, w)", "(float[N, 2, 3] x) => (float[N] y)"), "input has shape"),
        (graph("y = MatMul(x, w)", "(float[3] x, float[3] z) => (float[3] y)"), "2 inputs"),
        (
            graph("y = MatMul(x, w); z = Tanh(y)", "(float[3] x) => (float[3] y, float[3] z)"),
            "different layers",
        ),
    ],
)
def test_everything_else_is_refused_by_name(read, model, message):
    with pytest.raises(InputError, match=message):
        read(model)


@pytest.mark.parametrize(
    ("dims", "message"),
    [([2**31, 2**31], "too many parameters"), ([-1, 3], "impossible"), ([3, 4], "malformed")],
)
def test_a_shape_that_lies_is_refused(read, dims, message):
    model = graph("y = MatMul(x, w)")
    model.graph.initializer[0].dims[:] = dims
    with pytest.raises(InputError, match=message):
        read(model)


def test_a_small_file_cannot_ask_for_a_large_network(read):
    model = graph("h = MatMul(x, w); i = Relu(h); y = Tanh(i)")
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.ones((3, 10**5), "f"), "w"))
    with pytest.raises(LimitError, match="parameters"):
        read(model)


def test_a_flood_of_empty_messages_is_refused_before_parsing(tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(b"\x72\0" * 10**6)  # metadata_props
    with pytest.raises(LimitError, match="fields"):
        import_model(path, "xor")


@pytest.mark.parametrize(
    ("location", "offset", "message"),
    [
        ("../outside.data", 0, "only one .data file, in the model's own folder"),
        ("{outside}", 0, "only one .data file, in the model's own folder"),
        ("private.txt", 0, "only one .data file"),
        ("link.data", 0, "not a plain file"),
        ("missing.data", 0, "not a plain file"),
        ("inside.data", 1, "cut short"),
        ("inside.data", -1, "cut short"),
    ],
)
def test_external_data_stays_beside_the_model(tmp_path, location, offset, message):
    (folder := tmp_path / "folder").mkdir()
    (outside := tmp_path / "outside.data").write_bytes(CONSTANTS["w"].tobytes())
    shutil.copy(outside, folder / "private.txt")
    shutil.copy(outside, folder / "inside.data")
    (folder / "link.data").symlink_to(outside)

    model = graph("y = MatMul(x, w)")
    [tensor] = model.graph.initializer
    onnx.external_data_helper.set_external_data(tensor, location.format(outside=outside))
    tensor.external_data.add(key="offset", value=str(offset))
    tensor.ClearField("raw_data")
    assert tensor.data_location == TensorProto.EXTERNAL
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=message):
        import_model(folder / "model.onnx", ANY_TABLE)
