"""Executes a trial: runs its cases in both arms and scores the outputs."""

import logging
import time
from collections.abc import Mapping
from typing import NamedTuple

from darwin.errors import ModelError
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.runners import Arm, TrialCase
from darwin.evaluation.runs import CachedRunner
from darwin.evaluation.scoring import SCORED_COMPLETIONS, Completion, Scorer, classify_run, describe_undecided_assertion
from darwin.evaluation.trial import ArmName, Cost, Example, Pair, Slot, Trial, run_sequential_trial
from darwin.models.budget import Budget
from darwin.signals.records import Output
from darwin.utils.text import clip_text, format_count

_MAX_CONSECUTIVE_ERRORS = 3

log = logging.getLogger(__name__)


class _ScoredRun(NamedTuple):
    passed: dict[str, bool]
    completion: Completion


class Experiment:
    """One execution of a trial. With `reuse`, cached runs count, so a trial cannot be repeated until it passes."""

    def __init__(
        self,
        budget: Budget,
        checklist: Checklist,
        scorer: Scorer,
        cases: list[TrialCase],
        arms: Mapping[ArmName, Arm],
        reuse: bool = True,
    ) -> None:
        self._budget, self._checklist, self._scorer, self._cases, self._arms = budget, checklist, scorer, cases, arms
        self._runner = CachedRunner(budget, checklist, reuse)
        self._outputs: dict[tuple[Slot, ArmName], Output] = {}
        self._consecutive_errors: list[str] = []

    def run(self) -> Trial:
        settings, case_count = self._budget.settings, format_count(len(self._cases), "case")
        # The limit, not the remaining budget: a retry must follow the first attempt's schedule.
        max_runs = min(settings.trial_runs, settings.max_calls // self._checklist.count_calls_per_run(settings))
        if max_runs < 2 * len(self._cases):
            advice = "Increase DARWIN_MAX_CALLS or DARWIN_TRIAL_RUNS."
            return Trial(error=f"The budget is too small to run {case_count} in both arms. {advice}")

        if not self._scorer.judge and (judged := [item for item in self._checklist.assertions if not item.check]):
            return Trial(error=describe_undecided_assertion(judged[0]))

        log.info("Trial: %s, with the change and without, in at most %d runs", case_count, max_runs)
        start, before = time.monotonic(), self._budget.spent._asdict()
        trial = run_sequential_trial([case.kind for case in self._cases], max_runs, self._run_pairs)
        usage = {name: total - before[name] for name, total in self._budget.spent._asdict().items()}
        reused_count, seconds = len(self._runner.reused_keys), time.monotonic() - start
        trial.cost = Cost(runs=len(self._outputs), reused=reused_count, seconds=seconds, **usage)
        trial.example = self._select_example(trial.pairs) if trial.pairs else None
        trial.caveat = self._describe_substitute()
        return trial

    def _describe_substitute(self) -> str:
        """Return what played the agent, or "" if the owner named it as the agent's own."""
        settings = self._budget.settings
        if settings.runner == "replay" and not settings.trial_model:
            return f"It ran on {settings.model}. To run it on the agent's own model, set DARWIN_TRIAL_MODEL."
        harnesses = sorted({case.signal.harness for case in self._cases if case.signal} - {""})
        if harnesses and settings.runner not in ("replay", "command", *harnesses):
            return f"It ran on {settings.runner}, and the cases are from {', '.join(harnesses)}."
        return ""

    def _run_pairs(self, slots: list[Slot]) -> list[Pair | str]:
        jobs = [(slot, arm) for slot in slots for arm in self._arms]
        results = dict(zip(jobs, self._runner.map_jobs(lambda job: self._run_and_score(*job), jobs), strict=True))
        log.info("  %d runs done", len(self._outputs))
        return [_build_pair(slot, results[slot, "baseline"], results[slot, "changed"]) for slot in slots]

    def _run_and_score(self, slot: Slot, arm: ArmName) -> _ScoredRun | str:
        """Return the scored run, or an error message. It is called from several threads."""
        if len(errors := self._consecutive_errors) >= _MAX_CONSECUTIVE_ERRORS:
            return errors[0]
        case, passed = self._cases[slot.case], {}
        key = self._runner.build_cache_key(case, arm, self._arms[arm], slot.round)
        try:
            output = self._outputs[slot, arm] = self._runner.run_case(key, case, self._arms[arm])
            completion = classify_run(output, case.case.request, self._checklist, self._scorer)
            if completion == "interrupted":
                return "The replay stopped before the tested step, at a call that the recording cannot answer."
            for assertion in self._checklist.assertions:
                result = completion in SCORED_COMPLETIONS and self._scorer.passes(assertion, output, case.case.request)
                if result is None:
                    return describe_undecided_assertion(assertion)
                passed[assertion.id] = result
        except ModelError as error:
            self._consecutive_errors.append(str(error))
            return str(error)
        self._consecutive_errors = []
        return _ScoredRun(passed, completion)

    def _select_example(self, pairs: list[Pair]) -> Example:
        """Return the pair with the median gain among those whose arms differ."""
        differing = sorted([pair for pair in pairs if pair.gain] or pairs, key=lambda pair: pair.gain)
        slot = differing[len(differing) // 2].slot
        return Example(
            request=clip_text(self._cases[slot.case].case.request, 300),
            baseline=summarize_output(self._outputs[slot, "baseline"]),
            changed=summarize_output(self._outputs[slot, "changed"]),
        )


def _build_pair(slot: Slot, baseline: _ScoredRun | str, changed: _ScoredRun | str) -> Pair | str:
    if isinstance(baseline, str):
        return baseline
    if isinstance(changed, str):
        return changed
    is_completed = changed.completion in SCORED_COMPLETIONS
    # These two indicate a problem with the runner or the case, and are no evidence about the change.
    if baseline.completion == "empty":
        return "The agent's reply without the change was empty."
    if baseline.completion == "refused" and not is_completed:
        return "The agent did not do the task, with the change or without it."
    completion = {"is_completed": is_completed, "is_verified": changed.completion == "completed"}
    return Pair(slot=slot, baseline=baseline.passed, changed=changed.passed, **completion)


def summarize_output(output: Output) -> str:
    """Return the last calls and the text of `output`, truncated for display."""
    calls = [f"[{call.tool}] {clip_text(call.text, 120)}" for call in output.calls[-6:]]
    return "\n".join([*calls, clip_text(output.text, 600)]).strip()
