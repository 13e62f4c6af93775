"""Tests assertions against recorded outputs: they must fail the mistakes and pass the accepted work."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from darwin.evaluation.checklists import PASS_THRESHOLD, Assertion, Checklist
from darwin.evaluation.scoring import Scorer
from darwin.signals.records import Case, Output
from darwin.utils.records import Record

type AssertionDefect = Literal["is inverted", "is vague", "cannot fail", "fails accepted work"]


class HeldOutCase(NamedTuple):
    case: Case
    expected_failures: list[str]
    """The ids of the assertions that must fail its output. Empty for work that the owner praised."""


class Backtest(Record):
    """`caught` of the expected `failures` were detected, and `passed` of the checks on `accepted` work passed."""

    failures: int = 0
    caught: int = 0
    accepted: int = 0
    passed: int = 0
    problems: list[str] = []

    @property
    def is_successful(self) -> bool:
        return self.failures > 0 and self.caught >= PASS_THRESHOLD * self.failures and 0 < self.accepted == self.passed

    @property
    def pass_rate(self) -> float:
        return (self.caught + self.passed) / max(self.failures + self.accepted, 1)


def get_accepted_output(case: Case, about_calls: bool) -> Output | None:
    """Return the output that resolved the correction or was praised. For a text check, it must have text."""
    output = case.rewrite or (case.output if case.praised else None)
    return output if output and (about_calls or output.text.strip()) else None


def find_assertion_defect(assertion: Assertion, mistakes: Sequence[Case], scorer: Scorer) -> AssertionDefect | None:
    """Return why `assertion` does not separate `mistakes` from their accepted outputs, or None if it does."""
    mistake_results = [scorer.passes(assertion, case.output, case.request) for case in mistakes]
    accepted_results = [
        scorer.passes(assertion, output, case.request)
        for case in mistakes
        if (output := get_accepted_output(case, assertion.about_calls))
    ]
    if None in mistake_results + accepted_results:
        return "is vague"
    if all(mistake_results):
        return "is inverted" if accepted_results and not any(accepted_results) else "cannot fail"
    return None if all(accepted_results) else "fails accepted work"


def run_backtest(checklist: Checklist, held_out: list[HeldOutCase], scorer: Scorer) -> Backtest:
    """Score `checklist` on recorded cases that it was not derived from."""
    result = Backtest()
    assertions = {assertion.id: assertion for assertion in checklist.assertions}
    for case, expected_failures in held_out:
        for assertion_id in expected_failures:
            result.failures += 1
            assertion = assertions.get(assertion_id)
            if assertion and scorer.passes(assertion, case.output, case.request) is False:
                result.caught += 1
            else:
                result.problems.append(f"{assertion_id} missed a failure")
        for assertion in assertions.values():
            # A resolved correction is evidence for its own rule only. Praise is evidence for all of them.
            is_relevant = case.praised or assertion.id in expected_failures
            if is_relevant and (output := get_accepted_output(case, assertion.about_calls)):
                result.accepted += 1
                if scorer.passes(assertion, output, case.request):
                    result.passed += 1
                else:
                    result.problems.append(f"{assertion.id} failed accepted work")
    return result
