"""Serves the parent's calls until its pipe closes. The arguments are the checked jars."""

import gc
import os
import pickle
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import IO, Any

from gates.backends.dl4j.worker import jvm

Request = tuple[int | None, str, tuple[Any, ...]]

# Calls into Java release the GIL. Each thread keeps DL4J workspaces of its own, so there are few.
_THREADS = 8


def main() -> None:
    incoming, outgoing = _take_pipes()
    requests: SimpleQueue[Request] = SimpleQueue()
    # Listening starts first, so that a parent's death is noticed even while the JVM starts.
    threading.Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    jvm.start(sys.argv[1:])

    from gates.backends.dl4j.worker.service import Service  # it names Java classes

    gc.freeze()  # JPype follows Java's collections with Python's, which need not walk the modules
    service, writing = Service(), threading.Lock()

    def answer(number: int | None, name: str, arguments: tuple[Any, ...]) -> None:
        try:
            reply = pickle.dumps((number, getattr(service, name)(*arguments)), protocol=5)
        except Exception as error:
            reply = pickle.dumps((number, jvm.for_parent(error)))
        if number is not None:
            with writing:
                outgoing.write(reply)
                outgoing.flush()

    pool = ThreadPoolExecutor(_THREADS, initializer=jvm.attach_thread)
    while True:
        pool.submit(answer, *requests.get())


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes aside, so that nothing the JVM prints can land among the replies."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _listen(pipe: IO[bytes], requests: SimpleQueue[Request]) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    except Exception:
        traceback.print_exc()  # for the parent, if it is still there
    finally:
        os._exit(1)  # at once: an orderly exit would wait for the steps under way


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(f"DL4J does not start: {error}".replace("\n", " "), file=sys.stderr, flush=True)
        os._exit(1)
