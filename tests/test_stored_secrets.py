"""A secret that an earlier version failed to redact is removed when the ledger is upgraded."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from darwin.changes.repository import list_proposals
from darwin.export import frames

SECRET = "wintergreen7"


@pytest.mark.sqlite
@pytest.mark.parametrize(("field", "is_withdrawn"), [("quote", False), ("text", True)])
def test_upgrade_redacts_stored_text(machine, field, is_withdrawn):
    path = machine.settings.make_home() / "ledger.sqlite"
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        database.executescript((Path(__file__).parent / "captures/ledgers/0003.sql").read_text())
        for table, key in [("signals", "text"), ("proposals", field)]:
            replacement = f'"{key}":"docker login -u bob -p {SECRET} '
            database.execute(f"UPDATE {table} SET body = replace(body, ?, ?)", [f'"{key}":"', replacement])
        [(pending_count,)] = database.execute("SELECT count(*) FROM proposals WHERE status = 'pending'")
    assert pending_count

    tables = frames(settings=machine.settings)
    assert "docker login -u bob -p [REDACTED]" in tables["signals"].to_csv()
    assert not any(SECRET in frame.to_csv() for frame in tables.values())
    pending = list_proposals(machine.context.ledger, "pending")
    assert len(pending) == (0 if is_withdrawn else pending_count)
    assert all(machine.record_decision(proposal, "approve") for proposal in pending)
    with closing(sqlite3.connect(path)) as database:
        assert SECRET not in "".join(database.iterdump())
