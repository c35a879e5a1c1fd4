"""Opening the database. All that is particular to one kind of database is here."""

import sqlite3
from pathlib import Path

import platformdirs
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from gates.errors import InputError
from gates.wire.errors import StoreError
from gates_server.store.schema import is_set_up, set_up

_SQLITE_LOCK_SECONDS = 60


def open_database(location: str | None) -> Engine:
    """Connect to a path or a URL, and make the tables if they are not there."""
    url = _url_of(location)
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        engine = _sqlite_engine(url) if is_sqlite else create_engine(url, pool_pre_ping=True)
        try:
            with engine.begin() as connection:
                if not is_set_up(connection):
                    if is_sqlite:  # readers never wait for a writer; the file keeps this setting
                        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    set_up(connection)
        finally:
            engine.dispose()
    except (SQLAlchemyError, StoreError, OSError, ImportError) as error:
        raise StoreError(f"cannot open {describe(url)}: {cause_of(error)}") from None
    return engine


def describe(url: URL) -> str:
    """A path, or a URL with nothing secret in it."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(query={}).render_as_string(hide_password=True)


def cause_of(error: Exception) -> str:
    """What went wrong, without the statement and its parameters."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]


def _url_of(location: str | None) -> URL:
    location = location or str(platformdirs.user_data_path("gates", False) / "store.sqlite")
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser().resolve()))
    try:
        return make_url(location)
    except (ArgumentError, ValueError):
        raise InputError("the store is neither a path nor a database URL", "store") from None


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
