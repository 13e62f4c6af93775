"""Extracts a lesson from a call that always fails, with the same working fix in 3 tasks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from darwin.changes.lessons import Lesson, count_tasks
from darwin.evaluation.checks import build_check
from darwin.harvest.code_extractors.call_edits import CallEdit, find_edit, is_unsafe_fix
from darwin.harvest.code_extractors.evidence import REQUIRED_TASK_COUNT, derive_per_agent, remove_held_out
from darwin.harvest.occurrences import group_signals
from darwin.signals.outcomes import get_fix_pair, list_working_calls, select_successes
from darwin.signals.records import Output, Signal
from darwin.utils.identifiers import compute_short_id

if TYPE_CHECKING:
    import pandas as pd


# A pipe hides a program's exit code, so a few calls of a program that always fails are recorded as successes.
_MAX_SUCCESS_RATIO = 0.25


def extract_call_fixes(signals: list[Signal], events: pd.DataFrame) -> Iterator[Lesson]:
    failures = (
        signal for signal in signals if signal.cause and (pair := get_fix_pair(signal)) and not is_unsafe_fix(*pair)
    )
    for same_error in group_signals(failures, lambda signal: signal.cause).values():
        yield from derive_per_agent(same_error, partial(_derive_lesson, signals, events))


def _derive_lesson(signals: list[Signal], events: pd.DataFrame, agent: str, failures: list[Signal]) -> Lesson | None:
    if count_tasks(failures) < REQUIRED_TASK_COUNT:
        return None
    visible_edits = _group_failures_by_edit(remove_held_out(failures))
    edit = max(visible_edits, key=lambda edit: count_tasks(visible_edits[edit]), default=None)
    if not edit:
        return None
    fixed_count = count_tasks(_group_failures_by_edit(failures)[edit])
    if fixed_count < REQUIRED_TASK_COUNT or 2 * fixed_count <= count_tasks(failures):
        return None

    check, agents = build_check(edit.check), {signal.agent for signal in failures}
    visible_pairs = filter(None, map(get_fix_pair, remove_held_out(failures)))
    if any(
        check.passes(Output(calls=[failed])) or not check.passes(Output(calls=[fix])) for failed, fix in visible_pairs
    ):
        return None
    own_signals = [signal for signal in signals if signal.agent in agents]
    if _has_objection(edit, own_signals):
        return None

    # Unfixed failures show that the error persists too.
    causes = {signal.cause for signal in failures}
    failure_times = [signal.time for signal in own_signals if signal.kind == "tool_failure" and signal.cause in causes]
    success_times = [time for time, call in list_working_calls(own_signals) if not check.passes(Output(calls=[call]))]
    if edit.failing_action:
        success_times = select_successes(events, agents, edit.failing_action)["time"].tolist()
    if sum(failure_times[0] < time < failure_times[-1] for time in success_times) > _MAX_SUCCESS_RATIO * len(failures):
        return None
    closed_time = min((time for time in success_times if time > failure_times[-1]), default=0)
    return Lesson(
        id=compute_short_id("call-fix", agent, edit.tool, edit.pattern, edit.unless),
        name=edit.name,
        kind="memory_rule",
        text=edit.text,
        topic=edit.name,
        importance="high" if fixed_count >= 2 * REQUIRED_TASK_COUNT else "medium",
        origin="code",
        question=edit.question,
        check=edit.check,
        state="closed" if closed_time else "open",
        reason="The call that used to fail has worked since." if closed_time else "",
        closed_time=closed_time,
        evidence=failures,
    )


def _group_failures_by_edit(failures: list[Signal]) -> dict[CallEdit, list[Signal]]:
    groups = defaultdict(list)
    for signal in failures:
        if (pair := get_fix_pair(signal)) and (edit := find_edit(*pair, signal.cause)):
            groups[edit].append(signal)
    return groups


def _has_objection(edit: CallEdit, signals: list[Signal]) -> bool:
    """Return whether the owner names the workaround in a correction of work that used it, or in an instruction."""
    if not re.search(r"\w", edit.added):
        return False
    mention = re.compile(rf"(?<![\w-]){re.escape(edit.added)}(?![\w-])", re.ASCII)
    for signal in signals:
        calls = signal.case.output.calls if signal.case and signal.kind == "correction" else []
        is_relevant = signal.kind == "instruction" or any(mention.search(call.text) for call in calls)
        if is_relevant and mention.search(signal.text):
            return True
    return False
