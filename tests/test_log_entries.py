import json
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from darwin.changes.log_entry_writer import NewLogEntry, add_log_entry
from darwin.changes.log_writer import read_log_entries, set_entry_status
from darwin.changes.repository import list_proposals
from darwin.integrations.agent_tools import log_learning
from darwin.maintenance.optimizer.queue import build_optimization_queue
from darwin.settings import Settings
from support.hooks import read_learnings_log

STANDARD_ENTRY = "## [LRN-20260101-001] correction\n\n**Status**: pending\n\n### Summary\nUse tabs\n\n"
STANDARD_ENTRY += "```\n## not one\n```\n\n---\n\n"
LOG_FORMATS = [
    STANDARD_ENTRY + STANDARD_ENTRY.replace("001", "002").rstrip("-\n"),
    "# 学习\n\n## [LRN-20260101-001] 纠正\n- **状态：** open | 高\n\n正文\n",
    "# Learnings\n\n## Dates are day first\nSo says the owner.\n\n## Another\nText",
    "# Learnings\n\n- Always round half up in invoices\n- Prices are given in euros\n",
    "# Learnings\n\n" + STANDARD_ENTRY + "<!-- left open\n",
    STANDARD_ENTRY + "~~~\nleft open",
]


@settings(max_examples=60)
@given(
    log_format=st.sampled_from(LOG_FORMATS),
    newline=st.sampled_from(["\n", "\r\n"]),
    start=st.sampled_from([b"", b"\xef\xbb\xbf", b"Caf\xe9\n\n"]),
    summary=st.sampled_from(["Plain", "## [LRN-20260101-009] x", "```", "<!-- a", "a\n**Status**: resolved", "---"]),
)
def test_append_and_resolve_preserve_bytes(log_format, newline, start, summary):
    with tempfile.TemporaryDirectory() as directory:
        darwin_settings, log = Settings(home=Path(directory, "home")), Path(directory, "LEARNINGS.md")
        log.write_bytes(original := start + log_format.replace("\n", newline).encode())
        first, *others = read_log_entries(log)
        new = add_log_entry(darwin_settings, Path(directory), NewLogEntry("correction", summary))
        appended = log.read_bytes()
        assert appended.startswith(original)
        assert new.status == "pending"
        assert len(read_log_entries(log)) == len(others) + 2

        first = read_log_entries(log)[0]  # It has grown by a line if its code block had to be closed.
        set_entry_status(darwin_settings, first, "resolved", {"Notes": summary})
        after, lines = read_log_entries(log), appended.splitlines(keepends=True)
        assert [(entry.id, entry.status) for entry in after] == [
            (first.id, "resolved"),
            *((entry.id, entry.status) for entry in [*others, new]),
        ]
        assert log.read_bytes().startswith(b"".join(lines[: (first.status_line or first.last_line) - 1]))
        assert log.read_bytes().endswith(b"".join(lines[first.last_line :]))


def test_concurrent_ids_are_unique(machine):
    machine.in_process = False

    def add_entry(number):
        return machine.run_json("learnings", "add", f"lesson{number}", "--workspace", machine.project)["id"]

    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(add_entry, range(6)))
    assert len(ids) == 6
    assert {entry["id"] for entry in machine.run_json("learnings", "list", machine.project)} == ids


def log_entry(machine, summary, kind="correction", **fields):
    return log_learning(machine.context, machine.project, NewLogEntry(kind, summary, **fields))


def test_reworded_repeat_is_linked(machine):
    first = log_entry(machine, "Install packages with pnpm, not npm")
    assert log_entry(machine, "Install the printer driver before printing").see_also == []
    repeat = log_entry(machine, "Use pnpm instead of npm to install a package")
    assert repeat.see_also == [first.id]
    assert repeat.recurrence_count == 2
    assert repeat.priority == "high"


