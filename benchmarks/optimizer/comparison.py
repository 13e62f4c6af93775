"""Runs every optimizer on the simulated agents. Not in `__main__`, which worker processes cannot import."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

from benchmarks.optimizer import scoring, simulated_model
from benchmarks.optimizer.baselines import Task, run_gepa, run_skillopt
from benchmarks.optimizer.darwin_adapter import IN_PROCESS_MODEL, register_provider, run_darwin
from benchmarks.optimizer.simulation import AGENTS, NULL_AGENTS, REQUESTS, SKILL, Simulation

# For each agent, the best of 12 settings on seeds 1000 to 1029. Darwin's constants were chosen on 1000 to 1059.
TUNED = {
    "independent": {"validation": 6, "reflection_minibatch_size": 9},
    "interfering": {"reflection_minibatch_size": 6, "candidate_selection_strategy": "current_best"},
    "noisy judge": {"reflection_minibatch_size": 6, "candidate_selection_strategy": "current_best"},
}
BASELINES = ("gepa", "gepa tuned", "SkillOpt")
DARWIN_VARIANTS = ("Darwin", "Darwin without transcripts")


def run_optimizer(agent, name, seed):
    environment = Simulation(agent, seed)
    model = partial(simulated_model.generate_reply, environment)
    task = Task(model, SKILL, REQUESTS, environment.assertions, scoring.BUDGET, seed)
    if name in DARWIN_VARIANTS:
        register_provider(model)
        recorded = (
            [environment.generate_output(f"{task.skill}\n{request}") for request in task.requests]
            if name == "Darwin"
            else None
        )
        history, result, live = run_darwin(task, {"model": IN_PROCESS_MODEL, "workers": 1}, recorded)
        metrics = {"search_runs": result.runs, "confirmation_runs": result.confirmation_runs}
    else:
        tuned = TUNED[agent] | {"cache_evaluation": True} if name == "gepa tuned" else {}
        history = run_skillopt(task) if name == "SkillOpt" else run_gepa(task, **tuned)
        live, metrics = history[-1][1], {"search_runs": task.runs, "confirmation_runs": 0}
    metrics |= {
        "promoted": live.strip() != task.skill.strip(),
        "true_score_of_what_is_live": environment.compute_true_score(live),
    }
    return [(runs, environment.compute_true_score(skill)) for runs, skill in history], metrics


def _compute_means(results):
    return {key: round(fmean(metrics[key] for _, metrics in results), 3) for key in results[0][1]}


def compare_optimizers(pool, agent, seeds):
    results = {
        name: list(pool.map(partial(run_optimizer, agent, name), seeds)) for name in (*DARWIN_VARIANTS, *BASELINES)
    }
    curves = {name: scoring.compute_curve([history for history, _ in samples]) for name, samples in results.items()}
    levels = {}
    for level in scoring.LEVELS:
        score, runs = scoring.count_runs_to_target(curves, BASELINES, level)
        fewest_runs = min(runs[name] for name in BASELINES if runs[name] is not None)
        ratios = {name: runs[name] and round(runs[name] / fewest_runs, 3) for name in DARWIN_VARIANTS}
        levels[f"{level:.0%}"] = {"true_score": round(score, 3), "runs": runs, "ratio": ratios}
    final_metrics = {
        name: _compute_means(samples) | {"true_score_found": round(curves[name][-1], 3)}
        for name, samples in results.items()
    }
    return {"first_score": round(curves["Darwin"][0], 3), "to_reach": levels, "at_the_end": final_metrics}


def measure_optimizers(seed_count, null_seed_count, first_seed):
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        agents = {
            agent: compare_optimizers(pool, agent, range(first_seed, first_seed + seed_count)) for agent in AGENTS
        }
        null_seeds = range(first_seed, first_seed + null_seed_count)
        false_rates = {
            agent: {
                name: _compute_means(list(pool.map(partial(run_optimizer, agent, name), null_seeds)))["promoted"]
                for name in ("Darwin", "gepa", "SkillOpt")
            }
            for agent in NULL_AGENTS
        }
    ratios = [comparison["to_reach"]["90%"]["ratio"]["Darwin"] for comparison in agents.values()]
    return {
        "seeds": seed_count,
        "runs_ratio": None if None in ratios else max(ratios),
        "confirmation_runs": round(
            fmean(comparison["at_the_end"]["Darwin"]["confirmation_runs"] for comparison in agents.values()), 1
        ),
        "false_promotion": max(rates["Darwin"] for rates in false_rates.values()),
        "optimizations_where_no_edit_helps": null_seed_count * len(false_rates),
        "promoted_where_no_edit_helps": false_rates,
        "agents": agents,
    }
