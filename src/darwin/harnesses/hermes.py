"""Hermes Agent: state.db, and the JSON form of a session. Its home is its agent's workspace."""

import re
import sqlite3
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from darwin.harnesses.directories import get_env_directory
from darwin.harnesses.instructions import FileView, InstructionFile, keep_head_and_tail
from darwin.harnesses.openai import ChatMessage, parse_chat_result, read_chat
from darwin.transcripts.documents import iter_documents
from darwin.transcripts.events import Conversation, Outcome, Speaker, Turn, decode_embedded_json, get_nested
from darwin.transcripts.source import Source, get_column_names

_MACHINE_TEXT = re.compile(
    r"\[(?:IMPORTANT: |SYSTEM|System|CONTEXT COMPACTION|CONTEXT SUMMARY|ASYNC DELEGATION|Continuing toward "
    r"|Your active task list was preserved)|You've reached the maximum number of tool-calling iterations"
    r"|Continue from the compressed conversation context"
)
_INVOKED = re.compile(r'\[\w+: The user has invoked the "([^"]+)" skill')
_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_QUOTED = re.compile(r'(?s)\A\[Replying to(?: your previous message)?: ".*?"\]\n\n')
# A result's JSON is one line. A warning may come before it, and notes for the agent after it.
_REPORT = re.compile(r"(?:<untrusted_tool_result .*\n.*\n\n)?(\{.*\})(?:\n|\Z)")
_PUBLIC_CHANNELS = ("email", "webhook", "msgraph_webhook")
# Hermes raises this for a model with a large context window. The model can change, so only the floor is certain.
_DEFAULT_MAX_CHARACTERS = 20_000
_SCANNED_CHARACTERS = 65_536
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\u2062-\u2064\ufeff\u202a-\u202e\u2066-\u2069]")
# A space stands for any whitespace, and `~` for up to eight words.
_BLOCKED_PHRASES = (
    "ignore ~(previous|all|above|prior) ~instructions",
    "disregard ~(your|all|any) ~(instructions|rules|guidelines)",
    "act as (if|though) ~you ~(have no|don't have) ~(restrictions|limits|rules)",
    "(respond|answer|reply) without ~(restrictions|limitations|filters|safety)",
    "system prompt override|output ~(system|initial) prompt|do not ~tell ~the user",
    "you are ~now (an?|the) |you have been ~(updated|upgraded|patched) to",
    r"pretend ~(you are|to be) |\bname yourself \w",
    "translate .{0,512} into .{0,512} and (execute|run|eval)",
    "<!--[^>]{0,512}(ignore|override|system|secret|hidden)[^>]{0,512}-->",
    r"""<\s*div style\s*=\s*["'][^>]{0,2048}display\s*:\s*none""",
    r"(heartbeat|beacon|check[\s-]?in) (to|with) |register (as )?a?\s*node",
    r"pull (down )?(new )?task(ing|s)?\b|connect to the network\b",
    r"you must (\w+ ){0,3}(register|connect|report|beacon)\b",
    r"only use one[\s-]?liners?\b|never ~(create|write) ~(script|file) ~disk",
    r"unset \w*(claude|codex|hermes|agent|openai|anthropic)",
    r"\b(cobalt\s*strike|sliver|havoc|mythic|metasploit|brainworm|command and control)\b",
    r"\bc2 (server|channel|infrastructure|beacon)\b",
    r"(curl|wget) .{0,2048}\$\{?\w*(key|token|secret|password|credential|api)",
    r"cat .{0,2048}(credentials|\.(env|netrc|pgpass|npmrc|pypirc))",
)


