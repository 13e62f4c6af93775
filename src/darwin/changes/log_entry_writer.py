"""Adds entries to the `.learnings` logs, linked to the entries that they repeat, and finds entries by id."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from darwin.changes.files import read_optional_bytes
from darwin.changes.log_writer import (
    append_to_log,
    encode_entry,
    escape_log_line,
    generate_entry_id,
    list_workspace_entries,
    read_log_entries,
    select_uncommitted_log,
)
from darwin.errors import InputError
from darwin.ledger.locks import get_lock
from darwin.models.similarity import compute_similarity
from darwin.settings import Settings
from darwin.skills.learnings import PRIVATE_DIRECTORY, list_log_paths
from darwin.skills.learnings.entries import LogEntry, strip_tags
from darwin.transcripts.log_files import is_log
from darwin.utils.words import compute_jaccard, get_stems, is_negative

LogEntryKind = Literal["correction", "knowledge_gap", "best_practice", "error", "feature_request"]
LogEntryPriority = Literal["low", "medium", "high", "critical"]


class _Layout(NamedTuple):
    file: str
    prefix: str
    headings: tuple[str, str, str, str]
    """The headings of the summary, error, details and action. Empty if the log has no such section."""


_LEARNINGS_LAYOUT = _Layout("LEARNINGS.md", "LRN", ("Summary", "", "Details", "Suggested Action"))
_LAYOUTS = {
    "error": _Layout("ERRORS.md", "ERR", ("Summary", "Error", "Context", "Suggested Fix")),
    "feature_request": _Layout(
        "FEATURE_REQUESTS.md", "FEAT", ("Requested Capability", "", "User Context", "Suggested Action")
    ),
}
_MIN_WORD_OVERLAP = 0.7
_MIN_SIMILARITY = 0.7
_MAX_COMPARED_ENTRIES = 300
_MAX_LINKS = 5
_COMPLAINT_STEMS = get_stems("wrong actually again stop told said still correct right")


@dataclass(frozen=True)
class NewLogEntry:
    kind: LogEntryKind
    summary: str
    details: str = ""
    action: str = ""
    error: str = ""
    title: str = ""
    priority: LogEntryPriority = "medium"
    time: float = field(default_factory=time.time)
    source: str = "conversation"
    task: str = ""
    pattern_key: str = ""
    event: str = ""
    """The id of its signal, if a hook logged it."""


def list_entries_for_kind(workspace: Path, kind: LogEntryKind) -> list[LogEntry]:
    return list_workspace_entries(workspace, _LAYOUTS.get(kind, _LEARNINGS_LAYOUT).file)


def find_repeated_entries(summary: str, pattern_key: str, entries: list[LogEntry]) -> list[LogEntry]:
    """Match by `pattern_key` if both entries have one, and otherwise by word overlap or embedding similarity."""
    stems = get_stems(strip_tags(summary)) - _COMPLAINT_STEMS
    repeats: list[LogEntry] = []
    candidates: list[LogEntry] = []
    for entry in entries[-_MAX_COMPARED_ENTRIES:]:
        entry_stems = get_stems(strip_tags(entry.summary)) - _COMPLAINT_STEMS
        if pattern_key and entry.fields.get("pattern-key"):
            if entry.fields["pattern-key"] == pattern_key:
                repeats.append(entry)
        elif stems & entry_stems and (
            is_negative(summary) == is_negative(entry.summary) or len(stems & entry_stems) > 1
        ):
            (repeats if compute_jaccard(stems, entry_stems) >= _MIN_WORD_OVERLAP else candidates).append(entry)
    scores = compute_similarity([strip_tags(summary)], [strip_tags(entry.summary) for entry in candidates])[0]
    repeats += [entry for entry, score in zip(candidates, scores, strict=True) if score >= _MIN_SIMILARITY]
    return sorted(repeats, key=lambda entry: entry.line)


def add_log_entry(settings: Settings, workspace: Path, entry: NewLogEntry) -> LogEntry:
    if not (summary := escape_log_line(entry.summary, 300)):
        raise InputError("An entry needs a summary.")
    layout = _LAYOUTS.get(entry.kind, _LEARNINGS_LAYOUT)
    paths = list_log_paths(workspace, layout.file)
    # This loads the embedding model, which is slow, before the lock is held.
    find_repeated_entries(summary, entry.pattern_key, list_entries_for_kind(workspace, entry.kind))
    with get_lock(settings, "changes"):
        log = select_uncommitted_log(*paths) if entry.event else paths[0]
        content = read_optional_bytes(log) or b""
        key = generate_entry_id(b"\n".join(read_optional_bytes(path) or b"" for path in paths), layout.prefix)
        repeats = find_repeated_entries(summary, entry.pattern_key, list_entries_for_kind(workspace, entry.kind))
        added = encode_entry(log, content, key, _format_entry(key, entry, summary, repeats))
        append_to_log(log, added)
    return read_log_entries(log, content + added)[-1]


def _compute_priority(entry: NewLogEntry, repeats: list[LogEntry]) -> str:
    """Return the entry's own priority or, if that is higher, one level above the highest of `repeats`."""
    levels: tuple[str, ...] = get_args(LogEntryPriority)
    earlier = (repeat.fields.get("priority", "medium").lower() for repeat in repeats)
    raised = [levels.index(priority) + 1 for priority in earlier if priority in levels]
    return levels[min(len(levels) - 1, max([levels.index(entry.priority), *raised]))]


def _format_entry(key: str, entry: NewLogEntry, summary: str, repeats: list[LogEntry]) -> str:
    metadata = {
        "Source": entry.source,
        "See Also": ", ".join(dict.fromkeys(repeat.id for repeat in repeats[-_MAX_LINKS:])),
        "Recurrence-Count": str(1 + max([len(repeats), *(repeat.recurrences for repeat in repeats)])),
        "Pattern-Key": entry.pattern_key,
        "Task": entry.task,
        "Event": entry.event,
    }
    texts = (summary, *map(escape_log_line, (entry.error, entry.details, entry.action)))
    sections = zip(_LAYOUTS.get(entry.kind, _LEARNINGS_LAYOUT).headings, texts, strict=True)
    fields = [f"- {name}: {escape_log_line(value)}" for name, value in metadata.items() if value]
    parts = [
        f"## [{key}] {escape_log_line(entry.title, 60) or entry.kind}",
        f"**Logged**: {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(entry.time))}\n"
        f"**Priority**: {_compute_priority(entry, repeats)}\n**Status**: pending",
        *(f"### {heading}\n{text}" for heading, text in sections if heading and text),
        "\n".join(["### Metadata", *fields]),
    ]
    return "\n\n".join(parts) + "\n"


def find_log_entry(location: Path, key: str) -> LogEntry:
    """`location` is a workspace or a log file. `key` is an id, or `id:line` if the id is not unique."""
    paths = (path for directory in ("", ".learnings", PRIVATE_DIRECTORY) for path in (location / directory).glob("*"))
    logs = [location] if location.is_file() else sorted(filter(is_log, paths))
    entry_id, _, line = key.strip("[] ").partition(":")
    entries = [entry for log in logs for entry in read_log_entries(log) if entry.id.lower() == entry_id.lower()]
    matches = [entry for entry in entries if line in ("", str(entry.line))]
    if len(matches) > 1:
        locations = ", ".join(f"{entry.id}:{entry.line} in {entry.path}" for entry in matches)
        raise InputError(f"More than one entry has the id {entry_id}. Specify its line or its log: {locations}.")
    if not matches:
        raise InputError(f"There is no entry {key!r} in the logs of {location}.")
    return matches[0]
