"""Claude Code: one JSONL file per conversation, and one more per subagent."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from darwin.harnesses import claude_code_instructions
from darwin.harnesses.directories import build_coding_conversation, get_env_directory
from darwin.harnesses.headless import NO_LIMITS, HeadlessTurn, TurnLimits
from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.harnesses.wiring import Wiring, build_stop_hooks
from darwin.transcripts.events import (
    Conversation,
    Event,
    Note,
    Outcome,
    Speaker,
    build_provider_note,
    create_call_event,
    create_result_event,
    decode_embedded_json,
    extract_text,
    get_nested,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import Source

# Text that the harness or a script stores under the user's role.
_MACHINE_TEXT = re.compile(
    r"<(?:command-(?:name|message)|bash-(?:input|stdout|stderr)|task-notification|teammate-message"
    r"|user-prompt-submit-hook|scheduled-task|channel)\b"
    r"|This session is being continued|Stop hook feedback:|Operation stopped by hook:|Implement the following plan:"
    r"|A scheduled reminder has been triggered|Warmup$"
    # The claude-mem plugin's observer, in versions of Claude Code that record no entry point.
    r"|You are a Claude-Mem|Hello memory agent|<observed_from_primary_session>"
)
# `claude -p` is `sdk-cli`. The VS Code extension and the desktop app use the SDK under entry points of their own.
_SCRIPT_ENTRYPOINTS = ("sdk-", "mcp", "claude-code-github-action")
_HUMAN_ORIGINS = ("human", "cli", "user")
# A notice requests nothing, so it is not a turn.
_NOTICE = re.compile(r"<local-command-|\[Request interrupted|Caveat: The messages below|Unknown (?:skill:|command: /)")
_WRAPPER = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>.*?(?:</\1>|\Z)", re.S)
_COMMAND_NAME = re.compile(r"<command-name>/?([\w:.-]{1,64})<")
_EMBEDDED_TRANSCRIPT = re.compile(r"(?ms)^(?:User|Human): .*^(?:Agent|Assistant): ")
_REFUSAL = re.compile(
    r"The user doesn't want to|This command requires approval|\[Request interrupted"
    r"|\[Tool call (?:skipped|interrupted|did not complete|not completed)"
    r"|Claude requested permissions|Permission (?:to use|for this)|<tool_use_error>(?:Sibling tool call|Cancelled)"
)
_REFUSAL_REASON = re.compile(r"(?:the user said|reason for the rejection):\s*(.+?)(?:\n\nNote: .*)?\Z", re.S)


class _Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(msgspec.Struct, gc=False):
    content: str | list[_Block] | None = None
    model: str | None = None


class _Origin(msgspec.Struct, gc=False):
    kind: str = ""


class _Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: _Origin | None = None


class _Record(msgspec.Struct, gc=False, rename="camel"):
    """The fields that Darwin uses. The decoder skips the rest, which is most of the bytes."""

    type: str = ""
    uuid: str | None = None
    session_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    origin: _Origin | str | None = None
    prompt_source: str | None = None
    turn_origin: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


_DECODER = msgspec.json.Decoder(_Record)


class ClaudeCode:
    name = "claude-code"
    login_command: tuple[str, ...] = ("claude", "auth", "status")
    skills_folder = ".claude/skills"
    memory_file = "CLAUDE.md"
    agents_folder = ".claude/agents"
    skill_keys = {
        **dict.fromkeys(("when_to_use", "model", "context", "agent", "shell", "effort"), str),
        **dict.fromkeys(("argument-hint", "arguments", "paths", "disallowed-tools"), (str, list)),
        **dict.fromkeys(("disable-model-invocation", "user-invocable"), bool),
        "hooks": dict,
    }

    def homes(self) -> list[Path]:
        return [_get_home() / "projects", _get_home() / "skills"]

    def select_memory_file(self, workspace: Path) -> str:
        return claude_code_instructions.select_memory_file(_get_home(), workspace)

    def load_instructions(self, workspace: Path, view: FileView) -> list[InstructionFile]:
        return claude_code_instructions.load_instructions(_get_home(), workspace, view)

    def wiring(self, hook: list[str], checks: bool) -> Wiring:
        # An interrupted turn has no Stop event.
        hooks = build_stop_hooks(_get_home() / "settings.json", ["Stop", "SubagentStop", "SessionEnd"], hook, checks)
        return Wiring(_get_home(), hooks, [_get_home() / "CLAUDE.md"], _get_home() / "skills")

    def recognises(self, source: Source) -> bool:
        return any(
            "parentUuid" in record
            or "leafUuid" in record
            or record.get("type") in ("file-history-snapshot", "queue-operation")
            or (record.get("type") in ("user", "assistant") and "message" in record)
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        events: list[Event] = []
        notes: list[Note] = []
        session = directory = ""
        directories: set[str] = set()
        for line, record in source.records(_DECODER):
            if record.type in ("user", "assistant", "attachment"):
                # A resumed file starts with copies from the earlier session, so the last id is its own.
                session = record.session_id or session
                directory = directory or record.cwd or ""
                directories.add(record.cwd or "")
                events += _parse_record(record, line)
                if record.is_api_error_message and (error := _get_first_text(record)):
                    notes.append(build_provider_note(line, parse_timestamp(record.timestamp), error))
            elif record.uuid and isinstance(record.message, _Message):
                source.skip(line, "it holds a message, but its type is not one that Darwin knows")
        session = session or source.path.stem
        events = _remove_replayed_events(events)
        yield build_coding_conversation(self.name, session, directory, events, notes, directories)

    def build_command(self, prompt: str, scratch: Path, tools: bool, limits: TurnLimits = NO_LIMITS) -> list[str]:
        # Beyond edits in its directory, it may do only what the owner's settings already allow.
        options = ["--permission-mode", "acceptEdits"] if tools else ["--tools", "", "--safe-mode"]
        if limits.max_dollars is not None:
            options += ["--max-budget-usd", f"{limits.max_dollars:.6f}"]
        if limits.reply_tokens:
            options += ["--settings", json.dumps({"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(limits.reply_tokens)}})]
        output = ["--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        return ["claude", "--print", *output, "--strict-mcp-config", *options]

    def parse_turn(self, stdout: str, scratch: Path) -> HeadlessTurn:
        """Parse the transcript records in `stdout`, and the final `result` record that has their cost."""
        (scratch / "turn.jsonl").write_text(stdout, "utf-8")
        records = map(decode_embedded_json, reversed(stdout.split("\n")))
        summary: dict[str, Any] = next((record for record in records if get_nested(record, "type") == "result"), {})
        # `usage` omits subagents, and the request that exhausted the budget.
        usages = (summary.get("modelUsage") or {}).values()
        names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
        tokens = sum(usage.get(name, 0) for usage in usages for name in names)
        output_tokens = sum(usage.get("outputTokens", 0) for usage in usages)
        error = summary.get("result") or " ".join(summary.get("errors") or ["Unknown error"])
        conversation = next(self.read(Source(scratch / "turn.jsonl")), Conversation("", self.name, self.name, "", []))
        dollars = summary.get("total_cost_usd") or 0
        return HeadlessTurn(conversation, tokens, dollars, output_tokens, error if summary.get("is_error") else "")


def _get_home() -> Path:
    return get_env_directory("CLAUDE_CONFIG_DIR", "~/.claude")


def _get_first_text(record: _Record) -> str:
    content = record.message.content if isinstance(record.message, _Message) else None
    return content if isinstance(content, str) else next((block.text for block in content or []), "")


def _remove_replayed_events(events: list[Event]) -> list[Event]:
    """A compaction can write earlier records again, under new ids but with their old times."""
    unique_events: list[Event] = []
    by_time: dict[float, list[Event]] = {}
    latest_time, is_replaying = 0.0, False
    for event in events:
        time = event.time or 0
        same_time_events = by_time.setdefault(time, []) if time else []
        is_replaying = (time < latest_time or is_replaying) and any(map(event.is_duplicate_of, same_time_events[:50]))
        if not is_replaying:
            unique_events.append(event)
            same_time_events.append(event)
            latest_time = max(latest_time, time)
    return unique_events


def _parse_record(record: _Record, line: int) -> list[Event]:
    time, key = parse_timestamp(record.timestamp), record.uuid
    if (queued := record.attachment) and queued.type == "queued_command" and queued.command_mode == "prompt":
        return _parse_user_turn(record, line, time, extract_text(queued.prompt), queued.origin)
    if not isinstance(record.message, _Message):
        return []
    content = record.message.content or []
    events, texts = [], []
    for block in [_Block("text", content)] if isinstance(content, str) else content:
        if block.type == "text":
            texts.append(block.text)
        elif block.type == "tool_use":
            skill = block.input.get("skill") if block.name == "Skill" and isinstance(block.input, dict) else ""
            events.append(create_call_event(key, line, time, block.name, block.id, block.input, str(skill or "")))
        elif block.type == "tool_result":
            output = extract_text(block.content)
            outcome = _classify_failure(output) if block.is_error else "ok"
            events.append(create_result_event(key, line, time, block.tool_use_id, output, outcome))
            if outcome == "refused" and not record.is_sidechain and (reason := _REFUSAL_REASON.search(output)):
                speaker: Speaker = "harness" if _is_from_script(record, record.origin) else "owner"
                events.append(message(key, line, time, speaker, reason[1]))
    if not texts:
        return events
    text = "\n".join(texts)
    if record.type == "user":
        return events + _parse_user_turn(record, line, time, text, record.origin)
    is_provider_error = record.is_api_error_message or record.message.model == "<synthetic>"
    return events if is_provider_error or not text.strip() else [message(key, line, time, "agent", text), *events]


def _parse_user_turn(
    record: _Record, line: int, time: float | None, text: str, origin: _Origin | str | None
) -> list[Event]:
    text = _WRAPPER.sub("", text).strip()
    if not text or record.is_meta or _NOTICE.match(text):
        return []
    if record.is_sidechain:
        return [message(record.uuid, line, time, "harness", text)]
    is_machine = (
        record.is_compact_summary
        or record.prompt_source == "system"
        or (isinstance(origin, _Origin) and origin.kind not in _HUMAN_ORIGINS)
        or _is_from_script(record, origin)
        or _MACHINE_TEXT.match(text)
        # A tool that summarises conversations runs the harness with one pasted in.
        or (text.startswith("Summarize") and _EMBEDDED_TRANSCRIPT.search(text[:20_000]))
    )
    command = _COMMAND_NAME.search(text) if is_machine else None
    speaker: Speaker = "harness" if is_machine else "owner"
    from_agent = text.startswith("<teammate-message")
    return [message(record.uuid, line, time, speaker, text, command[1] if command else "", from_agent)]


def _is_from_script(record: _Record, origin: _Origin | str | None) -> bool:
    """Return whether a program sent the turn. A front end on the SDK marks typed input with a human origin."""
    if record.turn_origin == "human" or (isinstance(origin, _Origin) and origin.kind == "human"):
        return False
    return record.entrypoint.startswith(_SCRIPT_ENTRYPOINTS) if record.entrypoint else record.prompt_source == "sdk"


def _classify_failure(output: str) -> Outcome:
    if _REFUSAL.match(output):
        return "refused"
    return "guarded" if output.startswith("<tool_use_error>") else "failed"
