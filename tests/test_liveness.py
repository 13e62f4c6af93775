"""`status`, `doctor`, `approve` and `undo` check the owner's files, not only the ledger."""

import shutil

import pytest

from darwin.changes.log_writer import read_log_entries
from darwin.changes.manual import archive_skill
from darwin.changes.repository import list_proposals
from darwin.changes.rollback import undo_change
from darwin.errors import DarwinError, FileChangedError
from darwin.harvest.log_rules import promote_log_entry
from darwin.reports.status import StatusReport
from support.scratch_home import take_snapshot

RULE = "Always sign commits."
OWNER_TEXT = "# Mine\n"
ENTRY = """\
## [LRN-20270102-001] correction

**Status**: pending

### Summary
The release went out untested

### Suggested Action
1. Run the tests
2. Tag the commit,
   with the version
3. Push the tag:
```sh
git push --tags
```
"""
STEPS = "- 1. Run the tests; 2. Tag the commit, with the version; 3. Push the tag: `git push --tags`\n"


@pytest.fixture
def memory_file(machine):
    (path := machine.project / "CLAUDE.md").write_text(OWNER_TEXT)
    return path


@pytest.fixture
def rule(machine, memory_file):
    machine.approve_proposal(proposal := machine.propose_rule(RULE))
    return proposal


def get_status(machine, proposal):
    return next(change.status for change in StatusReport(machine.context).changes if change.name == proposal.name)


@pytest.mark.parametrize(
    "reword",
    [
        lambda text: text.replace(RULE, "Use GPG for everything that goes into git."),
        lambda text: f"{OWNER_TEXT}* Always sign your commits.\n",
    ],
    ids=["in the block", "without the markers"],
)
def test_undo_refuses_reworded_rule(machine, memory_file, reword):
    first, second = machine.propose_rules("Always give prices in euros.", RULE)
    machine.approve_proposal(first)
    machine.approve_proposal(second)
    memory_file.write_text(reworded := reword(memory_file.read_text()))
    with pytest.raises(FileChangedError, match="reworded"):
        undo_change(machine.context, second.name)
    with pytest.raises(DarwinError, match="instead of the approved rule"):
        machine.approve_proposal(second)
    assert memory_file.read_text() == reworded
    assert get_status(machine, second) == "edited"


def test_removed_rule_can_be_undone(machine, memory_file, rule):
    memory_file.write_text(OWNER_TEXT)
    undo_change(machine.context, rule.name)
    assert memory_file.read_text() == OWNER_TEXT
    assert get_status(machine, rule) == "undone"


def test_missing_rule_is_reported_and_reinstalled(machine, memory_file, rule):
    promoted = memory_file.read_text()
    memory_file.write_text(OWNER_TEXT)
    assert [change["status"] for change in machine.run_json("status")] == ["missing"]
    assert f"{rule.name} is missing" in machine.run("doctor", expect=1).stdout
    assert machine.run_json("approve", rule.name)["outcome"] == "owner-stated"
    assert memory_file.read_text() == promoted
    assert get_status(machine, rule) == "live"
    undo_change(machine.context, rule.name)
    assert memory_file.read_text() == OWNER_TEXT


def test_unloaded_rule_is_reported_and_reinstalled(machine):
    (machine.project / "AGENTS.md").write_text(OWNER_TEXT)
    machine.approve_proposal(proposal := machine.propose_rule(RULE))
    (machine.project / "CLAUDE.local.md").write_text(OWNER_TEXT)
    assert get_status(machine, proposal) == "not loaded"
    machine.approve_proposal(proposal)
    assert RULE in (machine.project / "CLAUDE.md").read_text()
    assert get_status(machine, proposal) == "live"
    undo_change(machine.context, proposal.name)
    assert list(take_snapshot(machine.project).values()) == [OWNER_TEXT.encode()] * 2


def test_deleted_skill_is_reported_and_reinstalled(machine):
    directory = machine.approve_proposal(proposal := machine.propose_skill()).path.parent
    promoted = take_snapshot(directory)
    shutil.rmtree(machine.project / ".claude")
    assert get_status(machine, proposal) == "missing"
    machine.approve_proposal(proposal)
    assert take_snapshot(directory) == promoted
    archive_skill(machine.context, proposal.name, [machine.project])
    assert get_status(machine, proposal) == "archived"


def test_log_entry_can_be_promoted_again_after_undo(machine, memory_file):
    (log := machine.project / "LEARNINGS.md").write_text(ENTRY)
    result = promote_log_entry(machine.context, read_log_entries(log)[0])
    assert STEPS in memory_file.read_text()
    with pytest.raises(DarwinError, match="already promoted"):
        promote_log_entry(machine.context, read_log_entries(log)[0])
    undo_change(machine.context, result.name)
    assert read_log_entries(log)[0].status == "pending"
    promote_log_entry(machine.context, read_log_entries(log)[0])
    assert STEPS in memory_file.read_text()


def test_retried_log_promotion_files_one_proposal(machine, memory_file):
    (log := machine.project / "LEARNINGS.md").write_text(ENTRY)
    memory_file.chmod(0o444)
    with pytest.raises(DarwinError, match="read-only"):
        promote_log_entry(machine.context, read_log_entries(log)[0])
    memory_file.chmod(0o644)
    promote_log_entry(machine.context, read_log_entries(log)[0], "Test before a release.")
    assert [proposal.status for proposal in list_proposals(machine.context.ledger)] == ["live"]


def test_commented_rule_is_not_loaded(machine, memory_file, rule):
    memory_file.write_text(memory_file.read_text().replace(f"- {RULE}\n", f"<!--\n- {RULE}\n-->\n"))
    assert get_status(machine, rule) == "not loaded"
