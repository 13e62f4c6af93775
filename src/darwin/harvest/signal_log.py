"""Writes a conversation's signals to the `.learnings` logs. Agents read those, so tool output is never included."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from darwin.changes.log_entry_writer import LogEntryKind, NewLogEntry, add_log_entry, list_entries_for_kind
from darwin.harnesses import find_existing_workspace
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.context import Context
from darwin.signals.detectors import detect_signals
from darwin.signals.failures import is_close_fix
from darwin.signals.loader import LoadedConversation
from darwin.signals.names import mask_names
from darwin.signals.phrases import contains_error_output, extract_directives, is_correction_text
from darwin.signals.records import Signal
from darwin.transcripts.events import Event
from darwin.utils.identifiers import compute_short_id
from darwin.utils.shell import split_at_unquoted_whitespace
from darwin.utils.text import format_code_span, format_line
from darwin.utils.words import format_sentence, strip_pasted_text

# The maximum number of entries with one pattern key.
_MAX_REPEATS = 10
# An entry has one of these descriptions, since the error output is untrusted.
_ERROR_DESCRIPTIONS = {
    r"command not found|: not found$|is not recognized as": "A program is missing",
    r"no module named|cannot find module|modulenotfound": "A module is missing",
    r"no such file|cannot find|not exist|enoent": "A file or directory is missing",
    r"permission denied|not permitted|eacces|forbidden|unauthori[sz]ed|\b40[13]\b": "Permission was denied",
    r"timed? ?out": "It timed out",
    r"(?:unknown|invalid|illegal|unrecognized) (?:option|flag|argument|command)": "An option is not known",
    r"syntax ?error|parser ?error|statement separator": "The syntax is wrong",
    r"refused|could not resolve|unreachable|\b404\b": "An address could not be reached",
}
_STATES_FACT = re.compile(
    r"\b(?:outdated|out of date|deprecated|no longer|not any ?more|renamed|has moved|is now (?:called|at)"
    r"|now (?:uses?|lives?)|fyi|for your information|we (?:moved|switched|migrated))\b",
    re.IGNORECASE,
)
_SUGGESTS_ALTERNATIVE = re.compile(r"\b(?:better|easier|simpler|faster|quicker) (?:way|approach|to)\b", re.IGNORECASE)


def log_signals(context: Context, loaded: LoadedConversation) -> list[str]:
    """Return the ids of the new entries. A signal is logged once, and retries within a task count as one."""
    if not (workspace := find_existing_workspace(loaded.conversation.workspace)):
        return []
    entries = {f"logged {entry.event}": entry for entry in _build_entries(loaded)}
    logged_keys, entry_ids = read_cache(context.ledger, list(entries)), []
    for key, entry in entries.items():
        if key not in logged_keys:
            if not _is_redundant(entry, workspace):
                entry_ids.append(add_log_entry(context.settings, workspace, entry).id)
            write_cache(context.ledger, [CacheEntry(key, loaded.conversation.session, "yes")])
    return entry_ids


def _is_redundant(entry: NewLogEntry, workspace: Path) -> bool:
    existing = [other.fields for other in list_entries_for_kind(workspace, entry.kind)]
    repeats = [fields for fields in existing if entry.pattern_key and fields.get("pattern-key") == entry.pattern_key]
    is_logged = any(fields.get("event") == entry.event for fields in existing)
    is_retry = any(fields.get("task") == entry.task for fields in repeats)
    return is_logged or is_retry or len(repeats) >= _MAX_REPEATS


def _build_entries(loaded: LoadedConversation) -> Iterator[NewLogEntry]:
    call_by_signal = {
        compute_short_id(result.id, "tool_failure", ""): call
        for exchange in loaded.exchanges
        for call in exchange.calls
        if (result := exchange.results.get(call.call_id))
    }
    signals, logged_turns = detect_signals(loaded.conversation, loaded.exchanges), set()
    for signal in sorted(signals, key=lambda signal: (signal.time, signal.kind)):
        entry, turn = None, (signal.line, signal.time)
        if signal.kind == "tool_failure" and signal.id in call_by_signal:
            entry = _build_failure_entry(signal, call_by_signal[signal.id])
        elif signal.by == "owner" and turn not in logged_turns and (entry := _build_feedback_entry(signal)):
            logged_turns.add(turn)  # A correction may be a standing instruction too.
        if entry:
            yield replace(entry, time=signal.time, task=signal.task[:12], event=signal.id)


def _build_failure_entry(signal: Signal, call: Event) -> NewLogEntry | None:
    if not signal.cause:
        return None  # A probe, a failing test or an outage.
    output = signal.text.lower()
    error = next((text for pattern, text in _ERROR_DESCRIPTIONS.items() if re.search(pattern, output)), "")
    fix = signal.case.rewrite.calls[0] if signal.case and signal.case.rewrite else None
    if fix and signal.case and not is_close_fix(signal.case.output.calls[0], fix):
        fix = None
    program, failed = call.action or call.tool, mask_names(call.excerpt(300), signal.request)
    return NewLogEntry(
        "error",
        f"{format_code_span(program)} failed{f': {error[0].lower()}{error[1:]}' if error else ''}.",
        details=f"The call was {format_code_span(format_line(failed))}.",
        action=_format_advice(failed, mask_names(fix.text, signal.request)) if fix else "",
        error=f"{error or 'It ended in an error'}. Its output is in the transcript.",
        title=program,
        source="error",
        pattern_key=compute_short_id(signal.cause)[:12],
    )


def _format_advice(failed: str, working: str) -> str:
    """Omit the trailing arguments that both commands share, since they are specific to one task."""
    old, new = split_at_unquoted_whitespace(failed), split_at_unquoted_whitespace(working)
    while min(len(old), len(new)) > 2 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    right, wrong = (format_code_span(format_line(" ".join(tokens))) for tokens in (new, old))
    return f"Use {right}, not {wrong}, which fails here."


def _build_feedback_entry(signal: Signal) -> NewLogEntry | None:
    # Pasted text is tool output too, and usually starts on a new line.
    lines = strip_pasted_text(signal.text).split("\n")
    first_lines = lines if len(lines) <= 3 else lines[:1]
    text = " ".join(takewhile(lambda line: not contains_error_output(line), first_lines)).strip()
    kind: LogEntryKind
    if not text or text.lower().startswith("#skill:"):
        return None
    if signal.cause == "wish":
        kind = "feature_request"
    elif signal.kind in ("correction", "instruction", "request") and _STATES_FACT.search(text):
        kind = "knowledge_gap"
    elif signal.kind == "correction":
        kind = "correction"
    elif signal.kind == "instruction" or (signal.kind == "request" and _SUGGESTS_ALTERNATIVE.search(text)):
        kind = "best_practice"
    else:
        return None
    action = " ".join(map(format_sentence, extract_directives(text)[:2]))
    if kind == "correction" and text.endswith(("?", "？")) and not (action or is_correction_text(text)):
        return None  # A question, not a correction.
    return NewLogEntry(kind, text, action=action, source="user_feedback")
