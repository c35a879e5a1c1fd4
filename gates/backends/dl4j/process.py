"""The worker process that holds the JVM, as its parent sees it.

A JVM cannot restart, takes over signals and does not survive a fork, so it stays out of the user's
process. The worker ends when its input pipe closes, which the system does however the parent dies.
"""

import atexit
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from gates.backends.dl4j.jars import classpath
from gates.errors import UnavailableError

# These are meant for the user's own Java programs, and could undo the options that we need.
_NOT_INHERITED = ("CLASSPATH", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS")
_LOG_TAIL_BYTES = 4096


class Worker:
    """Calls from any number of threads share the pipes, and each gets its own reply.

    A request is `(number, name, arguments)`; a reply is `(number, result or exception)`.
    """

    def __init__(self) -> None:
        jars = classpath()
        environment = {k: v for k, v in os.environ.items() if k not in _NOT_INHERITED}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gates.backends.dl4j.worker", *jars],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent
        )
        self.pid = self._process.pid
        self.ended: str | None = None  # why it takes no more calls
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        # A thread does the writing, so that an interrupt never leaves half a request in the pipe.
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._reader = threading.Thread(target=self._read, args=[self._process.stdout], daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()

    def call(self, name: str, *arguments: object) -> Any:
        if self.ended:  # before the lock too, which a fork may have copied while it was held
            raise UnavailableError(self.ended)
        number, reply = next(self._numbers), Future[Any]()
        request = pickle.dumps((number, name, arguments), pickle.HIGHEST_PROTOCOL)
        with self._lock:
            if self.ended:
                raise UnavailableError(self.ended)
            self._waiting[number] = reply
        self._outbox.put(request)
        return reply.result()

    def tell(self, name: str, *arguments: object) -> None:
        """Call without waiting. This takes no lock, so a finalizer may use it."""
        self._outbox.put(pickle.dumps((None, name, arguments)))

    def stop(self) -> None:
        self.ended = self.ended or "the DL4J worker was shut down"
        self._process.kill()  # it holds nothing that needs saving
        self._reader.join()

    def disown(self) -> None:
        """After a fork: let go of the pipes, which would keep the worker alive past its parent."""
        if not self.ended:
            self.ended = "a DL4J trainer cannot be used across a fork"
            with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
                for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                    os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the reader reports a worker that has gone
            while request := self._outbox.get():
                pipe.write(request)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with suppress(Exception), pipe:  # a reply cut short can fail to load in many ways
            while True:
                self._deliver(*pickle.load(pipe))
        self._outbox.put(None)
        status = self._process.wait()
        with self._lock, self._log:
            self.ended = self.ended or self._cause_of_death(status)
            for reply in self._waiting.values():
                reply.set_exception(UnavailableError(self.ended))

    def _deliver(self, number: int, outcome: object) -> None:
        reply = self._waiting.pop(number)
        if isinstance(outcome, Exception):
            reply.set_exception(outcome)
        else:
            reply.set_result(outcome)

    def _cause_of_death(self, status: int) -> str:
        if status < 0:
            return f"the DL4J worker was ended by signal {-status}; try again for a new one"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"the DL4J worker ended with status {status}: {last_line}"


_worker: Worker | None = None
_starting = threading.Lock()


def get_worker() -> Worker:
    """This process's one worker, started on first use and again after it has died."""
    global _worker
    with _starting:
        if _worker is None or _worker.ended:
            _worker = Worker()
        return _worker


def is_running() -> bool:
    return _worker is not None and not _worker.ended


@atexit.register
def shutdown() -> None:
    """End the JVM, if there is one, and wait until it has gone. The next use starts another."""
    with _starting:
        if _worker:
            _worker.stop()


def _after_fork() -> None:
    global _worker, _starting
    if _worker:
        _worker.disown()
    _worker, _starting = None, threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
