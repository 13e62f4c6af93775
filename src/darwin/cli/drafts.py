"""The `find`, `submit`, `mcp` and `drafts` commands."""

import time
from pathlib import Path
from typing import Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    Name,
    SkillPaths,
    Workspace,
    print_json,
    print_result,
    print_text,
    resolve_workspace,
)
from darwin.errors import InputError
from darwin.utils.text import format_line

app = typer.Typer()
drafts = typer.Typer(help="Manage draft skills, extracted or submitted.", no_args_is_help=True)
app.add_typer(drafts, name="drafts")


@app.command("find")
def find_skills(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    skill_paths: SkillPaths = None,
    limit: Annotated[int, typer.Option(min=1, help="Maximum number of results.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Search skills and drafts, best match first."""
    from darwin.integrations.agent_tools import search_available_skills
    from darwin.ledger.context import load_context

    matches = search_available_skills(
        load_context(), " ".join(query), resolve_workspace(None), skill_paths or [], limit
    )
    if as_json:
        print_json([match.model_dump() for match in matches])
        return
    for match in matches:
        print_text(f"{match.score:.2f}  {format_line(match.name)}{' (unapproved draft)' * match.draft}")
        print_text(f"      {format_line(match.description, 160)}\n      {match.path}")
    print_text("To use a skill, read its file." if matches else "There are no skills or drafts yet.")


@app.command("submit")
def submit_skill(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Directory that contains the SKILL.md.")],
    source: Annotated[list[str] | None, typer.Option(metavar="URL", help="A page that the skill is based on.")] = None,
    workspace: Workspace = None,
    harness: Annotated[str, typer.Option(help="Default: the harness last used in the workspace.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Submit an agent's skill for the owner's approval."""
    from darwin.harvest.drafts.submission import read_draft_files
    from darwin.integrations.agent_tools import format_submission_receipt, submit_agent_skill
    from darwin.ledger.context import load_context

    name = submit_agent_skill(
        load_context(), read_draft_files(directory), resolve_workspace(workspace), source or [], harness
    )
    if as_json:
        print_json({"name": name, "outcome": "pending", "message": format_submission_receipt(name)})
    else:
        print_text(format_submission_receipt(name))


@app.command("mcp")
def serve_mcp() -> None:
    """Serve the find, log, submit and create tools over MCP (stdio)."""
    from darwin.integrations.mcp_server import build_mcp_server
    from darwin.ledger.context import load_context

    build_mcp_server(load_context()).run()


@drafts.command("list")
def print_drafts(
    include_all: Annotated[bool, typer.Option("--all", help="Include live and archived drafts.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List drafts with their use counts, and candidate tasks."""
    from darwin.harvest.drafts.repository import get_draft_directory, list_drafts
    from darwin.harvest.drafts.writing import list_create_commands
    from darwin.ledger.context import load_context

    context = load_context()
    commands = list_create_commands(context)
    rows = [
        {
            "name": draft.name,
            "state": draft.state,
            "agent": draft.target.agent,
            "score": max((performance.score for performance in draft.performances), default=None),
            "times_seen": draft.times,
            "uses": len(draft.uses),
            "idle_days": int((time.time() - draft.active) // 86400),
            "path": get_draft_directory(context.settings, draft.name) / "SKILL.md" if draft.is_available else None,
            "command": commands.get(draft.name),
        }
        for draft in sorted(list_drafts(context), key=lambda draft: (draft.state == "candidate", -draft.times))
        if include_all or draft.is_available or draft.name in commands
    ]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        statistics = (
            "submitted" if row["score"] is None else "score {score}, seen {times_seen}, used {uses}".format(**row)
        )
        print_text(f"{row['state']:<9} {row['name']} for {row['agent']}: {statistics}")
        if detail := row["path"] or row["command"]:
            print_text(f"          {detail}")
    if not rows:
        print_text("There are no drafts. To extract them, install the hooks: darwin connect HARNESS")


@drafts.command("process")
def advance_drafts(as_json: JsonFlag = False) -> None:
    """Propose used drafts, and archive unused ones.

    A draft is proposed after 3 uses, and archived after 7 days without one.
    """
    from darwin.harvest.drafts import lifecycle
    from darwin.ledger.context import load_context

    names_by_action = lifecycle.process_drafts(load_context())._asdict()
    if as_json:
        print_json(names_by_action)
    else:
        print_text(
            "\n".join(f"{label.capitalize()}: {', '.join(names)}" for label, names in names_by_action.items() if names)
            or "No draft was due."
        )


@drafts.command("promote")
def approve_draft(name: Name, as_json: JsonFlag = False) -> None:
    """Approve a draft without waiting for 3 uses."""
    from darwin.harvest.drafts.lifecycle import promote_draft
    from darwin.harvest.drafts.repository import get_draft
    from darwin.ledger.context import load_context
    from darwin.reports.writer import refresh_report

    context = load_context()
    result = promote_draft(context, get_draft(context, name))
    refresh_report(context)
    print_result(result, as_json)


@drafts.command("extract")
def extract_draft() -> None:
    """Extract a draft from a task report on standard input.

    The report is a JSON object. The command scores it, and prints the action taken as JSON.
    """
    from darwin.harvest.drafts.extraction import extract_report_draft
    from darwin.integrations.hook_handler import HookError, parse_hook_payload, read_payload, redact_hook_texts
    from darwin.integrations.hook_queue import HookEvent
    from darwin.ledger.context import load_context
    from darwin.ledger.locks import get_lock

    try:
        fields, texts = parse_hook_payload(read_payload())
    except HookError:
        fields, texts = {"time": 0}, {}
    if not (event := HookEvent.model_validate(fields | dict(redact_hook_texts(texts)))).report:
        raise InputError(
            "Standard input must be one JSON object with completion_status, tool_calls and transcript_summary."
        )
    context = load_context()
    with get_lock(context.settings, "drafts"):
        result = extract_report_draft(context, event.report, event.summary, event.session, str(resolve_workspace(None)))
    print_json(result.model_dump(exclude={"is_news", "is_candidate"}))
