"""OpenCode: opencode.db, and the tree of JSON files that older versions write."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from darwin.harnesses.directories import (
    COMMON_SKILLS_DIRECTORY,
    add_shared_directories,
    build_coding_conversation,
    get_env_directory,
)
from darwin.transcripts.events import (
    Conversation,
    Event,
    Outcome,
    create_call_event,
    create_result_event,
    decode_embedded_json,
    extract_text,
    get_nested,
    get_nested_list,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import ANY_DECODER, Source

_REFUSAL = re.compile(r"rejected permission|execution aborted|user has specified a rule which|user dismissed this")
_REFUSAL_REASON = re.compile(r"(?s)(?:Error: )?The user rejected permission[\w ]* the following feedback: (.+)")


class _Part(NamedTuple):
    id: str
    line: int
    message: Any
    data: Any
    file: str = ""


class OpenCode:
    name = "opencode"
    skills_folder = ".opencode/skills"
    memory_file = "AGENTS.md"
    loads_first_of = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")

    def homes(self) -> list[Path]:
        data = get_env_directory("XDG_DATA_HOME", "~/.local/share") / "opencode"
        config = get_env_directory("XDG_CONFIG_HOME", "~/.config") / "opencode"
        stores = [*data.glob("opencode*.db"), data / "storage" / "message"]
        stores += [data / database_name] if (database_name := os.environ.get("OPENCODE_DB")) else []
        configs = dict.fromkeys([config, get_env_directory("OPENCODE_CONFIG_DIR", config)])
        skills = [directory / name for directory in configs for name in ("skills", "skill")]
        return add_shared_directories(stores + skills, COMMON_SKILLS_DIRECTORY, "~/.claude/skills")

    def recognises(self, source: Source) -> bool:
        return {"session", "message", "part"} <= source.tables or any(
            {"id", "sessionID", "role"} <= record.keys() or {"id", "messageID", "type"} <= record.keys()
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        if source.tables:
            with source.open_database() as database:
                cursor = database.execute("SELECT * FROM session")  # Older versions have no `permission`.
                columns = [column[0] for column in cursor.description]
                rows = [dict(zip(columns, row, strict=True)) for row in cursor]
                sessions = {row["id"]: row for row in rows}
                for session, row in sessions.items():
                    parent, is_scripted = (
                        row["parent_id"],
                        _is_scripted(decode_embedded_json(extract_text(row.get("permission")))),
                    )
                    if not (source.is_requested(session) or source.is_requested(parent)):
                        continue
                    parts = _iter_database_parts(source, database, session)
                    parent = parent if parent in sessions else None
                    yield self._build_conversation(session, row["directory"], parent, parts, is_scripted)
        # In the tree, a session is read through the file of its last message.
        elif source.path.parent.parent.name == "message" and source.path == max(source.path.parent.glob("*.json")):
            storage, session = source.path.parents[2], source.path.parent.name
            metadata = next((_load_json(source, file) for file in storage.glob(f"session/*/{session}.json")), None)
            parts, is_scripted = _iter_file_parts(source, storage), _is_scripted(get_nested(metadata, "permission"))
            yield self._build_conversation(
                session, get_nested(metadata, "directory"), get_nested(metadata, "parentID"), parts, is_scripted
            )

    def _build_conversation(
        self, session: str, directory: object, parent: object, parts: Iterable[_Part], is_scripted: bool
    ) -> Conversation:
        events = []
        for part in parts:
            directory = directory or get_nested(part.message, "path", "root")
            for event in _iter_events(part, bool(parent) or is_scripted):
                event.file = part.file
                events.append(event)
        return build_coding_conversation(self.name, str(parent or session), extract_text(directory), events)


def _is_scripted(permissions: object) -> bool:
    """Return whether `opencode run` created the session. It denies questions, since it is not interactive."""
    rules = get_nested_list(permissions)
    return any((get_nested(rule, "permission"), get_nested(rule, "action")) == ("question", "deny") for rule in rules)


def _iter_database_parts(source: Source, database: sqlite3.Connection, session: str) -> Iterator[_Part]:
    query = """SELECT part.id, part.rowid, CAST(message.data AS BLOB), CAST(part.data AS BLOB)
        FROM message JOIN part ON part.message_id = message.id WHERE message.session_id = ?
        ORDER BY message.time_created, message.id, part.id"""
    for key, row, payload, data in database.execute(query, (session,)):
        yield _Part(key, row, source.decode(ANY_DECODER, payload, row), source.decode(ANY_DECODER, data, row))


def _iter_file_parts(source: Source, storage: Path) -> Iterator[_Part]:
    messages = [(_load_json(source, file), file.stem) for file in sorted(source.path.parent.glob("*.json"))]
    messages.sort(key=lambda pair: parse_timestamp(get_nested(pair[0], "time", "created")) or 0)
    for payload, name in messages:
        for file in sorted((storage / "part" / name).glob("*.json")):
            yield _Part(file.stem, 1, payload, _load_json(source, file), str(file))


def _load_json(source: Source, file: Path) -> Any:
    return Source(file, source.skipped).decode(ANY_DECODER, file.read_bytes(), None)


def _iter_events(part: _Part, is_automated: bool) -> Iterator[Event]:
    data, time = part.data, parse_timestamp(get_nested(part.message, "time", "created"))
    is_message = get_nested(data, "type") == "text" and not (data.get("synthetic") or data.get("ignored"))
    if is_message and (text := extract_text(data.get("text")).strip()):
        if get_nested(part.message, "role") == "user":
            yield message(part.id, part.line, time, "harness" if is_automated else "owner", text)
        elif get_nested(part.message, "summary") is not True:
            yield message(part.id, part.line, time, "agent", text)
    elif get_nested(data, "type") == "tool":
        tool, call_id, state = str(data.get("tool")), str(data.get("callID")), data.get("state")
        skill = get_nested(state, "input", "name") if tool == "skill" else None
        yield create_call_event(part.id, part.line, time, tool, call_id, get_nested(state, "input"), str(skill or ""))
        output = extract_text(get_nested(state, "error") or get_nested(state, "output"))
        yield create_result_event(part.id, part.line, time, call_id, output, _classify_outcome(tool, state, output))
        if not is_automated and (reason := _REFUSAL_REASON.match(extract_text(get_nested(state, "error")))):
            yield message(part.id, part.line, time, "owner", reason[1])


def _classify_outcome(tool: str, state: object, output: str) -> Outcome:
    status = get_nested(state, "status")
    if status == "error":
        return "refused" if _REFUSAL.search(output) else "failed"
    if status != "completed":
        return "running"
    # "completed" hides failures. An interrupted command has no exit code, only a note after its output.
    note = output.rpartition("metadata>\n")[2] if output.endswith("metadata>") else ""
    if "User aborted the command" in note:
        return "refused"
    if tool == "invalid":
        return "guarded"
    return "failed" if get_nested(state, "metadata", "exit") or "after exceeding timeout" in note else "ok"
