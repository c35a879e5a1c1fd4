"""The tables, in SQL that SQLite and PostgreSQL both take."""

from sqlalchemy import (
    Column,
    Connection,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    inspect,
    select,
)

from gates.wire.errors import StoreError

SCHEMA_VERSION = 1
MAX_KEY_LENGTH = 128  # of a name and of a request id

# PostgreSQL would otherwise order names by the database's locale.
_KEY = String(MAX_KEY_LENGTH).with_variant(String(MAX_KEY_LENGTH, collation="C"), "postgresql")

metadata = MetaData()

schema = Table(
    "gates_schema", metadata, Column("version", Integer, primary_key=True, autoincrement=False)
)

# A row here outlives its versions, so that no number is used twice. Every writer locks it first.
names = Table(
    "gates_names",
    metadata,
    Column("name", _KEY, primary_key=True),
    Column("last_version", Integer, nullable=False),
    Column("current_version", Integer),
    Column("writes", Integer, nullable=False),  # a clock that orders the name's promotions
    sqlite_with_rowid=False,
)

versions = Table(
    "gates_versions",
    metadata,
    Column("name", _KEY, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("promoted_at", Integer),  # `names.writes` when it last became current, if ever
    Column("columns_digest", LargeBinary, nullable=False),
    Column("request_id", _KEY, unique=True),
    Column("request_digest", LargeBinary),
    Column("summary", LargeBinary, nullable=False),
    ForeignKeyConstraint(["name"], [names.c.name]),
)

# Apart from `versions`, so that listing and promoting never touch the weights.
files = Table(
    "gates_files",
    metadata,
    Column("name", _KEY, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    ForeignKeyConstraint(["name", "version"], list(versions.primary_key), ondelete="CASCADE"),
)


def is_set_up(connection: Connection) -> bool:
    """Whether the database is a store already. This only reads, and refuses a newer store."""
    if not inspect(connection).has_table(schema.name):
        return False
    found = max(connection.scalars(select(schema.c.version)), default=0)
    if found > SCHEMA_VERSION:
        raise StoreError(
            f"the store has schema {found}, from a newer Gates; "
            f"this release reads up to schema {SCHEMA_VERSION}"
        )
    return found == SCHEMA_VERSION


def set_up(connection: Connection) -> None:
    # The version goes in last, so a set-up that was cut short is simply finished next time.
    metadata.create_all(connection)
    connection.execute(schema.insert().values(version=SCHEMA_VERSION))
