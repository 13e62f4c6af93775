"""Events and conversations. An event returns its text only after redaction."""

import re
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from msgspec import DecodeError, Struct, json

from darwin.transcripts.commands import get_action
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact
from darwin.utils.shell import iter_shell_commands
from darwin.utils.text import clip_text

Kind = Literal["message", "call", "result"]
Speaker = Literal["owner", "sender", "agent", "tool", "harness"]
# `guarded`: the harness rejected the call as invalid. `refused`: it never ran, because permission was denied or a
# sibling call failed. `running`: it had not ended when the result was written.
Outcome = Literal["", "ok", "failed", "guarded", "refused", "running"]
# The kind of a call, independent of the tool's name.
Access = Literal["shell", "write", "other"]
FAILURE_OUTCOMES = ("failed", "guarded")

# The prefix of every request that Darwin sends to a model.
OWN_RUN_MARKER = "<!-- darwin:own-run -->"

# The `cause` of a failure of the model's provider, as opposed to a failure of a tool.
PROVIDER_CAUSE = "provider"

TEXT_LIMIT = 6000
_RESULT_LIMIT = 1000
_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "absolute_path")
_WRITTEN_KEYS = frozenset({"content", "new_string", "newText", "newString", "edits", "new_source"})
_PARAMETER_NAME = re.compile(r"[A-Za-z_-]{1,30}")
_SKILL_FILE = re.compile(r"([\w.-]{1,64})[/\\]SKILL\.md\b")
_SHELL_READ = re.compile(r"\s*(?:cat|sed|head|less|bat|type|Get-Content) [^>]*")


def parse_timestamp(value: object) -> float | None:
    """Return seconds since the epoch, from ISO 8601 text or from a count of seconds or milliseconds."""
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value)
        except ValueError:
            return parse_timestamp(int(value)) if re.fullmatch("[0-9]{10,13}", value) else None
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, int | float) and abs(value) < 1e15:
        return value / 1000 if value > 1e11 else float(value)
    return None


def extract_text(content: object) -> str:
    """Return the text of a message's `content`, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        texts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return ""


def get_nested(value: object, *path: str | int) -> Any:
    """Return the value at `path` in decoded JSON, or None if there is none."""
    for key in path:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def get_nested_list(value: object, *path: str | int) -> list[Any]:
    """Return the list at `path` in decoded JSON, or an empty list if there is none."""
    return items if isinstance(items := get_nested(value, *path), list) else []


def decode_embedded_json(value: object) -> Any:
    """Decode a string that contains a JSON object or array. Return any other `value` unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.decode(value)
        except DecodeError, RecursionError, UnicodeError:
            pass
    return value


class Turn(NamedTuple):
    """The actual speaker and text of a message that has the user role."""

    speaker: Speaker
    text: str
    skill: str = ""
    from_agent: bool = False
    """Whether the harness is forwarding another agent's message."""


class Event(Struct, gc=False):
    """One step of a transcript. Use `message`, `create_call_event` or `create_result_event` to create one.

    Redaction is lazy: it runs only when text is requested.
    """

    id: str
    kind: Kind
    speaker: Speaker
    line: int
    time: float | None
    _text: str = ""
    _arguments: dict[str, Any] | None = None
    tool: str = ""
    call_id: str = ""
    outcome: Outcome = ""
    skill: str = ""
    access: Access = "other"
    file: str = ""
    """Set only if the conversation spans several files."""
    from_agent: bool = False

    def excerpt(self, limit: int = TEXT_LIMIT) -> str:
        """Return the redacted text. For a call, that is its command, or else its path, or else its arguments."""
        if self.outcome == "ok" and len(self._text) > limit:
            return redact(clip_text(self._text[:limit], limit - 1).partition("\n[…]")[0]) + "\n[…]"
        return redact(clip_text(self.get_call_text(), limit))

    def get_call_text(self) -> str:
        """Return the text of `excerpt`, whole and not redacted."""
        if self._arguments is None or self._text:
            return self._text
        path = _get_first_string(self._arguments, _PATH_KEYS)
        return path or " ".join(f"{name}={value}" for name, value in self._arguments.items())

    def get_written_text(self) -> str:
        """Return the new content of a write or of its edits, not redacted."""
        arguments = self._arguments if self._arguments and self.access == "write" else {}
        edits = edits if isinstance(edits := arguments.get("edits"), list) else [arguments]
        return "\n".join(
            _get_first_string(edit, tuple(sorted(_WRITTEN_KEYS))) for edit in edits if isinstance(edit, dict)
        )

    def infer_parameters(self) -> dict[str, Any]:
        """Return the JSON schema of each argument of a call, by name."""
        return dict(_infer_schema(self._arguments or {})["properties"])

    def get_argument(self, *names: str) -> str:
        return redact(clip_text(_get_first_string(self._arguments or {}, names), TEXT_LIMIT))

    @property
    def path(self) -> str:
        return self.get_argument(*_PATH_KEYS)

    @property
    def action(self) -> str:
        """The program that a shell call runs, with its subcommand."""
        return redact(get_action(self._text[:200])) if self.access == "shell" else ""

    @property
    def size(self) -> int:
        """The number of characters that were retained."""
        return len(self._text) or len(str(self._arguments or ""))

    @property
    def has_own_run_marker(self) -> bool:
        return self._text.startswith(OWN_RUN_MARKER)

    def is_duplicate_of(self, other: Event) -> bool:
        return (self.kind, self.call_id, self._text) == (other.kind, other.call_id, other._text)

    def __repr__(self) -> str:
        return f"Event({self.kind} by {self.speaker} at line {self.line})"


