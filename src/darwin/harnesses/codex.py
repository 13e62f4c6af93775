"""Codex: one JSONL rollout per thread, compressed once it is old."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from darwin.harnesses import codex_instructions
from darwin.harnesses.codex_tools import build_no_tools_options
from darwin.harnesses.directories import COMMON_SKILLS_DIRECTORY, build_coding_conversation, get_env_directory
from darwin.harnesses.headless import NO_LIMITS, HeadlessTurn, TurnLimits
from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.harnesses.wiring import Wiring, build_stop_hooks
from darwin.transcripts.events import (
    FAILURE_OUTCOMES,
    Conversation,
    Event,
    Note,
    Outcome,
    build_provider_note,
    create_call_event,
    create_result_event,
    decode_embedded_json,
    extract_text,
    get_nested,
    message,
    parse_timestamp,
)
from darwin.transcripts.source import RECORD_DECODER, Source

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result", "function_result")
# Codex wraps injected text in a tag, and new versions add new tags.
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<(?:INSTRUCTIONS|skill|/?image|[a-z]+(?:[_ ][a-z]+)+)\b[^>\n]*>"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was flagged)"
)
_SUMMARY = "Another language model started to solve this problem"
_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>")
_EXIT = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\w+)")
_REFUSAL = re.compile(r"(?:aborted|rejected) by user|This action was rejected due to")
_GUARD = re.compile(
    r"apply_patch verification|write_stdin failed|failed to parse function arguments|unsupported call: "
    r"|(?:Command|Tool call) blocked by PreToolUse hook"
)
_FAILURE = re.compile(r"exec(?:_command)? failed|execution error|failed in sandbox |Script failed\n")
_STATUSES: dict[str, Outcome] = {"completed": "ok", "failed": "failed", "declined": "refused"}
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)")


class Codex:
    name = "codex"
    login_command: tuple[str, ...] = ("codex", "login", "status")
    skills_folder = ".agents/skills"
    memory_file = "AGENTS.md"

    def homes(self) -> list[Path]:
        home = _get_home()
        return [
            home / "sessions",
            home / "archived_sessions",
            home / "skills",
            Path(COMMON_SKILLS_DIRECTORY).expanduser(),
        ]

    def select_memory_file(self, workspace: Path) -> str:
        path = FileView().find_first(workspace, codex_instructions.list_candidate_names(_get_home(), workspace))
        return path.name if path else self.memory_file

    def load_instructions(self, workspace: Path, view: FileView) -> list[InstructionFile]:
        return codex_instructions.load_instructions(_get_home(), workspace, view)

    def wiring(self, hook: list[str], checks: bool) -> Wiring:
        hooks = build_stop_hooks(_get_home() / "hooks.json", ["Stop", "SubagentStop"], hook, checks)
        advice = "Codex runs a hook only once you trust it: open /hooks there."
        # If the override is not blank, Codex loads it instead of AGENTS.md.
        override = _get_home() / "AGENTS.override.md"
        overrides = [override] if (FileView().read_text(override) or "").strip() else []
        memory_files = [_get_home() / "AGENTS.md", *overrides]
        return Wiring(_get_home(), hooks, memory_files, _get_home() / "skills", advice=advice)

    def recognises(self, source: Source) -> bool:
        return any(
            (record.get("type") in _ENVELOPES and "payload" in record)
            or record.get("record_type") == "state"
            or record.get("type") == "function_call"
            for record in source.head()
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        thread = _Thread(source.path.name.partition(".")[0])
        for line, record in source.records(RECORD_DECODER):
            thread.add_record(line, record)
        events = thread.list_events()
        notes = thread.provider_notes.values()
        yield build_coding_conversation(self.name, thread.session, thread.directory, events, notes, thread.directories)

    def build_command(self, prompt: str, scratch: Path, tools: bool, limits: TurnLimits = NO_LIMITS) -> list[str]:
        sandbox = "workspace-write" if tools else "read-only"
        options = _build_budget_options(limits) if tools else build_no_tools_options(scratch)
        return ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox, *options, "-"]

    def parse_turn(self, stdout: str, scratch: Path) -> HeadlessTurn:
        records = list(map(decode_embedded_json, stdout.split("\n")))
        items = (get_nested(record, "item") for record in records if get_nested(record, "type") == "item.completed")
        events = [event for line, item in enumerate(items) for event in _parse_exec_item(line, item)]
        input_tokens, output_tokens = (
            sum(get_nested(record, "usage", name) or 0 for record in records)
            for name in ("input_tokens", "output_tokens")
        )
        errors = (
            get_nested(record, "error", "message") for record in records if get_nested(record, "type") == "turn.failed"
        )
        conversation = Conversation("", self.name, self.name, "", events)
        tokens, error = input_tokens + output_tokens, next(errors, "")
        return HeadlessTurn(conversation, tokens, 0, output_tokens, error, reached_budget="budget reached" in error)


def _build_budget_options(limits: TurnLimits) -> list[str]:
    """Codex stops after the request that passes the limit. Reminders are off, since they would change the prompt."""
    if not limits.max_weighted_tokens:
        return []
    budget = (
        f"enabled=true,limit_tokens={limits.max_weighted_tokens},sampling_token_weight={limits.output_token_weight:.1f},"
        "reminder_at_context_start=false,reminder_at_remaining_tokens=[]"
    )
    return [f"--config=features.rollout_budget={{{budget}}}"]


def _get_home() -> Path:
    return get_env_directory("CODEX_HOME", "~/.codex")


def _parse_exec_item(line: int, item: dict[str, Any]) -> Iterator[Event]:
    """Yield the events of one item from `codex exec --json`, whose format differs from a rollout's."""
    kind = item.get("type")
    if kind == "agent_message":
        yield message(line, line, None, "agent", item["text"])
    elif kind == "command_execution":
        match = re.fullmatch(r"(?s)\S*sh -l?c (['\"]?)(.*)\1", item["command"])
        yield create_call_event(
            line, line, None, "exec_command", str(line), {"cmd": match[2] if match else item["command"]}
        )
    elif kind == "file_change":
        for change in item["changes"]:
            yield create_call_event(line, line, None, "apply_patch", str(line), {"path": change["path"], "edits": ""})
    elif kind in ("mcp_tool_call", "web_search"):
        yield create_call_event(
            line, line, None, item.get("tool", kind), str(line), item.get("arguments") or item.get("query")
        )


