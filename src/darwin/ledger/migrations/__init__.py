"""Upgrades a ledger. To change the schema, add a file to `versions/` and increment LEDGER_VERSION."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import inspect

from darwin.errors import DarwinError
from darwin.ledger import Ledger, begin_transaction, get_schema_version
from darwin.ledger.schema import metadata


def migrate_ledger(ledger: Ledger, name: str, copy_from: Ledger | None) -> None:
    """Upgrade in one transaction, so that a crash leaves the old format intact. Fill a new ledger from `copy_from`."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    if ledger.name == "sqlite":
        # This pragma ignores the busy timeout. No other lock is acquired while this one is held.
        with FileLock(Path(str(ledger.url.database)).with_suffix(".lock")), ledger.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with begin_transaction(ledger) as connection:
        tables = inspect(connection).get_table_names()
        if tables and not (get_schema_version(connection) and "proposals" in tables):
            raise DarwinError(f"{name} holds another program's tables. Give Darwin a database of its own.")
        config.attributes["connection"] = connection
        if tables:
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise DarwinError(f"{name} was written by a newer Darwin. Upgrade Darwin.") from None
            return
        metadata.create_all(connection)  # Several times as fast as running every migration.
        command.stamp(config, "head")
        if copy_from:
            from darwin.ledger.postgres import copy_ledger

            copy_ledger(copy_from, connection)
