"""OpenClaw: a SQLite store per agent, and the JSONL files that older versions write."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from darwin.errors import PromptTooLongError
from darwin.harnesses.headless import NO_LIMITS, HeadlessTurn, TurnLimits
from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.harnesses.openclaw.instructions import load_instructions
from darwin.harnesses.openclaw.layout import AgentLayout, list_data_directories
from darwin.harnesses.openclaw.logs import is_gateway_log, read_gateway_log
from darwin.harnesses.openclaw.plugin import build_plugin_wiring
from darwin.harnesses.openclaw.speakers import parse_user_turn
from darwin.harnesses.openclaw.store import StoredSession, decode_entries, iter_stored_sessions
from darwin.harnesses.pi import has_entries, is_from_pi, read_entries
from darwin.harnesses.wiring import Wiring
from darwin.transcripts.events import Conversation, decode_embedded_json, extract_text, get_nested, message
from darwin.transcripts.source import Source

_COPY = re.compile(r"\.trajectory\.jsonl|\.checkpoint\.|\.bak|\.migrated$|\.lock$")

# `infer` takes the prompt only as an argument, which Linux limits to 128 KiB.
_MAX_PROMPT_BYTES = 131_000


class OpenClaw:
    name = "openclaw"
    login_command: tuple[str, ...] = ("openclaw", "models", "status", "--check")
    skills_folder = "skills"
    memory_file = "AGENTS.md"
    skill_keys = {
        **dict.fromkeys(("homepage", "command-dispatch", "command-tool", "command-arg-mode"), str),
        **dict.fromkeys(("disable-model-invocation", "user-invocable"), bool),
    }

    def homes(self) -> list[Path]:
        return list_data_directories()

    def load_instructions(self, workspace: Path, view: FileView) -> list[InstructionFile]:
        return load_instructions(workspace, view)

    def wiring(self, hook: list[str], checks: bool) -> Wiring:
        return build_plugin_wiring(hook, checks)

    def recognises(self, source: Source) -> bool:
        return (
            "transcript_events" in source.tables
            or (has_entries(source) and not is_from_pi(source))
            or any(record.get("traceSchema") == "openclaw-trajectory" for record in source.head())
            or any(isinstance(get_nested(record, "row", "event_json"), str) for record in source.head())
            or is_gateway_log(source)
        )

    def read(self, source: Source) -> Iterator[Conversation]:
        layout = AgentLayout.infer_from_path(source.path)
        if is_gateway_log(source):
            for agent, notes in read_gateway_log(source).items():
                workspace = AgentLayout(layout.state, agent).find_workspace()
                yield Conversation(f"{source.path.name} {agent}", self.name, agent, workspace, [], notes)
            return
        if _COPY.search(source.path.name):
            source.skip(None, "it is a backup or a trace of a transcript, not the transcript")
            return
        name = source.path.name.partition(".")[0]
        file_sessions = [StoredSession(name, layout.is_shared(name), decode_entries(source, source.iter_lines()))]
        database_sessions = (session for session in iter_stored_sessions(source) if source.is_requested(session.id))
        for session in database_sessions if source.tables else file_sessions:
            parse_turn = partial(parse_user_turn, is_shared=session.is_shared, owners=layout.owners)
            header, events, notes = read_entries(session.entries, parse_turn)
            workspace = layout.find_workspace(header.cwd)
            yield Conversation(header.id or session.id, self.name, layout.agent, workspace, events, notes)

    def build_command(self, prompt: str, scratch: Path, tools: bool, limits: TurnLimits = NO_LIMITS) -> list[str]:
        if not tools:
            if (size := len(prompt.encode(errors="replace"))) > _MAX_PROMPT_BYTES:
                raise PromptTooLongError(f"The prompt has {size:,} bytes, and OpenClaw takes {_MAX_PROMPT_BYTES:,}.")
            return ["openclaw", "infer", "model", "run", "--local", "--json", f"--prompt={prompt}"]
        (scratch / "state").mkdir()
        return ["openclaw", "agent", "exec", "--json", "--message-file", "-", "--state-dir", str(scratch / "state")]

    def parse_turn(self, stdout: str, scratch: Path) -> HeadlessTurn:
        """Parse the reply in `stdout`, and read the calls from the store in `scratch`."""
        report = decode_embedded_json(stdout)
        stores = scratch.glob("state/agents/*/agent/openclaw-agent.sqlite")
        reply = message("", 0, None, "agent", extract_text(get_nested(report, "outputs")))
        conversations = (conversation for store in stores for conversation in self.read(Source(store)))
        conversation = next(conversations, Conversation("", self.name, self.name, "", [reply]))
        tokens, output_tokens = (get_nested(report, "usage", name) or 0 for name in ("total", "output"))
        error = get_nested(report, "error", "message") or ""
        return HeadlessTurn(conversation, tokens, get_nested(report, "costUsd") or 0, output_tokens, error)
