"""Selects the lessons to propose and groups them. Every other lesson gets the reason why it is not proposed."""

from collections import Counter
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

from darwin.changes.lessons import Lesson
from darwin.changes.proposals import LOG_ENTRY_KIND, Proposal
from darwin.harvest.occurrences import group_signals_by_task
from darwin.harvest.ranking import get_group_rank, rank_lessons
from darwin.signals.records import Signal
from darwin.utils.words import get_stems

_MAX_PROPOSALS_PER_AGENT = 3
_MAX_RULES_PER_PROPOSAL = 6

_STATUS_REASONS = {
    "pending": "Proposed in `{}`.",
    "approved": "Approved in `{}`.",
    "live": "Live as `{}`.",
    "rejected": "You rejected it in `{}`.",
    "reverted": "It failed its tests in `{}`.",
    "undone": "You undid `{}`.",
}


class Selection(NamedTuple):
    groups: list[list[Lesson]]
    """The lessons of each new proposal, the most valuable first."""
    reasons: dict[str, str]
    """By lesson id: why it is in no new proposal."""


def is_covered_by(lesson: Lesson, proposal: Proposal) -> bool:
    is_same_agent = any(target.agent in lesson.agents for target in proposal.targets)
    if lesson.id in proposal.lesson_ids or (lesson.origin == "code" and _has_same_cause(lesson, proposal)):
        return True
    return is_same_agent and any(
        rule.text == lesson.text or (rule.check and rule.check == lesson.check) for rule in proposal.rules
    )


def _has_same_cause(lesson: Lesson, proposal: Proposal) -> bool:
    """A log entry, a failed call or an instruction supports one rule, however worded. A correction supports several."""
    cited_ids = {evidence.id for evidence in proposal.evidence if evidence.kind in (LOG_ENTRY_KIND, "tool_failure")}
    # An instruction's id depends on how much of its sentence was quoted.
    instructions = [evidence for evidence in proposal.evidence if evidence.kind == "instruction"]
    # The hooks log a correction under a prefix of its task's id, in the owner's words.
    logged_tasks = tuple(
        item.task for item in proposal.log_evidence if get_stems(item.fix) & get_stems(lesson.name.replace("-", " "))
    )
    return any(signal.task.startswith(logged_tasks) for signal in lesson.evidence) or any(
        signal.id in cited_ids or any(item.task == signal.task and item.quote in signal.text for item in instructions)
        for signal in lesson.evidence
        if signal.kind != "correction" or signal.is_from_log
    )


def select_lessons(lessons: Sequence[Lesson], proposals: Sequence[Proposal]) -> Selection:
    """`lessons` are open and established. A pending proposal counts towards its agent's limit."""
    reasons: dict[str, str] = {}
    groups: dict[tuple[object, ...], list[Lesson]] = {}
    proposal_counts, pending_ids = Counter[str](), set[str]()
    for ranked in rank_lessons(lessons):
        covering = [
            proposal for proposal in proposals if proposal.status != "withdrawn" and is_covered_by(ranked, proposal)
        ]
        pending = [proposal for proposal in covering if proposal.status == "pending" and proposal.id not in pending_ids]
        pending_ids.update(proposal.id for proposal in pending)
        proposal_counts.update(proposal.agent for proposal in pending)
        if not (lesson := _remove_covered_agents(ranked, covering)):
            reasons[ranked.id] = _STATUS_REASONS[covering[0].status].format(covering[0].name)
        elif reason := _get_skip_reason(lesson):
            reasons[lesson.id] = reason
        else:
            groups.setdefault(_get_group_key(lesson), []).append(lesson)
    chunks = (
        list(chunk) for group in groups.values() for chunk in batched(group, _MAX_RULES_PER_PROPOSAL, strict=False)
    )
    selected = []
    for group in sorted(chunks, key=get_group_rank):
        proposal_counts[group[0].agent] += 1
        if proposal_counts[group[0].agent] <= _MAX_PROPOSALS_PER_AGENT:
            selected.append(group)
        else:
            reason = f"Queued: an agent has at most {_MAX_PROPOSALS_PER_AGENT} proposals at a time."
            reasons |= {lesson.id: reason for lesson in group}
    return Selection(selected, reasons)


def _remove_covered_agents(lesson: Lesson, covering: Sequence[Proposal]) -> Lesson | None:
    """A rejection holds for every agent. A live rule holds only for its own, so other agents' evidence still counts."""
    if not covering:
        return lesson
    if any(proposal.status != "live" for proposal in covering):
        return None
    covered_agents = {target.agent for proposal in covering for target in proposal.targets}
    evidence = [signal for signal in lesson.evidence if signal.agent not in covered_agents]
    instruction = next((signal.quote for signal in evidence if signal.kind == "instruction"), "")
    remainder = lesson.model_copy(update={"evidence": evidence, "instruction": instruction})
    return remainder if remainder.is_established else None


def _get_skip_reason(lesson: Lesson) -> str:
    if lesson.kind == "setup_fix":
        return "It needs a repair, not a rule."
    if lesson.diagnosis == "not_triggered":
        return "A skill covers it, but was not loaded. `darwin optimize` can improve its description."
    if lesson.diagnosis == "ignored" and lesson.kind != "edit_skill":
        return "The agent's instructions already say this, and it did not follow them. Reword or enforce that rule."
    if lesson.diagnosis == "harmful" and lesson.kind != "edit_skill":
        return "An existing rule caused this. Edit or remove that rule."
    if not (lesson.instruction or any(map(_has_correct_behaviour, group_signals_by_task(lesson.evidence)))):
        return "Only error messages support it: neither you nor a working call showed what is right."
    return ""


def _has_correct_behaviour(occurrence: list[Signal]) -> bool:
    """After a failed call, require a working call or a reply from the owner, since error output is untrusted."""
    failures = [signal for signal in occurrence if signal.by == "tool"]
    if not failures:
        return any(signal.by in ("owner", "agent") for signal in occurrence)
    is_answered = any(signal.by == "owner" and signal.time >= failures[0].time for signal in occurrence)
    return is_answered or any(signal.case and signal.case.rewrite for signal in failures)


def _get_group_key(lesson: Lesson) -> tuple[object, ...]:
    """Lessons share a proposal only if they go to the same file of the same agents."""
    if lesson.kind == "new_skill":
        return (lesson.id,)
    if lesson.kind == "edit_skill":
        return "skill", lesson.skill.lower(), lesson.agent
    return "topic", lesson.topic or lesson.name, frozenset(lesson.agents)