def _infer_schema(value: object, depth: int = 4) -> dict[str, Any]:
    """A key that is not an identifier is omitted, because it may be data."""
    if isinstance(value, dict) and depth:
        names = [name for name in list(value)[:20] if _PARAMETER_NAME.fullmatch(str(name))]
        return {"type": "object", "properties": {name: _infer_schema(value[name], depth - 1) for name in names}}
    if isinstance(value, list) and depth:
        return {"type": "array", "items": _infer_schema(value[0] if value else "", depth - 1)}
    return {"type": {bool: "boolean", int: "number", float: "number"}.get(type(value), "string")}


def _get_first_string(arguments: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if isinstance(value := arguments.get(name), str):
            return value
    return ""


def _is_shell_read(prefix: str) -> bool:
    """Return whether the path that follows `prefix` is an argument of a command that prints files."""
    *_, last_command = iter_shell_commands(prefix)
    return prefix.endswith(last_command) and bool(_SHELL_READ.fullmatch(last_command))


# In the three constructors, `key` is the harness's id for the record. The event id hashes it with the time and the
# content, so a copy in another file has the same id and a similar event does not.


def message(
    key: object, line: int, time: float | None, speaker: Speaker, text: str, skill: str = "", from_agent: bool = False
) -> Event:
    text = clip_text(text, TEXT_LIMIT)
    event_id = compute_short_id(f"{key} {time and int(time)} {text[:200]}")
    return Event(event_id, "message", speaker, line, time, text, skill=skill, from_agent=from_agent)


def create_call_event(
    key: object, line: int, time: float | None, tool: str, call_id: str, arguments: object, skill: str = ""
) -> Event:
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    command = _get_first_string(fields, _COMMAND_KEYS)
    target = command or _get_first_string(fields, _PATH_KEYS)
    access: Access = "shell" if command else "write" if target and not _WRITTEN_KEYS.isdisjoint(fields) else "other"
    if "SKILL.md" in target and (match := _SKILL_FILE.search(target[:1000])):
        is_read = _is_shell_read(command[: match.start()]) if command else access != "write"
        skill = match[1] if is_read else skill
    event_id = compute_short_id(f"{key} {time and int(time)} {call_id} {tool}")
    return Event(event_id, "call", "agent", line, time, command, fields, tool, call_id, "", skill, access)


def create_result_event(key: object, line: int, time: float | None, call_id: str, text: str, outcome: Outcome) -> Event:
    # Only a replay reads the output of a successful call, and only its start.
    text = text[:_RESULT_LIMIT] if outcome == "ok" else clip_text(text, TEXT_LIMIT)
    event_id = compute_short_id(f"{key} {time and int(time)} {call_id}")
    return Event(event_id, "result", "tool", line, time, text, None, "", call_id, outcome)


class Note(NamedTuple):
    """A log line that is a signal by itself. Its text is redacted when the signal is created."""

    kind: str
    line: int
    time: float | None
    text: str
    cause: str = ""
    skill: str = ""
    id: str = ""
    """The id of its signal. By default, a hash of the note."""
    task: str = ""
    """By default, each note is a task of its own."""


def build_provider_note(line: int, time: float | None, error: str) -> Note:
    """Return the note for a request that the model's provider failed or refused, such as a rate limit."""
    return Note("tool_failure", line, time, error, cause=PROVIDER_CAUSE)


class Conversation(Struct):
    """One transcript, or one agent's part of a log. A subagent's transcript carries the session of its parent."""

    session: str
    harness: str
    agent: str
    workspace: str
    events: list[Event]
    notes: list[Note] = []
    preamble: str = ""
    """The system prompt, where the format records it. It is only compared with skills, never stored or shown."""
    directories: list[str] = []
    """Each working directory that the harness recorded. `workspace` is only the repository of the first."""

    def fill_missing_times(self, default_time: object) -> None:
        """Give each event without a time that of the previous event or, if no event has one, `default_time`."""
        time = next((event.time for event in self.events if event.time is not None), None) or parse_timestamp(
            default_time
        )
        for event in self.events:
            time = event.time = time if event.time is None else event.time


def normalize_skill_name(loaded_name: str) -> str:
    """Return the key that matches a load to a skill. A plugin's skill is loaded as `plugin:name`."""
    return loaded_name.rpartition(":")[2].lower()
