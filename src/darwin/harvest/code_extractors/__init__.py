"""Extracts the lessons that code can establish without a model. No lesson is better than a wrong one."""

from typing import TYPE_CHECKING

from darwin.changes.lessons import Lesson
from darwin.harvest.code_extractors.call_fixes import extract_call_fixes
from darwin.harvest.code_extractors.instructions import extract_instructions
from darwin.harvest.code_extractors.log_entries import extract_log_entries
from darwin.harvest.code_extractors.style import extract_style_rules
from darwin.signals.records import Signal

if TYPE_CHECKING:
    import pandas as pd


__all__ = ["extract_lessons_by_code"]


def extract_lessons_by_code(signals: list[Signal], events: pd.DataFrame) -> list[Lesson]:
    """Return the lessons in `signals`, which are oldest first. `events` is an `event_frame`.

    Their text has not had the safety scan: `find_lessons_by_code` applies it.
    """
    return [
        *extract_call_fixes(signals, events),
        *extract_style_rules(signals),
        *extract_instructions(signals),
        *extract_log_entries(signals),
    ]
