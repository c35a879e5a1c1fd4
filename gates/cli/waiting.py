"""A sign of life during work that reports no progress of its own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gates.cli.output import progress_bar

_TICK = 0.25  # seconds


@contextmanager
def waiting(description: str) -> Iterator[None]:
    finished = threading.Event()
    with progress_bar() as update:

        def tick() -> None:
            while not finished.wait(_TICK):
                update(description, 0, None)

        (ticker := threading.Thread(target=tick)).start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()
