"""Selects the evidence from which a code extractor derives a lesson."""

from collections.abc import Callable, Iterator

from darwin.changes.lessons import Lesson
from darwin.harvest.occurrences import group_signals, merge_retries
from darwin.harvest.records import select_held_out
from darwin.signals.records import Signal

REQUIRED_TASK_COUNT = 3


def remove_held_out(evidence: list[Signal]) -> list[Signal]:
    held_out_ids = select_held_out(evidence)
    return [signal for signal in evidence if signal.id not in held_out_ids]


def derive_per_agent(signals: list[Signal], derive: Callable[[str, list[Signal]], Lesson | None]) -> Iterator[Lesson]:
    """Yield `derive(agent, evidence)` for each agent, then `derive("", evidence)` for the agents with no lesson."""
    remaining = group_signals(signals, lambda signal: signal.agent)
    for agent, evidence in list(remaining.items()):
        if lesson := derive(agent, merge_retries(evidence)):
            del remaining[agent]
            yield lesson
    unused = (signal for signal in signals if signal.agent in remaining)
    if len(remaining) > 1 and (lesson := derive("", merge_retries(unused))):
        yield lesson
