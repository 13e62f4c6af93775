"""Runs the code extractors, and compares their lessons with the rules and skills that the agent already has."""

from collections import Counter
from dataclasses import replace

from darwin.changes.duplicates import is_same_rule
from darwin.changes.lessons import Lesson
from darwin.evaluation.checks import build_check
from darwin.harvest.code_extractors import extract_lessons_by_code
from darwin.harvest.repository import list_lesson_ids
from darwin.harvest.verification import validate_lesson_text
from darwin.ledger import Ledger
from darwin.rules.rulebooks import Rulebook, RulebookIndex, WrittenRule
from darwin.signals.repository import Scope, load_event_frame, load_signals
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.words import get_stems

_MIN_SKILL_SHARE = 0.6


def find_lessons_by_code(ledger: Ledger, scope: Scope, rulebooks: RulebookIndex) -> list[Lesson]:
    """Use all stored signals under the harvested paths, since evidence accumulates. A new lesson must be recent."""
    known_ids, all_time = list_lesson_ids(ledger), replace(scope, start=None)
    return [
        _classify_lesson(lesson, _list_loaded_books(rulebooks, lesson))
        for lesson in extract_lessons_by_code(load_signals(ledger, all_time), load_event_frame(ledger, all_time))
        if lesson.id in known_ids or lesson.last_time >= (scope.start or 0)
    ]


def _classify_lesson(lesson: Lesson, books: list[Rulebook]) -> Lesson:
    """Drop an unsafe lesson, mark one that `books` already state, or assign one to the skill that was loaded."""
    if reason := validate_lesson_text(lesson, lesson.full_text):
        return lesson.model_copy(update={"state": "dropped", "reason": reason})
    if any(_is_equivalent_rule(rule, lesson) for book in books for rule in book.rules):
        return lesson.model_copy(update={"diagnosis": "ignored"})
    skill_names = [book.name for book in books if book.skill]
    if lesson.check and len(skill_names) == 1:
        return lesson.model_copy(update={"kind": "edit_skill", "skill": skill_names[0]})
    return lesson


def _list_loaded_books(rulebooks: RulebookIndex, lesson: Lesson) -> list[Rulebook]:
    """Return the instruction files of the lesson's agents, and the skill that most of its occurrences loaded."""
    locations = dict.fromkeys((signal.harness, signal.workspace) for signal in lesson.evidence)
    books = {book.path: book for location in locations for book in rulebooks.books.get(location, [])}
    counts = Counter(normalize_skill_name(signal.skill) for signal in lesson.evidence)
    min_count = _MIN_SKILL_SHARE * len(lesson.evidence)
    return [book for book in books.values() if not book.skill or counts[book.name.lower()] >= min_count]


def _is_equivalent_rule(rule: WrittenRule, lesson: Lesson) -> bool:
    """Return whether `rule` has the lesson's words, or is on its subject and has a check that fails its mistakes."""
    if is_same_rule(rule.text, lesson.text):
        return True
    if not (rule.check and lesson.check and get_stems(rule.text) & get_stems(lesson.name.replace("-", " "))):
        return False
    check = build_check(rule.check)
    return all(check.passes(signal.case.output) is False for signal in lesson.evidence if signal.case)