@dataclass
class _Thread:
    """The parser state of a rollout. Messages are stored twice, and only `response_item` is in every version."""

    session: str
    directory: str = ""
    is_automated: bool = False
    directories: set[str] = field(default_factory=set)
    turn: str = ""
    events: list[Event] = field(default_factory=list)
    provider_notes: dict[tuple[str, str], Note] = field(default_factory=dict)
    """By turn and text: an `error` event and its turn's `task_complete` report the same error."""
    calls: dict[str, Event] = field(default_factory=dict)
    running: dict[str, str] = field(default_factory=dict)
    """The id of the call that started each process which has not ended."""
    script: str = ""
    """The id of the latest `exec` call. Most models call every tool from such a JavaScript program."""
    expanded_scripts: set[str] = field(default_factory=set)
    """The ids of the scripts whose calls are recorded individually."""

    def add_record(self, line: int, record: dict[str, Any]) -> None:
        # The oldest rollouts have no envelope.
        kind, item = record.get("type"), record["payload"] if isinstance(record.get("payload"), dict) else record
        if not self.turn and (kind == "session_meta" or (kind is None and "id" in item)):
            parent = get_nested(item, "source", "subagent", "thread_spawn", "parent_thread_id")
            self.is_automated = _is_automated(item)
            self.session, self.directory = str(parent or item.get("id") or self.session), extract_text(item.get("cwd"))
            self.turn = str(item.get("forked_from_id") or item.get("id"))
        elif kind == "turn_context" or item.get("type") == "task_started":
            self.turn = extract_text(item.get("turn_id")) or self.turn
            self.directories.add(extract_text(item.get("cwd")))
        elif kind == "response_item" or item is record:
            # A fork copies its parent's turns under new times, so ids depend on the turn and not on the time.
            previous = self.events[-1].id if self.events else self.turn or self.session
            key = f"{self.turn} {previous if item.get('role') else ''}"
            self._add_events(record, self._parse_response_item(key, line, item))
        elif item.get("type") == "item_completed" and (events := list(_parse_script_call(self.turn, line, item))):
            self.expanded_scripts.add(self.script)
            self._add_events(record, events)
        elif kind == "event_msg" and (error := _get_provider_error(item)):
            note = build_provider_note(line, parse_timestamp(record.get("timestamp")), error)
            self.provider_notes.setdefault((self.turn, error), note)

    def list_events(self) -> list[Event]:
        """Return the events without the expanded scripts. A failed script is kept: no other record has its error."""
        expanded = self.expanded_scripts - {
            "",
            *(event.call_id for event in self.events if event.outcome in FAILURE_OUTCOMES),
        }
        return [event for event in self.events if event.call_id not in expanded]

    def _add_events(self, record: dict[str, Any], events: Iterable[Event]) -> None:
        for event in events:
            event.time = parse_timestamp(record.get("timestamp") or record.get("created_at"))
            self.events.append(event)

    def _parse_response_item(self, key: str, line: int, item: dict[str, Any]) -> Iterator[Event]:
        kind, tool = item.get("type"), extract_text(item.get("name") or get_nested(item, "function", "name"))
        call_id = extract_text(item.get("call_id")) or tool
        if item.get("role") == "user":
            yield from self._parse_user_turn(key, line, item.get("content") or item.get("message"))
        elif item.get("role") == "assistant" and (text := extract_text(item.get("content"))).strip():
            yield message(key, line, None, "agent", text)
        elif kind in _CALLS:
            self.script = call_id if (kind, tool) == ("custom_tool_call", "exec") else self.script
            self.calls[call_id] = create_call_event(key, line, None, tool or "shell", call_id, _parse_arguments(item))
            yield self.calls[call_id]
        elif kind in _RESULTS:
            yield from self._parse_results(key, line, call_id, item.get("output", item.get("result")))

    def _parse_user_turn(self, key: str, line: int, content: object) -> Iterator[Event]:
        texts = (
            [extract_text([part]).strip() for part in content] if isinstance(content, list) else [extract_text(content)]
        )
        if match := next(filter(None, map(_SKILL.match, texts)), None):
            if self.events:
                self.events[-1].skill = match[1]  # It follows the turn that invoked the skill.
        elif text := "\n".join(part for part in texts if part and not _INJECTED.match(part)):
            is_machine = self.is_automated or text.startswith(_SUMMARY)
            request = text.rpartition("## My request for Codex:")[2].strip()
            yield message(key, line, None, "harness" if is_machine else "owner", request)

    def _parse_results(self, key: str, line: int, call_id: str, output: object) -> Iterator[Event]:
        text, outcome, process = _parse_output(output)
        call_event = self.calls.get(call_id)
        if call_event and call_event.tool == "write_stdin" and outcome != "running":
            # A poll returns the exit status of a command that an earlier call started. It is that call's outcome.
            if original_call_id := self.running.pop(call_event.get_argument("process"), None):
                yield create_result_event(f"{key} ended", line, None, original_call_id, text, outcome)
                outcome = "ok"
        elif process:
            self.running.setdefault(process, call_id)
        yield create_result_event(key, line, None, call_id, text, outcome)


