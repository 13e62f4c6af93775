"""Ranks lessons. The ranking orders the report, and decides which lessons are proposed first."""

import math
from collections.abc import Iterable

from darwin.changes.lessons import Importance, Lesson

_IMPORTANCE_WEIGHTS = {"low": 1, "medium": 2, "high": 4}


def score_lesson(lesson: Lesson) -> float:
    return score_task_count(lesson.task_count + bool(lesson.instruction), lesson.importance)


def score_task_count(task_count: int, importance: Importance) -> float:
    """Return the weight of `importance`, multiplied by the logarithm of `task_count`."""
    return _IMPORTANCE_WEIGHTS[importance] * math.log2(1 + task_count)


def rank_lessons(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Return `lessons` by descending score. Of equal scores, the most recent comes first."""
    return sorted(lessons, key=lambda lesson: (-score_lesson(lesson), -lesson.last_time, lesson.name, lesson.id))


def get_group_rank(lessons: Iterable[Lesson]) -> list[float]:
    """Return a sort key that puts the group with the highest-scoring lesson first, so that it is never queued."""
    return [*sorted(-score_lesson(lesson) for lesson in lessons), 0]
