"""Predict and Train beside MLServer, an empty echo and onnxruntime: `python -m benchmarks.serving`.

MLServer pins an older protobuf, so it needs an environment of its own, with `mlserver` and
`mlserver-sklearn`. Set GATES_MLSERVER_PYTHON to that environment's Python.

Every peer runs the very weights that Gates serves, and must give the same bits. The contenders for
a piece of work take turns, and each figure is a median. Requests are made beforehand, and no two
in a row are alike.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import Any

import grpc
import numpy as np
import onnxruntime
from google.protobuf.empty_pb2 import Empty
from tritonclient.grpc import service_pb2, service_pb2_grpc

import gates
from benchmarks import echo
from gates.arrays import Bits, as_text
from gates.client import Client
from gates.export import export_bytes
from gates.export.onnx import BITS, INPUT
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire.bits import pack
from gates.wire.prediction import bits_of

Work = Callable[[], object]
Row = tuple[str, str, float, float]

BATCH = 65_536
TURNS = 12
TURN_SECONDS = 0.03
MLSERVER, ECHO = "MLServer with scikit-learn", "an empty grpcio echo"
# Its quickest for one client: no hop to a worker, and no logs, metrics or batching.
MLSERVER_SETTINGS = {
    "host": "127.0.0.1",
    "parallel_workers": 0,
    "debug": False,
    "metrics_endpoint": None,
    "grpc_max_message_length": 2**30,
}


def tables() -> dict[str, gates.TruthTable]:
    """The server tabulates the first network's function, and runs the second for every call."""
    rows = np.random.default_rng(0).integers(0, 2, (4096, 32))
    wide = gates.TruthTable.from_arrays(rows, rows[:, :16].sum(axis=1) > rows[:, 16:].sum(axis=1))
    return {"adder": gates.read_table("adder:8"), "wide": wide}


def measure() -> list[Row]:
    """For each comparison: the work, the peer, our seconds and the peer's seconds."""
    if not (python := os.environ.get("GATES_MLSERVER_PYTHON")):
        raise SystemExit("set GATES_MLSERVER_PYTHON to a Python with mlserver and mlserver-sklearn")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address, ours = stack.enter_context(gates_server(folder))
        models = {}
        with Client(address) as client:
            for name, table in tables().items():
                client.train(table, name=name)
                models[name] = client.fetch_model(name)
        theirs = stack.enter_context(mlserver(python, folder, models))
        empty = stack.enter_context(echo_server())

        results = []
        for name, model in models.items():
            results += compare_predictions(name, model, ours, theirs, empty)
        xor = pb.TrainRequest(name="xor", table={"text": "xor"})
        return results + compare(
            "Train XOR over gRPC, stored", lambda: ours.Train(xor), {ECHO: empty}
        )


def compare_predictions(
    name: str, model: gates.Model, ours: GatesServiceStub, theirs: Any, empty: Work
) -> Iterator[Row]:
    label = f"{len(model.inputs)} inputs"
    rows = np.random.default_rng(1).integers(0, 2, (BATCH, len(model.inputs)), np.uint8)
    batches, expected = [rows, rows[::-1].copy()], model.predict(rows)
    packed = [pb.PredictRequest(name=name, packed_rows=pack(batch)) for batch in batches]
    session = onnxruntime.InferenceSession(export_bytes(model, "onnx"))
    feeds = [{INPUT: batch.astype(np.float32)} for batch in batches]
    answers = {
        "Gates": bits_of(ours.Predict(packed[0])),
        MLSERVER: np.frombuffer(
            theirs.ModelInfer(infer_request(name, rows, "raw")).raw_output_contents[0], np.int64
        ),
        "onnxruntime": session.run([BITS], feeds[0])[0],
    }
    for who, answer in answers.items():
        # A row that the table lacks may fall on the threshold, where rounding decides.
        if np.count_nonzero(answer.reshape(expected.shape) != expected) > 2:
            raise SystemExit(f"{who} gives other bits for {label}")

    singles = [pb.PredictRequest(name=name, rows=[row]) for row in as_text(rows[:512])]
    yield from compare(
        f"One-row Predict over gRPC, {label}",
        each(ours.Predict, singles),
        {MLSERVER: quickest_form(theirs, name, rows[:512, None]), ECHO: empty},
    )
    yield from compare(
        f"A {BATCH:,}-row Predict over gRPC, {label}",
        each(ours.Predict, packed),
        {MLSERVER: quickest_form(theirs, name, batches)},
    )
    yield from compare(
        f"The same batch in-process, {label}",
        each(model.predict, batches),
        {"onnxruntime": each(lambda feed: session.run([BITS], feed), feeds)},
        pause=0.05,  # onnxruntime's threads spin for a while after a call
    )


