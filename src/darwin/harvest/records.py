"""The findings that a harvest reports without a model, and the selection of held-out evidence."""

from darwin.changes.lessons import count_tasks
from darwin.signals.records import Signal
from darwin.utils.records import Record


class Finding(Record):
    """A recurring problem that code can count, but cannot derive a rule from."""

    title: str
    summary: str
    """One or two sentences that name the tool or job, the error and any working call."""
    advice: str
    is_setup_error: bool = False
    evidence: list[Signal]

    @property
    def task_count(self) -> int:
        return count_tasks(self.evidence)


def select_held_out(evidence: list[Signal]) -> set[str]:
    """Return the signal ids of the latest third of the tasks that have a case. With fewer than 3 tasks, return none."""
    tasks = list(
        dict.fromkeys(signal.task for signal in sorted(evidence, key=lambda signal: signal.time) if signal.case)
    )
    held_out_tasks = set(tasks[len(tasks) - len(tasks) // 3 :])
    return {signal.id for signal in evidence if signal.task in held_out_tasks}
