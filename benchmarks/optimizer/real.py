"""One run of the comparison with a real model, as agent and as writer of edits, on rules in the style of IFEval.

    python -m benchmarks.optimizer.real --model NAME [--api-base URL] [--budget 48]

Each optimizer's result is scored on 12 held-out requests. A single run is too noisy to rank the optimizers.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.optimizer.baselines import Task, run_gepa, run_skillopt
from benchmarks.optimizer.darwin_adapter import run_darwin
from darwin.errors import ModelError, ModelUnavailableError
from darwin.models import Model
from darwin.settings import Settings

SKILL = "# Briefing\n\nAnswer a colleague's question in a sentence or two.\n"
ASSERTIONS = [
    {"id": "short", "question": "Is it at most 40 words long?", "check": {"type": "count", "of": "words", "max": 40}},
    {"id": "no-commas", "question": "Is it free of commas?", "check": {"type": "not_regex", "pattern": ","}},
    {"id": "label", "question": "Does it start with 'Answer:'?", "check": {"type": "regex", "pattern": r"^\W*Answer:"}},
    {
        "id": "keyword",
        "question": "Does it use the word 'because'?",
        "check": {"type": "phrases", "phrases": ["because"], "has": "all"},
    },
]
_TOPICS = """is the sky blue|do leaves fall|does ice float|do cats purr|does bread rise|is the sea salty|does iron rust
do we sleep|do birds migrate|does milk turn sour|do onions make us cry|does the moon shine|do we sweat|is blood red
do tyres wear out|does popcorn pop|do bees dance|is snow white|do we yawn|does soap clean|do owls hunt at night
is the desert cold at night|do ships float|does thunder follow lightning|do apples turn brown|do we need water
does glue stick|do stars twinkle"""
REQUESTS = [f"Why {topic}?" for topic in _TOPICS.replace("\n", "|").split("|")]
_HELD_OUT_COUNT = 12


def query_model(model, system, prompt):
    messages = [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": prompt}]
    try:
        return model.complete(messages).content or ""
    except ModelUnavailableError:
        raise
    except ModelError:
        return ""  # Truncated. Darwin also discards such a reply.


def measure_optimizers(home, settings, budget):
    model = partial(query_model, Model(Settings(home=home, max_calls=100_000, **settings), "baselines"))
    create_task = partial(Task, model, SKILL, REQUESTS[:-_HELD_OUT_COUNT], ASSERTIONS)
    tester, scores = create_task(10_000), {}

    def score_skill(skill):
        if skill.strip() not in scores:
            scores[skill.strip()] = fmean(
                tester.score(request, tester.run(skill, request))[0] for request in REQUESTS[-_HELD_OUT_COUNT:]
            )
        return round(scores[skill.strip()], 3)

    yield "the first skill", {"score": score_skill(SKILL)}
    start = time.monotonic()
    history, result, live = run_darwin(
        create_task(budget), settings, [tester.run(SKILL, request) for request in tester.requests]
    )
    scored = {"score": score_skill(history[-1][1]), "score_of_what_is_live": score_skill(live), "skill": history[-1][1]}
    details = result.model_dump(include={"outcome", "reason", "runs", "confirmation_runs", "stopped", "refused"})
    yield "Darwin", scored | details | {"seconds": round(time.monotonic() - start)}
    tuned = partial(
        run_gepa, reflection_minibatch_size=6, candidate_selection_strategy="current_best", cache_evaluation=True
    )
    for name, optimize in {"gepa": run_gepa, "gepa tuned": tuned, "SkillOpt": run_skillopt}.items():
        start, task = time.monotonic(), create_task(budget)
        best = optimize(task)[-1][1]
        yield (
            name,
            {"score": score_skill(best), "skill": best, "runs": task.runs, "seconds": round(time.monotonic() - start)},
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base")
    parser.add_argument("--budget", type=int, default=48)
    options = parser.parse_args()
    overrides = {"model": options.model, "api_base": options.api_base, "model_timeout": 900, "workers": 1}
    with tempfile.TemporaryDirectory() as directory:
        for name, results in measure_optimizers(Path(directory), overrides, options.budget):
            print(json.dumps({name: results}), flush=True)
