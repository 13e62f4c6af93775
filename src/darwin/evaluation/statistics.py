"""Sequential significance tests: for a trial's paired runs, and for a failure rate before and after a change.

Both analyze the data at fixed sample sizes. Repeating a test therefore cannot raise its false positive rate.
"""

from collections.abc import Sequence
from math import ceil, comb, sqrt
from statistics import fmean
from typing import Literal

Effect = Literal["helped", "no effect", "hurt", "not enough data"]

MAX_TRIAL_CASES = 12
# The cumulative false positive rate at each interim analysis. A round is one pair of runs for each case.
_ALPHA_BY_ROUND = {1: 0.02, 1.25: 0.025, 1.5: 0.028, 2: 0.031, 3: 0.033}
_TOTAL_ALPHA = 0.042
_CONFIDENCE = 0.9

WATCH_DAYS = 28
MAX_CONVERSATIONS_AFTER = 100
_MIN_CONVERSATIONS_AFTER = 20
_MIN_CONVERSATIONS_BEFORE = 10
_INTERIM_INTERVAL = 10
# The final analysis gets nearly all of the alpha, because a small harm needs it.
_INTERIM_ALPHA, _FINAL_ALPHA = 0.002, 0.042


def get_alpha_spending_schedule(case_count: int, pair_count: int) -> dict[int, float]:
    """Return the cumulative alpha of each analysis, by the number of pairs that precede it."""
    interim = {ceil(rounds * case_count): alpha for rounds, alpha in _ALPHA_BY_ROUND.items()}
    return {count: alpha for count, alpha in interim.items() if count < pair_count} | {pair_count: _TOTAL_ALPHA}


def is_significant(analyses: Sequence[tuple[Sequence[float], float]]) -> bool:
    """Return whether the gain is significant. Each analysis has every case's summed gain, and the cumulative alpha.

    This is an exact permutation test over all swaps of a case's two arms. It assumes nothing about the correlation of
    a case's runs or of a run's assertions, so repeating an identical reply adds no evidence.
    """
    import numpy as np

    case_count = len(analyses[0][0])
    signs = 1 - 2 * ((np.arange(2**case_count)[:, None] >> np.arange(case_count)) & 1)  # Row 0 swaps nothing.
    is_rejected = np.zeros(len(signs), dtype=bool)
    for summed_gains, alpha in analyses:
        gains = np.round(summed_gains, 9)
        # A tie goes to the total that more cases agree on.
        totals = signs @ (gains + 1e-3 * np.sign(gains) + 1e-6 * gains * abs(gains))
        remaining_rejections = int(alpha * len(signs)) - int(is_rejected.sum())
        is_rejected |= totals > np.sort(totals[~is_rejected])[::-1][remaining_rejections] + 1e-9
    return bool(is_rejected[0])


def compute_confidence_interval(values: Sequence[float]) -> tuple[float, float]:
    """Return the 90% t interval for the mean of `values`, which are between -1 and 1."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return -1, 1
    mean, degrees_of_freedom = fmean(values), len(values) - 1
    # One extra deviation of 0.5 keeps identical values from giving an interval of zero width.
    variance = (sum((value - mean) ** 2 for value in values) + 0.25) / degrees_of_freedom
    margin = float(stdtrit(degrees_of_freedom, (1 + _CONFIDENCE) / 2)) * sqrt(variance / len(values))
    return max(-1, mean - margin), min(1, mean + margin)


def classify_effect(before: Sequence[bool], after: Sequence[bool], window_count: int | None) -> Effect:
    """Return a change's effect on the failure rate. `before` and `after` say whether each conversation failed.

    `after` is in time order. `window_count` is how many of it were within WATCH_DAYS, or None until that period ends.
    """
    final_count = MAX_CONVERSATIONS_AFTER
    if window_count is not None:
        final_count = min(final_count, max(_MIN_CONVERSATIONS_AFTER, window_count))
    interim = dict.fromkeys(range(_INTERIM_INTERVAL, final_count, _INTERIM_INTERVAL), _INTERIM_ALPHA)
    for count, alpha in (interim | {final_count: _FINAL_ALPHA}).items():
        if count > len(after):
            return "not enough data"
        p_value = _compute_mid_p_value(before, after[:count])
        if min(p_value, 1 - p_value) < alpha:
            return "hurt" if p_value < alpha else "helped"
    return "no effect" if len(before) >= _MIN_CONVERSATIONS_BEFORE else "not enough data"


def _compute_mid_p_value(before: Sequence[bool], after: Sequence[bool]) -> float:
    """Return the mid-p value of Fisher's exact test for more failures in `after`."""
    failure_count = sum(before) + sum(after)
    tail = [
        comb(len(after), count) * comb(len(before), failure_count - count)
        for count in range(sum(after), min(len(after), failure_count) + 1)
    ]
    return (2 * sum(tail) - tail[0]) / (2 * comb(len(before) + len(after), failure_count))
