"""The PostgreSQL engine, and the move from SQLite."""

from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, func, insert, make_url, select
from sqlalchemy.exc import ArgumentError

from darwin.errors import InputError
from darwin.ledger.schema import metadata
from darwin.utils.plugins import require_extra

_COPY_BATCH_SIZE = 5000


def create_postgres_engine(url: str) -> Engine:
    try:
        address = make_url(url)
    except ArgumentError, ValueError:
        address = None
    if not address or address.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("DARWIN_LEDGER_URL must look like postgresql://user:password@host/database.")
    require_extra("psycopg", "postgres", "DARWIN_LEDGER_URL")
    from psycopg.types.string import StrDumperUnknown

    class NulSafeDumper(StrDumperUnknown):
        """Replaces NUL, which a transcript can contain and PostgreSQL's text type cannot."""

        def dump(self, text: str) -> Any:
            return super().dump(text.replace("\0", "\ufffd"))

    def register_dumper(connection: Any, _record: object) -> None:
        connection.adapters.register_dumper(str, NulSafeDumper)

    ledger = create_engine(
        address.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **address.query}),
        paramstyle="format",  # As for SQLite, rows can then be given as tuples.
        pool_pre_ping=True,
        hide_parameters=True,
    )
    event.listen(ledger, "connect", register_dumper)
    return ledger


def copy_ledger(source: Engine, connection: Connection) -> None:
    """Copy every row of `source` into an empty database, and advance its id sequences."""
    with source.connect() as source_connection:
        for table in metadata.sorted_tables:
            result = source_connection.execute(select(table).order_by(*table.primary_key))
            for rows in result.mappings().partitions(_COPY_BATCH_SIZE):
                connection.execute(insert(table), [*map(dict, rows)])
            if (id_column := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, id_column.name)
                connection.execute(select(func.setval(sequence, func.max(id_column))))
