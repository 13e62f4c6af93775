"""The input of the skill writer, and its constructor for each source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Target, rank_targets
from darwin.harvest.proposal_builder import collect_signals, resolve_targets
from darwin.harvest.records import select_held_out
from darwin.ledger.context import Context
from darwin.signals.loader import LoadedConversation
from darwin.signals.records import Signal, signal_at
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case


@dataclass(frozen=True)
class SkillRequest:
    source: Literal["lesson", "description", "conversation"]
    goal: str
    """What the skill is for. It is trusted: the skill may use its programs and addresses. May be empty."""
    targets: Sequence[Target]
    evidence: Sequence[Signal] = ()
    """Each signal's task is shown to the model. Unless there are `lessons`, only the tasks that it uses are cited."""
    lessons: Sequence[Lesson] = ()
    """The stored lessons that the skill applies."""
    skill: Path | None = None
    """The SKILL.md to edit, if it is known."""
    skill_files: Sequence[Path] = ()
    """Other skills that the agent loads, besides those of its workspace and its harness."""
    default_target: Target | None = None
    """If set, the skill is for the agents of the tasks that it cites, and for this one if it cites none."""

    @property
    def may_download(self) -> bool:
        """A harvest downloads nothing, so it searches by keywords until the embedding model is present."""
        return self.source != "lesson"

    @property
    def held_out_ids(self) -> set[str]:
        return {signal_id for lesson in self.lessons for signal_id in select_held_out(lesson.evidence)}


def build_lesson_request(
    context: Context, lessons: Sequence[Lesson], skill: Path | None = None, skill_files: Sequence[Path] = ()
) -> SkillRequest:
    evidence = collect_signals(lessons)
    goal = "\n\n".join(lesson.full_text for lesson in lessons)
    return SkillRequest("lesson", goal, resolve_targets(context, evidence), evidence, lessons, skill, skill_files)


def build_conversation_request(conversations: Sequence[LoadedConversation], goal: str = "") -> SkillRequest:
    """Return the request for a skill from every task of the stored `conversations`."""
    evidence = [
        build_task_signal(loaded, exchange) for loaded in conversations for exchange in list_task_openings(loaded)
    ]
    return SkillRequest("conversation", goal, rank_targets(evidence)[:1], evidence)


def list_task_openings(loaded: LoadedConversation) -> list[Exchange]:
    return [exchange for exchange in loaded.exchanges if exchange.turn and exchange.has_work and not exchange.task]


def build_task_signal(loaded: LoadedConversation, opening: Exchange) -> Signal:
    assert opening.turn
    case = build_exchange_case(opening, opening.output)
    signal = signal_at(opening.turn, loaded.conversation, "request", opening.task_id, opening.turn_text, case)
    # The detectors give a turn's own id to a signal whose case is the previous task.
    return signal.model_copy(update={"id": opening.task_id, "path": signal.path or loaded.stored.path})