def quickest_form(theirs: Any, name: str, batches: Iterable[Bits]) -> Work:
    """MLServer's calls, in whichever form of tensor it answers soonest."""
    forms = [
        each(theirs.ModelInfer, [infer_request(name, rows, form) for rows in batches])
        for form in ("raw", "typed", "raw bytes")
    ]
    return min(zip(medians(forms, turns=2), forms, strict=True), key=itemgetter(0))[1]


def infer_request(name: str, rows: Bits, form: str) -> Any:
    request = service_pb2.ModelInferRequest(model_name=name)
    tensor = request.inputs.add(name="rows", datatype="FP32", shape=rows.shape)
    if form == "typed":
        tensor.contents.fp32_contents.extend(rows.ravel().tolist())
    elif form == "raw":
        request.raw_input_contents.append(rows.astype("<f4").tobytes())
    else:
        tensor.datatype = "UINT8"
        request.raw_input_contents.append(rows.tobytes())
    return request


def each(call: Callable[[Any], object], requests: Sequence[object]) -> Work:
    endless = cycle(requests)
    return lambda: call(next(endless))


def compare(work: str, ours: Work, peers: dict[str, Work], pause: float = 0) -> list[Row]:
    our_seconds, *others = medians([ours, *peers.values()], TURNS, pause)
    return [(work, peer, our_seconds, seconds) for peer, seconds in zip(peers, others, strict=True)]


def medians(contenders: list[Work], turns: int, pause: float = 0) -> list[float]:
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(turns):
        for contender, seconds in zip(contenders, times, strict=True):
            time.sleep(pause)
            contender()  # untimed: it wakes threads and fills caches
            ends = time.perf_counter() + TURN_SECONDS
            while (started := time.perf_counter()) < ends or not seconds:
                contender()
                seconds.append(time.perf_counter() - started)
    return list(map(median, times))


@contextmanager
def gates_server(folder: Path) -> Iterator[tuple[str, GatesServiceStub]]:
    address = f"127.0.0.1:{(port := free_port())}"
    command = [Path(sys.executable).with_name("gates-server"), "--listen", address]
    with running([*command, "--store", folder / "store.sqlite"], port) as channel:
        yield address, GatesServiceStub(channel)


@contextmanager
def echo_server() -> Iterator[Work]:
    with running([sys.executable, echo.__file__, port := free_port()], port) as channel:
        call = channel.unary_unary(
            echo.METHOD, Empty.SerializeToString, Empty.FromString, _registered_method=True
        )
        yield each(call, [Empty()])


@contextmanager
def mlserver(python: str, folder: Path, models: dict[str, gates.Model]) -> Iterator[Any]:
    for name, model in models.items():
        (folder / name).mkdir()
        np.savez(folder / name / "weights.npz", *model.weights)
    subprocess.run([python, Path(__file__).with_name("mlserver_models.py"), folder], check=True)
    ports = {"grpc_port": (port := free_port()), "http_port": free_port()}
    (folder / "settings.json").write_text(json.dumps(MLSERVER_SETTINGS | ports))
    with running([Path(python).with_name("mlserver"), "start", folder], port, folder) as channel:
        stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)
        for name in models:
            wait_until_loaded(stub, name)
        yield stub


def wait_until_loaded(stub: Any, name: str) -> None:
    for _ in range(600):
        call = stub.ModelReady.future(service_pb2.ModelReadyRequest(name=name))
        if not call.exception() and call.result().ready:
            return
        time.sleep(0.1)
    raise SystemExit(f"MLServer did not load {name}")


@contextmanager
def running(command: list[Any], port: int, cwd: Path | None = None) -> Iterator[grpc.Channel]:
    options = [("grpc.max_receive_message_length", -1), ("grpc.max_reconnect_backoff_ms", 200)]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=log, stderr=log) as process,
        grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel,
    ):
        try:
            grpc.channel_ready_future(channel).result(120)
            yield channel
        except grpc.FutureTimeoutError:
            log.seek(0)
            raise SystemExit(f"{command[0]} did not start:\n{log.read()}") from None
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def main() -> None:
    results = measure()
    print("| Work | Peer | Gates, ms | Peer, ms | Gates ÷ peer |\n|---|---|--:|--:|--:|")
    for work, peer, ours, theirs in results:
        print(f"| {work} | {peer} | {ours * 1e3:.3f} | {theirs * 1e3:.3f} | {ours / theirs:.3g} |")


if __name__ == "__main__":
    main()
