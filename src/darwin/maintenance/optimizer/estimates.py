"""Estimates each edit's effect from all runs so far.

A run is scored on every assertion, so edits for different assertions can share runs. One logistic regression per
assertion separates their effects, side effects included. The estimate only guides the search: the trial decides.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from darwin.maintenance.optimizer.records import Mutation, OptimizationState, SearchRun, Version

type FloatArray = NDArray[np.float64]

# Gaussian priors on the log-odds, as (mean, standard deviation).
_INTERCEPT_PRIOR = (1.0, 2.0)
_RECORDED_OUTPUT_PRIOR = (0.0, 0.3)
_TARGET_EFFECT_PRIOR = (1.0, 2.0)
_REWRITE_EFFECT_PRIOR = (-0.1, 2.0)
_SIDE_EFFECT_PRIOR = (-0.08, 0.4)
# A length penalty per edit, so that the shorter of two equal versions wins.
_PENALTY_PER_WORD, _MIN_PENALTY, _MAX_PENALTY = 0.0005, -0.005, 0.02
_NEWTON_STEPS = 8
_MIN_ABLATION_RUNS = 8


class EditEffectModel:
    def __init__(self, assertion_ids: list[str], mutations: list[Mutation], runs: list[SearchRun]) -> None:
        self._assertion_ids, self._mutations = assertion_ids, mutations
        self._weights = np.array([self._fit_weights(assertion_id, runs) for assertion_id in assertion_ids])

    def estimate_pass_rates(self, version: Version) -> dict[str, float]:
        rates = _compute_sigmoid(self._weights @ self._encode_features(version))
        return dict(zip(self._assertion_ids, rates.tolist(), strict=True))

    def estimate_score(self, version: Version) -> float:
        return sum(self.estimate_pass_rates(version).values()) / len(self._assertion_ids)

    def find_best_version(self, version: Version, can_apply: Callable[[Version], bool]) -> Version:
        """Hill-climb from `version`, adding or removing one edit per step."""
        while True:
            neighbours = (sorted({*version} ^ {index}) for index in range(len(self._mutations)))
            threshold = self._compute_objective(version) + 1e-9
            better = [neighbour for neighbour in neighbours if self._compute_objective(neighbour) > threshold]
            better.sort(key=self._compute_objective, reverse=True)
            if (best := next(filter(can_apply, better), None)) is None:
                return version
            version = best

    def _compute_objective(self, version: Version) -> float:
        edits = (self._mutations[index] for index in version)
        penalties = (_PENALTY_PER_WORD * (len(edit.new.split()) - len(edit.old.split())) for edit in edits)
        return self.estimate_score(version) - sum(min(_MAX_PENALTY, max(_MIN_PENALTY, value)) for value in penalties)

    def _encode_features(self, version: Version, is_recorded: bool = False) -> FloatArray:
        return np.array([1, is_recorded, *(index in version for index in range(len(self._mutations)))], dtype=float)

    def _get_prior(self, assertion_id: str, index: int) -> tuple[float, float]:
        mutation = self._mutations[index]
        old_text = mutation.old.strip("-* \n")
        rewritten_ids = {other.assertion for other in self._mutations[:index] if old_text and old_text in other.new}
        if not rewritten_ids:
            return _TARGET_EFFECT_PRIOR if assertion_id == mutation.assertion else _SIDE_EFFECT_PRIOR
        is_affected = assertion_id in rewritten_ids | {mutation.assertion}
        return _REWRITE_EFFECT_PRIOR if is_affected else (0, _SIDE_EFFECT_PRIOR[1])

    def _fit_weights(self, assertion_id: str, runs: list[SearchRun]) -> FloatArray:
        """Return the maximum a posteriori weights, by Newton's method."""
        runs = [run for run in runs if assertion_id in run.passed]
        edit_priors = (self._get_prior(assertion_id, index) for index in range(len(self._mutations)))
        means, deviations = np.array([_INTERCEPT_PRIOR, _RECORDED_OUTPUT_PRIOR, *edit_priors]).T
        features = np.array([self._encode_features(run.version, not run.key) for run in runs]).reshape(-1, len(means))
        labels, weights = np.array([run.passed[assertion_id] for run in runs], dtype=float), means.copy()
        for _ in range(_NEWTON_STEPS):
            predictions = _compute_sigmoid(features @ weights)
            gradient = features.T @ (labels - predictions) - (weights - means) / deviations**2
            hessian = (features.T * predictions * (1 - predictions)) @ features + np.diag(deviations**-2)
            weights += np.linalg.solve(hessian, gradient).clip(-1, 1)
        return np.asarray(weights)


def _compute_sigmoid(log_odds: FloatArray) -> FloatArray:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def iter_shorter_versions(state: OptimizationState) -> Iterator[Version]:
    """Yield the ablations that still need runs: the kept version without one added edit, longest edit first.

    Two edits for one assertion that always ran together share its gain, so only runs can show that one is enough.
    """
    assertion_counts = Counter(state.mutations[index].assertion for index in state.kept)
    for removed in sorted(state.kept, key=lambda index: -len(state.mutations[index].new)):
        mutation, shorter = state.mutations[removed], [index for index in state.kept if index != removed]
        is_removable = assertion_counts[mutation.assertion] > 1 and not mutation.old
        if is_removable and not _is_worse(state, shorter) and state.count_runs(shorter) < _MIN_ABLATION_RUNS:
            yield shorter


def is_shorter_version_equivalent(state: OptimizationState, shorter: Version) -> bool:
    return state.count_runs(shorter) >= _MIN_ABLATION_RUNS and not _is_worse(state, shorter)


def _is_worse(state: OptimizationState, shorter: Version) -> bool:
    [removed] = {*state.kept} - {*shorter}
    assertion_id = state.mutations[removed].assertion
    without_edit = [run.passed.get(assertion_id, False) for run in state.runs if run.version == shorter]
    with_edit = [run.passed.get(assertion_id, False) for run in state.runs if removed in run.version]
    return bool(without_edit) and fmean(without_edit) < fmean(with_edit)
