"""Secrets that are renewed while the server runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from gates.errors import InputError

log = logging.getLogger(__name__)

Value = TypeVar("Value")

_LOOK_SECONDS = 1


class Renewed(Generic[Value]):
    """What `read` makes of some files, read again within a second of a change to any of them.

    If it cannot use them, the first reading raises. Later ones give `instead(the last value)`.
    """

    def __init__(
        self,
        paths: Iterable[str | None],
        read: Callable[[], Value],
        instead: Callable[[Value], Value],
    ) -> None:
        self._paths, self._read, self._instead = list(filter(None, paths)), read, instead
        self._stamps, self._looked = self._stamp(), time.monotonic()
        self._value = read()
        self._lock = threading.Lock()

    def get(self) -> Value:
        with self._lock:
            if (now := time.monotonic()) - self._looked >= _LOOK_SECONDS:
                self._looked = now
                self._renew()
            return self._value

    def _renew(self) -> None:
        if (stamps := self._stamp()) == self._stamps:
            return
        self._stamps = stamps
        try:
            self._value = self._read()
            log.info("read %s again", ", ".join(self._paths))
        except InputError as error:
            self._value = self._instead(self._value)
            log.error("%s", error)

    def _stamp(self) -> list[object]:
        return [_stamp_of(path) for path in self._paths]


def _stamp_of(path: str) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
