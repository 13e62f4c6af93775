import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from darwin.changes.repository import (
    find_proposal,
    list_lessons,
    list_proposals,
    record_decision,
    set_proposal_workspace,
)
from darwin.harvest.code_extractors import extract_lessons_by_code
from darwin.harvest.selection import select_lessons
from darwin.ledger import LEDGER_VERSION
from darwin.ledger.postgres import create_postgres_engine
from darwin.ledger.schema import metadata
from darwin.maintenance.retention import enforce_retention
from darwin.models.budget import Budget
from darwin.signals.repository import FULL_SCOPE, load_event_frame, load_signals, load_signals_by_id
from support.transcripts import AgentTurn, ShellCall, UserTurn


def test_migrations_match_schema(machine):
    with machine.context.ledger.begin() as connection:
        # A new ledger is created from the schema, without the migrations.
        metadata.drop_all(connection)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "darwin.ledger:migrations")
        command.stamp(config, "base")
        command.upgrade(config, "head")
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == LEDGER_VERSION


@pytest.mark.sqlite
def test_newer_ledger_is_rejected(machine):
    with restore_ledger(machine, "0003") as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
        original = list(database.iterdump())
        assert "newer Darwin" in machine.run("status", expect=1).stderr
        assert list(database.iterdump()) == original


def test_one_concurrent_decision_succeeds(machine):
    machine.write_corrected_transcripts()
    [proposal] = machine.run_harvest().proposals
    with ThreadPoolExecutor(8) as pool:
        assert (
            sum(pool.map(lambda decision: machine.record_decision(proposal, decision), ["approve", "reject"] * 4)) == 1
        )


def test_concurrent_harvests_create_one_proposal(machine):
    machine.write_corrected_transcripts()
    _ = machine.context.ledger
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: machine.run_harvest(), range(2)))
    assert len(list_proposals(machine.context.ledger)) == 1


def restore_ledger(machine, version):
    """Write the captured ledger of a released format, and return a connection to it."""
    database = sqlite3.connect(machine.settings.make_home() / "ledger.sqlite", autocommit=True)
    database.executescript((Path(__file__).parent / f"captures/ledgers/{version}.sql").read_text())
    return closing(database)


def index_lessons(machine):
    return {lesson.id: lesson for lesson in list_lessons(machine.context.ledger)}


RELEASED_VERSIONS = ["0001", "0002", "0003"]


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_released_ledger_migrates_without_loss(machine, version):
    with restore_ledger(machine, version) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        unchanged_tables = tables - {"alembic_version", "patterns"}
        before = {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in unchanged_tables}
        [change] = machine.run_json("skills", "history", "release-notes")
        for name, rows in before.items():
            assert [row[: len(rows[0])] for row in database.execute(f"SELECT * FROM {name}")] == rows
        stored_digests = dict(database.execute("SELECT id, digest FROM proposals WHERE status = 'pending'"))
    assert change["action"] == "new skill"
    assert change["outcome"] == "backtested"
    assert len(change["evidence"]) == 4
    ledger = machine.context.ledger
    # A report or a review run from before the upgrade holds the stored digest.
    assert {record_decision(ledger, key, digest, "approve", "command") for key, digest in stored_digests.items()} == {
        True
    }


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_migrated_rule_keeps_evidence(machine, version):
    with restore_ledger(machine, version) as database:
        pattern_ids = {key for (key,) in database.execute("SELECT id FROM patterns")}
        lessons = index_lessons(machine)
        database.execute("DELETE FROM signals")
    assert pattern_ids <= lessons.keys()
    ledger = machine.context.ledger
    for rule in (rule for proposal in list_proposals(ledger) for rule in proposal.rules):
        [lesson] = [lesson for lesson in lessons.values() if rule.text in lesson.text]
        assert lesson.state == "open"
        assert lesson.check == rule.check
        assert {signal.id for signal in load_signals_by_id(ledger, rule.evidence)} == set(rule.evidence)


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_exclude_erases_released_records(machine, version):
    with restore_ledger(machine, version):
        enforce_retention(machine.context.with_settings(exclude=["/tmp/owner"]))
    proposal = find_proposal(machine.context.ledger, "release-notes")
    assert {evidence.quote for evidence in proposal.evidence} == {"(forgotten)"}
    assert proposal.status == "live"


