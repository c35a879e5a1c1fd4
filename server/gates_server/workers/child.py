"""A worker process. Its arguments are its socket's descriptor and its niceness."""

import fcntl
import os
import select
import signal
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from gates.errors import GatesError, LimitError

if TYPE_CHECKING:
    from gates.driver import Progress


class Caller:
    """The call that a job works for. As a flag, it is set once the server asks for a stop."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._poll = connection, select.poll()
        self._poll.register(connection, select.POLLIN)

    def is_set(self) -> bool:
        return bool(self._poll.poll(0))

    def report(self, progress: "Progress") -> None:
        self._connection.send(progress)


def main() -> None:
    descriptor, niceness = map(int, sys.argv[1:])
    os.nice(niceness)  # first, since on Linux only threads that start later inherit it
    _die_with_the_server()
    # A supervisor may signal every process of the service, and trainings should get to drain.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):  # when Linux runs out of memory, it should pick this process
        Path("/proc/self/oom_score_adj").write_text("1000")

    from gates_server.workers.jobs import warm_up

    warm_up()
    connection = Connection(descriptor)
    caller = Caller(connection)
    with suppress(EOFError, ConnectionError):
        connection.send("ready")
        while True:
            _do_next(connection, caller)


def _do_next(connection: Connection, caller: Caller) -> None:
    if (job := connection.recv()) is None:  # a request to stop that came too late
        return
    function, arguments = job
    try:
        outcome = function(caller, *arguments)
    except GatesError as error:
        outcome = error.with_traceback(None)
    except MemoryError:
        outcome = LimitError("this needs more memory than the server has")
    except Exception:
        outcome = RuntimeError(f"in a worker:\n{traceback.format_exc()}")
    connection.send(outcome)


def _die_with_the_server() -> None:
    """The server never writes to our standard input, which closes however the server ends."""
    if sys.platform == "linux":  # the kernel's way works even while C code holds the interpreter
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)

    def wait() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":
    main()