@pytest.mark.parametrize(
    ("tasks", "ages", "proposal_count"), [("aab", (0, 0, 0), 1), ("aaa", (0, 0, 0), 0), ("abc", (40, 0, 0), 0)]
)
def test_recurrence_threshold(machine, tasks, ages, proposal_count):
    for task, age in zip(tasks, ages, strict=True):
        logged = log_entry(machine, "Give prices in euros.", task=task, time=time.time() - age * 86400)
    assert len(logged.proposals) == proposal_count


@pytest.mark.parametrize(
    ("files", "kind", "rule", "destination"),
    [
        ("SOUL.md AGENTS.md", "correction", "Never apologise.", "SOUL.md"),
        ("SOUL.md AGENTS.md", "best_practice", "Read the ticket first.", "AGENTS.md"),
        ("SOUL.md TOOLS.md", "error", "Run `pnpm install`, since `npm install` fails.", "AGENTS.md"),
        ("SOUL.md", "error", "Run `pnpm install`, since `npm install` fails.", "AGENTS.md"),
        ("CLAUDE.md", "correction", "Never apologise.", "CLAUDE.md"),
    ],
)
def test_approved_rule_destination(machine, files, kind, rule, destination):
    for name in files.split():
        (machine.project / name).write_text("# Mine\n")
    for _ in range(3):
        logged = log_entry(machine, rule, kind)
    [proposal] = list_proposals(machine.context.ledger)
    assert machine.approve_proposal(proposal).path == machine.project / destination
    assert f"- {rule}\n" in (machine.project / destination).read_text()
    assert [entry.status for entry in read_log_entries(Path(logged.path))] == ["promoted"] * 3


def test_rejected_rule_needs_new_entries(machine):
    for _ in range(3):
        log_entry(machine, "Give prices in euros.")
    machine.record_decision(list_proposals(machine.context.ledger)[0], "reject")
    assert [len(log_entry(machine, "Give prices in euros.").proposals) for _ in range(3)] == [0, 0, 1]


def test_resolve_and_promote_commands(machine):
    (machine.project / ".learnings").mkdir()
    (machine.project / ".learnings/LEARNINGS.md").write_text(STANDARD_ENTRY * 2 + STANDARD_ENTRY.replace("001", "002"))
    refusal = machine.run("learnings", "resolve", "lrn-20260101-001", machine.project, expect=2).stderr
    machine.run("learnings", "resolve", re.findall(r"LRN\S+:\d+", refusal)[1], machine.project, "--note", "Done")
    result = machine.run_json("learnings", "promote", "LRN-20260101-002", machine.project, "--to", "agents.md")
    assert "- Use tabs\n" in Path(result["path"]).read_text()
    assert result["path"].endswith("AGENTS.md")
    assert re.findall(r"Status\*\*: (\w+)", read_learnings_log(machine, "LEARNINGS.md")) == [
        "pending",
        "resolved",
        "promoted",
    ]
    machine.run("learnings", "promote", "LRN-20260101-001:1", machine.project, "--to", "../x.md", expect=2)


def test_error_registry_queue_order(machine):
    machine.install_skill("merge-contacts", "Merges new contacts into the address book.", "Merge them.")
    errors = [
        {"id": "1", "severity": "low", "title": "Slow start", "status": "open"},
        {"id": "2", "severity": "Critical", "title": "The contacts merge replaced the address book", "status": "open"},
        {"id": "3", "severity": "critical", "title": "Fixed long ago", "status": "resolved"},
        {"id": "4", "severity": "high", "title": "Wrong time zone", "status": "open"},
    ]
    (machine.project / "error-registry.json").write_text(json.dumps(errors))
    machine.scan_transcripts(machine.project)
    assert [entry.name for entry in build_optimization_queue(machine.context)] == [
        "merge-contacts",
        "Wrong time zone",
        "Slow start",
    ]


def test_tag_only_entry_needs_rule_option(machine):
    (machine.project / "LEARNINGS.md").write_text(STANDARD_ENTRY.replace("Use tabs", "[DARWIN: invoices]"))
    assert "--rule" in machine.run("learnings", "promote", "LRN-20260101-001", machine.project, expect=2).stderr
