"""What the parts share: a real `gates-server` with its default settings, and tables to give it."""

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np
import psutil

import gates
from gates.client import Client
from gates_server.settings import Settings

T = TypeVar("T")

MIB = 2**20
HANG_SECONDS = 30  # a call that takes longer has hung


class Trial(NamedTuple):
    what: str
    result: str
    passed: bool


class Server:
    """Ready when a `with` block begins, and killed when it ends."""

    def __init__(self, folder: Path, prepare: Callable[[], None] | None = None, **flags: object):
        flags = {"store": folder / "store.sqlite", "metrics_listen": "127.0.0.1:0"} | flags
        command = [Path(sys.executable).with_name("gates-server"), "--listen=127.0.0.1:0"]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        # Tokens and limits from the shell would change the trial.
        inherited = {k: v for k, v in os.environ.items() if not _is_setting(k)}
        self.log = folder / "server.log"
        with self.log.open("w") as log:
            self.process = psutil.Popen(command, stderr=log, env=inherited, preexec_fn=prepare)

    def __enter__(self) -> Self:
        def address() -> re.Match[str] | None:
            if self.process.poll() is not None:
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")
            return re.search(r"listening on (\S+) ", self.log.read_text())

        if not (found := wait_for(address, 300)):
            self.process.kill()
            raise RuntimeError("the server never became ready")
        self.address = found[1]
        self.client = Client(self.address, timeout=HANG_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def memory(self) -> int:
        """Resident bytes, with the workers'."""
        total = 0
        for process in self.family():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total


def _is_setting(variable: str) -> bool:
    name = variable.removeprefix("GATES_").lower()
    return variable.startswith("GATES_") and (hasattr(Settings, name) or name.endswith("token"))


def wait_for(condition: Callable[[], T], seconds: float = HANG_SECONDS) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return result


def is_gone(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def random_table(random: np.random.Generator, inputs: int, outputs: int = 1) -> gates.TruthTable:
    return gates.TruthTable.from_arrays(None, random.integers(0, 2, (1 << inputs, outputs)))