def test_migrated_proposal_is_backtested(machine):
    with restore_ledger(machine, "0003") as database:
        ledger = machine.context.ledger
        database.execute("DELETE FROM signals")
    set_proposal_workspace(ledger, find_proposal(ledger, "use-python3-not-python").id, str(machine.project))
    assert machine.approve_proposal(find_proposal(ledger, "use-python3-not-python")).outcome == "backtested"


def test_no_migrated_proposal_is_proposed_again(machine):
    with restore_ledger(machine, "0003") as database:
        # The current detector quotes the whole sentence, so the signal has a new id and a longer text.
        database.execute(
            "UPDATE signals SET id = 'new', body = json_set(body, '$.id', 'new', '$.text', ?) "
            "WHERE kind = 'instruction'",
            ["In the changelog, always use British spelling."],
        )
    ledger = machine.context.ledger
    extracted = extract_lessons_by_code(load_signals(ledger, FULL_SCOPE), load_event_frame(ledger, FULL_SCOPE))
    selection = select_lessons(extracted, list_proposals(ledger))
    assert selection.groups == []
    assert set(selection.reasons.values()) == {
        "Live as `release-notes`.",
        "Proposed in `use-python3-not-python`.",
        "You rejected it in `british-spelling`.",
        "You rejected it in `pytest-with-uv-run`.",
    }


def test_migrated_proposal_is_withdrawn_after_fix(machine):
    with restore_ledger(machine, "0003") as database:
        database.execute("UPDATE sources SET path = replace(path, '/tmp/owner', ?)", [str(machine.root)])
    machine.write_transcript(UserTurn("Load the rates"), ShellCall("python rates.py"), AgentTurn("Done."), age=0)
    machine.run_harvest()
    withdrawn = list_proposals(machine.context.ledger, "withdrawn")
    assert [proposal.name for proposal in withdrawn] == ["use-python3-not-python"]


def test_unused_pattern_is_migrated_as_dropped(machine):
    with restore_ledger(machine, "0003") as database:
        database.execute("DELETE FROM proposals WHERE name = 'use-python3-not-python'")
    [dropped] = [lesson for lesson in index_lessons(machine).values() if lesson.state == "dropped"]
    assert dropped.name == "missing-python"
    assert dropped.task_count == 3
    assert "no proposal used it" in dropped.reason


def test_rules_that_share_a_pattern_are_migrated_as_one_lesson(machine):
    with restore_ledger(machine, "0003") as database:
        [(body,)] = database.execute("SELECT body FROM proposals WHERE name = 'release-notes'")
        proposal = json.loads(body)
        pattern_id = proposal["rules"][0]["pattern"]
        proposal["rules"] = [rule | {"pattern": pattern_id} for rule in proposal["rules"]]
        database.execute("UPDATE proposals SET body = ? WHERE name = 'release-notes'", [json.dumps(proposal)])
    lesson = index_lessons(machine)[pattern_id]
    assert lesson.kind == "new_skill"
    assert lesson.name == "release-notes"
    assert lesson.steps == [rule["text"] for rule in proposal["rules"]]


def test_postgres_migration_matches_sqlite(machine, new_database):
    engine = create_postgres_engine(url := new_database())
    with restore_ledger(machine, "0003") as database, engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "darwin.ledger:migrations")
        command.upgrade(config, "0003")
        for name in ("sources", "conversations", "signals", "patterns", "proposals"):
            for row in database.execute(f"SELECT * FROM {name}"):
                values = [None if value is None else str(value) for value in row]
                connection.exec_driver_sql(f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(row))})", tuple(values))
    engine.dispose()
    expected = index_lessons(machine)
    machine.use_ledger(url)
    assert len(expected) == 7
    assert index_lessons(machine) == expected


@pytest.mark.sqlite
def test_pooled_connections_follow_a_replaced_file(machine):
    """A Dask worker can outlive its SQLite file."""
    budget, home = Budget(machine.settings, "job"), machine.settings.home
    budget.reserve("model")
    backup = shutil.copytree(home, machine.root / "backup")
    budget.reserve("model")
    assert budget.spent.calls == 2
    shutil.rmtree(home)
    backup.rename(home)
    assert budget.spent.calls == 1
