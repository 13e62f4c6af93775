"""Turns a conversation into compact, redacted, deterministic segments."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from pathlib import PureWindowsPath
from typing import NamedTuple

from msgspec import Struct

from darwin.signals.failures import find_error_line
from darwin.signals.loader import LoadedConversation
from darwin.signals.records import Signal, build_note_signal
from darwin.signals.repository import StoredConversation
from darwin.signals.tasks import Exchange
from darwin.transcripts.commands import PROBE_COMMANDS, READ_ONLY_COMMANDS, get_action, split_commands
from darwin.transcripts.events import Event
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact
from darwin.utils.text import format_line, strip_ansi_colors
from darwin.utils.words import split_words

# Limits in characters.
_OWNER_TURN_LIMIT = 4000
_PASTED_BLOCK_LIMIT = 300
_OTHER_TURN_LIMIT = 160
_REPLY_LIMIT = 260
_REMARK_LIMIT = 130
_CALL_LIMIT = 170
_ERROR_LIMIT = 230
_ACTIVITY_LIMIT = 260

_MAX_ENTRIES_PER_SEGMENT = 24
_MIN_REPEAT_LENGTH = 41
_NEXT_CALL_WINDOW = 4
TURN_LABELS = {"owner": "OWNER", "sender": "OTHER PERSON"}
_OUTCOME_LABELS = {"failed": "FAILED", "guarded": "BLOCKED", "refused": "DENIED", "running": "UNFINISHED"}
_FENCED_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
_VARIABLE_PART = re.compile(r"[\w.~-]*[/\\][\w./\\~-]*|\b[0-9a-f-]{7,}\b|\b(?![45]\d\d\b)\d+", re.ASCII)
# A pipe or a wrapper can hide the exit code, so the start of a successful result is checked too.
_ERROR_OUTPUT = re.compile(
    r"(?im)^\W{0,3}(?:(?:\w*error|fatal|panic)\b[^\n]{0,20}:|traceback \(most|usage: |approval required|invalid patch)"
    r"|^[^\n]{0,80}: (?:command not found|permission denied|no matches found|no such file or directory)"
)


class Line(NamedTuple):
    id: str
    """The id of the event or signal that a citation of this line resolves to."""
    label: str
    text: str


class Entry(NamedTuple):
    """Lines that are shown together. A later entry with the same non-empty `signature` is shown as a reference."""

    lines: tuple[Line, ...]
    signature: str = ""


class Segment(Struct, frozen=True):
    """The unit that is read once: one exchange of a conversation, or one record of a log."""

    key: str
    """A hash of the model's name and of the events, so a copy has the key of its original."""
    session: str
    agent: str
    harness: str
    workspace: str
    title: str
    time: float
    entries: tuple[Entry, ...]
    context: tuple[Entry, ...] = ()
    """The end of the previous exchange, shown when that exchange is not in the same request."""
    previous_key: str = ""
    conversation: StoredConversation | None = None
    signals: tuple[Signal, ...] = ()
    """The targets of the lines that are not events of `conversation`."""


def truncate_middle(text: str, limit: int) -> str:
    """Return `text` on one line. If it exceeds `limit`, keep its start and its end."""
    line = format_line(strip_ansi_colors(text), len(text))
    return line if len(line) <= limit else f"{line[: limit * 3 // 5]}…{line[-(limit * 2 // 5) :]}"


def truncate_entries(entries: tuple[Entry, ...], limit: int) -> tuple[Entry, ...]:
    return tuple(
        entry._replace(lines=tuple(line._replace(text=truncate_middle(line.text, limit)) for line in entry.lines))
        for entry in entries
    )


