"""Versions, and the rules for which of them a bare name means."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, exists, func, select, tuple_
from sqlalchemy.exc import IntegrityError, SQLAlchemyError

from gates.errors import quoted
from gates.wire.errors import ConflictError, NotFoundError, StoreError
from gates_server.store.database import cause_of, describe, open_database
from gates_server.store.schema import files, names, versions


@dataclass(frozen=True)
class NewVersion:
    name: str
    exact: bool
    columns_digest: bytes  # equal for models that take and give the same columns
    summary: bytes
    file: bytes
    request_id: str | None = None
    request_digest: bytes | None = None


class Entry(NamedTuple):
    name: str
    version: int
    current: bool
    summary: bytes


_RACES = 2  # another writer may be first with the name, and then one with the request id

# Building a statement takes longer than running it, so those of Train and Predict are built once.
_THE_NAME = names.c.name == bindparam("model")
_LOCK = names.update().where(_THE_NAME).values(writes=names.c.writes + 1)
_UPDATE_NAME = names.update().where(_THE_NAME)
_INSERT_NAME, _INSERT_VERSION, _INSERT_FILE = names.insert(), versions.insert(), files.insert()
_IS_CURRENT = and_(versions.c.name == names.c.name, versions.c.version == names.c.current_version)
_HAS_VERSIONS = exists().where(versions.alias().c.name == bindparam("model"))
_STATE = (
    select(names, versions.c.columns_digest, _HAS_VERSIONS.label("has_versions"))
    .outerjoin_from(names, versions, _IS_CURRENT)
    .where(_THE_NAME)
)
_ENTRIES = select(
    versions.c.name, versions.c.version, names.c.current_version, versions.c.summary
).join_from(versions, names)
_ENTRY = _ENTRIES.where(
    _THE_NAME, versions.c.version == func.coalesce(bindparam("wanted"), names.c.current_version)
)
_BY_REQUEST = _ENTRIES.add_columns(versions.c.request_digest).where(
    versions.c.request_id == bindparam("request")
)


class Store:
    """Safe for any number of threads and processes. A write is durable when its method returns.

    Where a method takes a `version`, None means the name's current one.
    """

    def __init__(self, location: str | None) -> None:
        self._engine = open_database(location)
        self.location = describe(self._engine.url)

    def close(self) -> None:
        self._engine.dispose()

    def add(self, new: NewVersion) -> Entry:
        """Store the next version of a name, unless the same request has made one already."""
        for _ in range(_RACES):
            with suppress(IntegrityError):
                return self._add(new)
            if entry := self.made_by(new.request_id, new.request_digest):
                return entry
        raise StoreError(f"the store will not take another version of {quoted(new.name)}")

    def made_by(self, request_id: str | None, request_digest: bytes | None) -> Entry | None:
        if request_id is None:
            return None
        with self._transaction() as connection:
            row = connection.execute(_BY_REQUEST, {"request": request_id}).first()
        if row and row.request_digest != request_digest:
            raise ConflictError(
                f"a different request had the id {quoted(request_id)}", "request_id"
            )
        return _entry(row) if row else None

    def get(self, name: str, version: int | None = None) -> Entry:
        with self._transaction() as connection:
            return _find(connection, name, version)

    def read_file(self, name: str, version: int) -> bytes:
        query = select(files.c.content).where(files.c.name == name, files.c.version == version)
        with self._transaction() as connection:
            content: bytes | None = connection.scalar(query)
            if content is None:
                raise _not_found(connection, name, version)
            return content

    def entries(self, name: str | None, after: tuple[str, int] | None, limit: int) -> list[Entry]:
        """Versions in order of name and number, of one model or of all."""
        key = (versions.c.name, versions.c.version)
        query = _ENTRIES.order_by(*key).limit(limit)
        if name is not None:
            query = query.where(versions.c.name == name)
        if after is not None:
            query = query.where(tuple_(*key) > after)
        with self._transaction() as connection:
            return [_entry(row) for row in connection.execute(query)]

    def version_numbers(self, name: str) -> list[int]:
        query = select(versions.c.version).where(versions.c.name == name).order_by("version")
        with self._transaction() as connection:
            return list(connection.scalars(query))

    def promote(self, name: str, version: int) -> Entry:
        with self._transaction() as connection:
            state = _lock(connection, name)
            if state is None:
                raise _not_found(connection, name, version)
            entry = _find(connection, name, version)
            chosen = versions.update().where(versions.c.name == name, versions.c.version == version)
            connection.execute(chosen.values(promoted_at=state.writes))
            connection.execute(_UPDATE_NAME, {"model": name, "current_version": version})
        return entry._replace(current=True)

    def delete(self, name: str, version: int | None = None) -> tuple[int, int | None]:
        """Delete one version, or with None all. Returns how many, and the current version now.

        The name falls back only to a version that it has meant before, never to one held back.
        """
        doomed = versions.delete().where(versions.c.name == name)
        if version is not None:
            doomed = doomed.where(versions.c.version == version)
        last_promoted = (
            select(versions.c.version)
            .where(versions.c.name == name, versions.c.promoted_at.is_not(None))
            .order_by(versions.c.promoted_at.desc())
            .limit(1)
        )
        with self._transaction() as connection:
            if not (_lock(connection, name) and (count := connection.execute(doomed).rowcount)):
                raise _not_found(connection, name, version)
            current = connection.scalar(last_promoted)
            connection.execute(_UPDATE_NAME, {"model": name, "current_version": current})
        return count, current

    def _add(self, new: NewVersion) -> Entry:
        with self._transaction() as connection:
            if state := _lock(connection, new.name):
                version, writes = state.last_version + 1, state.writes
                fits = new.exact and state.columns_digest in (None, new.columns_digest)
                current = version if fits or not state.has_versions else state.current_version
                changes = {"last_version": version, "current_version": current}
                connection.execute(_UPDATE_NAME, {"model": new.name, **changes})
            else:
                version = current = writes = 1
                first = {"last_version": version, "current_version": current, "writes": writes}
                connection.execute(_INSERT_NAME, {"name": new.name, **first})
            key = {"name": new.name, "version": version}
            details = {
                "promoted_at": writes if current == version else None,
                "columns_digest": new.columns_digest,
                "request_id": new.request_id,
                "request_digest": new.request_digest,
                "summary": new.summary,
            }
            connection.execute(_INSERT_VERSION, key | details)
            connection.execute(_INSERT_FILE, key | {"content": new.file})
        return Entry(new.name, version, current == version, new.summary)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except SQLAlchemyError as error:
            raise StoreError(f"the store failed: {cause_of(error)}") from error


def _lock(connection: Connection, name: str) -> Any:
    """Keep other writers from this name, with an UPDATE, and read its `_STATE` if it has one."""
    if not connection.execute(_LOCK, {"model": name}).rowcount:
        return None
    return connection.execute(_STATE, {"model": name}).one()


def _find(connection: Connection, name: str, version: int | None) -> Entry:
    if row := connection.execute(_ENTRY, {"model": name, "wanted": version}).first():
        return _entry(row)
    raise _not_found(connection, name, version)


def _entry(row: Any) -> Entry:
    return Entry(row.name, row.version, row.version == row.current_version, row.summary)


def _not_found(connection: Connection, name: str, version: int | None) -> NotFoundError:
    if not connection.scalar(select(_HAS_VERSIONS), {"model": name}):
        return NotFoundError(f"there is no model named {quoted(name)}", "name")
    if version is None:
        return NotFoundError(f"{quoted(name)} has no current version; promote one", "version")
    return NotFoundError(f"{quoted(name)} has no version {version}", "version")
