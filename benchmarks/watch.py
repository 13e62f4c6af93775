"""How often `darwin watch` rolls a change back. The conversations are simulated.

    python -m benchmarks.watch [--json] [--simulations 10000]

There are 100 conversations before the change and 25 a week after it, with an interim analysis every week.
"""

from collections import Counter

import numpy as np

from benchmarks.command_line import create_parser, print_results
from darwin.evaluation.statistics import WATCH_DAYS, classify_effect

BASELINE_COUNT, WEEKLY_COUNT = 100, 25


def simulate_monitoring(generator, rate_before, rate_after, week_count=4, weekly_count=WEEKLY_COUNT):
    failures_before, failures_after = (
        (generator.random(BASELINE_COUNT) < rate_before).tolist(),
        (generator.random(week_count * weekly_count) < rate_after).tolist(),
    )
    for week in range(1, week_count + 1):
        window_count = weekly_count * WATCH_DAYS // 7 if 7 * week >= WATCH_DAYS else None
        if (
            effect := classify_effect(failures_before, failures_after[: week * weekly_count], window_count)
        ) != "not enough data":
            break
    return effect


def measure_rollback_rates(simulations, seed):
    scenarios = {
        "doubles 20%": (0.2, 0.4),
        "harmless at 20%": (0.2, 0.2),
        "harmless at 50%": (0.5, 0.5),
        "harmless at 20%, 5 conversations a week for a year": (0.2, 0.2, 52, 5),
        "halves 40%": (0.4, 0.2),
    }
    generator, results = np.random.default_rng(seed), {}
    for name, parameters in scenarios.items():
        effects = Counter(simulate_monitoring(generator, *parameters) for _ in range(simulations))
        results[name] = {effect: count / simulations for effect, count in sorted(effects.items())}
    return {
        "simulations": simulations,
        "harmful_rolled_back": results["doubles 20%"].get("hurt", 0),
        "harmless_rolled_back": results["harmless at 20%"].get("hurt", 0),
        "scenarios": results,
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--simulations", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = measure_rollback_rates(options.simulations, options.seed)
    print_results(results, options.json)
