"""The verdict's statistics, on simulated runs."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from darwin.evaluation.statistics import compute_confidence_interval
from darwin.evaluation.trial import Pair, run_sequential_trial
from darwin.evaluation.verdict import classify_trial, decide_verdict


def simulate_trial(get_results, case_count=12, max_runs=120, kinds=None):
    """`get_results` returns, for a slot, whether the baseline and the change passed."""

    def build_pair(slot):
        baseline, changed = get_results(slot)
        return Pair(slot=slot, baseline={"a": baseline}, changed={"a": changed})

    return run_sequential_trial(kinds or ["held out"] * case_count, max_runs, lambda slots: map(build_pair, slots))


def test_false_positive_rate():
    generator = random.Random(0)
    trials = (simulate_trial(lambda slot: (generator.random() < 0.8, generator.random() < 0.8)) for _ in range(1000))
    assert sum(trial.has_significant_gain for trial in trials) <= 50


@pytest.mark.parametrize(("case_count", "expected"), [(3, "cannot tell"), (5, "cannot tell"), (6, "proven")])
def test_proof_needs_six_cases(case_count, expected):
    assert classify_trial(simulate_trial(lambda slot: (False, True), case_count))[0] == expected


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("held out", "proven"), ("yours", "proven"), ("seen", "cannot tell"), ("similar", "cannot tell")],
)
def test_proof_needs_a_held_out_case(kind, expected):
    assert classify_trial(simulate_trial(lambda slot: (False, True), kinds=[kind] + ["seen"] * 5))[0] == expected


@pytest.mark.parametrize("held_out_pair", [(False, False), (True, True)])
def test_proof_needs_a_held_out_gain(held_out_pair):
    trial = simulate_trial(
        lambda slot: (False, True) if slot.case else held_out_pair, kinds=["held out"] + ["seen"] * 11
    )
    assert classify_trial(trial)[0] == "cannot tell"


@pytest.mark.parametrize("kinds", [["held out"] * 12, ["held out"] * 3, ["went well"] + ["held out"] * 5])
def test_one_failure_without_reproduction_does_not_revert(kinds):
    trial = simulate_trial(lambda slot: (True, slot != (0, 0)), kinds=kinds)
    assert decide_verdict(None, trial, is_owner_stated=True).outcome == "owner-stated"


def test_unreproduced_failures_do_not_revert():
    trial = simulate_trial(lambda slot: (False, True) if slot.case < 2 else (True, slot.case > 4))
    assert classify_trial(trial)[0] == "cannot tell"


@pytest.mark.parametrize("pair", [(False, False), (True, False)], ids=["mistake remains", "significant loss"])
def test_failing_every_case_falls_short(pair):
    assert classify_trial(simulate_trial(lambda slot: pair))[0] == "falls short"


def test_regression_falls_short():
    trial = simulate_trial(lambda slot: (slot.case == 0, slot.case > 0), kinds=["went well"] + ["held out"] * 11)
    assert classify_trial(trial)[0] == "falls short"


def test_repeated_runs_add_no_evidence():
    trial = simulate_trial(lambda slot: (slot.case >= 4, True))  # Four wins and no loss happen by chance once in 16.
    assert trial.scheduled_count == 60
    assert classify_trial(trial)[0] == "cannot tell"


@pytest.mark.parametrize("baseline_passes", [False, True])
def test_clear_result_stops_after_one_round(baseline_passes):
    assert simulate_trial(lambda slot: (baseline_passes, True)).scheduled_count == 12


@settings(max_examples=10)
@given(st.lists(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=5, max_size=5), min_size=7, max_size=7))
def test_permutation_test_is_exact(runs):
    def swap_arms(swaps):
        return lambda slot: runs[slot.case][slot.round][:: -1 if swaps >> slot.case & 1 else 1]

    assert (
        sum(simulate_trial(swap_arms(swaps), case_count=7, max_runs=70).has_significant_gain for swaps in range(2**7))
        <= 0.05 * 2**7
    )


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=12))
def test_interval_contains_mean_and_has_width(values):
    low, high = compute_confidence_interval(values)
    assert low - 1e-9 <= sum(values) / len(values) <= high + 1e-9
    assert high > low


def test_interval_value():
    # The variance is 0.25 / 9, and the 95th percentile of t with 9 degrees of freedom is 1.833.
    assert compute_confidence_interval([0.5] * 10) == pytest.approx((0.4034, 0.5966), abs=1e-4)
