"""Writes an assertion for each rule. It is kept only if it passes the backtest on held-out cases."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from darwin.changes.lessons import Lesson
from darwin.errors import ModelError
from darwin.evaluation.backtest import HeldOutCase, find_assertion_defect, run_backtest
from darwin.evaluation.checklists import Assertion, Checklist
from darwin.evaluation.scoring import Scorer
from darwin.harvest.digest import truncate_middle
from darwin.harvest.records import select_held_out
from darwin.harvest.replies import AssertionsReply, WrittenAssertion
from darwin.models import Model, create_model_client
from darwin.settings import Settings
from darwin.signals.records import Case, Output
from darwin.utils.redaction import redact
from darwin.utils.text import format_line

_EXAMPLE_COUNT = 2
_EXAMPLE_CALL_COUNT = 5


def select_assertions(
    settings: Settings, lessons: Sequence[Lesson], harvest_id: str
) -> tuple[dict[str, Assertion], set[str]]:
    """Return the assertions that pass the backtest, by lesson id, and the ids of their held-out signals."""
    model = create_model_client(settings, harvest_id)
    assertions: dict[str, Assertion] = {}
    held_out_ids: set[str] = set()
    with suppress(ModelError):  # A rule without an assertion can still be proposed.
        candidates = _write_assertions(lessons, model)
        lessons = [lesson for lesson in lessons if lesson.id in candidates]
        held_out_ids = {signal_id for lesson in lessons for signal_id in select_held_out(lesson.evidence)}
        for lesson in lessons:
            if is_valid_assertion(candidates[lesson.id], lesson, held_out_ids, Scorer(settings, model)):
                assertions[lesson.id] = candidates[lesson.id]
    tested_ids = {signal.id for lesson in lessons if lesson.id in assertions for signal in lesson.evidence}
    return assertions, held_out_ids & tested_ids


def _split_cases(lesson: Lesson, held_out_ids: set[str]) -> tuple[list[Case], list[Case]]:
    """Return the cases that the assertion may be derived from, and the held-out cases."""
    seen = [signal.case for signal in lesson.evidence if signal.case and signal.id not in held_out_ids]
    return seen, [signal.case for signal in lesson.evidence if signal.case and signal.id in held_out_ids]


def _write_assertions(lessons: Sequence[Lesson], model: Model | None) -> dict[str, Assertion]:
    """Return candidate assertions by lesson id: a code extractor's own, or the model's, which sees no held-out case."""
    assertions, testable = {}, {}
    for lesson in lessons:
        if lesson.check:
            assertions[lesson.id] = Assertion(id=lesson.name, question=lesson.question, check=lesson.check)
        elif any(case.rewrite for case in _split_cases(lesson, select_held_out(lesson.evidence))[1]):
            testable[lesson.name] = lesson
    if model and testable:
        rules = {name: _describe_rule(lesson) for name, lesson in testable.items()}
        reply = model.query_with_cache("write_assertions", AssertionsReply, rules=rules)
        for written in reply.assertions:
            if written.rule in testable:
                with suppress(ValidationError):  # Such as a pattern that is not valid RE2.
                    assertions[testable[written.rule].id] = build_assertion(written)
    return assertions


def _describe_rule(lesson: Lesson) -> str:
    lines = [lesson.full_text]
    seen, _ = _split_cases(lesson, select_held_out(lesson.evidence))
    for case in sorted(seen, key=lambda case: not case.rewrite)[:_EXAMPLE_COUNT]:
        lines.append(f"Broke it: {_describe_output(case.output)}")
        lines += [f"Put right: {_describe_output(case.rewrite)}"] if case.rewrite else []
    return "\n".join(lines)


def _describe_output(output: Output) -> str:
    calls = [call for call in output.calls if call.access != "other"] or output.calls
    limit = 200 if len(calls) == 1 else 70
    described = [f"call {truncate_middle(call.text, limit)}" for call in calls[-_EXAMPLE_CALL_COUNT:]]
    if output.text:
        described.append(f"reply {truncate_middle(output.text, 100 if calls else 400)}")
    return "; ".join(described)


def build_assertion(written: WrittenAssertion) -> Assertion:
    check = {"type": written.type, "pattern": redact(written.pattern)}
    check |= {"unless": redact(written.unless)} if written.unless else {}
    question = format_line(redact(written.question), 300)
    return Assertion(id=written.rule, question=question, check=None if written.type == "judge" else check)


def is_valid_assertion(assertion: Assertion, lesson: Lesson, held_out_ids: set[str], scorer: Scorer) -> bool:
    """Return whether `assertion` fails the held-out mistakes of `lesson` and passes the work that resolved them."""
    seen, held_out = _split_cases(lesson, held_out_ids)
    if assertion.check and find_assertion_defect(assertion, seen, scorer):
        return False
    checklist = Checklist(assertions=[assertion])
    return run_backtest(checklist, [HeldOutCase(case, [assertion.id]) for case in held_out], scorer).is_successful
