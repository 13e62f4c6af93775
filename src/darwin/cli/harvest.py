"""The `harvest` command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    Paths,
    Since,
    connect_prefect,
    load_context_with_retention,
    print_json,
    print_text,
)
from darwin.cli.progress import show_progress
from darwin.errors import InputError
from darwin.transcripts.window import DEFAULT_WINDOW, parse_window_start
from darwin.utils.text import format_count, format_line

if TYPE_CHECKING:
    from darwin.changes.lessons import Lesson
    from darwin.changes.proposals import Proposal
    from darwin.harvest.collection import Collection
    from darwin.ledger.context import Context
    from darwin.settings import Settings


app = typer.Typer()

ReportDir = Annotated[
    Path | None,
    typer.Option(
        "--report-dir", "--out", metavar="DIR", help="Output directory for the reports. Default: DARWIN_HOME."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the model requests. Send and propose nothing.")]


@app.command("harvest")
def run_harvest(
    paths: Paths = None,
    since: Since = DEFAULT_WINDOW,
    report_dir: ReportDir = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Find lessons in transcripts, and propose rules and skills."""
    from darwin.cli.approval import apply_approved_proposals
    from darwin.harnesses.discovery import resolve_roots
    from darwin.harvest.collection import collect_sources

    context = load_context_with_retention()
    settings = context.settings
    output_directory = Path(os.path.abspath((report_dir or settings.report_dir or settings.home).expanduser()))
    if any(path.is_file() for path in (output_directory, *output_directory.parents)):
        raise InputError(f"Cannot write reports to {output_directory}: it, or a parent, is a file.")
    roots = resolve_roots(paths or settings.paths)
    parse_window_start(since)  # Reject invalid input before starting a server.
    if dry_run:
        _print_dry_run(context, collect_sources(context, roots, since), as_json)
        return
    if not settings.dask_scheduler:
        collect_sources(context, roots, since)  # Reading uses every core here, but only one inside the flow.
    with show_progress(context, "Connect"), connect_prefect(settings):
        from darwin.flows.harvest import harvest

        result = harvest([str(root) for root in roots], since, str(output_directory)).result
        applied_changes = apply_approved_proposals(context)
    applied_names = {change.name for change in applied_changes}
    proposals = [proposal for proposal in result.proposals if proposal.name not in applied_names]
    reports = {kind: output_directory / f"{settings.report_path.stem}.{kind}" for kind in ("html", "docx")}
    if as_json:
        usage = result.usage
        tokens = {"input_tokens": usage.tokens - usage.output_tokens, "output_tokens": usage.output_tokens}
        print_json(
            {
                "report": settings.report_path,
                **reports,
                "proposals": [serialize_proposal(settings, proposal) for proposal in proposals],
                "lessons": [_serialize_lesson(ranked.lesson) for ranked in result.lessons],
                "usage": {"requests": usage.calls, **tokens},
            }
        )
        return
    for change in applied_changes:
        print_text(f"{change.name}, approved in the report: {change.outcome}. {change.reason}")
    print_lessons([ranked.lesson for ranked in result.lessons])
    _print_proposals(proposals)
    print_text(f"\nReport: {reports['html']}")
    for path in (settings.report_path, reports["docx"]):
        print_text(f"        {path}")
    if proposals:
        print_text("Next: darwin review")
    elif result.analysis.collection.counts.older_sessions:
        print_text("Next, to include the older conversations: darwin harvest --since all")
    elif not result.analysis.unread:
        print_text("A lesson must recur, so harvest again in a week. The report lists single occurrences.")


def print_lessons(lessons: list[Lesson]) -> None:
    if lessons:
        print_text(f"\n{format_count(len(lessons), 'lesson')}{', of which the top 5' if len(lessons) > 5 else ''}:")
    for rank, lesson in enumerate(lessons[:5], 1):
        print_text(f"  {rank}. {format_line(lesson.text, 220)} ({format_count(lesson.task_count, 'task')})")


def _print_proposals(proposals: list[Proposal]) -> None:
    print_text(f"\n{format_count(len(proposals), 'proposal')}{':' if proposals else '.'}")
    for proposal in proposals:
        print_text(f"  {proposal.name} ({proposal.kind.replace('_', ' ')} for {proposal.agent}): {proposal.value}")


def serialize_proposal(settings: Settings, proposal: Proposal) -> dict[str, object]:
    from darwin.changes.skill_writer import render_proposal_text

    fields = proposal.model_dump(include={"name", "kind", "trigger", "rules", "evidence", "value"})
    return {"agent": proposal.agent, "text": render_proposal_text(settings, proposal), **fields}


def _serialize_lesson(lesson: Lesson) -> dict[str, object]:
    evidence = [{"path": signal.path, "line": signal.line, "quote": signal.quote} for signal in lesson.evidence]
    fields = lesson.model_dump(include={"id", "name", "kind", "diagnosis"})
    return fields | {
        "text": lesson.full_text,
        "agent": lesson.agent,
        "task_count": lesson.task_count,
        "evidence": evidence,
    }


def _print_dry_run(context: Context, collection: Collection, as_json: bool) -> None:
    from darwin.harvest.pipeline import exclude_invalid_sources
    from darwin.harvest.planner import count_request_tokens, list_harvest_requests
    from darwin.harvest.proposer import preview_proposals
    from darwin.models.catalog import get_listed_price

    collection = exclude_invalid_sources(context, collection)
    requests, proposals = list_harvest_requests(context, collection), preview_proposals(context, collection)
    tokens = count_request_tokens(requests)
    dollars = get_listed_price(context.settings.model, tokens, 0)
    if as_json:
        cost = {"model": context.settings.model, "calls": len(requests), "tokens": tokens, "dollars": dollars}
        documents = [serialize_proposal(context.settings, proposal) for proposal in proposals]
        print_json({"report": None, "proposals": documents, **cost, "requests": requests})
        return
    for number, messages in enumerate(requests, 1):
        print_text(f"----- Request {number} of {len(requests)} -----")
        print_text("\n".join(message["content"] for message in messages))
    if not context.settings.model:
        _print_proposals(proposals)
    price = "" if dollars is None else f" (${dollars:.4f})"
    recipient = context.settings.model or "a model, once you configure one"
    print_text(
        f"\nA harvest would send {format_count(len(requests), 'request')}, {tokens:,} tokens{price}, to {recipient}."
    )
    print_text("The replies, and the requests that review them, cost extra. Nothing was sent or proposed.")