def build_conversation_segments(loaded: LoadedConversation, model_name: str) -> Iterator[Segment]:
    """Yield a segment for each exchange, and several for an exchange with many failed calls."""
    stored, notes = loaded.stored, _group_notes_by_exchange(loaded)
    context: tuple[Entry, ...] = ()
    previous_key = ""
    for index, exchange in enumerate(loaded.exchanges):
        is_last = index == len(loaded.exchanges) - 1
        entries = list(_build_entries(exchange, notes[index], is_last))
        first_event = exchange.turn or exchange.reply or next(iter(exchange.calls), None)
        for chunk in batched(entries, _MAX_ENTRIES_PER_SEGMENT, strict=False):
            key = compute_short_id(model_name, *(line.id for entry in chunk for line in entry.lines))
            yield Segment(
                key=key,
                session=stored.session,
                agent=stored.agent,
                harness=stored.harness,
                workspace=stored.workspace,
                title="Conversation",
                time=(first_event and first_event.time) or stored.ended,
                entries=chunk,
                context=truncate_entries(context, _REPLY_LIMIT),
                previous_key=previous_key,
                conversation=stored,
                signals=tuple(notes[index][:1]),
            )
            context, previous_key = tuple(entries[:1]), key
        context = (*context, *entries[1:][-1:]) if entries else context


def _group_notes_by_exchange(loaded: LoadedConversation) -> dict[int, list[Signal]]:
    """Return the conversation's provider errors by the index of the exchange in which they occurred."""
    turn_lines = [exchange.turn.line for exchange in loaded.exchanges if exchange.turn]
    notes = defaultdict(list)
    for note in loaded.conversation.notes:
        index = bisect_right(turn_lines, note.line)
        signal, exchange = build_note_signal(note, loaded.conversation, loaded.stored.ended), loaded.exchanges[index]
        task = exchange.task_id if exchange.turn else signal.task
        notes[index].append(signal.model_copy(update={"path": loaded.stored.path, "task": task, "by": "harness"}))
    return notes


def _build_entries(exchange: Exchange, notes: list[Signal], is_last: bool) -> Iterator[Entry]:
    failures = list(_describe_failures(exchange))
    if not (exchange.is_by_owner or exchange.has_work or failures or notes):
        return
    if turn := exchange.turn:
        is_unanswered = turn.speaker != "harness" and not (exchange.messages or exchange.calls or is_last)
        label = TURN_LABELS.get(turn.speaker, "AUTOMATED") + (" (no reply)" if is_unanswered else "")
        yield _build_entry(Line(turn.id, label, _describe_turn(turn)))
    if activity := _describe_activity(exchange):
        yield _build_entry(activity)
    yield from failures
    if notes:
        label = "PROVIDER ERROR" + (f" x{len(notes)}" if len(notes) > 1 else "")
        line = Line(notes[0].id, label, truncate_middle(notes[0].text, _ERROR_LIMIT))
        yield Entry((line,), get_error_signature(notes[0].text))
    if reply := exchange.reply:
        text = truncate_middle(reply.excerpt(), _REPLY_LIMIT if exchange.is_by_owner else _OTHER_TURN_LIMIT)
        yield _build_entry(Line(reply.id, "AGENT", text))


def _build_entry(line: Line) -> Entry:
    """A repeat of a short line is shown in full, because a reference would be no shorter."""
    return Entry((line,), line.text if len(line.text) >= _MIN_REPEAT_LENGTH else "")


def _describe_turn(turn: Event) -> str:
    if turn.speaker != "owner":
        return f"/{redact(turn.skill)}" if turn.skill else truncate_middle(turn.excerpt(), _OTHER_TURN_LIMIT)
    text = _FENCED_BLOCK.sub(lambda block: truncate_middle(block[0], _PASTED_BLOCK_LIMIT), turn.excerpt())
    return truncate_middle(text, _OWNER_TURN_LIMIT)


