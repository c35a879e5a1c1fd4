"""The networks in memory, so that a prediction needs no database."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from gates.model import Model
from gates.wire.errors import NotFoundError
from gates_server.prepared import Forward, Promises

_BYTES_AROUND_A_MODEL = 4096
_BYTES_AROUND_A_NAME = 64
_MAX_MEANINGS = 2**16


class Key(NamedTuple):
    name: str
    version: int
    stamp: int  # a store restored from a backup may give a version's number to another model


class Served:
    """What predicting needs of a version. Its table, which may be far larger, is left out."""

    def __init__(self, version: int, model: Model) -> None:
        self.version, self.network = version, model.network
        self.inputs, self.outputs = model.inputs, model.outputs
        self.parameter_count = model.parameter_count
        self.forward, self.promises = Forward(model.network), Promises(model.table)

    @property
    def size(self) -> int:
        names = sum(_BYTES_AROUND_A_NAME + len(name) for name in self.inputs + self.outputs)
        weights = self.parameter_count * self.network.dtype.itemsize
        return _BYTES_AROUND_A_MODEL + names + weights + self.forward.size + self.promises.size


class ModelCache:
    """A version never changes, so only the meaning of a reference to one can go stale.

    Args:
        resolve: Gives the key of the version that a name, with a version or None, means now.
        load: Reads a version.
        refresh_seconds: How long an answer of `resolve` is trusted.
    """

    def __init__(
        self,
        resolve: Callable[[str, int | None], Key],
        load: Callable[[Key], Served],
        max_bytes: int,
        refresh_seconds: float,
    ) -> None:
        self._resolve, self._load, self._refresh_seconds = resolve, load, refresh_seconds
        self._meanings: dict[tuple[str, int | None], tuple[Key, float]] = {}
        # A network larger than the whole cache is kept alone, not read again for every call.
        self._loaded = LRUCache[Key, Served](max_bytes, lambda served: min(served.size, max_bytes))
        self._loading: dict[Key, threading.Lock] = {}
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        """In bytes."""
        return int(self._loaded.currsize)

    def get(self, name: str, version: int | None) -> Served:
        meanings, now = self._meanings, time.monotonic()
        key, trusted_until = meanings.get((name, version), (None, now))
        if key is None or trusted_until <= now:
            if len(meanings) >= _MAX_MEANINGS:
                meanings.clear()
            key = self._resolve(name, version)
            meanings[name, version] = key, now + self._refresh_seconds
        with self._lock:
            served = self._loaded.get(key)
        try:
            return served or self._load_once(key)
        except NotFoundError:  # deleted just now, so a bare name may mean another version
            meanings.pop((name, version), None)
            return self._load_once(self._resolve(name, version))

    def forget_meanings(self) -> None:
        """Call this after a write. A look-up that began before it fills only the old dict."""
        self._meanings = {}

    def drop(self, name: str, version: int | None) -> None:
        """Free a deleted version, or with None all of a name's."""
        self.forget_meanings()
        with self._lock:
            for key in list(self._loaded):
                if key.name == name and version in (None, key.version):
                    del self._loaded[key]

    def _load_once(self, key: Key) -> Served:
        """Calls that miss together share one read, and keep no other model waiting."""
        with self._loading.setdefault(key, threading.Lock()):
            try:
                with self._lock:
                    served = self._loaded.get(key)
                served = served or self._load(key)
                with self._lock:
                    self._loaded[key] = served
                return served
            finally:
                self._loading.pop(key, None)
