"""optimize: queue -> diagnose -> mutate -> sandbox -> trial -> promote | propose | revert"""

from darwin.errors import DarwinError, ModelUnavailableError
from darwin.flows.policy import define_flow
from darwin.ledger.locks import get_lock
from darwin.maintenance.optimizer.records import OptimizationResult
from darwin.settings import load_settings
from darwin.tasks.dask import use_dask_cluster
from darwin.tasks.gate import open_reviews
from darwin.tasks.optimize import (
    apply_verdict,
    confirm_winner,
    diagnose_and_mutate,
    evaluate_candidates,
    list_queued_skills,
    start_search,
)
from darwin.tasks.policy import skip_introspection
from darwin.tasks.upkeep import put_in_order


@define_flow
def optimize(
    name: str | None = None, skills: list[str] | None = None, budget: int | None = None
) -> list[OptimizationResult]:
    """Optimize the skill `name`, or the first skills in the queue. `skills` are search paths; `budget` is in runs."""
    put_in_order()
    settings = load_settings()
    max_runs = settings.optimize_runs if budget is None else budget
    results: list[OptimizationResult] = []
    # Without the lock, two flow runs would resume the same unfinished optimization.
    with get_lock(settings, "optimize"), use_dask_cluster(settings):
        for skill_name in [name] if name else list_queued_skills():
            if not name and sum(result.outcome != "skipped" for result in results) == settings.optimize_skills:
                break
            try:
                job = skip_introspection(start_search(skill_name, skills or [], max_runs, is_queued=not name))
                while diagnose_and_mutate(job):
                    evaluate_candidates(job)
                results.append(apply_verdict(job, confirm_winner(job)))
            except DarwinError as error:
                if name or isinstance(error, ModelUnavailableError):
                    raise
                results.append(OptimizationResult(name=skill_name, outcome="skipped", reason=str(error)))
    open_reviews()
    return results