def _get_provider_error(item: dict[str, Any]) -> str:
    if item.get("type") == "task_complete":
        return extract_text(get_nested(item, "error", "message"))
    return extract_text(item.get("message")) if item.get("type") == "error" else ""


def _is_automated(metadata: dict[str, Any]) -> bool:
    """Return whether a program writes the thread's prompts: `codex exec`, the SDK that wraps it, or Codex itself."""
    source = metadata.get("source")
    is_internal = isinstance(source, dict) and not {"subagent", "internal"}.isdisjoint(source)
    return is_internal or source == "exec" or metadata.get("originator") in ("codex_exec", "codex_sdk_ts")


def _parse_script_call(key: str, line: int, payload: dict[str, Any]) -> Iterator[Event]:
    """Yield the events of a call that a script made. The script reports "completed" even if the call failed."""
    item = payload.get("item")
    # A call that the model made directly has the model's id, and a `response_item` of its own.
    if not isinstance(item, dict) or not (call_id := extract_text(item.get("id"))).startswith("exec-"):
        return
    kind = item.get("type")
    calls: list[tuple[str, object]] = []
    if kind == "CommandExecution":
        directory = extract_text(item.get("cwd")).removeprefix("file://")
        calls = [("exec_command", {"cmd": _format_command(item.get("command")), "workdir": directory})]
    elif kind == "McpToolCall":
        calls = [(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"))]
    elif kind == "FileChange" and isinstance(changes := item.get("changes"), dict):
        calls = [("apply_patch", _parse_file_change(path, change)) for path, change in sorted(changes.items())]
    output_parts = [
        item.get("aggregated_output") or item.get("stderr") or item.get("stdout"),
        get_nested(item, "error", "message"),
    ]
    output = (extract_text(get_nested(item, "result", "content")) or extract_text(output_parts)).strip()
    outcome = _STATUSES.get(extract_text(item.get("status")), "running")
    for index, (tool, arguments) in enumerate(calls):
        yield create_call_event(key, line, None, tool, f"{call_id} {index}", arguments)
        yield create_result_event(key, line, None, f"{call_id} {index}", output, outcome)


def _parse_file_change(path: str, change: object) -> dict[str, str]:
    if get_nested(change, "type") == "add":
        return {"path": path, "content": extract_text(get_nested(change, "content"))}
    return {"path": path, "edits": _extract_added_lines(extract_text(get_nested(change, "unified_diff")))}


def _extract_added_lines(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith("+"))


def _format_command(words: object) -> str:
    """Return the command line without the shell that Codex wraps it in."""
    if not isinstance(words, list):
        return extract_text(words)
    return " ".join(map(str, words[2:] if words[1:2] in (["-lc"], ["-c"], ["-Command"]) else words))


def _parse_arguments(item: dict[str, Any]) -> object:
    arguments = decode_embedded_json(item.get("arguments") or item.get("input") or item.get("action"))
    patch = arguments.get("input") if isinstance(arguments, dict) else arguments
    if isinstance(patch, str) and (file := _PATCHED_FILE.search(patch)):
        return {
            "path": file[1].strip(),
            "content" if file[0].startswith("*** Add") else "edits": _extract_added_lines(patch),
        }
    if isinstance(arguments, dict) and isinstance(words := arguments.get("command"), list):
        return {"command": _format_command(words), "workdir": extract_text(arguments.get("workdir"))}
    if isinstance(arguments, dict) and "session_id" in arguments:
        return arguments | {"process": str(arguments["session_id"])}
    return arguments


def _parse_output(output: object) -> tuple[str, Outcome, str]:
    """Return the text, the outcome, and a running process's id. The exit code is in a header or in JSON."""
    report = decode_embedded_json(output)
    if isinstance(report, dict):
        code = get_nested(report, "metadata", "exit_code") or report.get("exit_code") or report.get("exitCode")
        parts = [report.get(name) for name in ("output", "text", "content", "stdout", "stderr")]
        is_failed = code or report.get("success") is False
        return extract_text(parts) or extract_text(output), "failed" if is_failed else "ok", ""
    text = extract_text(output)
    header, has_body, body = text.partition("\nOutput:")
    if code := _EXIT.search(header[:500]):
        return (body if has_body else text).strip(), "ok" if code[1] == "0" else "failed", ""
    if process := _RUNNING.search(header[:500]):
        return body.strip(), "running", process[1]
    reason = body.partition("Script error:\n")[2] if text.startswith("Script failed\n") else ""
    if _REFUSAL.search((reason or header)[:200]):
        return reason or text, "refused", ""
    if _GUARD.match(reason or text):
        return reason or text, "guarded", ""
    return reason or text, "failed" if _FAILURE.match(text) else "ok", ""
