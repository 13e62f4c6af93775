"""Gemini CLI: a JSON document per conversation or, in later versions, a JSONL log of changes to one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from darwin.harnesses.directories import (
    COMMON_SKILLS_DIRECTORY,
    add_shared_directories,
    build_coding_conversation,
    get_env_directory,
)
from darwin.transcripts.documents import iter_documents
from darwin.transcripts.events import (
    Conversation,
    Event,
    Outcome,
    create_call_event,
    create_result_event,
    extract_text,
    get_nested,
    get_nested_list,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import Source

_MACHINE_TEXT = re.compile(
    r"System: |<session_context>|This is the Gemini CLI|<state_snapshot>|I ran the following shell command:\n```"
)
_ATTACHED = re.compile(r"<hook_context>.*?</hook_context>|--- Content from referenced files ---.*", re.DOTALL)
_EXIT_CODE = re.compile(r"Exit Code: (-?\d+)(?:$|\W+n?(?:Signal|Background PIDs|Process Group))")
_OUTCOMES: dict[object, Outcome] = {"success": "ok", "error": "failed", "cancelled": "refused"}

LocatedMessage = tuple[int, dict[str, Any]]


class GeminiCLI:
    name = "gemini-cli"
    skills_folder = ".gemini/skills"
    memory_file = "GEMINI.md"

    def homes(self) -> list[Path]:
        home = get_env_directory("GEMINI_CLI_HOME", "~")
        # In the macOS sandbox, it can write only to the cache directory.
        chats = [*home.glob(".gemini/tmp/*/chats"), *home.glob(".cache/.gemini/tmp/*/chats")]
        return add_shared_directories([*chats, home / ".gemini/skills"], COMMON_SKILLS_DIRECTORY)

    def recognises(self, source: Source) -> bool:
        return any(
            {"sessionId", "projectHash"} <= record.keys() or {"history", "lastUpdated"} <= record.keys()
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        session, is_subagent = "", False
        messages: dict[str, LocatedMessage] = {}
        for document in iter_documents(source):
            session = session or document.get_text("sessionId")
            is_subagent = is_subagent or document.get_text("kind") == "subagent"
            records = [*document.iter_objects("messages"), *document.iter_objects("history")]
            if "id" in document.fields:
                records.append((document.line, document.decode_fields()))
            elif isinstance(replacements := get_nested(document.get("$set"), "messages"), list):
                records += [
                    (document.line, record)
                    for record in replacements
                    if isinstance(record, dict) and str(record.get("id")) not in messages
                ]
            elif (rewind_id := document.get_text("$rewindTo")) in messages:
                messages = dict(list(messages.items())[: list(messages).index(rewind_id)])
            # A repeated id replaces the earlier record.
            messages |= {
                str(record.get("id", (line, index))): (line, record) for index, (line, record) in enumerate(records)
            }
        events = [event for line, record in messages.values() for event in _iter_events(line, record, is_subagent)]
        if is_subagent and source.path.parent.parent.name == "chats":
            session = source.path.parent.name  # The directory is named after the parent session.
        yield build_coding_conversation(self.name, session or source.path.stem, _read_project_root(source.path), events)


def _read_project_root(transcript: Path) -> str:
    markers = (directory / ".project_root" for directory in transcript.parents[:3])
    return next((marker.read_text(errors="replace").strip() for marker in markers if marker.is_file()), "")


def _iter_events(line: int, record: dict[str, Any], is_subagent: bool) -> Iterator[Event]:
    key, time = record.get("id"), parse_timestamp(record.get("timestamp") or record.get("ts"))
    role = record.get("type") or record.get("role")
    content = record.get("displayContent") or record.get("content") or record.get("parts")
    text = extract_text(
        [part for part in content if not get_nested(part, "thought")] if isinstance(content, list) else content
    )
    if role == "user" and (text := _ATTACHED.sub("", text).strip()):
        yield message(key, line, time, "harness" if is_subagent or _MACHINE_TEXT.match(text) else "owner", text)
    elif role in ("gemini", "model") and text.strip():
        yield message(key, line, time, "agent", text)
    for tool_call in get_nested_list(record, "toolCalls"):
        tool, call_id = str(get_nested(tool_call, "name")), str(get_nested(tool_call, "id"))
        skill = get_nested(tool_call, "args", "name") if tool == "activate_skill" else None
        yield create_call_event(key, line, time, tool, call_id, get_nested(tool_call, "args"), str(skill or ""))
        yield create_result_event(key, line, time, call_id, *_parse_result(tool, tool_call))


def _parse_result(tool: str, tool_call: object) -> tuple[str, Outcome]:
    response = get_nested(tool_call, "result", 0, "functionResponse", "response")
    output = extract_text(
        get_nested(response, "error") or get_nested(response, "output") or get_nested(tool_call, "resultDisplay")
    )
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    outcome = _OUTCOMES.get(str(get_nested(tool_call, "status")), "running")
    if outcome == "failed" and output.startswith("Tool execution denied by policy"):
        outcome = "refused"
    elif outcome == "ok" and tool == "run_shell_command":
        # A command that exits non-zero or times out still has the status "success".
        timed_out = output.startswith("Command was automatically cancelled")
        outcome = "failed" if timed_out or _EXIT_CODE.findall(output[-500:])[-1:] not in ([], ["0"]) else "ok"
    return output.partition("Output: ")[2] or output, outcome
