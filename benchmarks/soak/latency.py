"""One-row predictions while every training slot is busy."""

import time
from pathlib import Path

import grpc
import numpy as np

import gates
from benchmarks.soak.rig import HANG_SECONDS, Server, Trial
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates_server.settings import Settings

_MAX_P99_MS = 10
_LONG = pb.TrainRequest(
    name="long", table={"text": "adder:6"}, recipe={"hidden": [128], "steps": 10**7}
)


def run(folder: Path, count: int) -> Trial:
    with Server(folder) as server, grpc.insecure_channel(server.address) as channel:
        stub, table = GatesServiceStub(channel), gates.read_table("adder:4")
        server.client.train(table, name="m")
        request = pb.TrainStreamRequest(request=_LONG)
        trainings = [stub.TrainStream(request) for _ in range(Settings.max_trainings)]
        for training in trainings:
            next(event for event in training if event.progress.steps)
        times = []
        for row in np.random.default_rng(0).integers(0, len(table), count):
            question = pb.PredictRequest(name="m", rows=[f"{row:08b}"], include_values=True)
            started = time.perf_counter()
            stub.Predict(question, HANG_SECONDS)
            times.append(1000 * (time.perf_counter() - started))
        still_busy = all(training.cancel() for training in trainings)
    median, p99, worst = np.percentile(times, [50, 99, 100])
    return Trial(
        f"{count:,} one-row Predicts, with all {len(trainings)} training slots busy",
        f"median {median:.2f} ms, p99 {p99:.2f} ms, slowest {worst:.1f} ms",
        still_busy and p99 < _MAX_P99_MS,
    )
