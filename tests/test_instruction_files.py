"""A rule is written to a file that its harness loads, or is rejected. tests/real checks the real programs."""

import json

import pytest

from darwin.changes.log_writer import read_log_entries
from darwin.changes.repository import list_proposals
from darwin.errors import DarwinError, InputError
from darwin.harvest.log_rules import promote_log_entry
from support.instruction_layouts import LAYOUTS, RULE, make_text_with_middle_line, promote_rule, write_layout
from support.scratch_home import take_snapshot
from support.transcripts import AgentTurn, UserTurn

ENTRY = f"## [LRN-20270102-001] correction\n\n### Summary\nIt uses pnpm\n\n### Suggested Action\n{RULE}\n"


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if not layout.refusal])
def test_rule_is_written_to_a_loaded_file(machine, name):
    write_layout(machine, layout := LAYOUTS[name])
    assert promote_rule(machine, layout.harness).path == machine.project / layout.rule_file


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.refusal])
def test_unloadable_rule_stays_pending(machine, name):
    write_layout(machine, layout := LAYOUTS[name])
    before = take_snapshot(machine.project)
    with pytest.raises(DarwinError):
        promote_rule(machine, layout.harness)
    [proposal] = list_proposals(machine.context.ledger, "pending")
    assert layout.refusal in proposal.detail
    assert take_snapshot(machine.project) == before


def test_hermes_blocked_phrase_is_rejected(machine):
    (machine.project / "SOUL.md").write_text("You are a careful assistant.\n")
    with pytest.raises(DarwinError, match="'check in with'"):
        promote_rule(machine, "hermes", "Always check in with me before deleting a branch.")


def test_codex_budget_includes_parent_directories(machine):
    (machine.root / ".git").mkdir()
    (machine.root / "AGENTS.md").write_text("é" * 16_384)
    with pytest.raises(DarwinError, match="32,768 bytes"):
        promote_rule(machine, "codex")


def test_openclaw_agent_limit(machine):
    entry = {"workspace": str(machine.project), "bootstrapMaxChars": 1000}
    (machine.root / ".openclaw").mkdir()
    (machine.root / ".openclaw/openclaw.json").write_text(json.dumps({"agents": {"entries": {"ops": entry}}}))
    (machine.project / "AGENTS.md").write_text(make_text_with_middle_line(950))
    with pytest.raises(DarwinError, match="1,000 characters"):
        promote_rule(machine, "openclaw")


@pytest.mark.parametrize(("version", "expected"), [("2.1.276", "CLAUDE.md"), ("2.1.277", "AGENTS.md")])
def test_claude_code_agents_md_minimum_version(machine, version, expected):
    (transcript := machine.root / ".claude/projects/p/1.jsonl").parent.mkdir(parents=True)
    transcript.write_text(json.dumps({"version": version}))
    (machine.project / "AGENTS.md").write_text("# Guide\n")
    assert promote_rule(machine, "claude-code").path.name == expected


@pytest.mark.parametrize(("harness", "named_file"), [("openclaw", "TOOLS.md"), ("codex", "SOUL.md")])
def test_unloaded_memory_file_falls_back_to_default(machine, harness, named_file):
    (machine.project / named_file).write_text("# Mine\n")
    assert promote_rule(machine, harness, memory_file=named_file).path.name == "AGENTS.md"


def test_promotion_to_unloaded_file_is_rejected(machine):
    (log := machine.project / "LEARNINGS.md").write_text(ENTRY)
    (machine.project / "CLAUDE.md").write_text("See `@AGENTS.md`.\n")
    machine.write_transcript(UserTurn("Add the date library."), AgentTurn("Done."))
    machine.scan_transcripts()
    with pytest.raises(InputError, match="does not load"):
        promote_log_entry(machine.context, read_log_entries(log)[0], file="AGENTS.md")
    (machine.project / "CLAUDE.md").write_text("@AGENTS.md\n")
    assert promote_log_entry(machine.context, read_log_entries(log)[0], file="AGENTS.md").path.name == "AGENTS.md"
