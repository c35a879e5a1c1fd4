"""Many clients of every kind at once, each checking its answers."""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import grpc
import numpy as np
import tritonclient.grpc as triton
from grpc_health.v1 import health_pb2, health_pb2_grpc

import gates
from benchmarks.soak.rig import HANG_SECONDS, MIB, Server, Trial, random_table
from gates.arrays import as_text
from gates.client import Client

_MAX_GROWTH = 1.05  # of memory, from the second quarter of the run to the last
_HEALTH_SECONDS = 1  # what a Kubernetes probe allows
_SHARED = gates.read_table("adder:4")


class Member:
    """Each method is one kind of client's turn, and says whether the answers were right."""

    def __init__(self, address: str, number: int) -> None:
        self.client = Client(address, timeout=HANG_SECONDS)
        self.stock = triton.InferenceServerClient(address)
        self.name, self.random = f"own{number}", np.random.default_rng(number)

    def one_row(self) -> bool:
        chosen = self.random.integers(0, len(_SHARED), 1)
        bits = self.client.predict("shared", as_text(_SHARED.rows[chosen]))
        return np.array_equal(bits, _SHARED.cells[chosen])

    def batch(self) -> bool:
        chosen = self.random.integers(0, len(_SHARED), 2000)
        bits = self.client.predict("shared", _SHARED.rows[chosen])
        return np.array_equal(bits, _SHARED.cells[chosen])

    def stock_client(self) -> bool:
        chosen = self.random.integers(0, len(_SHARED), 16)
        rows = _SHARED.rows[chosen].astype(np.float32)
        tensor = triton.InferInput("input", rows.shape, "FP32").set_data_from_numpy(rows)
        bits = self.stock.infer("shared", [tensor], client_timeout=HANG_SECONDS).as_numpy("bits")
        return np.array_equal(bits, _SHARED.cells[chosen])

    def life_cycle(self) -> bool:
        table = random_table(self.random, int(self.random.integers(2, 8)), 2)
        self.client.train(table, name=self.name)
        right = np.array_equal(self.client.predict(self.name, table.rows), table.cells)
        return self.client.delete_model(self.name).deleted == 1 and right

    def new_version(self) -> bool:
        """What the bare name means changes under the readers, though the function does not."""
        self.client.promote_model("shared", 1)
        model = self.client.train(_SHARED, name="shared", seed=int(self.random.integers(1000)))
        return (
            self.client.delete_model("shared", version=model.version).deleted == 1 and model.exact
        )

    def browser(self) -> bool:
        return (
            self.client.fetch_model("shared", version=1).table.digest == _SHARED.digest
            and self.client.describe_table(_SHARED).rows == len(_SHARED)
            and next(self.client.list_models("shared")).version == 1
        )

    def careless(self) -> bool:
        """Gives up on a training, and sends a bad row."""
        with suppress(_GaveUpError):
            endless = gates.Recipe(steps=10**7)
            self.client.train("xor", name=self.name, recipe=endless, progress=_give_up)
        try:
            self.client.predict("shared", ["012"])
        except gates.InputError:
            return True
        return False


class _GaveUpError(Exception):
    pass


def _give_up(progress: gates.Progress) -> None:
    if progress.phase != "queued":
        raise _GaveUpError


_KINDS = [
    *(Member.one_row, Member.batch, Member.stock_client, Member.life_cycle),
    *(Member.one_row, Member.new_version, Member.browser, Member.careless),
    *(Member.one_row, Member.batch, Member.stock_client, Member.life_cycle),
    *[Member.one_row] * 4,
]


def run(folder: Path, clients: int, seconds: int) -> Trial:
    def take_turns(number: int) -> Counter[str]:
        member, tally = Member(server.address, number), Counter[str]()
        with member.client, member.stock:
            while time.monotonic() < end:
                try:
                    tally["right" if _KINDS[number % len(_KINDS)](member) else "wrong"] += 1
                except Exception as error:
                    tally["failed"] += 1
                    print(f"client {number}: {error!r}", file=sys.stderr)
                    time.sleep(1)
        return tally

    with Server(folder) as server, ThreadPoolExecutor(clients) as threads:
        server.client.train(_SHARED, name="shared")
        end = time.monotonic() + seconds
        tallies = threads.map(take_turns, range(clients))
        waits, memory = _watch(server, end)
        tally = sum(tallies, Counter())
    _, early, _, late = (np.median(part) / MIB for part in np.array_split(memory, 4))
    missed = sum(wait >= _HEALTH_SECONDS for wait in waits)
    return Trial(
        f"{clients} mixed clients for {seconds} s",
        f"{tally.total():,} turns: {tally['wrong']} wrong, {tally['failed']} failed or hung; "
        f"memory with workers {early:.0f} MiB in the second quarter and {late:.0f} MiB in the "
        f"last; Health answered {len(waits) - missed:,} of {len(waits):,}, at worst in "
        f"{1000 * max(waits):.0f} ms",
        tally["right"] == tally.total() > 0 and not missed and late <= _MAX_GROWTH * early,
    )


def _watch(server: Server, end: float) -> tuple[list[float], list[int]]:
    waits, memory = [], []
    # A probe has a connection of its own.
    options = [("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(server.address, options) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        while (started := time.monotonic()) < end:
            try:
                serving = check(health_pb2.HealthCheckRequest(), _HEALTH_SECONDS).status == 1
            except grpc.RpcError:
                serving = False
            waits.append(time.monotonic() - started if serving else _HEALTH_SECONDS)
            memory.append(server.memory())
            time.sleep(0.2)
    return waits, memory
