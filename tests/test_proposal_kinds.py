"""The proposal variants, and the proposals that change or restore an existing skill."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from darwin.changes.journal import recover_interrupted_changes
from darwin.changes.proposals import parse_proposal
from darwin.changes.repository.journal import list_changes
from darwin.changes.rollback import undo_change
from darwin.ledger import begin_transaction, schema
from darwin.ledger.locks import get_lock
from support.scratch_home import take_snapshot

SKILL = "release-notes", "Use when writing release notes."
COMMON_FIELDS = {
    "id": "1",
    "name": "café",
    "targets": [],
    "skill": "/w/café/SKILL.md",
    "trigger": "Always",
    "rules": [],
    "evidence": [],
    "value": "",
    "cost_per_week": 0,
    "into": "/w",
}
RULES = [{"id": "sign", "text": "Sign commits.", "place": 0.00001}]


# The digests are those of ledger format 0005, in which all variants were one class.
@pytest.mark.parametrize(
    ("fields", "expected_digest"),
    [
        (
            {"kind": "memory_rule", "rules": RULES, "subject": "commits", "description": "d", "memory_file": "SOUL.md"},
            "5aedb629e8122f3e916458e982e7fe48154a80357ea1d59bdf350f8b90070c9f",
        ),
        (
            {"kind": "new_skill", "package": {"files": {"SKILL.md": "é"}}},
            "b6568844ae7177b6f6f028679b5d3a40a338f7fd40886c2b3ecaaf1859fa4771",
        ),
        (
            {"kind": "edit_skill", "revision": {"base": "0"}},
            "aeab9af0360cdd460cdae9e846a7a3e568fe09c7895f3efa5ab50101906337af",
        ),
        (
            {"kind": "archive", "tidying": {"skills": ["/w/café/SKILL.md"], "base": "0"}},
            "165bdc2db7ca15b3bb24287cede340d1322173678a78e70cb919d87d0e50c2d5",
        ),
    ],
)
def test_digest_is_stable(fields, expected_digest):
    assert parse_proposal(COMMON_FIELDS | fields).digest == expected_digest


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "merge"},
        {"kind": "memory_rule", "revision": {"base": "0"}},
        {"kind": "new_skill", "package": {"files": {}}, "rules": RULES},
    ],
)
def test_inconsistent_variant_is_invalid(fields):
    with pytest.raises(ValueError, match="1 validation error"):
        parse_proposal(COMMON_FIELDS | fields)


def test_list_changes_neither_locks_nor_recovers(machine):
    path = machine.approve_proposal(machine.propose_rule("Always sign commits.")).path
    path.unlink()
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(update(schema.changes).values(state="applying"))
    with ThreadPoolExecutor() as pool, get_lock(machine.settings, "changes"):
        assert pool.submit(list_changes, machine.context).result(timeout=10) == []
    assert not path.exists()
    recover_interrupted_changes(machine.context)
    assert "sign commits" in path.read_text()


def test_edit_skill_adds_rules_and_undo_removes_them(machine):
    skill_path = machine.install_skill(*SKILL, "- Name the version.")
    before = take_snapshot(machine.project)
    proposal = machine.propose_skill(name="notes-style", kind="edit_skill", skill=skill_path, skill_name=SKILL[0])
    assert machine.approve_proposal(proposal).outcome == "backtested"
    assert "Do not use emoji" in skill_path.read_text()
    undo_change(machine.context, proposal.name)
    assert take_snapshot(machine.project) == before


def test_new_skill_becomes_step_of_loaded_skill(machine):
    skill_path = machine.install_skill(*SKILL, "- Name the version.")
    before = skill_path.read_bytes()
    proposal = machine.propose_skill(loaded_skills=SKILL[:1], name="notes-style", skill=skill_path, skill_name=SKILL[0])
    assert machine.approve_proposal(proposal).outcome == "backtested"
    assert "load the skill `notes-style`" in skill_path.read_text()
    undo_change(machine.context, proposal.name)
    assert skill_path.read_bytes() == before


def test_restore_promotes_archived_skill(machine):
    skill_path = machine.install_skill(*SKILL, "- Never use emoji.", directory=".claude/skills/.archive")
    proposal = machine.propose_skill(name="restore-notes", kind="restore", skill=skill_path, skill_name=SKILL[0])
    assert machine.approve_proposal(proposal).outcome == "backtested"
    assert "Never use emoji." in (machine.project / ".claude/skills/release-notes/SKILL.md").read_text()
