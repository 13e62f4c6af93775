"""The `optimize`, `watch` and `curate` commands."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    Paths,
    SkillPaths,
    connect_prefect,
    print_json,
    print_markdown,
    print_text,
    serialize_result,
)
from darwin.cli.progress import show_progress
from darwin.errors import InputError
from darwin.utils.text import format_count

if TYPE_CHECKING:
    from darwin.ledger.context import Context
    from darwin.maintenance.optimizer.queue import QueueEntry
    from darwin.maintenance.optimizer.records import OptimizationResult


app = typer.Typer()


@app.command("optimize")
def optimize_skills(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Default: the first skills in the queue.")] = None,
    skill_paths: SkillPaths = None,
    budget: Annotated[int | None, typer.Option(metavar="RUNS", min=0, help="Runs per skill. Default: 200.")] = None,
    queue: Annotated[bool, typer.Option("--queue", help="Print the queue without optimizing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Improve a skill by edits confirmed on held-out cases."""
    from darwin.changes.evaluation import can_run_trials
    from darwin.ledger.context import load_context

    context = load_context()
    if queue:
        _print_queue(context, as_json)
        return
    if not can_run_trials(context.settings):
        raise InputError("optimize needs a model to run the cases. Set DARWIN_MODEL, or list the queue with --queue.")
    with show_progress(context, "Connect"), connect_prefect(context.settings):
        from darwin.flows.optimize import optimize

        results = optimize(name, [os.path.abspath(path.expanduser()) for path in skill_paths or []], budget)
    if as_json:
        documents = [*map(serialize_result, results)]
        print_json(documents[0] if name else documents)
        return
    for result in results:
        _print_optimization(result)
    if not results:
        print_text(
            "The queue is empty: no skill has lessons, rule violations, tagged corrections or a score under 95%."
        )


def _print_optimization(result: OptimizationResult) -> None:
    from darwin.reports.renderer import render_optimization_result

    print_markdown(render_optimization_result(result))
    if result.outcome == "proven":
        print_text(f"\nIt is live in {result.path}\nTo undo: darwin skills rollback {result.name}")
    elif result.outcome == "proposed":
        print_text(f"\nIt awaits approval: darwin approve {result.proposal}, or darwin reject {result.proposal}")
    elif result.outcome == "not confirmed":
        print_text("\nThe skill was not changed.")


def _print_queue(context: Context, as_json: bool) -> None:
    from darwin.maintenance.optimizer.queue import build_optimization_queue

    queue = build_optimization_queue(context)
    if as_json:
        print_json([*map(_serialize_queue_entry, queue)])
        return
    for number, entry in enumerate(queue, 1):
        reasons = [format_count(len(entry.violations), "violation"), format_count(len(entry.tags), "tag")]
        reasons += [f"an open error, {error.cause.partition(':')[2] or 'unrated'}" for error in entry.errors]
        reasons += [format_count(len(entry.lessons), "lesson")] if entry.lessons else []
        reasons += [] if entry.score is None else [f"scores {entry.score:.0%}"]
        reasons += ["never loads"] * entry.never_loads + ["a reverted draft"] * bool(entry.shortfall)
        print_text(f"{number}. {entry.name}: {', '.join(reasons)}")
    if not queue:
        print_text("The queue is empty.")


def _serialize_queue_entry(entry: QueueEntry) -> dict[str, object]:
    return {
        "name": entry.name,
        "violations": len(entry.violations),
        "tags": len(entry.tags),
        "score": entry.score,
        "open_errors": len(entry.errors),
        "never_loads": entry.never_loads,
        "shortfall": entry.shortfall,
        "lessons": [lesson.id for lesson in entry.lessons],
    }


@app.command("watch")
def watch_changes(paths: Paths = None, as_json: JsonFlag = False) -> None:
    """Measure live changes, and roll back harmful ones.

    It compares how often each failure recurs before and after its change.
    """
    from darwin.harnesses.discovery import resolve_roots
    from darwin.settings import load_settings

    settings = load_settings()
    roots = resolve_roots(paths or settings.paths)
    with connect_prefect(settings):
        from darwin.flows.watch import watch as watch_flow

        watches = watch_flow([str(root) for root in roots])
    if as_json:
        print_json([watch.model_dump() | {"never_loads": watch.never_loads} for watch in watches])
        return
    for watch in reversed(watches):
        print_text(f"{watch.name}{'' if watch.stands else ' (undone)'}\n{watch.chart}")
    if not watches:
        print_text("There are no live changes to watch.")


@app.command("curate")
def curate_skills(paths: Paths = None, as_json: JsonFlag = False) -> None:
    """Find broken, unused, duplicate and contradictory skills.

    It proposes cleanups, and changes no skill.
    """
    from darwin.harnesses.discovery import resolve_roots
    from darwin.ledger.context import load_context

    context = load_context()
    roots = resolve_roots(paths or context.settings.paths)
    with connect_prefect(context.settings):
        from darwin.flows.curate import curate
        from darwin.maintenance.curator.analysis import load_library_summary
        from darwin.reports.renderer import render_report_template
        from darwin.reports.writer import get_html_report_path

        proposals, findings = curate([str(root) for root in roots] if paths else None)
    if as_json:
        documents = [
            {"name": proposal.name, "kind": proposal.kind, "skills": [path.parent.name for path in proposal.skills]}
            for proposal in proposals
        ]
        print_json(
            {
                "proposals": documents,
                "findings": [finding.model_dump() for finding in findings],
                "report": get_html_report_path(context.settings),
            }
        )
        return
    print_markdown(render_report_template("library.md.j2", library=load_library_summary(context), most=5))
    print_text(f"\nReport: {get_html_report_path(context.settings)}")
    if proposals:
        print_text(f"Proposed: {', '.join(proposal.name for proposal in proposals)}\nNext: darwin review")
