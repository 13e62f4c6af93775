"""The approval digest, and what happens to an approval whose build fails."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select, update

from darwin.changes.manual import create_sandbox
from darwin.changes.proposals import Rule, RuleProposal, Target
from darwin.changes.repository import get_proposal, matches_digest, record_decision, save_proposal, set_proposal_status
from darwin.changes.status_lines import record_report_decisions
from darwin.errors import DarwinError
from darwin.ledger import begin_transaction, schema

LEGACY_DIGEST = "3df4600934102881"
DAMAGED_MARKERS = "<!-- darwin:rules:start -->\n"
MINIMAL_PROPOSAL = {
    "id": "1",
    "name": "sign",
    "kind": "memory_rule",
    "targets": [{"harness": "codex", "agent": "a", "workspace": "/w"}],
    "trigger": "Always",
    "rules": [{"id": "sign", "text": "Sign commits."}],
    "evidence": [],
    "value": "",
    "cost_per_week": 0,
}


def propose_with_legacy_digest(machine):
    proposal = machine.propose_rule("Always sign commits.")
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(update(schema.proposals).values(digest=LEGACY_DIGEST))
    return proposal


def test_digest_is_sha256_of_text_and_destinations():
    hashed_fields = {name: MINIMAL_PROPOSAL[name] for name in ("name", "kind", "targets", "trigger", "rules")}
    expected = hashlib.sha256(json.dumps(hashed_fields, separators=(",", ":")).encode()).hexdigest()
    assert RuleProposal(**MINIMAL_PROPOSAL).digest == expected


@pytest.mark.parametrize(
    "change",
    [
        {"rules": [Rule(id="sign", text="Never sign commits.")]},
        {"targets": [Target(harness="codex", agent="a", workspace="/other")]},
        {"into": "/other"},
        {"memory_file": "SOUL.md"},
        {"skill_name": "other"},
    ],
)
def test_digest_changes_with_text_or_destination(change):
    assert RuleProposal(**MINIMAL_PROPOSAL | change).digest != RuleProposal(**MINIMAL_PROPOSAL).digest


def test_legacy_status_line_approves(machine):
    with closing(sqlite3.connect(machine.settings.make_home() / "ledger.sqlite")) as database:
        database.executescript((Path(__file__).parent / "captures/ledgers/0002.sql").read_text())
    ledger = machine.context.ledger
    proposal = get_proposal(ledger, "sign-commits")
    machine.write_status_line(proposal.id, LEGACY_DIGEST, "APPROVED")
    assert record_report_decisions(machine.context) == []
    assert machine.get_proposal(proposal.id).status == "approved"
    with ledger.connect() as connection:
        assert (
            connection.scalar(select(schema.decisions.c.digest).filter_by(proposal_id=proposal.id)) == proposal.digest
        )


def test_legacy_digest_is_valid_until_text_changes(machine):
    ledger, proposal = machine.context.ledger, propose_with_legacy_digest(machine)
    save_proposal(ledger, proposal.model_copy(update={"value": "There is new evidence."}))
    assert matches_digest(ledger, proposal, LEGACY_DIGEST)
    proposal.rules[0].text = "Never sign commits."
    assert not matches_digest(ledger, proposal, LEGACY_DIGEST)
    save_proposal(ledger, proposal)
    assert not record_decision(ledger, proposal.id, LEGACY_DIGEST, "approve", "ui")


def test_sandbox_with_legacy_digest_keeps_owner_edit(machine):
    proposal = propose_with_legacy_digest(machine)
    sandbox = create_sandbox(machine.context, proposal.name).path
    manifest_path = sandbox.with_suffix(".json")
    manifest_path.write_text(manifest_path.read_text().replace(proposal.digest, LEGACY_DIGEST))
    (sandbox / "RULES.md").write_text("- Always sign commits and tags.\n")
    assert "and tags" in machine.approve_proposal(proposal).path.read_text()


def test_failed_build_can_be_approved_again(machine):
    (memory_file := machine.project / "CLAUDE.md").write_text(DAMAGED_MARKERS)
    proposal = machine.propose_rule("Always sign commits.")
    with pytest.raises(DarwinError):
        machine.approve_proposal(proposal)
    assert machine.get_proposal(proposal.id).status == "pending"
    assert "markers are damaged" in machine.get_proposal(proposal.id).detail
    memory_file.write_text("# Mine\n")
    assert machine.approve_proposal(proposal).outcome == "owner-stated"


def test_failed_report_approval_is_reset_and_can_be_rejected(connected):
    (connected.project / "CLAUDE.md").write_text(DAMAGED_MARKERS)
    proposal = propose_with_legacy_digest(connected)
    connected.write_status_line(proposal.id, LEGACY_DIGEST, "APPROVED")
    [result] = connected.run_json("review")
    assert result["outcome"] == "pending"
    assert "markers are damaged" in result["reason"]
    assert "Status: AWAITING APPROVAL" in connected.settings.report_path.read_text()
    assert connected.run_json("reject", proposal.name)["outcome"] == "rejected"


@pytest.mark.parametrize(
    ("command", "detail", "expected"), [("reject", "The build failed.", "rejected"), ("undo", "", "pending")]
)
def test_unbuilt_approval_can_be_withdrawn(machine, command, detail, expected):
    proposal = machine.propose_rule("Always sign commits.")
    set_proposal_status(machine.context.ledger, proposal.id, "approved", detail)
    machine.run(command, proposal.name)
    assert machine.get_proposal(proposal.id).status == expected
