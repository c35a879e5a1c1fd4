"""Something that the server needs goes away, and comes back."""

import time
from collections.abc import Callable
from pathlib import Path

import psutil

import gates
from benchmarks.soak.rig import Server, Trial
from gates.client import Client
from gates.errors import UnavailableError
from gates.wire.errors import StoreError
from gates.wire.status import KINDS
from tests.service.postgres import running_postgres


def full_disk(folder: Path) -> Trial:
    """A limit on the size of its files stands for the full disk, and needs no privileges."""
    with Server(folder, max_trainings=1) as server:
        client, limit = server.client, psutil.RLIMIT_FSIZE
        client.train("xor", name="before")
        usual = server.process.rlimit(limit)
        server.process.rlimit(limit, (2**18, usual[1]))
        failure = _failure(lambda: [client.train("adder:3", name="filler") for _ in range(1000)])
        served = _answers_xor(client, "before")
        server.process.rlimit(limit, usual)
        return _recovery("A full disk", client, failure, StoreError, served)


def lost_database(folder: Path) -> Trial:
    with running_postgres() as postgres, Server(folder, store=postgres.new_store()) as server:
        server.client.train("xor", name="before")
        postgres.crash()
        failure = _failure(lambda: server.client.train("xor", name="during"))
        postgres.start()
        return _recovery("A lost PostgreSQL", server.client, failure, StoreError)


def killed_jvm(folder: Path) -> Trial:
    with Server(folder, max_trainings=1) as server, Client(server.address, timeout=300) as client:
        client.train("xor", name="before")

        def kill(progress: gates.Progress) -> None:
            for process in server.family() if progress.steps else ():
                if process.status() != psutil.STATUS_ZOMBIE and "dl4j" in str(
                    process.cmdline()[:4]
                ):
                    process.kill()

        endless = {"backend": "dl4j", "recipe": gates.Recipe(steps=10**7), "progress": kill}
        failure = _failure(lambda: client.train("xor", name="during", **endless))
        return _recovery("A killed JVM", client, failure, UnavailableError, backend="dl4j")


def _failure(work: Callable[[], object]) -> gates.GatesError | None:
    try:
        work()
    except gates.GatesError as error:
        return error
    return None


def _answers_xor(client: Client, name: str) -> bool:
    return client.predict(name, ["00", "01", "10", "11"]).ravel().tolist() == [0, 1, 1, 0]


def _recovery(
    what: str,
    client: Client,
    failure: gates.GatesError | None,
    expected: type[gates.GatesError],
    served: bool = True,
    backend: str = "numpy",
) -> Trial:
    if type(failure) is not expected:
        return Trial(what, f"expected {expected.__name__}, and got {failure!r}", False)
    started = time.monotonic()
    again = _failure(lambda: client.train("xor", name="after", backend=backend))
    seconds, kind = time.monotonic() - started, KINDS[expected]
    after = f"then {again!r}" if again else f"the next training worked, in {seconds:.2f} s"
    return Trial(
        what,
        f"`{kind.code.name}`, `{kind.reason}`: “{str(failure)[:80]}”; {after}",
        served and not again and _answers_xor(client, "before") and _answers_xor(client, "after"),
    )
