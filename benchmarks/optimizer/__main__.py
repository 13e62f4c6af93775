"""Darwin's optimizer, gepa and SkillOpt on the same tasks, model and budget. The agents and the model are simulated.

    python -m benchmarks.optimizer [--json] [--seeds 40] [--null-seeds 200]

There are 24 requests and 300 runs. `runs_ratio` is the worst, over three agents, of Darwin's runs to reach the same
true score over the fastest baseline's. `python -m benchmarks.optimizer.real` does the same with a real model.
"""

from benchmarks.command_line import create_parser, print_results
from benchmarks.optimizer.comparison import measure_optimizers

if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument(
        "--null-seeds", type=int, default=200, help="seeds for each of the two agents that no edit affects"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    results = measure_optimizers(options.seeds, options.null_seeds, options.first_seed)
    print_results(results, options.json)
