"""The lesson record. The harvest creates lessons; proposals apply them, and trials take cases from their evidence."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from pydantic import ConfigDict

from darwin.evaluation.checks import CheckData
from darwin.signals.records import Signal
from darwin.utils.records import Record

LessonKind = Literal["memory_rule", "new_skill", "edit_skill", "setup_fix"]
# How a lesson relates to the agent's existing rules and skills.
Diagnosis = Literal["missing", "ignored", "harmful", "not_triggered"]
# `candidate`: verified, and not yet consolidated. `dropped`: not worth keeping. `closed`: its cause is fixed.
LessonState = Literal["candidate", "open", "dropped", "closed"]
Importance = Literal["low", "medium", "high"]
MIN_TASK_COUNT = 2


class Lesson(Record):
    """Something that an agent should do differently, or a setup error.

    The owner's decision is not stored here: it is the status of each proposal that has a rule whose `pattern` is `id`.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    kind: LessonKind
    text: str
    """The rule, the purpose of a new skill, or the repair advice for a setup error."""
    problem: str = ""
    """The model's summary of what happened, for the report. It never reaches an agent."""
    diagnosis: Diagnosis = "missing"
    trigger: str = ""
    """When a new skill applies."""
    steps: list[str] = []
    """The procedure of a new skill."""
    skill: str = ""
    """The name of the existing skill that the lesson is about."""
    topic: str = ""
    """Memory rules with the same topic share a proposal, which is named after it."""
    importance: Importance = "medium"
    instruction: str = ""
    """The owner's standing instruction, quoted from the transcript. With one, a single occurrence is sufficient."""
    origin: Literal["model", "code"] = "model"
    question: str = ""
    check: CheckData | None = None
    """Set by a code extractor. For a model's lesson, the assertion is written when it is proposed."""
    state: LessonState = "open"
    reason: str = ""
    """Why it was dropped or closed."""
    closed_time: float = 0
    """The time of the event that showed the fix. A later occurrence reopens the lesson."""
    duplicate_of: str = ""
    """For a candidate: the id of the known lesson that the extractor matched it to."""
    harvest: str = ""
    """The id of the harvest that extracted it."""
    evidence: list[Signal] = []
    """The verified citations, oldest first. Citations of one occurrence have the same `task`."""

    @property
    def task_count(self) -> int:
        return count_tasks(self.evidence)

    @property
    def is_established(self) -> bool:
        return bool(self.instruction) or self.task_count >= MIN_TASK_COUNT

    @property
    def agents(self) -> list[str]:
        """The agent with the most evidence comes first."""
        return [name for name, _ in Counter(signal.agent for signal in self.evidence).most_common()]

    @property
    def agent(self) -> str:
        return next(iter(self.agents), "")

    @property
    def last_time(self) -> float:
        return max((signal.time for signal in self.evidence), default=0)

    @property
    def full_text(self) -> str:
        steps = (f"{number}. {step}" for number, step in enumerate(self.steps, 1))
        return "\n".join(filter(None, [self.text, self.trigger and f"{self.trigger}:", *steps]))


def count_tasks(signals: Iterable[Signal]) -> int:
    return len({signal.task for signal in signals})
