"""Drafts and validates the assertions of an optimization. They are fixed before the first round."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from darwin.changes.lessons import Lesson
from darwin.evaluation.backtest import get_accepted_output
from darwin.evaluation.checklists import Assertion
from darwin.evaluation.runners import TrialCase
from darwin.evaluation.scoring import Scorer
from darwin.models import Model
from darwin.rules.rulebooks import extract_skill_rules
from darwin.signals.records import Output
from darwin.skills.library import Skill
from darwin.utils.identifiers import derive_rule_name
from darwin.utils.records import Record
from darwin.utils.text import format_line
from darwin.utils.words import get_stems

_MAX_ASSERTIONS = 6
_MAX_CODE_CHECKS = 12
_CONSISTENCY_SAMPLE_COUNT = 4

log = logging.getLogger(__name__)


class Sample(NamedTuple):
    """An output of the skill for one case. `key` is its cache key, or empty if it is from a transcript."""

    case: TrialCase
    output: Output
    key: str = ""

    @property
    def request(self) -> str:
        return self.case.case.request


class _Question(Record):
    question: str


def draft_assertions(
    skill: Skill, lessons: Sequence[Lesson], seen: list[TrialCase], model: Model | None
) -> list[Assertion]:
    """Return candidate assertions from the rules of `skill`, and from the `lessons` that cite a `seen` case."""
    seen_tasks = {case.id for case in seen}
    lessons = [
        lesson
        for lesson in lessons
        if lesson.diagnosis != "not_triggered" and any(signal.task in seen_tasks for signal in lesson.evidence)
    ]
    rules = extract_skill_rules(skill)
    checked = [(rule.text, f'Does it follow "{rule.text.rstrip(".")}"?', rule.check) for rule in rules if rule.check]
    checked += [(lesson.text, lesson.question, lesson.check) for lesson in lessons if lesson.check]
    assertions = [
        Assertion(id=derive_rule_name(text), question=question, check=check)
        for text, question, check in checked[:_MAX_CODE_CHECKS]
    ]

    corrections = (case.signal.text for case in seen if case.signal and case.signal.kind == "correction")
    correction_stems = get_stems(" ".join(corrections))
    unchecked_rules = [rule.text for rule in rules if not rule.check]
    unchecked_rules.sort(key=lambda text: -len(get_stems(text) & correction_stems))
    unchecked = [lesson.text for lesson in lessons if not lesson.check] + unchecked_rules
    for text in unchecked[: max(0, _MAX_ASSERTIONS - len(assertions))]:
        if model and (question := _write_judge_question(model, text)):
            assertions.append(Assertion(id=derive_rule_name(text), question=question))
    by_id: dict[str, Assertion] = {}
    for assertion in assertions:
        by_id.setdefault(assertion.id, assertion)
    return list(by_id.values())


def _write_judge_question(model: Model, rule: str, previous_question: str = "", defect: str | None = None) -> str:
    """Return a yes-or-no question that tests `rule`, or "" if the model gave no valid reply."""
    reply = model.query_with_cache("write_question", _Question, rule=rule, earlier=previous_question, flaw=defect)
    return (format_line(reply.question, 300) or "?") if reply else ""


def select_valid_assertions(
    assertions: list[Assertion], samples: list[Sample], seen: list[TrialCase], scorer: Scorer
) -> list[Assertion]:
    """Return the distinct `assertions` that pass every praised output. A judged one must also fail a sample."""

    def is_valid(assertion: Assertion) -> bool:
        for case in (trial_case.case for trial_case in seen if trial_case.case.praised):
            output = get_accepted_output(case, assertion.about_calls)
            if output and not scorer.passes(assertion, output, case.request):
                return False
        results = (scorer.passes(assertion, sample.output, sample.request) for sample in samples)
        return assertion.check is not None or False in results

    selected: list[Assertion] = []
    for assertion in filter(is_valid, assertions):
        if not any(_is_duplicate(assertion, other, samples, scorer) for other in selected):
            selected.append(assertion)
    return selected


def _is_duplicate(first: Assertion, second: Assertion, samples: list[Sample], scorer: Scorer) -> bool:
    """Return whether two code checks test the same requirement, as a written rule and a correction can."""
    if not (first.check and second.check):
        return False
    shared_stems = get_stems(first.id.replace("-", " ")) & get_stems(second.id.replace("-", " "))
    results = [[scorer.passes(assertion, sample.output) for sample in samples] for assertion in (first, second)]
    return bool(shared_stems - get_stems("never has")) and False in results[0] and results[0] == results[1]


def rewrite_inconsistent_question(assertion: Assertion, samples: list[Sample], scorer: Scorer) -> Assertion:
    """Rewrite a question that the judge answers inconsistently, if that fixes it and changes no consistent answer."""
    if assertion.check or not scorer.judge:
        return assertion
    before = _get_consistent_answers(assertion, samples, scorer)
    if 2 * before.count(None) < len(before):
        return assertion
    question = _write_judge_question(scorer.judge, assertion.question, assertion.question, "got inconsistent answers")
    if question in ("", assertion.question):
        return assertion
    rewritten = assertion.model_copy(update={"question": question})
    after = _get_consistent_answers(rewritten, samples, scorer)
    keeps_answers = all(old is None or old == new for old, new in zip(before, after, strict=True))
    # A question that every sample passes would only make the test easier.
    if keeps_answers and 2 * after.count(None) < len(after) and False in after:
        log.info("The judge was inconsistent on %s, so the question is now: %s", assertion.id, question)
        return rewritten
    return assertion


def _get_consistent_answers(assertion: Assertion, samples: list[Sample], scorer: Scorer) -> list[bool | None]:
    """Judge the first samples twice. Return each sample's answer, or None if its two answers differ."""
    answer_sets = (
        {scorer.passes(assertion, sample.output, sample.request, attempt) for attempt in range(2)}
        for sample in samples[:_CONSISTENCY_SAMPLE_COUNT]
    )
    return [answers.pop() if len(answers) == 1 else None for answers in answer_sets]
