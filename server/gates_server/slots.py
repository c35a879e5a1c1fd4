"""A bound on slow work, so that it can never take the threads that Predict and Health need."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gates.wire.errors import BusyError
from gates_server.calls import Ended

_POLL_SECONDS = 0.1


class Slots:
    """Some calls run, some more wait in the order in which they came, and the rest are refused."""

    def __init__(self, work: str, max_running: int, max_queued: int) -> None:
        self._work, self._max_running, self._max_queued = work, max_running, max_queued
        self.capacity = max_running + max_queued
        self.running = 0
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @property
    def queued(self) -> int:
        return len(self._queue)

    @contextmanager
    def take(self, ended: Ended, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        turn = self._join()
        try:
            if turn:
                on_wait()
                while not turn.wait(_POLL_SECONDS):
                    ended.check()
            yield
        finally:
            self._leave(turn)

    def _join(self) -> threading.Event | None:
        """Take a slot, or else a place in the queue: an event that is set at its turn."""
        with self._lock:
            if self.running < self._max_running:
                self.running += 1
                return None
            if self.queued >= self._max_queued:
                raise BusyError(
                    f"too many {self._work}: {self.running} running and {self.queued} waiting; "
                    "try again later"
                )
            self._queue.append(turn := threading.Event())
            return turn

    def _leave(self, turn: threading.Event | None) -> None:
        with self._lock:
            if turn and not turn.is_set():
                self._queue.remove(turn)
            elif self._queue:
                self._queue.popleft().set()  # the slot passes straight on
            else:
                self.running -= 1
