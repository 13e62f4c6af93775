"""Darwin's database and source of truth: a SQLite file, or PostgreSQL if `ledger_url` is set.

This package has the schema, the migrations and the locks. Other packages keep their SQL in a `repository` module.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import URL, ColumnElement, Connection, Engine, Table, bindparam, create_engine, event, inspect, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DatabaseError, InvalidatePoolError, OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from darwin.errors import DarwinError, ResourceUnavailableError
from darwin.settings import Settings

__all__ = [
    "LEDGER_VERSION",
    "SQLITE_FILE_NAME",
    "Ledger",
    "begin_transaction",
    "cache",
    "compact_ledger",
    "context",
    "get_schema_version",
    "is_in",
    "locks",
    "migrations",
    "open_ledger",
    "postgres",
    "schema",
    "upsert_rows",
    "written_files",
]

LEDGER_VERSION = "0005"
SQLITE_FILE_NAME = "ledger.sqlite"
_POSTGRES_WRITE_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'darwin')})"

Ledger = Engine


def open_ledger(settings: Settings) -> Ledger:
    """Return the process's engine for this ledger, migrated to LEDGER_VERSION."""
    url = settings.ledger_url.get_secret_value() if settings.ledger_url else None
    return _open_engine(settings.make_home() / SQLITE_FILE_NAME, url)


@contextmanager
def begin_transaction(ledger: Ledger) -> Iterator[Connection]:
    """Yield a write transaction. Writers are serialized on PostgreSQL, as they are on SQLite."""
    with ledger.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if ledger.name == "sqlite" else _POSTGRES_WRITE_LOCK)
        yield connection


def upsert_rows(ledger: Ledger, table: Table, rows: Sequence[Mapping[str, object]], replace: bool = True) -> None:
    """Insert `rows`. A row with an existing primary key replaces the stored row if `replace`, or else is dropped."""
    if not rows:
        return
    statement, key = import_module(f"sqlalchemy.dialects.{ledger.name}").insert(table), table.primary_key.columns
    if updates := {name: statement.excluded[name] for name in rows[0] if replace and name not in key}:
        statement = statement.on_conflict_do_update(index_elements=key, set_=updates)
    else:
        statement = statement.on_conflict_do_nothing()
    with begin_transaction(ledger) as connection:
        connection.execute(statement, rows)


def is_in(column: ColumnElement[Any], values: Collection[str] | Collection[int]) -> ColumnElement[bool]:
    # The values are inlined, because their number may exceed the limit on bound parameters.
    return column.in_(bindparam(None, list(values), expanding=True, literal_execute=True))


def compact_ledger(ledger: Ledger) -> None:
    """Remove deleted text from a SQLite file's free pages and from its write-ahead log."""
    if ledger.name == "sqlite":
        with ledger.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


@cache
def _open_engine(path: Path, url: str | None) -> Ledger:
    if url:
        from darwin.ledger.postgres import create_postgres_engine

        ledger = create_postgres_engine(url)
    else:
        address = URL.create("sqlite", database=str(path))
        ledger = create_engine(address, connect_args={"timeout": 60}, hide_parameters=True)
        event.listen(ledger, "connect", _configure_sqlite)
        _watch_inode(ledger, path)
    name = f"The ledger {ledger.url.set(query={}) if url else path}"

    @event.listens_for(ledger, "handle_error")
    def translate_error(context: ExceptionContext) -> None:
        """Report a full disk, a lock timeout or a lost connection without a traceback."""
        if isinstance(context.sqlalchemy_exception, OperationalError) and not context.is_pre_ping:
            raise ResourceUnavailableError(
                f"{name} cannot be used: {str(context.original_exception).splitlines()[0]}"
            ) from None

    try:
        with ledger.connect() as connection:
            is_current = get_schema_version(connection) == LEDGER_VERSION
        if not is_current:
            from darwin.ledger.migrations import migrate_ledger

            migrate_ledger(ledger, name, copy_from=_open_engine(path, None) if url and path.exists() else None)
    except DatabaseError as error:
        raise DarwinError(f"{name} cannot be opened: {error.orig}") from None
    return ledger


def _watch_inode(ledger: Ledger, path: Path) -> None:
    """A long-lived process, such as a Dask worker, would otherwise keep writing to the deleted file."""

    @event.listens_for(ledger, "checkout")
    def check_inode(_connection: object, record: ConnectionPoolEntry, _proxy: object) -> None:
        inode = path.stat().st_ino if path.exists() else None
        if record.info.setdefault("inode", inode) != inode:
            raise InvalidatePoolError


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # Otherwise deleted text would remain in free pages.
    connection.execute("PRAGMA cache_size = -20000")


def get_schema_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
