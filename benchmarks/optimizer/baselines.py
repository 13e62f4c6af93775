"""gepa and SkillOpt, on the same requests, checklist and model as Darwin. Each returns a history of
(runs so far, best skill)."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gepa
from gepa.core.adapter import EvaluationBatch
from skillopt_sleep.backend import CliBackend
from skillopt_sleep.consolidate import consolidate
from skillopt_sleep.types import TaskRecord

from darwin.evaluation.checks import build_check
from darwin.prompts import render_prompt
from darwin.signals.records import Output

_NO_HOME = Path(__file__).parent
# A SkillOpt iteration whose edits change nothing uses no run, so the budget alone would not end the loop.
_MAX_IDLE_ITERATIONS = 5


class RunBudgetExceededError(BaseException):
    """Neither baseline enforces a run budget itself, and gepa would catch an Exception."""


@dataclass
class Task:
    model: Any
    """Maps (system prompt, prompt) to the reply."""
    skill: str
    requests: list[str]
    assertions: list[dict]
    budget: int
    seed: int = 0
    runs: int = 0

    def run(self, skill, request):
        if self.runs >= self.budget:
            raise RunBudgetExceededError
        self.runs += 1
        return self.model(
            render_prompt(_NO_HOME, "replay_system", instructions=skill.strip(), has_tools=False), request
        )

    def score(self, request, reply):
        failed = [assertion for assertion in self.assertions if not self._is_satisfied(assertion, request, reply)]
        feedback = (
            f"failed: {', '.join(assertion['id'] for assertion in failed)}" if failed else "It passed every check."
        )
        return 1 - len(failed) / len(self.assertions), feedback, [assertion["question"] for assertion in failed]

    def _is_satisfied(self, assertion, request, reply):
        if "check" in assertion:
            return build_check(assertion["check"]).passes(Output(text=reply))
        variables = {"question": assertion["question"], "request": request, "text": reply, "calls": []}
        return "yes" in self.model("", render_prompt(_NO_HOME, "judge", **variables))

    def split(self, validation):
        return self.requests[:-validation], self.requests[-validation:]


class _GepaAdapter:
    propose_new_texts = None

    def __init__(self, task):
        self.task, self.history = task, [(0, task.skill)]

    def evaluate(self, batch, candidate, capture_traces=False):
        replies = [self.task.run(candidate["skill"], request) for request in batch]
        traces = [
            (request, reply, *self.task.score(request, reply)) for request, reply in zip(batch, replies, strict=True)
        ]
        return EvaluationBatch(replies, [trace[2] for trace in traces], traces if capture_traces else None)

    def make_reflective_dataset(self, candidate, batch, components):
        records = [
            {"Inputs": request, "Generated Outputs": reply, "Feedback": "\n".join([feedback, *questions])}
            for request, reply, _, feedback, questions in batch.trajectories
        ]
        return {"skill": records}

    def on_valset_evaluated(self, event):
        if event["is_best_program"]:
            self.history.append((self.task.runs, event["candidate"]["skill"]))

    def log(self, message):
        """Discard gepa's progress output."""


def run_gepa(task, validation=None, **options):
    adapter, (train, val) = _GepaAdapter(task), task.split(validation or len(task.requests) // 2)
    with contextlib.suppress(RunBudgetExceededError):
        gepa.optimize(
            {"skill": task.skill},
            train,
            val,
            adapter=adapter,
            reflection_lm=lambda prompt: task.model("", prompt),
            max_metric_calls=task.budget,
            callbacks=[adapter],
            logger=adapter,
            seed=task.seed,
            **options,
        )
    return adapter.history


class _SkillOptBackend(CliBackend):
    """Uses SkillOpt's reflection and acceptance test. As in its own backend, runs of an unchanged skill are cached."""

    def __init__(self, task):
        super().__init__()
        self.task, self.replies, self.scores = task, {}, {}

    def _call(self, prompt, *, max_tokens=1024):
        return self.task.model("", prompt)

    def attempt(self, task, skill, memory, sample_id=0):
        if (skill, task.id) not in self.replies:
            self.replies[skill, task.id] = self.task.run(skill, task.intent)
        return self.replies[skill, task.id]

    def judge(self, task, response):
        if response not in self.scores:
            self.scores[response] = self.task.score(task.intent, response)
        score, feedback, _ = self.scores[response]
        return float(score == 1), score, feedback


def run_skillopt(task, validation=None):
    backend, history = _SkillOptBackend(task), [(0, task.skill)]
    train, _ = task.split(validation or len(task.requests) // 2)
    records = [
        TaskRecord(request, "", request, split="train" if request in train else "val") for request in task.requests
    ]
    with contextlib.suppress(RunBudgetExceededError):
        while [runs for runs, _ in history].count(task.runs) <= _MAX_IDLE_ITERATIONS:
            iteration = consolidate(backend, records, history[-1][1], "", evolve_memory=False)
            history.append((task.runs, iteration.new_skill))
    return history
