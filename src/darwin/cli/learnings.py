"""The `learnings` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from darwin.cli.console import (
    JsonFlag,
    Paths,
    Workspace,
    print_json,
    print_notice,
    print_result,
    print_text,
    resolve_workspace,
)
from darwin.errors import InputError
from darwin.utils.text import format_line

if TYPE_CHECKING:
    from darwin.skills.learnings.entries import LogEntry


app = typer.Typer()
learnings = typer.Typer(help="Read and update your agents' .learnings logs.", no_args_is_help=True)
app.add_typer(learnings, name="learnings")

EntryId = Annotated[str, typer.Argument(metavar="ID", help="Entry id, from `learnings list`.")]
LogPath = Annotated[
    Path | None, typer.Argument(metavar="PATH", help="Workspace or log file. Default: the current workspace.")
]
Kind = Literal["correction", "knowledge_gap", "best_practice", "error", "feature_request"]


@learnings.command("list")
def print_entries(paths: Paths = None, as_json: JsonFlag = False) -> None:
    """List the log entries.

    It reads ERRORS.md, LEARNINGS.md, FEATURE_REQUESTS.md and error-registry.json.
    """
    from darwin.harnesses.discovery import discover_files, resolve_roots
    from darwin.settings import load_settings
    from darwin.skills.learnings.entries import read_log
    from darwin.transcripts.log_files import is_log

    settings = load_settings()
    roots = resolve_roots(paths or settings.paths)
    files, entries = discover_files(roots, settings.home), []
    problems = [str(skipped) for skipped in files.skipped]
    for path in files.sources:
        try:
            entries += read_log(path).entries if is_log(path) or path in roots else []
        except (OSError, ValueError) as error:
            problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
    for problem in problems:
        print_notice(f"Skipped {problem}")
    if as_json:
        fields = ("id", "kind", "status", "summary", "path", "line")
        print_json([{field: getattr(entry, field) for field in fields} for entry in entries])
    else:
        for entry in entries:
            print_text(f"{entry.id}  {entry.status}  {entry.path}:{entry.line}\n    {format_line(entry.summary, 110)}")
        print_text(f"Entries: {len(entries):,}.")
    if problems and not entries:
        raise typer.Exit(2)


@learnings.command("add")
def add_entry(
    summary: Annotated[str, typer.Argument(help="One-line summary of the lesson.")],
    kind: Annotated[Kind, typer.Option(case_sensitive=False)] = "correction",
    details: Annotated[str, typer.Option(help="Description of what happened.")] = "",
    action: Annotated[str, typer.Option(help="Suggested action.")] = "",
    priority: Annotated[Literal["low", "medium", "high", "critical"], typer.Option(case_sensitive=False)] = "medium",
    task: Annotated[str, typer.Option(help="Task identifier. Entries of one task count once.")] = "",
    workspace: Workspace = None,
    as_json: JsonFlag = False,
) -> None:
    """Add an entry.

    A duplicate is linked to the earlier entries. The third occurrence proposes a rule.
    """
    from darwin.changes.log_entry_writer import NewLogEntry
    from darwin.integrations.agent_tools import log_learning
    from darwin.ledger.context import load_context

    lesson = NewLogEntry(kind, summary, details, action, priority=priority, task=task)
    logged = log_learning(load_context(), resolve_workspace(workspace), lesson)
    if as_json:
        print_json(logged.model_dump())
        return
    print_text(f"Logged {logged.id} in {logged.path}:{logged.line}")
    if logged.see_also:
        print_text(f"It repeats {', '.join(logged.see_also)}, so its priority is {logged.priority}.")
    for name in logged.proposals:
        print_text(f"It recurs, so the rule {name} now awaits the owner's review.")


@learnings.command("resolve")
def resolve_entry(
    entry_id: EntryId,
    path: LogPath = None,
    note: Annotated[str, typer.Option(help="Description of the fix.")] = "",
    commit: Annotated[str, typer.Option(help="Commit or pull request with the fix.")] = "",
    workspace: Workspace = None,
    as_json: JsonFlag = False,
) -> None:
    """Mark an entry as resolved."""
    from darwin.changes.log_writer import set_entry_status
    from darwin.settings import load_settings

    entry = _find_entry(entry_id, path or workspace)
    set_entry_status(load_settings(), entry, "resolved", {"Commit/PR": commit, "Notes": note})
    if as_json:
        print_json({"id": entry.id, "status": "resolved", "path": entry.path, "line": entry.line})
    else:
        print_text(f"{entry.id} is resolved, in {entry.path}:{entry.line}")


@learnings.command("promote")
def promote_entry(
    entry_id: EntryId,
    path: LogPath = None,
    rule: Annotated[str, typer.Option(help="Rule text. Default: the entry's suggested action, or its summary.")] = "",
    file: Annotated[
        str, typer.Option("--to", metavar="FILE", help="SOUL.md, AGENTS.md or CLAUDE.md, if the agent loads it.")
    ] = "",
    workspace: Workspace = None,
    as_json: JsonFlag = False,
) -> None:
    """Add an entry as a rule to the agent's instruction file."""
    from darwin.harvest.log_rules import promote_log_entry
    from darwin.ledger.context import load_context

    print_result(promote_log_entry(load_context(), _find_entry(entry_id, path or workspace), rule, file), as_json)


def _find_entry(entry_id: str, path: Path | None) -> LogEntry:
    from darwin.changes.log_entry_writer import find_log_entry

    if path and not path.expanduser().exists():
        raise InputError(f"No such file or directory: {path}")
    return find_log_entry(path.expanduser().resolve() if path else resolve_workspace(None), entry_id)
