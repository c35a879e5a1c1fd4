"""Good requests to every RPC, spoiled by hypothesis a few fields or bytes at a time."""

import resource
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import grpc
import hypothesis
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from hypothesis import strategies as st

from benchmarks.soak.rig import HANG_SECONDS, MIB, Server, Trial
from gates.export import FORMATS as EXPORTS
from gates.network import ACTIVATIONS
from gates.presets import PRESETS
from gates.tables.read import FORMATS
from gates.v1 import gates_pb2 as pb
from gates_server.kserve.v2 import inference_pb2 as oip

MEMORY_CAP = 2048 * MIB  # for each process
_CLEAR = {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "RESOURCE_EXHAUSTED"}
_EXAMPLES_AT_ONCE = 1000  # hypothesis slows as its record of examples grows

_MATRIX = {"rows": 4, "columns": 2, "data": b"\x1b"}
_COLUMN = {"rows": 4, "columns": 1, "data": b"\x60"}
_CSV = {"content": b"a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "format": "csv"}
_TABLES = [
    {"text": "y = a ^ b", "inputs": ["a", "b"]},
    {"rows": {"inputs": ["00", "01", "11"], "outputs": ["0", "1", "-"]}},
    {"packed": {"inputs": _MATRIX, "outputs": _COLUMN, "dont_cares": _COLUMN}},
    {"file": _CSV, "reading": {"outputs": {"count": 1}}},
]
_XOR = {"text": "xor"}
_RECIPE = {"hidden": [2], "steps": 3, "loss": {}, "optimizer": {"name": "adam"}, "start": {}}
_GIVEN = {
    "name": "given",
    "weights": [{"rows": [{"values": [1]}] * 2}],
    "biases": [{"values": [0]}],
}
_TENSOR = {"name": "input", "datatype": "FP32", "shape": [1, 2]}
_GOOD = [
    *(pb.TrainRequest(name="new", table=table) for table in _TABLES),
    *(pb.DescribeTableRequest(table=table) for table in _TABLES),
    pb.TrainRequest(name="new", table=_XOR, recipe=_RECIPE),
    pb.TrainRequest(name="new", table=_XOR, recipe=_RECIPE, validation=_TABLES[1]),
    pb.TrainRequest(name="new", table=_XOR, recipe={"hidden": [0], "steps": 1, "start": _GIVEN}),
    pb.TrainStreamRequest(request={"name": "new", "table": _XOR}),
    pb.PredictRequest(name="xor", rows=["01"]),
    pb.PredictRequest(name="xor", packed_rows=_MATRIX, include_values=True),
    pb.PredictRequest(name="xor", named_rows=[{"inputs": {"a": True, "b": False}}]),
    pb.PredictRequest(name="xor", file=_CSV),
    pb.ScoreRequest(name="xor", table=_TABLES[1]),
    pb.CheckParityRequest(table=_XOR, recipe=_RECIPE, backends=["numpy", "numpy"]),
    pb.CheckParityRequest(models=[{"name": "xor"}] * 2, backends=["numpy", "numpy"]),
    pb.GetModelRequest(name="xor"),
    pb.DownloadModelRequest(name="xor", format="java", file_stem="Xor"),
    pb.ListModelsRequest(page_size=2),
    pb.PromoteModelRequest(name="xor", version=1),
    pb.DeleteModelRequest(name="new"),
    oip.ModelInferRequest(model_name="xor", inputs=[_TENSOR], raw_input_contents=[bytes(8)]),
    oip.ModelInferRequest(
        model_name="xor",
        inputs=[_TENSOR | {"contents": {"fp32_contents": [0, 1]}}],
        outputs=[{"name": "bits"}],
    ),
    oip.ModelMetadataRequest(name="xor"),
    oip.ModelReadyRequest(name="xor", version="1"),
]

# Words that mean something somewhere, and so get past the first check.
_WORDS = [
    *EXPORTS, *FORMATS, *ACTIVATIONS, *PRESETS,
    "", " ", "0", "1", "-", "01", "a", "y", "numpy", "float32", "given", "sgd", "BOOL", "INT64",
    "first", "adder:2", "adder:99", "parity:0", "0xE8", "../x", "\0", "\n", "a" * 300, "9" * 5000,
    "(" * 5000, ".i 2000000000\n.o 1\n",
]  # fmt: skip


def _integers(bits: int, signed: bool = True) -> st.SearchStrategy[int]:
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return st.integers(max(low, -2), 9) | st.sampled_from([low, high]) | st.integers(low, high)


_VALUES: dict[int, st.SearchStrategy[Any]] = {
    FieldDescriptor.TYPE_BOOL: st.booleans(),
    FieldDescriptor.TYPE_BYTES: st.binary(max_size=40),
    FieldDescriptor.TYPE_STRING: st.sampled_from(_WORDS) | st.text(max_size=20),
    FieldDescriptor.TYPE_DOUBLE: st.floats(),
    FieldDescriptor.TYPE_FLOAT: st.floats(width=32),
    FieldDescriptor.TYPE_INT32: _integers(32),
    FieldDescriptor.TYPE_INT64: _integers(64),
    FieldDescriptor.TYPE_UINT32: _integers(32, signed=False),
    FieldDescriptor.TYPE_UINT64: _integers(64, signed=False),
}


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def _spoil(draw: st.DrawFn, message: Message) -> None:
    """Change one field, more often one that is set, at any depth."""
    fields = [*message.DESCRIPTOR.fields, *[field for field, _ in message.ListFields()] * 3]
    field = fields[draw(_below(len(fields)))]
    value = getattr(message, field.name)
    if draw(_below(10)) == 9:
        message.ClearField(field.name)
    elif field.message_type and field.message_type.GetOptions().map_entry:
        value[draw(_VALUES[FieldDescriptor.TYPE_STRING])]  # looking a key up adds it
    elif field.is_repeated:
        place = draw(_below(len(value) + 1))
        if field.message_type:
            _spoil(draw, value[place] if place < len(value) else value.add())
        else:
            value[:] = [*value[:place], draw(_VALUES[field.type]), *value[place + 1 :]]
    elif field.message_type:
        _spoil(draw, value)
    else:
        setattr(message, field.name, draw(_VALUES[field.type]))


@st.composite
def _calls(draw: st.DrawFn) -> tuple[str, bytes]:
    good = _GOOD[draw(_below(len(_GOOD)))]
    request = type(good).FromString(good.SerializeToString())
    for _ in range(1 + draw(_below(3))):
        _spoil(draw, request)
    data = request.SerializeToString()
    if draw(_below(10)) == 9:
        place = draw(_below(len(data) + 1))
        data = data[:place] + draw(st.binary(max_size=4)) + data[place + 1 :]
    ours = good.DESCRIPTOR.file is pb.DESCRIPTOR
    service = "gates.v1.GatesService" if ours else "inference.GRPCInferenceService"
    return f"/{service}/{good.DESCRIPTOR.name.removesuffix('Request')}", data


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def run(folder: Path, count: int, seed: int) -> Trial:
    statuses = Counter[str]()

    def send(call: tuple[str, bytes]) -> None:
        method, data = call
        try:
            list(channel.unary_stream(method)(data, HANG_SECONDS))
            status = "OK"
        except grpc.RpcError as failure:
            status = failure.code().name
            if status not in _CLEAR:
                print(
                    f"{status} from {method}({data[:300]!r}): {failure.details()}", file=sys.stderr
                )
        statuses[status] += 1
        if status == "OK" and method.endswith("DeleteModel"):  # it may have been ours
            server.client.train("y = a ^ b", name="xor")

    # Small limits, since some requests are still good, and would train.
    limits = {"max_seconds": 0.02, "max_parameters": 10_000, "max_steps": 1000}
    with (
        Server(folder, cap_memory, max_trainings=1, niceness=0, **limits) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        server.client.train("y = a ^ b", name="xor")
        while (left := count - statuses.total()) > 0 and server.process.poll() is None:
            settings = hypothesis.settings(
                max_examples=min(left, _EXAMPLES_AT_ONCE),
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            test = settings(hypothesis.given(_calls())(lambda call: send(call)))
            hypothesis.seed(f"{seed} {left}")(test)()
        alive = server.process.poll() is None
        lines = server.log.read_text().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if " INFO " not in line)
    return Trial(
        f"{statuses.total():,} generated requests, in {MEMORY_CAP // MIB:,} MiB a process",
        ", ".join(f"{number:,} `{status}`" for status, number in statuses.most_common())
        + ("" if alive else "; the server died"),
        alive and statuses.keys() <= _CLEAR,
    )
