"""The metrics that compare optimizers. Like the simulated agents, they were fixed before any optimizer was tuned.

A curve gives the true score of an optimizer's best skill after each number of runs, as a mean over seeds.
The target score is 90% of the way from the initial score to the maximum of any baseline's curve within the budget.
"""

from statistics import fmean

BUDGET = 300
LEVELS = (0.5, 0.75, 0.9)


def compute_curve(histories):
    """Each history lists (runs so far, true score) for every change of the best skill, starting at 0 runs."""
    return [
        fmean([score for run_count, score in history if run_count <= runs][-1] for history in histories)
        for runs in range(BUDGET + 1)
    ]


def count_runs_to_target(curves, baselines, level):
    """Return the target score at `level`, and each optimizer's runs to reach it (None if it never does)."""
    initial, best = curves[baselines[0]][0], max(max(curves[name]) for name in baselines)
    target = initial + level * (best - initial)
    reached = {name: (runs for runs, score in enumerate(curve) if score >= target) for name, curve in curves.items()}
    return target, {name: next(runs, None) for name, runs in reached.items()}
