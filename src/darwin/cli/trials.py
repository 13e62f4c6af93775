"""The `eval`, `trial` and `cases` commands."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.approval import Into
from darwin.cli.console import (
    JsonFlag,
    Name,
    SkillPaths,
    connect_prefect,
    load_context_with_retention,
    print_json,
    print_notice,
    print_result,
    print_text,
    resolve_directory,
)
from darwin.cli.progress import show_progress
from darwin.errors import InputError
from darwin.utils.text import format_count, format_line

if TYPE_CHECKING:
    from darwin.ledger.context import Context


app = typer.Typer()
cases = typer.Typer(help="Manage your own test requests for a skill.", no_args_is_help=True)
app.add_typer(cases, name="cases")


@app.command("eval")
def evaluate_outputs(
    checklist: Path,
    files: Annotated[list[Path], typer.Argument(metavar="FILE")],
    threshold: Annotated[float, typer.Option(min=0, max=1, help="Minimum fraction of assertions that pass.")] = 0.8,
    as_json: JsonFlag = False,
) -> None:
    """Score output files against a checklist.

    Exits 1 if the pass rate is below the threshold.
    """
    from darwin.evaluation.checklists import load_checklist
    from darwin.evaluation.scoring import Scorer, score_files
    from darwin.settings import load_settings

    settings, parsed_checklist, judge = load_settings(), load_checklist(checklist), None
    if any(assertion.check is None for assertion in parsed_checklist.assertions):
        from uuid import uuid4

        from darwin.models import create_model_client

        judge = create_model_client(settings, uuid4().hex)
    scores, reasons = score_files(
        parsed_checklist, files, Scorer(settings, judge, [checklist.absolute().parent, Path.cwd()])
    )
    decided = [score.passed for score in scores if score.passed is not None]
    pass_rate = sum(decided) / len(decided) if decided else 0.0
    if as_json:
        print_json({"pass_rate": pass_rate, "results": [score.model_dump() for score in scores]})
    else:
        labels = {True: "pass", False: "FAIL", None: "????"}
        for score in scores:
            print_text(f"{labels[score.passed]}  {score.assertion}  {score.file}")
        print_text(f"Passed {sum(decided)} of {len(decided)} ({pass_rate:.0%}); the threshold is {threshold:.0%}.")
    if undecided_count := len(scores) - len(decided):
        print_notice("\n  ".join([f"Undecided: {format_count(undecided_count, 'result')}.", *reasons]))
    # An undecided result counts against the threshold.
    if sum(decided) < threshold * len(scores) - 1e-9:
        raise typer.Exit(1)


@app.command("trial")
def run_trial(
    name: Name,
    skill_paths: SkillPaths = None,
    runner: Annotated[str | None, typer.Option(help="replay, command, claude-code, codex or openclaw.")] = None,
    into: Into = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ignore cached runs.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a change's cases with and without it.

    NAME is a proposal or a skill. Nothing is promoted.
    """
    from darwin.changes.manual import run_manual_trial

    context = load_context_with_retention()
    context = context.with_settings(runner=runner) if runner else context
    with show_progress(context, "Trial"), ExitStack() as stack:
        if context.settings.dask_scheduler:
            stack.enter_context(connect_prefect(context.settings))
            from darwin.tasks.dask import use_dask_cluster

            stack.enter_context(use_dask_cluster(context.settings))
        result = run_manual_trial(context, name, skill_paths or [], not fresh, into and resolve_directory(into))
    print_result(result, as_json)


@cases.command("add")
def add_cases(name: Name, requests: Annotated[list[str], typer.Argument(metavar="REQUEST")]) -> None:
    """Add requests, worded as you would send them to the agent."""
    from darwin.changes.repository.skills import add_manual_requests, list_manual_requests

    if not all(request.strip() for request in requests):
        raise InputError("A request cannot be empty.")
    context, name = _resolve_name(name)
    add_manual_requests(context, name, requests)
    case_count = len(list_manual_requests(context, name))
    print_text(f"{name} has {format_count(case_count, 'manual case')}. Next: darwin trial {name}")


@cases.command("list")
def print_cases(name: Name, as_json: JsonFlag = False) -> None:
    """List the requests that you added."""
    from darwin.changes.repository.skills import list_manual_requests

    requests = list_manual_requests(*_resolve_name(name))
    if as_json:
        print_json(requests)
    else:
        print_text(
            "\n".join(f"{number}. {format_line(request)}" for number, request in enumerate(requests, 1))
            or "There are no manual cases."
        )


@cases.command("remove")
def remove_case(name: Name, number: Annotated[int, typer.Argument(min=1, help="Number from `cases list`.")]) -> None:
    """Remove a request that you added."""
    from darwin.changes.repository.skills import list_manual_requests, remove_manual_request

    context, name = _resolve_name(name)
    requests = list_manual_requests(context, name)
    if number > len(requests):
        raise InputError(f"There is no case {number}: {name} has {format_count(len(requests), 'manual case')}.")
    remove_manual_request(context, name, requests[number - 1])
    print_text(f"Removed: {format_line(requests[number - 1])}")


def _resolve_name(name: str) -> tuple[Context, str]:
    """Return the context, and `name` normalized to the name of its proposal if it has one."""
    from darwin.changes.repository import find_proposal

    context = load_context_with_retention()
    proposal = find_proposal(context.ledger, name)
    return context, proposal.name if proposal else name
