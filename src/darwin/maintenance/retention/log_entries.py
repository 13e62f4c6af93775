"""Removes the `.learnings` entries that Darwin wrote for a conversation, from the logs and the undo journal."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from darwin.changes.files import read_optional_bytes, write_file
from darwin.changes.log_writer import read_log_entries
from darwin.changes.repository.erasure import rewrite_journaled_file
from darwin.errors import DarwinError
from darwin.harnesses import find_existing_workspace
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.ledger import Ledger
from darwin.ledger.cache import list_cache_keys
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.signals.repository.erasure import ConversationOrigin, erase_source, list_event_ids
from darwin.skills.learnings import LOG_NAMES, list_log_paths
from darwin.skills.learnings.entries import LogEntry
from darwin.utils.hashing import hash_session_id

_TASK_ID_LENGTH = 12


class RemovedEntries(NamedTuple):
    evidence_ids: set[str]
    failed_logs: list[Path]
    """The logs that could not be read or written, and may still have entries."""


def remove_log_entries(context: Context, policy: RetentionPolicy, hidden: list[ConversationOrigin]) -> RemovedEntries:
    """Remove the entries of the `hidden` conversations from every log outside the excluded directories."""
    ledger, removed = context.ledger, RemovedEntries(set(), [])
    directories = {directory for origin in hidden for directory in (origin.workspace, *origin.directories)}
    workspaces = filter(None, map(find_existing_workspace, directories))
    logs = {log for workspace in workspaces for name in LOG_NAMES for log in list_log_paths(workspace, name)}
    keys = _list_entry_keys(ledger, hidden)
    with get_lock(context.settings, "changes"):
        for log in sorted(log for log in logs if not policy.exclusions.matches(str(log))):
            try:
                # Registering a skill journals the whole log.
                rewrite_journaled_file(ledger, log, partial(_remove_entries, log, keys))
                if entries := _find_entries(log, keys, content := read_optional_bytes(log) or b""):
                    removed.evidence_ids.update(entry.evidence_id for entry in entries)
                    erase_source(ledger, log)  # The next scan reads the changed log again.
                    write_file(log, _remove_entries(log, keys, content))
            except OSError, DarwinError:
                removed.failed_logs.append(log)
    return removed


def _list_entry_keys(ledger: Ledger, hidden: list[ConversationOrigin]) -> set[str]:
    """Return the `Task` and `Event` values that Darwin gives the entries of these conversations."""
    sessions = {key for origin in hidden if origin.session for key in (origin.session, hash_session_id(origin.session))}
    # A hook identifies a task by its first event, and `learnings add` by the hash of its session.
    task_ids = [*list_event_ids(ledger, [origin.id for origin in hidden]), *map(hash_session_id, sessions)]
    return {task_id[:_TASK_ID_LENGTH] for task_id in task_ids} | set(list_cache_keys(ledger, sessions, "logged "))


def _find_entries(log: Path, keys: Collection[str], content: bytes) -> list[LogEntry]:
    entries = read_log_entries(log, content) if content else []
    return [entry for entry in entries if entry.fields.get("task") in keys or entry.fields.get("event") in keys]


def _remove_entries(log: Path, keys: Collection[str], content: bytes) -> bytes:
    """Remove each matching entry's lines, and the blank line that was added before it."""
    lines = content.splitlines(keepends=True)
    for entry in sorted(_find_entries(log, keys, content), key=lambda entry: -entry.line):
        start, end = entry.line - 1, entry.last_line
        while not lines[end - 1].strip():
            end -= 1
        del lines[start - 1 if start and not lines[start - 1].strip() else start : end]
    return b"".join(lines)