def _describe_activity(exchange: Exchange) -> Line | None:
    """Summarise the successful calls: skills loaded, commands run, other tools used and files written."""
    calls = [call for call in exchange.calls if exchange.get_outcome(call) in ("ok", "")]
    commands = (
        " ".join(part.split()[:4])[:40]
        for call in calls
        if call.access == "shell"
        for part in split_commands(call.excerpt(400))
        if (program := get_action(part)) and program not in READ_ONLY_COMMANDS
    )
    groups = {
        "skills": (redact(call.skill) for call in calls if call.skill),
        "ran": commands,
        "wrote": (PureWindowsPath(call.path).name for call in calls if call.access == "write"),
        "tools": (redact(call.tool) for call in calls if call.access == "other"),
    }
    limits = {"ran": _ACTIVITY_LIMIT}
    described = [
        f"{name}: {truncate_middle(listed, limits.get(name, _ACTIVITY_LIMIT // 3))}"
        for name, values in groups.items()
        if (listed := ", ".join(dict.fromkeys(values)))
    ]
    return Line(get_activity_id(exchange), "DID", "; ".join(described)) if described else None


def get_activity_id(exchange: Exchange) -> str:
    return compute_short_id("activity", exchange.calls[-1].id)


def select_main_call(exchange: Exchange) -> Event:
    """Return the call that stands for the exchange's activity when its summary is cited: its last successful action."""
    successful = [call for call in exchange.calls if not get_failure_label(exchange, call)] or exchange.calls
    actions = (
        call for call in reversed(successful) if call.access != "other" and call.action not in READ_ONLY_COMMANDS
    )
    return next(actions, successful[-1])


def _describe_failures(exchange: Exchange) -> Iterator[Entry]:
    for index, call in enumerate(exchange.calls):
        if not (label := get_failure_label(exchange, call)):
            continue
        output = exchange.results[call.call_id].excerpt(2000)
        lines = [Line(call.id, label, f"{_describe_call(call)} => {describe_error(output)}")]
        following = exchange.calls[index + 1 : index + 1 + _NEXT_CALL_WINDOW]
        if working := next((later for later in following if _is_working_alternative(exchange, call, later)), None):
            is_identical = working.excerpt(1000) == call.excerpt(1000)
            lines.append(Line(working.id, "THEN OK", "the same call" if is_identical else _describe_call(working)))
        yield Entry(tuple(lines), get_error_signature(f"{call.action or call.tool} {find_error_line(output)}"))
        # The agent's next words often name the cause that a truncated output does not show.
        remark = exchange.message_before_call.get(following[0].id) if following else None
        if remark and label != "DENIED":
            text = format_line(remark.excerpt(), _REMARK_LIMIT)
            yield Entry((Line(remark.id, "AGENT", text),), text)


def get_failure_label(exchange: Exchange, call: Event) -> str:
    """Return how `call` went wrong, or an empty string if it succeeded or was a probe."""
    if not (result := exchange.results.get(call.call_id)):
        return ""
    if result.outcome == "ok":
        is_command = call.access == "shell" and call.action not in READ_ONLY_COMMANDS
        return "EXIT 0 WITH ERROR" if is_command and _ERROR_OUTPUT.search(result.excerpt(300)) else ""
    is_silent_probe = result.outcome == "failed" and call.action in PROBE_COMMANDS and result.size < 30
    return "" if is_silent_probe else _OUTCOME_LABELS.get(result.outcome, "")


def _is_working_alternative(exchange: Exchange, failed: Event, candidate: Event) -> bool:
    is_successful = exchange.get_outcome(candidate) == "ok" and not get_failure_label(exchange, candidate)
    is_inspection = candidate.action in READ_ONLY_COMMANDS and failed.action not in READ_ONLY_COMMANDS
    return is_successful and candidate.tool == failed.tool and not is_inspection


def _describe_call(call: Event) -> str:
    text = call.excerpt(1000)
    return truncate_middle(text if call.access == "shell" else f"{redact(call.tool)} {text}", _CALL_LIMIT)


def describe_error(output: str) -> str:
    """Return `output` from its first informative line onward, shortened."""
    start = output.find(find_error_line(output)) if len(output) > _ERROR_LIMIT else 0
    return truncate_middle(output[max(start, 0) :], _ERROR_LIMIT)


def get_error_signature(error: str) -> str:
    """Return the same string for errors that differ only in paths, ids and numbers other than HTTP status codes."""
    return " ".join(split_words(_VARIABLE_PART.sub(" ", error[:_ERROR_LIMIT])))[:100]
