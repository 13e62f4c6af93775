"""Divides an optimization's runs between the search and the confirmation trial."""

from typing import NamedTuple

from darwin.errors import DarwinError
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.trial import MIN_CASES_FOR_PROOF
from darwin.settings import Settings
from darwin.utils.text import format_count

RUNS_PER_ROUND = 4
_MIN_SEARCH_RUNS = 2 * RUNS_PER_ROUND
_MIN_TRIAL_RUNS = 2 * MIN_CASES_FOR_PROOF
_MIN_TOTAL_RUNS = _MIN_SEARCH_RUNS + _MIN_TRIAL_RUNS
_MAX_CALLS_PER_RUN = 20


class RunBudget(NamedTuple):
    search: int
    total: int


def scale_default_call_limit(settings: Settings) -> Settings:
    """Scale `max_calls` to `optimize_runs` unless the owner set it. The default is sized for one trial."""
    if "max_calls" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"max_calls": _MAX_CALLS_PER_RUN * settings.optimize_runs})


def allocate_runs(settings: Settings, case_count: int, checklist: Checklist | None) -> RunBudget:
    """Return the run budget. Raise DarwinError if it cannot cover a confirmation, which would waste the search."""
    scoring_calls = checklist.count_calls_per_run(settings) if checklist else 1 + bool(settings.model)
    total = min(settings.optimize_runs, int(settings.max_calls / (scoring_calls + 1 / RUNS_PER_ROUND)))
    if total < _MIN_TOTAL_RUNS or settings.trial_runs < _MIN_TRIAL_RUNS:
        limits = {"--budget": settings.optimize_runs, "DARWIN_TRIAL_RUNS": settings.trial_runs + _MIN_SEARCH_RUNS}
        setting = next((name for name, limit in limits.items() if limit < _MIN_TOTAL_RUNS), "DARWIN_MAX_CALLS")
        raise DarwinError(
            f"The budget is too small for {format_count(case_count, 'case')}: the search needs at least "
            f"{_MIN_SEARCH_RUNS} runs and the confirmation {_MIN_TRIAL_RUNS}. Increase {setting}."
        )
    return RunBudget(total - min(settings.trial_runs, max(_MIN_TRIAL_RUNS, total // 2)), total)
