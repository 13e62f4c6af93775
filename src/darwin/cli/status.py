"""The `doctor`, `status` and `forget` commands."""

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    connect_prefect,
    format_time,
    load_context_with_retention,
    print_json,
    print_text,
)
from darwin.errors import DarwinError
from darwin.utils.text import format_count

if TYPE_CHECKING:
    from darwin.reports.status import ChangeStatus


app = typer.Typer()

_ROUTES = {"ui": "in the Prefect UI", "command": "by command", "report": "in the report", "unasked": "automatically"}


@app.command("doctor")
def run_doctor(
    clear: Annotated[bool, typer.Option("--clear", help="Clear the recorded hook errors.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Diagnose configuration problems, and show their fixes.

    Exits 1 if there is a problem.
    """
    from darwin.cli.diagnostics import SERVICE_CHECKS
    from darwin.integrations.hook_queue import clear_hook_errors
    from darwin.ledger.context import load_context
    from darwin.reports.doctor import Diagnostic, run_diagnostics

    try:
        context = load_context()
        if clear:
            clear_hook_errors(context.settings)
        results = run_diagnostics(context, SERVICE_CHECKS)
    except DarwinError as error:
        results = iter([Diagnostic(False, str(error))])
    diagnostics = []
    for diagnostic in results:
        diagnostics.append(diagnostic)
        if not as_json:
            print_text(f"{'ok' if diagnostic.ok else 'PROBLEM':<8}{diagnostic.message}")
    if as_json:
        print_json([diagnostic._asdict() for diagnostic in diagnostics])
    if not all(diagnostic.ok for diagnostic in diagnostics):
        raise typer.Exit(1)


@app.command("status")
def print_status(
    full: Annotated[bool, typer.Option("--full", help="With --json, include schedules and model usage.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show proposals, live changes, schedules and model usage."""
    from darwin.changes.journal import recover_interrupted_changes
    from darwin.orchestration import is_serving
    from darwin.reports.status import StatusReport

    recover_interrupted_changes(context := load_context_with_retention())
    report = StatusReport(context, is_serving(context.settings))
    if as_json:
        print_json(report.to_document() if full else report.to_document()["proposals"])
        return
    for change in sorted(report.changes, key=lambda change: change.status != "pending"):
        _print_change(change)
    if not report.changes:
        print_text("There are no proposals yet. Next: darwin harvest")

    if report.is_serving:
        print_text("\nScheduled, and being served:")
    elif context.settings.prefect_api_url:
        print_text("\nScheduled, on your Prefect server, once deployed:")
    else:
        print_text("\nScheduled, once `darwin serve` is running:")
    for run in sorted(report.scheduled, key=lambda run: run.next_run):
        print_text(f"  {run.name:<9} next on {run.next_run:%a %Y-%m-%d %H:%M} {run.timezone}  ({run.cron})")
    print_text("\nModel usage:")
    for period, usage in report.spent.items():
        cost = f"{format_count(usage.calls, 'call')}, {usage.tokens:,} tokens, ${usage.dollars:.2f}"
        print_text(f"  {period.replace('_', ' '):<13} {cost}")
    if pending_count := sum(change.status == "pending" for change in report.changes):
        print_text(f"\nPending: {format_count(pending_count, 'proposal')}. Next: darwin review")


def _print_change(change: ChangeStatus) -> None:
    detail = "" if change.watch and change.status == "undone" else change.detail
    print_text(
        f"{change.status:<9} {change.name} ({change.kind.replace('_', ' ')} for {change.agent}) {detail}".strip()
    )
    if decision := change.decision:
        action = "approved" if decision["decision"] == "approve" else "rejected"
        print_text(f"{'':<10}{action} {_ROUTES[decision['route']]} on {format_time(decision['time'])}")
    if change.watch:
        print_text(indent(change.watch.chart, " " * 8))


@app.command("forget")
def erase_conversation(
    conversation: Annotated[str, typer.Argument(metavar="CONVERSATION", help="Session id or transcript path.")],
    as_json: JsonFlag = False,
) -> None:
    """Erase a conversation's data, and never read it again."""
    from darwin.integrations.hook_queue import erase_hook_events
    from darwin.ledger.context import load_context
    from darwin.maintenance.retention import forget_conversation

    context = load_context()
    session, remaining_files = forget_conversation(context, conversation)
    erase_hook_events(context.settings, session)
    if context.settings.prefect_api_url or (context.settings.home / "prefect").exists():
        with connect_prefect(context.settings):
            from darwin.tasks.gate import sync_reviews
            from darwin.tasks.upkeep import erase_from_prefect

            erase_from_prefect(context, always_compact=True)
            sync_reviews(context)
    if as_json:
        print_json({"session": session, "outcome": "forgotten", "remaining": remaining_files})
    else:
        print_text(
            f"Forgot {session}. Its log entries, the reports and any pending proposal that cited it were deleted."
        )
        print_text("The transcript is the harness's file, and was not modified. Next: darwin harvest")
        for path, reason in remaining_files.items():
            print_text(f"Kept {path}: {reason}.")
