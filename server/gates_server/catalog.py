"""The stored models as handlers see them: checked references in, messages and networks out."""

from collections.abc import Iterator

from gates.v1 import gates_pb2 as pb
from gates_server.cache import Key, ModelCache, Served
from gates_server.keys import check_name, check_reference
from gates_server.settings import MIB, Settings
from gates_server.store import Entry, NewVersion, Store
from gates_server.workers.jobs import Packed, Stored

_ENTRIES_AT_ONCE = 101  # a default page, and one to learn whether it is the last


class Catalog:
    """Where a method takes a `version`, None means the name's current one."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self.cache = ModelCache(
            self._key, self._serve, settings.cache_mib * MIB, settings.refresh_seconds
        )

    def add(
        self, name: str, model: Packed, request_id: str | None, request_digest: bytes | None
    ) -> pb.ModelInfo:
        entry = self._store.add(NewVersion(name, *model, request_id, request_digest))
        self.cache.forget_meanings()
        return _info(entry)

    def made_by(self, request_id: str | None, request_digest: bytes | None) -> pb.ModelInfo | None:
        entry = self._store.made_by(request_id, request_digest)
        return _info(entry) if entry else None

    def promote(self, name: str, version: int) -> pb.ModelInfo:
        check_reference(name, version)
        entry = self._store.promote(name, version)
        self.cache.forget_meanings()
        return _info(entry)

    def delete(self, name: str, version: int | None) -> tuple[int, int | None]:
        """As `Store.delete`: None means every version."""
        check_reference(name, version)
        result = self._store.delete(name, version)
        self.cache.drop(name, version)
        return result

    def describe(self, name: str, version: int | None) -> pb.ModelInfo:
        check_reference(name, version)
        return _info(self._store.get(name, version))

    def listing(self, name: str | None, after: tuple[str, int] | None) -> Iterator[pb.ModelInfo]:
        if name is not None:
            check_name(name)
        while True:
            entries = self._store.entries(name, after, _ENTRIES_AT_ONCE)
            yield from map(_info, entries)
            if len(entries) < _ENTRIES_AT_ONCE:
                return
            after = entries[-1].name, entries[-1].version

    def versions(self, name: str) -> list[int]:
        check_name(name)
        return self._store.version_numbers(name)

    def resolve(self, name: str, version: int | None) -> int:
        return self._key(name, version).version

    def served(self, name: str, version: int | None) -> Served:
        return self.cache.get(name, version)

    def stored(self, name: str, version: int) -> Stored:
        return Stored(name, version, self._store.read_file(name, version))

    def _key(self, name: str, version: int | None) -> Key:
        check_reference(name, version)
        entry = self._store.get(name, version)
        return Key(name, entry.version, hash(entry.summary))  # which holds the time it was made

    def _serve(self, key: Key) -> Served:
        return Served(key.version, self.stored(key.name, key.version).load())


def _info(entry: Entry) -> pb.ModelInfo:
    info = pb.ModelInfo.FromString(entry.summary)
    info.name, info.version, info.current = entry.name, entry.version, entry.current
    return info