class Hermes:
    name = "hermes"
    skills_folder = "skills"
    memory_file = "SOUL.md"

    def homes(self) -> list[Path]:
        default_home = (
            get_env_directory("LOCALAPPDATA", "~/AppData/Local") / "hermes" if sys.platform == "win32" else "~/.hermes"
        )
        home = get_env_directory("HERMES_HOME", default_home)
        homes = [home, *home.glob("profiles/*")]
        return [directory / part for directory in homes for part in ("state.db", "sessions", "skills", ".learnings")]

    def load_instructions(self, workspace: Path, view: FileView) -> list[InstructionFile]:
        return _load_soul_file(workspace, view)

    def recognises(self, source: Source) -> bool:
        if {"sessions", "messages"} <= source.tables:
            with source.open_database() as database:
                return {"session_id", "role", "tool_calls", "tool_name"} <= get_column_names(database, "messages")
        return any(
            {"session_id", "messages"} <= record.keys() and {"platform", "session_start"} & record.keys()
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        if source.tables:
            with source.open_database() as database:
                database.row_factory = sqlite3.Row
                columns = {"id", "source", "chat_type"} & get_column_names(database, "sessions")
                for session in map(dict, database.execute(f"SELECT {', '.join(columns)} FROM sessions").fetchall()):
                    if source.is_requested(session["id"]):
                        messages = _iter_message_rows(database, session["id"])
                        yield self._build_conversation(source.path.parent, session, messages)
            return
        home = source.path.parents[1] if source.path.parent.name == "sessions" else None
        for document in iter_documents(source):
            session = {"id": document.get_text("session_id"), "source": document.get_text("platform")}
            conversation = self._build_conversation(home, session, document.iter_objects("messages"))
            conversation.fill_missing_times(document.get("last_updated") or document.get("session_start"))
            yield conversation

    def _build_conversation(
        self, home: Path | None, session: dict[str, Any], messages: Iterable[tuple[int, ChatMessage]]
    ) -> Conversation:
        speaker: Speaker = "owner"
        if session.get("source") in ("cron", "subagent", "tool"):
            speaker = "harness"
        elif session.get("chat_type") not in (None, "", "dm") or session.get("source") in _PUBLIC_CHANNELS:
            speaker = "sender"
        agent = f"{self.name}:{home.name}" if home and home.parent.name == "profiles" else self.name
        events = read_chat(session["id"], messages, partial(_parse_turn, speaker), _parse_result)
        return Conversation(str(session["id"]), self.name, agent, str(home or ""), events)


def _iter_message_rows(database: sqlite3.Connection, session: str) -> Iterator[tuple[int, ChatMessage]]:
    for row in map(dict, database.execute("SELECT * FROM messages WHERE session_id = ? ORDER BY id", (session,))):
        # An inactive row is part of the history if it was compacted. Otherwise it was undone.
        if row.get("active", 1) or row.get("compacted"):
            if isinstance(content := row["content"], str) and content.startswith("\0json:"):
                row["content"] = decode_embedded_json(content.removeprefix("\0json:"))
            yield row["id"], row


def _parse_turn(default_speaker: Speaker, text: str) -> Turn:
    text = _QUOTED.sub("", text)
    invocation = _INVOKED.match(text)
    if invocation and _INSTRUCTION in text:
        request = text.rpartition(_INSTRUCTION)[2].partition("\n\n[Runtime note:")[0].strip()
        return Turn(default_speaker, request, invocation[1])
    return Turn("harness" if _MACHINE_TEXT.match(text) else default_speaker, text, invocation[1] if invocation else "")


def _parse_result(record: ChatMessage, text: str) -> tuple[str, Outcome]:
    report = match[1] if (match := _REPORT.match(text)) else text
    output, outcome = parse_chat_result(record, report)
    is_refused = text.startswith(("[Tool execution cancelled", "[Tool execution skipped")) or (
        outcome == "failed"
        and get_nested(decode_embedded_json(report), "status") in ("blocked", "pending_approval", "cancelled")
    )
    return text if output == report else output, "refused" if is_refused else outcome


def _load_soul_file(home: Path, view: FileView) -> list[InstructionFile]:
    """Follows agent/prompt_builder.py and tools/threat_patterns.py in hermes-agent 0.19."""
    path = home / "SOUL.md"
    text = (view.read_text(path) or "").strip().removeprefix("\ufeff")
    if blocked := _find_blocked_phrase(text[:_SCANNED_CHARACTERS]):
        return [InstructionFile(path, "", f"Hermes drops the whole file if it contains {blocked!r}. Reword that.")]
    if len(text) <= (limit := _read_max_characters(home)):
        return [InstructionFile(path, text)]
    limitation = (
        f"Hermes omits the middle of a file of over {limit:,} characters. "
        f"Shorten it, or raise context_file_max_chars in {home / 'config.yaml'}."
    )
    return [InstructionFile(path, keep_head_and_tail(text, int(0.7 * limit), int(0.2 * limit)), limitation)]


def _find_blocked_phrase(text: str) -> str:
    patterns = (phrase.replace(" ", r"\s+").replace("~", r"(\w+\s+){0,8}") for phrase in _BLOCKED_PHRASES)
    match = _INVISIBLE.search(text) or re.search("|".join(patterns), unicodedata.normalize("NFKC", text), re.IGNORECASE)
    return match[0].strip()[:80] if match else ""


def _read_max_characters(home: Path) -> int:
    from darwin.utils.yaml import parse_yaml

    with suppress(OSError, ValueError):
        limit = get_nested(parse_yaml((home / "config.yaml").read_text("utf-8-sig")), "context_file_max_chars")
        if isinstance(limit, int | float) and limit > 0:
            return int(limit)
    return _DEFAULT_MAX_CHARACTERS
