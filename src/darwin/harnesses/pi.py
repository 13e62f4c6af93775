"""pi: one JSONL file per conversation. OpenClaw is built on pi, and writes the same entries."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from darwin.harnesses.directories import (
    COMMON_SKILLS_DIRECTORY,
    add_shared_directories,
    build_coding_conversation,
    get_env_directory,
)
from darwin.harnesses.instructions import FileView
from darwin.transcripts.events import (
    Conversation,
    Event,
    Note,
    Outcome,
    Turn,
    build_provider_note,
    create_call_event,
    create_result_event,
    extract_text,
    get_nested,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import Source

_FAILED = frozenset({"error", "failed", "failure", "timeout", "timed_out", "unavailable", "killed", "invalid"})
_GUARDED = frozenset({"blocked", "forbidden", "disabled"})
_REFUSED = frozenset({"denied", "approval-unavailable", "aborted", "cancelled", "canceled"})
_UNFINISHED = frozenset({"running", "approval-pending"})
_WRITTEN_BY_GATEWAY = ("delivery-mirror", "gateway-injected")
_SKILL = re.compile(r'<skill name="([^"]+)".*?(?:</skill>|\Z)', re.DOTALL)


class Message(msgspec.Struct, gc=False, rename="camel"):
    role: str = ""
    content: Any = None
    timestamp: float | str | None = None
    model: str | None = None
    stop_reason: str | None = None
    error_message: Any = None
    tool_call_id: str = ""
    details: Any = None
    is_error: bool | None = None
    provenance: dict[str, Any] | None = None
    openclaw: dict[str, Any] | None = msgspec.field(name="__openclaw", default=None)


class Entry(msgspec.Struct, gc=False):
    type: str = ""
    id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    message: Message | str | None = None
    row: Any = None


class Transcript(NamedTuple):
    header: Entry
    events: list[Event]
    notes: list[Note]


ENTRY_DECODER = msgspec.json.Decoder(Entry)


def has_entries(source: Source) -> bool:
    return any(
        (record.get("type") == "session" and "id" in record)
        or (record.get("type") == "message" and isinstance(record.get("message"), dict))
        for record in source.head()
    )


def is_from_pi(source: Source) -> bool:
    """Distinguish pi from OpenClaw by the header, the file name, or the name of the shell tool."""
    if source.path.parent.parent.parent.name == "agents" or re.search(rb"openclaw|clawdbot", source.start):
        return False
    if re.match(r"\d{4}-\d\d-\d\dT[\d-]+Z_", source.path.name) or re.fullmatch("--.*--", source.path.parent.name):
        return True
    return any(
        "branchedFrom" in record
        or get_nested(record, "message", "toolName") == "bash"
        or (record.get("type") == "session" and "provider" in record)
        for record in source.head()
    )


def read_entries(entries: Iterable[tuple[int, Entry]], parse_turn: Callable[[Message], Turn]) -> Transcript:
    header, events, notes = Entry(), [], []
    for line, entry in entries:
        if entry.type == "session":
            header = entry
        elif entry.type == "message" and isinstance(payload := entry.message, Message):
            time = parse_timestamp(entry.timestamp or payload.timestamp)
            if payload.role == "user":
                turn = parse_turn(payload)
                events += [message(entry.id, line, time, *turn)] if turn.text else []
            elif payload.role == "toolResult":
                output, outcome = extract_text(payload.content), _classify_outcome(payload)
                events.append(create_result_event(entry.id, line, time, payload.tool_call_id, output, outcome))
            elif payload.role == "assistant" and payload.model not in _WRITTEN_BY_GATEWAY:
                events += _parse_reply(entry.id, line, time, payload)
                if payload.stop_reason == "error" and (error := extract_text(payload.error_message)):
                    notes.append(build_provider_note(line, time, error))
    return Transcript(header, events, notes)


def _parse_reply(key: str | None, line: int, time: float | None, payload: Message) -> list[Event]:
    # The calls in a failed or aborted reply never ran.
    if payload.stop_reason in ("error", "aborted"):
        return []
    text = extract_text(payload.content)
    blocks = payload.content if isinstance(payload.content, list) else []
    return ([message(key, line, time, "agent", text)] if text.strip() else []) + [
        create_call_event(key, line, time, str(block.get("name")), str(block.get("id")), block.get("arguments"))
        for block in blocks
        if isinstance(block, dict) and block.get("type") == "toolCall"
    ]


def _classify_outcome(payload: Message) -> Outcome:
    """Use the details, because most failed calls have `isError: false`."""
    details = payload.details if isinstance(payload.details, dict) else {}
    status = str(details.get("status")).lower()
    if status in _UNFINISHED:
        return "running"
    if status in _REFUSED or (payload.is_error and extract_text(payload.content).endswith("Command aborted")):
        return "refused"
    if status in _GUARDED:
        return "guarded"
    failed = (
        payload.is_error
        or status in _FAILED
        or details.get("ok") is False
        or details.get("success") is False
        or any(details.get(key) for key in ("exitCode", "error", "timedOut"))
    )
    return "failed" if failed else "ok"


class Pi:
    name = "pi"
    skills_folder = ".pi/skills"
    memory_file = "AGENTS.md"
    loads_first_of = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")

    def homes(self) -> list[Path]:
        home = get_env_directory("PI_CODING_AGENT_DIR", "~/.pi/agent")
        sessions = [home / "sessions", get_env_directory("PI_CODING_AGENT_SESSION_DIR", _read_sessions_directory(home))]
        return add_shared_directories([*sessions, home / "skills"], COMMON_SKILLS_DIRECTORY)

    def recognises(self, source: Source) -> bool:
        return has_entries(source) and is_from_pi(source)

    def read(self, source: Source) -> Iterator[Conversation]:
        header, events, notes = read_entries(source.records(ENTRY_DECODER), _parse_turn)
        yield build_coding_conversation(self.name, header.id or source.path.stem, header.cwd or "", events, notes)


def _read_sessions_directory(home: Path) -> Path:
    directory = extract_text(get_nested(FileView().read_json(home / "settings.json"), "sessionDir"))
    # A relative directory is in each project, which Darwin reads only if it is given that path.
    return Path(directory) if directory.startswith("~/") or Path(directory).is_absolute() else home / "sessions"


def _parse_turn(payload: Message) -> Turn:
    text = extract_text(payload.content).strip()
    if not (match := _SKILL.match(text)):
        return Turn("owner", text)
    request = text[match.end() :].strip()
    return Turn("owner", request, match[1]) if request else Turn("harness", text, match[1])
