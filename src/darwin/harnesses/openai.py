"""OpenAI chat messages, as JSON or JSONL: one conversation or a data set. Hermes and Curunir use the format too."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from darwin.transcripts.documents import iter_documents
from darwin.transcripts.events import (
    Conversation,
    Event,
    Outcome,
    Turn,
    create_call_event,
    create_result_event,
    decode_embedded_json,
    extract_text,
    get_nested_list,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import Source
from darwin.utils.identifiers import compute_short_id

ChatMessage = dict[str, Any]

_ERROR_TEXT = re.compile(r"\s*(?:Error\b|ERROR\b|Traceback \(most|\(no output; command exited with status [1-9])")
_SKILL_TOOLS = ("skill", "skill_view", "load_skill")
_MESSAGE_LIST_KEYS = ("messages", "traj", "conversation")
_SYSTEM_ROLES = ("system", "developer")
_SESSION_KEYS = ("session_id", "conversation_id")


def parse_chat_result(record: ChatMessage, text: str) -> tuple[str, Outcome]:
    """Return a tool message's output and outcome. The format has no error flag, so the content determines it."""
    failed = record.get("is_error") or record.get("finish_reason") == "error" or _ERROR_TEXT.match(text)
    if isinstance(report := decode_embedded_json(text), dict):
        failed = failed or report.get("exit_code") or report.get("error") or report.get("success") is False
        parts = report.get("error"), report.get("output")
        text = "\n".join(part for part in parts if part and isinstance(part, str)) or text
    return text, "failed" if failed else "ok"


def read_chat(
    conversation_id: str,
    messages: Iterable[tuple[int, ChatMessage]],
    parse_turn: Callable[[str], Turn],
    parse_result: Callable[[ChatMessage, str], tuple[str, Outcome]] = parse_chat_result,
) -> list[Event]:
    events: list[Event] = []
    previous_hash = ""
    for line, record in messages:
        role, text = record.get("role"), extract_text(record.get("content"))
        time = parse_timestamp(record.get("timestamp"))
        # Most of these formats have no ids or times, and some drop their oldest messages. So the key
        # is a hash of the previous message, which is stable, and not the index, which is not.
        key = f"{conversation_id} {previous_hash}"
        previous_hash = compute_short_id(text[:200], record.get("tool_calls"), record.get("tool_call_id"))
        if role == "user":
            turn = parse_turn(text.strip())
            events += [message(key, line, time, *turn)] if turn.text else []
        elif role == "assistant":
            events += [message(key, line, time, "agent", text)] if text.strip() else []
            events += [_parse_tool_call(key, line, time, tool_call) for tool_call in _list_tool_calls(record)]
        elif role in ("tool", "function"):
            call_id = str(record.get("tool_call_id") or record.get("name"))
            events.append(create_result_event(key, line, time, call_id, *parse_result(record, text)))
    return events


def _list_tool_calls(record: ChatMessage) -> list[dict[str, Any]]:
    decoded = decode_embedded_json(record.get("tool_calls")) or [{"function": record.get("function_call")}]
    calls = get_nested_list(decoded)
    return [call for call in calls if isinstance(call, dict) and (call.get("function") or call.get("name"))]


def _parse_tool_call(key: str, line: int, time: float | None, tool_call: dict[str, Any]) -> Event:
    function = tool_call["function"] if isinstance(tool_call.get("function"), dict) else tool_call
    tool, arguments = str(function.get("name")), decode_embedded_json(function.get("arguments"))
    skill = arguments.get("name", "") if tool in _SKILL_TOOLS and isinstance(arguments, dict) else ""
    return create_call_event(key, line, time, tool, str(tool_call.get("id") or tool), arguments, str(skill))


class OpenAIMessages:
    name = "openai"
    skills_folder = ".agents/skills"
    memory_file = "AGENTS.md"
    is_generic = True

    def homes(self) -> list[Path]:
        return []

    def recognises(self, source: Source) -> bool:
        return any(
            _is_message(record) or any(_has_messages(record.get(name)) for name in _MESSAGE_LIST_KEYS)
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        bare_messages: list[tuple[int, ChatMessage]] = []
        for document_number, document in enumerate(iter_documents(source), 1):
            if "role" in document.fields:
                bare_messages.append((document.line, document.decode_fields()))
            elif list_key := next((name for name in _MESSAGE_LIST_KEYS if name in document.fields), None):
                session = next(filter(None, map(document.get_text, _SESSION_KEYS)), "")
                yield self._build_conversation(session, document_number, list(document.iter_objects(list_key)))
            else:
                source.skip(document.line, "it holds no messages")
        yield self._build_conversation("", 0, bare_messages)

    def _build_conversation(
        self, session: str, document_number: int, messages: list[tuple[int, ChatMessage]]
    ) -> Conversation:
        # Without an id, the first messages identify it. They are the same in a copy, and as the file grows.
        first_messages = islice((record for _, record in messages if record.get("role") not in _SYSTEM_ROLES), 3)
        conversation_id = session or compute_short_id(document_number, *first_messages)
        events = read_chat(conversation_id, messages, lambda text: Turn("owner", text))
        preamble = "\n".join(
            extract_text(record.get("content")) for _, record in messages if record.get("role") in _SYSTEM_ROLES
        )
        return Conversation(conversation_id, self.name, self.name, "", events, preamble=preamble)


def _is_message(value: object) -> bool:
    roles = ("system", "developer", "user", "assistant", "tool")
    return isinstance(value, dict) and value.get("role") in roles and ("content" in value or "tool_calls" in value)


def _has_messages(value: object) -> bool:
    return isinstance(value, list) and any(map(_is_message, value[:5]))
