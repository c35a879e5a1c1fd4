"""Opening the database. All that is particular to one kind of database is here."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from gates.errors import InputError
from gates.wire.errors import StoreError
from gates_server.store.schema import is_set_up, set_up

_SQLITE_LOCK_SECONDS = 60
_SET_UP_LOCK = int.from_bytes(b"gates")
# Left alone, a call to a database that has vanished would wait for many minutes.
_POSTGRES_DEFAULTS = {
    "application_name": "gates",
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",  # in milliseconds
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
}
# libpq's `host=… password=…`, or a mistyped URL, must not become the name of a new SQLite file.
_MEANT_FOR_POSTGRES = re.compile(r"\s*(\w+\s*=|postgres(ql)?:)")


def open_database(location: str | None) -> Engine:
    """Connect to a path or a URL, and make the tables if they are not there."""
    url = _url_of(location)
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        engine = _sqlite_engine(url) if is_sqlite else _postgres_engine(url)
        try:
            with engine.connect() as connection:
                is_new = not is_set_up(connection)
            if is_new:
                with (_sqlite_alone if is_sqlite else _postgres_alone)(engine) as connection:
                    if not is_set_up(connection):  # unless another server got here first
                        set_up(connection)
        finally:
            engine.dispose()
    except (SQLAlchemyError, StoreError, OSError) as error:
        raise StoreError(f"cannot open {describe(url)}: {cause_of(error)}") from None
    return engine


def describe(url: URL) -> str:
    """A path, or a URL with nothing secret in it."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def cause_of(error: Exception) -> str:
    """What went wrong, without the statement and its parameters."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]


def _url_of(location: str | None) -> URL:
    location = location or str(platformdirs.user_data_path("gates", False) / "store.sqlite")
    if "://" not in location:
        if _MEANT_FOR_POSTGRES.match(location):
            raise InputError("give PostgreSQL as a URL: postgresql://USER@HOST/DATABASE", "store")
        return URL.create("sqlite", database=str(Path(location).expanduser().resolve()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise InputError("the store is neither a path nor a database URL", "store") from None
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise InputError("the store's URL must begin with postgresql:// or sqlite://", "store")
    if "@" in (url.host or ""):  # part of the password, which must not be shown as the host
        raise InputError("in the store's URL, write the @ of a password as %40", "store")
    return url


def _sqlite_engine(url: URL) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise StoreError("a SQLite store needs a file")
    Path(str(url.database)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A connection costs little, and a reader must not queue behind writers that wait for the lock.
    engine = create_engine(url, connect_args={"timeout": _SQLITE_LOCK_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")  # a commit survives a power cut
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


@contextmanager
def _sqlite_alone(engine: Engine) -> Iterator[Connection]:
    # SQLite's own lock will not do, since the journal mode cannot change inside a transaction.
    with FileLock(f"{engine.url.database}-lock"), engine.begin() as connection:
        # Readers then never wait for a writer. The file keeps this setting.
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        yield connection


def _postgres_engine(url: URL) -> Engine:
    url = url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))
    try:
        return create_engine(
            url,
            isolation_level="READ COMMITTED",  # whoever waited for a lock must see what changed
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=8,
            pool_timeout=10,
        )
    except ImportError:
        raise StoreError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from None


@contextmanager
def _postgres_alone(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(_SET_UP_LOCK)))
        yield connection
