"""The Open Inference Protocol, through Triton's own client and messages."""

import json
import re
import subprocess

import grpc
import numpy as np
import onnxruntime
import pytest
import tritonclient.grpc as triton
from tritonclient.grpc import service_pb2 as oip
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub
from tritonclient.utils import np_to_triton_dtype

import gates
from gates.export import export_bytes
from tests.service.support import ROOT, refusal

ADDER = gates.read_table("adder:2")
ROW = {"name": "input", "datatype": "BOOL", "shape": [1, 4]}


@pytest.fixture
def stock(server, client):
    client.train(ADDER, name="adder")
    with triton.InferenceServerClient(server.address) as stock:
        yield stock


@pytest.fixture
def infer(server, stock):
    with grpc.insecure_channel(server.address) as channel:
        yield GRPCInferenceServiceStub(channel).ModelInfer


def tensors(rows):
    tensor = triton.InferInput("input", rows.shape, np_to_triton_dtype(rows.dtype))
    return [tensor.set_data_from_numpy(rows)]


def test_raw_tensors_give_what_the_onnx_export_gives(stock, client):
    session = onnxruntime.InferenceSession(export_bytes(client.fetch_model("adder"), "onnx", "a"))
    values, bits = session.run(["values", "bits"], {"input": ADDER.rows.astype(np.float32)})
    for dtype in ("?", "f2", "f4", "f8", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"):
        result = stock.infer("adder", tensors(ADDER.rows.astype(dtype)), request_id="7")
        np.testing.assert_array_equal(result.as_numpy("bits"), bits, strict=True)
        np.testing.assert_allclose(result.as_numpy("values"), values, atol=1e-5, strict=True)
    assert np.array_equal(bits, ADDER.cells)
    assert (result.get_response().id, result.get_response().model_version) == ("7", "1")

    metadata = stock.get_model_metadata("adder")
    assert [(t.name, t.datatype, t.shape) for t in [*metadata.inputs, *metadata.outputs]] == [
        (t.name, {"tensor(float)": "FP32", "tensor(bool)": "BOOL"}[t.type], [-1, t.shape[1]])
        for t in [*session.get_inputs(), *session.get_outputs()]
    ]


@pytest.mark.parametrize(("datatype", "field"), [("BOOL", "bool"), ("FP32", "fp32")])
def test_typed_contents_are_answered_in_kind(infer, client, datatype, field):
    contents = {f"{field}_contents": ADDER.rows.ravel().tolist()}
    tensor = ROW | {"datatype": datatype, "shape": [16, 4], "contents": contents}
    response = infer(oip.ModelInferRequest(model_name="adder", inputs=[tensor]))
    values, bits = response.outputs
    assert not response.raw_output_contents
    assert (bits.shape, bits.contents.bool_contents) == ([16, 3], ADDER.cells.ravel().tolist())
    expected = client.values("adder", ADDER.rows).ravel()
    np.testing.assert_allclose(values.contents.fp32_contents, expected, atol=1e-6)


def test_every_version_answers(stock, client):
    for gate in ("xor", "and"):
        client.train(gate, name="m")
    row, only_bits = tensors(np.ones((1, 2), bool)), [triton.InferRequestedOutput("bits")]
    results = [stock.infer("m", row, version, only_bits) for version in ("1", "2", "")]
    assert [result.as_numpy("bits").item() for result in results] == [False, True, True]
    assert results[0].as_numpy("values") is None
    assert stock.get_model_metadata("m").versions == ["1", "2"]
    assert stock.get_model_metadata("m", "1").versions == ["1"]
    assert [stock.is_model_ready("m", version) for version in ("", "1", "3")] == [True, True, False]
    assert not stock.is_model_ready("other")


def test_the_server_describes_itself_and_takes_an_empty_batch(stock):
    assert (stock.is_server_live(), stock.is_server_ready()) == (True, True)
    assert stock.get_server_metadata().name == "gates"
    assert stock.infer("adder", tensors(ADDER.rows[:0])).as_numpy("bits").shape == (0, 3)


def typed(datatype, **contents):
    return {
        "inputs": [ROW | {"datatype": datatype, "contents": contents}],
        "raw_input_contents": [],
    }


def test_bad_requests_name_their_field(infer):
    good = {"model_name": "adder", "inputs": [ROW], "raw_input_contents": [bytes(4)]}
    assert infer(oip.ModelInferRequest(**good)).raw_output_contents[1] == bytes(3)
    for change, field, cause in [
        ({"model_name": "other"}, "model_name", "no model named"),
        ({"model_version": "2"}, "model_version", "no version 2"),
        ({"model_version": "latest"}, "model_version", "a number"),
        ({"inputs": []}, "inputs", "one tensor"),
        ({"inputs": [ROW | {"name": "x"}]}, "inputs", "named input"),
        ({"inputs": [ROW | {"datatype": "BYTES"}]}, "inputs", "unknown datatype"),
        ({"inputs": [ROW | {"shape": [4]}]}, "inputs", "[N, 4], not [4]"),
        ({"inputs": [ROW | {"shape": [-1, 4]}]}, "inputs", "[N, 4]"),
        ({"inputs": [ROW | {"shape": [2**62, 4]}]}, "inputs", "too many rows"),
        ({"inputs": [ROW | {"contents": {"bool_contents": [0] * 4}}]}, "inputs", "once"),
        ({"raw_input_contents": [bytes(3)]}, "inputs", "4 bytes, not 3"),
        ({"raw_input_contents": [b"\0\0\2\0"]}, "inputs", "input[0, 2] is 2"),
        (typed("FP32", fp32_contents=[0, 1, 0.5, 1]), "inputs", "is 0.5"),
        (typed("FP32", fp32_contents=[0, 1, np.nan, 1]), "inputs", "is nan"),
        (typed("UINT8", uint_contents=[0, 1, 256, 1]), "inputs", "is 256"),
        (typed("FP32", bool_contents=[0] * 4), "inputs", "4 fp32_contents, not 0"),
        ({"outputs": [{"name": "logits"}]}, "outputs", "unknown output"),
        ({"outputs": [{"name": "bits"}] * 2}, "outputs", "twice"),
        (
            {"outputs": [{"name": "values", "parameters": {"classification": {"int64_param": 1}}}]},
            "outputs",
            "not supported",
        ),
    ]:
        status, _, blamed, message = refusal(infer, oip.ModelInferRequest(**good | change))
        assert status == ("NOT_FOUND" if cause.startswith("no ") else "INVALID_ARGUMENT")
        assert (blamed, cause in message) == (field, True), message


def documented(language, address):
    page = (ROOT / "docs/inference-protocol.md").read_text()
    return re.search(f"```{language}\n(.*?)```", page, re.S)[1].replace("127.0.0.1:50051", address)


def test_the_documented_program_works(server, client, capsys):
    client.train("xor", name="xor")
    exec(documented("python", server.address), {})
    assert capsys.readouterr().out.split() == ["[[", "True]", "[False]]"]


@pytest.mark.full
def test_grpcurl_finds_the_service_by_reflection(server, client):
    client.train("xor", name="xor")
    answer = json.loads(subprocess.check_output(documented("sh", server.address), shell=True))
    assert list(answer["outputs"][0]["contents"].values()) == [[True, False]]
