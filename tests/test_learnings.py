"""Parsing of `.learnings` logs, the error registry and daily notes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.skills.learnings.entries import read_log

STANDARD_LOG = """\
# Learnings

## Status Definitions
pending means not yet dealt with.

## [LRN-YYYYMMDD-XXX] category
**Status**: pending

## [LRN-20270101-001] correction

**Logged**: 2027-01-01T09:00:00Z
**Status**: wont_fix

### Summary
Use pnpm here

### Details
```
## [LRN-20270101-002] only an example
```
"""
LOG_VARIANTS = {
    "clean": STANDARD_LOG.encode(),
    "Windows": STANDARD_LOG.replace("\n", "\r\n").encode("utf-8-sig"),
    "colon inside the bold": STANDARD_LOG.replace("**Status**: wont_fix", "- **status:** Wont Fix").encode(),
    "full-width colon": STANDARD_LOG.replace("**Status**: wont", "**状态**：wont")
    .replace("### Summary", "### 摘要")
    .encode(),
    "a stray byte": STANDARD_LOG.encode() + b"caf\xe9\n",
    "deeper headings": STANDARD_LOG.replace("## ", "### ").encode(),
}


@pytest.mark.parametrize("variant", LOG_VARIANTS)
def test_log_variants(tmp_path, variant):
    (path := tmp_path / "LEARNINGS.md").write_bytes(LOG_VARIANTS[variant])
    entries = [(entry.id, entry.kind, entry.status, entry.summary, entry.line) for entry in read_log(path).entries]
    assert entries == [("LRN-20270101-001", "learning", "wont_fix", "Use pnpm here", 9)]


@pytest.mark.parametrize(
    "text",
    [
        "# Errors\n## Deploy broke\n### Cause\nA typo.\n### Fix\nCorrected.\n## Backup was empty\nDisk full.\n",
        "# Errors\n## 2027-01-01\n### Deploy broke\nA typo.\n### Backup was empty\nDisk full.\n",
        "# Errors\n- Deploy broke\n- Backup was empty\n",
    ],
    ids=["headings", "under a date", "a list"],
)
def test_entries_without_ids(tmp_path, text):
    (path := tmp_path / "ERRORS.md").write_text(text)
    assert [(entry.kind, entry.summary) for entry in read_log(path).entries] == [
        ("error", "Deploy broke"),
        ("error", "Backup was empty"),
    ]


LOG_FRAGMENTS = [
    "# ",
    "## ",
    "### ",
    "[ERR-1-1] ",
    "[DARWIN: x]",
    "```",
    "\n",
    "\r\n",
    "\x0c",
    "\u2028",
    "**Status**: ",
    "Summary",
    "- ",
    "2027-13-45",
]


@given(st.lists(st.sampled_from(LOG_FRAGMENTS), max_size=30))
def test_entries_cite_their_lines(tmp_path_factory, parts):
    (path := tmp_path_factory.getbasetemp() / "ERRORS.md").write_bytes("".join(parts).encode())
    lines = path.read_text().split("\n")
    log = read_log(path)
    assert all(lines[entry.line - 1].lstrip().startswith(("#", "-")) for entry in log.entries)
    assert all(tag.text in lines[tag.line - 1] for tag in log.tags)


def test_list_command(machine):
    (logs := machine.project / ".learnings").mkdir()
    (logs / "LEARNINGS.md").write_text(STANDARD_LOG)
    (logs / "FEATURE_REQUESTS.md").write_text("## [FEAT-20270101-A3F] csv\n### Requested Capability\nExport to CSV\n")
    error = {"id": "err-20270101-001", "severity": "high", "title": "Replaced instead of merged", "status": "open"}
    (machine.project / "error-registry.json").write_text(json.dumps({"errors": [error]}, indent=2))
    entries = machine.run_json("learnings", "list", machine.project)
    assert [(entry["kind"], entry["status"], entry["summary"], entry["line"]) for entry in entries] == [
        ("feature_request", "unknown", "Export to CSV", 1),
        ("learning", "wont_fix", "Use pnpm here", 9),
        ("error", "open", "Replaced instead of merged", 3),
    ]


def test_daily_notes_need_a_model_for_proposals(machine):
    (notes := machine.project / "memory").mkdir()
    for day in (1, 2, 3):
        (notes / f"2027-01-0{day}.md").write_text("Had lunch.\n- Was corrected: no emoji or table in release notes.\n")
    assert [(signal.path[-13:], signal.line) for signal in machine.detect_signals(machine.project)] == [
        (f"2027-01-0{day}.md", 2) for day in (1, 2, 3)
    ]
    assert machine.run_harvest(machine.project).proposals == ()
