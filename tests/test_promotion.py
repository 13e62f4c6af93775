"""Promotion of an approved proposal, and its undo."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.changes.files import Edit
from darwin.changes.journal import apply_change
from darwin.changes.manual import create_sandbox, promote_sandbox
from darwin.changes.rollback import undo_change
from darwin.changes.rule_blocks import add_rules, remove_rules
from darwin.errors import DarwinError, FileChangedError, InputError
from support.release_notes import make_release_notes_script
from support.scratch_home import take_snapshot, validate_skill


@pytest.fixture
def proposal(machine):
    return machine.propose_skill()


def test_promoted_skill_is_complete(machine, proposal):
    path = machine.approve_proposal(proposal).path
    assert path == machine.project / ".claude/skills/release-notes/SKILL.md"
    validate_skill(path.parent)
    text = path.read_text()
    assert len(text.splitlines()) < 200
    logs = re.findall(r"`(\S*(?:ERRORS|LEARNINGS)\.md)`", text)
    assert [(machine.project / log).is_file() for log in logs] == [True, True]
    assert text.count("Do this:") == 3
    assert text.count("went wrong 4 times") == 3
    assert str(machine.root) not in text, "A published skill must not contain local paths."
    assertions = json.loads(path.with_name("checklist.json").read_text())["assertions"]
    assert [len(assertion["evidence"]) for assertion in assertions] == [4, 4, 4]
    assert sorted(child.name for child in path.parent.iterdir()) == ["SKILL.md", "checklist.json"]


def test_promotion_is_recorded_in_the_learnings_log(machine, proposal):
    machine.approve_proposal(proposal)
    entry = (machine.project / ".learnings/LEARNINGS.md").read_text()
    assert proposal.harvest in entry
    assert "claude-code:project" in entry
    assert "Pass rate: 100%" in entry


def test_existing_log_is_reused(machine, proposal):
    (machine.project / "LEARNINGS.md").write_bytes(b"# Mine\r\nKeep this")
    assert "`LEARNINGS.md`" in machine.approve_proposal(proposal).path.read_text()
    log = (machine.project / "LEARNINGS.md").read_bytes()
    assert log.startswith(b"# Mine\r\nKeep this\r\n\r\n## [LRN-")
    assert b"\n" not in log.replace(b"\r\n", b"")


def test_undo_archives_skill_with_owner_files(machine, proposal):
    directory = machine.approve_proposal(proposal).path.parent
    (directory / "mine.txt").write_text("notes")
    original = take_snapshot(directory)
    assert take_snapshot(undo_change(machine.context, proposal.name)) == original
    assert not directory.exists()
    assert "release-notes" not in (machine.project / ".learnings/LEARNINGS.md").read_text()
    with pytest.raises(InputError):
        undo_change(machine.context, proposal.name)


def test_undo_keeps_other_rules_and_later_edits(machine):
    memory_file = machine.project / "CLAUDE.md"
    memory_file.write_bytes(b"\xef\xbb\xbf# Mine\r\n")
    first, second = machine.propose_rules("Always give prices in euros.", "Always sign commits.")
    assert [machine.approve_proposal(proposal).outcome for proposal in (first, second)] == ["owner-stated"] * 2
    memory_file.write_bytes(memory_file.read_bytes() + b"Later.\r\n")
    undo_change(machine.context, first.name)
    assert b"euros" not in memory_file.read_bytes()
    assert b"- Always sign commits.\r\n" in memory_file.read_bytes()
    undo_change(machine.context, second.name)
    assert memory_file.read_bytes() == b"\xef\xbb\xbf# Mine\r\nLater.\r\n"


def test_symlinked_memory_file_keeps_link_and_mode(machine):
    (target_path := machine.project / "AGENTS.md").write_text("# Mine\n")
    target_path.chmod(0o640)
    (machine.project / "CLAUDE.md").symlink_to("AGENTS.md")
    machine.approve_proposal(*machine.propose_rules("Always sign commits."))
    assert (machine.project / "CLAUDE.md").is_symlink()
    assert "sign commits" in target_path.read_text()
    assert target_path.stat().st_mode & 0o777 == 0o640


texts = st.text(st.sampled_from("ab -#@<>!\r\né"), max_size=40)


@given(texts, st.lists(texts.filter(str.strip), min_size=1, max_size=3))
def test_add_then_remove_rules_restores_every_byte(content, rules):
    original = content.encode()
    added = add_rules(original, [f"rule {rule}" for rule in rules])
    assert added.startswith(original)
    assert len(added) > len(original)
    assert remove_rules(added, [f"rule {rule}" for rule in rules]) == original


@pytest.mark.parametrize("content", [b"<!-- darwin:rules:start -->\n- half", "# Mine".encode("utf-16")])
def test_invalid_memory_file_is_not_changed(machine, content):
    (machine.project / "CLAUDE.md").write_bytes(content)
    with pytest.raises(DarwinError, match="was not changed"):
        machine.approve_proposal(*machine.propose_rules("Always sign commits."))
    assert (machine.project / "CLAUDE.md").read_bytes() == content


def test_rule_block_has_a_size_limit():
    with pytest.raises(DarwinError, match="16,000 bytes"):
        add_rules(b"", [f"Rule {number} " + "x" * 200 for number in range(80)])


def test_promotion_stops_if_destination_changed(machine, proposal):
    machine.record_decision(proposal, "approve")
    create_sandbox(machine.context, proposal.name, [])
    (directory := machine.project / ".claude/skills/release-notes").mkdir(parents=True)
    (directory / "SKILL.md").write_text("mine")
    with pytest.raises(FileChangedError):
        promote_sandbox(machine.context, proposal.name)
    assert list(take_snapshot(machine.project).values()) == [b"mine"]


def test_sandbox_promotion_requires_approval(machine, proposal):
    create_sandbox(machine.context, proposal.name, [])
    with pytest.raises(DarwinError, match="Only what is approved"):
        promote_sandbox(machine.context, proposal.name)
    assert take_snapshot(machine.project) == {}


def test_new_skill_does_not_take_an_existing_name(machine, model_server):
    (directory := machine.project / ".claude/skills/release-notes").mkdir(parents=True)
    (directory / "SKILL.md").write_text("mine")
    machine.write_corrected_transcripts()
    machine.use_model(model_server(make_release_notes_script()).url)
    assert [proposal.name for proposal in machine.run_harvest().proposals] == ["release-notes-2"]


def test_manual_edit_is_tested_promoted_and_undone(machine, proposal):
    skill_path = machine.approve_proposal(proposal).path
    original = take_snapshot(skill_path.parent)
    sandbox = create_sandbox(machine.context, proposal.name, []).path
    checklist = (sandbox / "checklist.json").read_text()
    (sandbox / "checklist.json").write_text(checklist.replace("thrilled", "delighted"))
    assert promote_sandbox(machine.context, proposal.name).outcome == "reverted"
    assert take_snapshot(skill_path.parent) == original

    (sandbox / "checklist.json").write_text(checklist)
    (sandbox / "SKILL.md").write_text(skill_path.read_text() + "\nOne more line.\n")
    assert promote_sandbox(machine.context, proposal.name).outcome == "backtested"
    assert skill_path.read_text().endswith("One more line.\n")
    undo_change(machine.context, proposal.name)
    assert take_snapshot(skill_path.parent) == original


def test_failed_write_rolls_back_earlier_writes(machine):
    (first := machine.project / "first").write_text("old")
    (machine.project / ".second.darwin").mkdir()  # It blocks the second file's temporary path.
    with pytest.raises(DarwinError, match="Nothing was changed"):
        apply_change(
            machine.context, "x", "edit", [Edit(first, b"old", b"new"), Edit(machine.project / "second", None, b"2")]
        )
    assert list(take_snapshot(machine.project).values()) == [b"old"]


def test_unedited_sandbox_adds_no_version(machine, proposal):
    skill_path = machine.approve_proposal(proposal).path
    create_sandbox(machine.context, proposal.name)
    promote_sandbox(machine.context, proposal.name)
    undo_change(machine.context, proposal.name)
    assert not skill_path.exists()
