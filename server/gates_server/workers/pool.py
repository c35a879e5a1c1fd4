"""The server's side of its workers."""

import math
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, TypeVar, cast

import psutil

from gates.driver import Flag, Progress
from gates.errors import CancelledError, LimitError, UnavailableError
from gates_server.settings import MIB

Result = TypeVar("Result")
Reporter = Callable[[Progress], object]

_POLL_SECONDS, _WARMING_POLL_SECONDS = 0.1, 0.01
_SECONDS_TO_STOP = 1  # of its own accord, which saves starting another worker
_MAX_IDLE_BYTES = 512 * MIB  # only the end of a process is sure to give its memory back


class Workers:
    """Keeps `size` processes warm, or as many as were ever needed at once. Callers bound that."""

    def __init__(self, size: int, niceness: int) -> None:
        self._size, self._niceness = size, niceness
        self._idle = deque([_Worker(niceness)])  # the most recently used, and warmest, is last
        self._lock = threading.Lock()
        self._closed = False

    def warm_up(self) -> None:
        """Wait for the first worker, whose compiled kernels the others then only have to load."""
        self.run(id, ended=threading.Event())
        with self._lock:
            while len(self._idle) < self._size:
                self._idle.appendleft(_Worker(self._niceness))

    def run(
        self,
        job: Callable[..., Result],
        *arguments: object,
        ended: Flag,
        progress: Reporter | None = None,
        max_seconds: float = math.inf,
        max_bytes: float = math.inf,
    ) -> Result:
        """Call `job(caller, *arguments)` in a worker, where `caller` is a `child.Caller`."""
        worker = self._take(ended)
        try:
            outcome = worker.run((job, arguments), ended, progress, max_seconds, max_bytes)
        finally:
            self._give_back(worker)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(Result, outcome)

    def close(self) -> None:
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, deque()
        for worker in idle:
            worker.dismiss()
        for worker in idle:
            worker.end()

    def _take(self, ended: Flag) -> "_Worker":
        """The first to be ready: an idle worker, a new one, or one that ends a job meanwhile."""
        worker = self._take_idle(warm_only=False) or _Worker(self._niceness)
        while not worker.wait_until_warm(_WARMING_POLL_SECONDS):
            if ended.is_set():
                self._give_back(worker)
                raise CancelledError("the call was cancelled")
            if sooner := self._take_idle(warm_only=True):
                self._give_back(worker)
                return sooner
        return worker

    def _take_idle(self, warm_only: bool) -> "_Worker | None":
        with self._lock:
            while self._idle and (self._idle[-1].warm or not warm_only):
                if (worker := self._idle.pop()).is_alive():
                    return worker
                worker.end()
        return None

    def _give_back(self, worker: "_Worker") -> None:
        with self._lock:
            if worker.reusable and not self._closed:
                (self._idle.append if worker.warm else self._idle.appendleft)(worker)
                return
            if not self._closed:
                with suppress(UnavailableError):  # the next job will try again, and report it
                    self._idle.appendleft(_Worker(self._niceness))
        worker.dismiss()
        worker.end()


class _Worker:
    def __init__(self, niceness: int) -> None:
        self.reusable, self.warm = True, False
        try:
            self._connection, theirs = Pipe()
            with theirs:
                arguments = map(str, (theirs.fileno(), niceness))
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "gates_server.workers.child", *arguments],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ}
                    | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    # Ctrl-C is for the server. A new session would escape its niceness on Linux.
                    process_group=0,
                )
        except OSError as error:
            raise UnavailableError(f"cannot start a worker: {error.strerror}") from None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_warm(self, seconds: float) -> bool:
        if not self.warm and self._connection.poll(seconds):
            self.warm = True
            with suppress(EOFError, OSError):  # `run` reports a worker that died on the way
                self._connection.recv()
        return self.warm

    def run(
        self,
        job: object,
        ended: Flag,
        progress: Reporter | None,
        max_seconds: float,
        max_bytes: float,
    ) -> Any:
        """The job's result, or its exception. Unless it got that far, the worker is done for."""
        try:
            self.reusable = False
            self._connection.send(job)
            return self._watch(ended, progress, max_seconds, max_bytes)
        except (EOFError, OSError, psutil.Error):
            status = self._process.wait()
            how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            raise UnavailableError(
                f"the worker process {how}, perhaps for lack of memory; try again for a new one"
            ) from None

    def _watch(
        self, ended: Flag, progress: Reporter | None, max_seconds: float, max_bytes: float
    ) -> Any:
        started = looked = time.monotonic()
        last_chance = math.inf
        while True:
            if self._connection.poll(_POLL_SECONDS):
                message = self._connection.recv()
                if not isinstance(message, Progress):
                    self.reusable = looked == started or self._bytes_held() <= _MAX_IDLE_BYTES
                    return message
                if progress:
                    progress(message)
            if (now := time.monotonic()) - looked < _POLL_SECONDS:
                continue
            looked = now
            if last_chance == math.inf and ended.is_set():
                last_chance = now + _SECONDS_TO_STOP
                self._connection.send(None)
            if now > last_chance:
                raise self._killed(CancelledError("the call was cancelled"))
            if now - started > max_seconds:
                raise self._killed(
                    LimitError(f"the work was stopped after {max_seconds:g} seconds")
                )
            if self._bytes_held() > max_bytes:
                most = f"{max_bytes // MIB:,} MiB"
                raise self._killed(LimitError(f"this needs more memory than the limit of {most}"))

    def _bytes_held(self) -> int:
        return psutil.Process(self._process.pid).memory_info().rss

    def _killed(self, reason: Exception) -> Exception:
        self._process.kill()
        return reason

    def dismiss(self) -> None:
        """Let a warm worker exit in order, which also ends its JVM, if it has one."""
        self._connection.close()
        if not self.warm:
            self._process.kill()

    def end(self) -> None:
        with self._process, self._connection:  # these close the pipes, and reap the process
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
            self._process.kill()
