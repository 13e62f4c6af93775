"""Proposals and changes that a released version stored can be loaded, approved and undone."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from darwin.changes.proposals import PackageProposal, RevisionProposal, RuleProposal
from darwin.changes.repository import get_proposal, record_decision

CAPTURED_ROOT = "/tmp/owner"
VERSIONS = ["0001", "0002", "0003"]


def restore_capture(machine, version):
    """Write the captured ledger and the files that its changes wrote, moved to `machine`. Return its proposal rows."""
    script = (Path(__file__).parent / f"captures/ledgers/{version}.sql").read_text()
    with closing(sqlite3.connect(machine.settings.make_home() / "ledger.sqlite")) as database:
        database.executescript(script.replace(CAPTURED_ROOT, str(machine.root)))
        for path, content in database.execute("SELECT path, after FROM edits ORDER BY change_id, position"):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(content)
        database.row_factory = sqlite3.Row
        return {row["name"]: row for row in database.execute("SELECT * FROM proposals")}


def assert_contains(loaded, stored):
    """Assert that `loaded` has every non-empty value of `stored`. It may have newer fields."""
    if isinstance(stored, dict):
        for key in filter(stored.get, stored):
            assert_contains(loaded[key], stored[key])
    elif isinstance(stored, list):
        for loaded_item, stored_item in zip(loaded, stored, strict=True):
            assert_contains(loaded_item, stored_item)
    else:
        assert loaded == stored


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_proposals_load_whole(machine, version):
    rows = restore_capture(machine, version)
    assert len(rows) >= 2
    for name, row in rows.items():
        assert_contains(get_proposal(machine.context.ledger, name).model_dump(mode="json"), json.loads(row["body"]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("sign-commits", RuleProposal), ("digest", PackageProposal), ("briefing-v2", RevisionProposal)],
)
def test_stored_proposal_loads_as_its_variant(machine, name, expected):
    restore_capture(machine, "0002")
    assert isinstance(get_proposal(machine.context.ledger, name), expected)


@pytest.mark.parametrize(
    ("version", "name", "expected_outcome", "relative_path", "expected_text"),
    [
        ("0001", "give-prices-euros", "owner-stated", "CLAUDE.md", "euros"),
        ("0002", "sign-commits", "owner-stated", "CLAUDE.md", "sign commits"),
        ("0002", "digest", "untested", ".claude/skills/digest/SKILL.md", "name: digest"),
        ("0003", "use-python3-not-python", "backtested", "CLAUDE.md", "`python3`"),
    ],
)
def test_pending_proposal_goes_live(connected, version, name, expected_outcome, relative_path, expected_text):
    row = restore_capture(connected, version)[name]
    # A suspended review run holds the stored digest.
    assert record_decision(connected.context.ledger, row["id"], row["digest"], "approve", "ui")
    assert connected.run_json("approve", name)["outcome"] == expected_outcome
    assert expected_text in (connected.project / relative_path).read_text()
    assert get_proposal(connected.context.ledger, name).status == "live"


@pytest.mark.parametrize("version", VERSIONS)
def test_live_skill_is_undone(machine, version):
    restore_capture(machine, version)
    directory, log = machine.project / ".claude/skills/release-notes", machine.project / ".learnings/LEARNINGS.md"
    skill_text = (directory / "SKILL.md").read_text()
    assert "release-notes" in log.read_text()
    archive_path = Path(machine.run_json("undo", "release-notes")["path"])
    assert not directory.exists()
    assert (archive_path / "SKILL.md").read_text() == skill_text
    assert "release-notes" not in log.read_text()
    assert get_proposal(machine.context.ledger, "release-notes").status == "undone"


def test_live_revision_is_undone(machine):
    restore_capture(machine, "0002")
    edit = get_proposal(machine.context.ledger, "briefing-v2").revision.edits[0]
    skill_path = machine.project / ".claude/skills/briefing/SKILL.md"
    assert edit.new in skill_path.read_text()
    machine.run("undo", "briefing-v2")
    assert edit.new not in skill_path.read_text()
    assert get_proposal(machine.context.ledger, "briefing-v2").status == "undone"
