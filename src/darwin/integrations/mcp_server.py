"""Serves the agent tools over MCP on stdin and stdout."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from darwin.changes.log_entry_writer import LogEntryKind, NewLogEntry
from darwin.errors import DarwinError
from darwin.harvest.writer.sources import build_request, create_skill
from darwin.integrations.agent_tools import (
    LoggedEntry,
    SkillMatch,
    format_submission_receipt,
    log_learning,
    search_available_skills,
    submit_agent_skill,
)
from darwin.ledger.context import Context
from darwin.signals.repository import FULL_SCOPE, list_conversations
from darwin.skills.learnings import find_enclosing_workspace


def build_mcp_server(context: Context) -> MCPServer:
    server = MCPServer("darwin", log_level="WARNING")

    @contextmanager
    def open_workspace(workspace: str) -> Iterator[Path]:
        """Yield the resolved `workspace`. It must be known to Darwin, or an agent could write to any directory."""
        current = find_enclosing_workspace(Path.cwd())
        requested = Path(workspace).expanduser().resolve() if workspace else current
        known = (stored.workspace for stored in list_conversations(context.ledger, FULL_SCOPE))
        if requested not in (current, Path.cwd()) and not (str(requested) in known and requested.is_dir()):
            raise ToolError(
                f"{requested} is not the workspace of an agent that Darwin has read. Omit it to use {current}."
            )
        try:
            yield requested
        except DarwinError as error:
            raise ToolError(str(error)) from None

    @server.tool()
    def find(query: str) -> list[SkillMatch]:
        """Search for skills that cover a task, best first. Read the `path` of a match. A `draft` is not approved."""
        with open_workspace("") as current:
            return search_available_skills(context, query, current, limit=5)

    @server.tool()
    def log(
        summary: str, kind: LogEntryKind = "correction", details: str = "", action: str = "", workspace: str = ""
    ) -> LoggedEntry:
        """Add a lesson to the workspace's .learnings logs, in your own words and without any tool's output.

        `action` is what to do next time. Tag the summary [DARWIN: skill-name] if that skill should have prevented it.
        """
        with open_workspace(workspace) as directory:
            return log_learning(context, directory, NewLogEntry(kind, summary, details, action))

    @server.tool()
    def submit(files: dict[str, str], sources: list[str] | None = None, workspace: str = "") -> str:
        """Submit a skill that you wrote and tested, for the owner's approval.

        `files` maps each file name to its text, and must include SKILL.md. `sources` are the URLs that you used.
        """
        with open_workspace(workspace) as directory:
            return format_submission_receipt(submit_agent_skill(context, files, directory, sources or []))

    @server.tool()
    def create(description: str = "", session: str = "", lesson: str = "", workspace: str = "") -> str:
        """Have Darwin's model write a skill, or an edit to the one that covers the job, for the owner's approval.

        `description` is the job. To write it from recorded work, give the id of a `session` or of a `lesson`.
        """
        with open_workspace(workspace) as directory:
            if Path(session).name != session or (session and Path(session).expanduser().exists()):
                raise ToolError("`session` must be an id, not a path.")
            destination = directory if workspace or not (session or lesson) else None
            proposal = create_skill(context, build_request(context, description, session, lesson, destination))
        return f"Proposed {proposal.name}. It waits for the owner's approval: darwin review"

    return server
