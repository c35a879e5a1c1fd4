"""The networks in memory, so that a prediction needs no database."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache

from gates.network import Network

_BYTES_AROUND_A_MODEL = 4096
_BYTES_AROUND_A_NAME = 64


@dataclass(frozen=True, slots=True)
class Served:
    """What predicting needs of a version. Its table, which may be far larger, is left out."""

    version: int
    network: Network
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    parameter_count: int

    @property
    def size(self) -> int:
        names = sum(_BYTES_AROUND_A_NAME + len(name) for name in self.inputs + self.outputs)
        return _BYTES_AROUND_A_MODEL + names + self.parameter_count * self.network.dtype.itemsize


class ModelCache:
    """A version never changes, so only the meaning of a reference to one can go stale.

    Args:
        resolve: Gives the version that a name, with a version or None, means now.
        load: Reads a version.
        refresh_seconds: How long an answer of `resolve` is trusted.
    """

    def __init__(
        self,
        resolve: Callable[[str, int | None], int],
        load: Callable[[str, int], Served],
        max_bytes: int,
        refresh_seconds: float,
    ) -> None:
        self._resolve, self._load, self._refresh_seconds = resolve, load, refresh_seconds
        self._meanings: dict[tuple[str, int | None], tuple[int, float]] = {}
        # A network larger than the whole cache is kept alone, not read again for every call.
        self._loaded = LRUCache[tuple[str, int], Served](
            max_bytes, lambda served: min(served.size, max_bytes)
        )
        self._loading: dict[tuple[str, int], threading.Lock] = {}
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        """In bytes."""
        return int(self._loaded.currsize)

    def get(self, name: str, version: int | None) -> Served:
        meanings, now = self._meanings, time.monotonic()
        meant, trusted_until = meanings.get((name, version), (0, now))
        if trusted_until <= now:
            meant = self._resolve(name, version)
            meanings[name, version] = meant, now + self._refresh_seconds
        with self._lock:
            served = self._loaded.get((name, meant))
        return served or self._load_once(name, meant)

    def forget_meanings(self) -> None:
        """Call this after a write. A look-up that began before it fills only the old dict."""
        self._meanings = {}

    def drop(self, name: str, version: int | None) -> None:
        """Free a deleted version, or with None all of a name's."""
        self.forget_meanings()
        with self._lock:
            for key in list(self._loaded):
                if key[0] == name and version in (None, key[1]):
                    del self._loaded[key]

    def _load_once(self, name: str, version: int) -> Served:
        """Calls that miss together share one read, and keep no other model waiting."""
        key = (name, version)
        with self._loading.setdefault(key, threading.Lock()):
            try:
                with self._lock:
                    served = self._loaded.get(key)
                served = served or self._load(name, version)
                with self._lock:
                    self._loaded[key] = served
                return served
            finally:
                self._loading.pop(key, None)
