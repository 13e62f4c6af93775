"""How often Darwin's verdict, and two common rules, promote a change. The agents are simulated.

    python -m benchmarks.verdict [--json] [--simulations 4000]

There are 12 cases of unequal difficulty and a budget of 120 runs over both arms. A run has 4 assertions, any two of
which are correlated at 0.5 within a case.
"""

from statistics import fmean

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from benchmarks.command_line import create_parser, print_results
from darwin.evaluation.trial import Pair, run_sequential_trial
from darwin.evaluation.verdict import decide_verdict

CASE_COUNT, RUN_BUDGET, CORRELATION = 12, 120, 0.5
_ROUND_COUNT = RUN_BUDGET // CASE_COUNT // 2
_DIFFICULTY_STANDARD_DEVIATION = 0.6


def sample_outcomes(generator, offsets, rate, assertion_count, is_deterministic):
    """Return pass flags by round, case and assertion, with mean `rate`. A deterministic agent repeats one round."""
    threshold = brentq(lambda candidate: ndtr(candidate + offsets).mean() - rate, -9, 9)
    shape = (1 if is_deterministic else _ROUND_COUNT, CASE_COUNT, assertion_count)
    # Two assertions share one random draw with probability CORRELATION.
    draws = np.where(
        generator.random(shape) < CORRELATION**0.5, generator.random((*shape[:2], 1)), generator.random(shape)
    )
    return np.broadcast_to(draws < ndtr(threshold + offsets)[:, None], (_ROUND_COUNT, CASE_COUNT, assertion_count))


def simulate_trial(generator, baseline_rate, changed_rate, assertion_count=4, is_deterministic=False):
    offsets = generator.normal(0, _DIFFICULTY_STANDARD_DEVIATION, CASE_COUNT)
    arms = [
        sample_outcomes(generator, offsets, rate, assertion_count, is_deterministic)
        for rate in (baseline_rate, changed_rate)
    ]

    def build_pair(slot):
        baseline, changed = ({str(name): bool(passed) for name, passed in enumerate(arm[slot])} for arm in arms)
        return Pair(slot=slot, baseline=baseline, changed=changed)

    trial = run_sequential_trial(["held out"] * CASE_COUNT, RUN_BUDGET, lambda slots: map(build_pair, slots))
    low, high = trial.gain_interval
    return {
        "significant": trial.has_significant_gain,
        "proven": decide_verdict(None, trial).outcome == "proven",
        "runs": 2 * trial.scheduled_count,
        "interval_coverage": low <= changed_rate - baseline_rate <= high,
        "articles_rule": arms[1][0, :3].mean() >= 0.8,
        "greater_than_rule": arms[1].mean() > arms[0].mean(),
    }


def measure_error_rates(simulations, seed):
    scenarios = {
        "no effect at 60%": (0.6, 0.6),
        "no effect at 80%": (0.8, 0.8),
        "no effect, one assertion": (0.7, 0.7, 1),
        "no effect, deterministic": (0.7, 0.7, 4, True),
        "60 to 80%": (0.6, 0.8),
        "50 to 90%": (0.5, 0.9),
    }
    generator, results = np.random.default_rng(seed), {}
    for name, parameters in scenarios.items():
        samples = [simulate_trial(generator, *parameters) for _ in range(simulations)]
        results[name] = {key: round(fmean(sample[key] for sample in samples), 4) for key in samples[0]}
    # `proven` is never more frequent than a significant gain, so this is the stricter measure.
    false_rates = {name: rates["significant"] for name, rates in results.items() if name.startswith("no effect")}
    return {
        "simulations": simulations,
        "false_promotion": max(false_rates["no effect at 60%"], false_rates["no effect at 80%"]),
        "false_promotion_one_outcome": false_rates["no effect, one assertion"],
        "false_promotion_same_answer": false_rates["no effect, deterministic"],
        "power": results["60 to 80%"]["significant"],
        "power_with_the_80_percent_bar": results["60 to 80%"]["proven"],
        "mean_runs": results["50 to 90%"]["runs"],
        "scenarios": results,
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--simulations", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = measure_error_rates(options.simulations, options.seed)
    print_results(results, options.json)
