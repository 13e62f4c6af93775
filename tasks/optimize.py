"""queue -> diagnose -> mutate -> sandbox -> trial -> promote | propose | revert"""

from prefect.artifacts import create_markdown_artifact

from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import load_context
from darwin.maintenance.optimizer.confirmation import finish_optimization, run_confirmation_trial
from darwin.maintenance.optimizer.preparation import start_optimization
from darwin.maintenance.optimizer.queue import build_optimization_queue, require_optimization_due
from darwin.maintenance.optimizer.records import OptimizationResult
from darwin.maintenance.optimizer.search import OptimizationJob, load_search
from darwin.maintenance.optimizer.target import load_optimization_target
from darwin.reports.renderer import render_optimization_result
from darwin.reports.writer import refresh_report
from darwin.tasks.policy import step
from darwin.utils.identifiers import slugify


@step
def list_queued_skills() -> list[str]:
    return [entry.name for entry in build_optimization_queue(load_context())]


@step
def start_search(name: str, paths: list[str], max_runs: int, is_queued: bool) -> OptimizationJob:
    context = load_context().with_settings(optimize_runs=max_runs)
    target = load_optimization_target(context, name, paths)
    if is_queued:
        require_optimization_due(context, target)
    return start_optimization(context, target)


@step
def diagnose_and_mutate(job: OptimizationJob) -> bool:
    """Begin a round and generate its edits. Return False if the search is over."""
    search = load_search(load_context(), job)
    if should_continue := search.begin_round():
        search.diagnose()
    return should_continue


@step
def evaluate_candidates(job: OptimizationJob) -> None:
    load_search(load_context(), job).run_round()


@step
def confirm_winner(job: OptimizationJob) -> Verdict | None:
    return run_confirmation_trial(load_search(load_context(), job))


@step
def apply_verdict(job: OptimizationJob, verdict: Verdict | None) -> OptimizationResult:
    search = load_search(load_context(), job)
    result = search.state.result or finish_optimization(search, verdict)
    refresh_report(load_context())
    create_markdown_artifact(render_optimization_result(result), key=f"optimized-{slugify(result.name, 8)}")
    return result
