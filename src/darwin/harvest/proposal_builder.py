"""Builds the proposal for a group of lessons. Every count in it comes from verified evidence."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from darwin.changes.destinations import infer_target
from darwin.changes.lessons import Lesson, count_tasks
from darwin.changes.proposals import Evidence, ProposalKind, Rule, RuleProposal, Target, rank_targets
from darwin.evaluation.checklists import Assertion
from darwin.harvest.occurrences import group_signals_by_task
from darwin.harvest.ranking import score_lesson
from darwin.ledger.context import Context
from darwin.signals.records import Signal
from darwin.skills.library import Skill
from darwin.skills.safety import find_unsupported_terms
from darwin.utils.identifiers import compute_short_id, slugify
from darwin.utils.text import format_count

_WEEK = 7 * 86400


def build_rule_proposal(
    context: Context,
    lessons: Sequence[Lesson],
    assertions: Mapping[str, Assertion],
    held_out_ids: Collection[str],
    skill: Skill | None,
    is_archived: bool,
) -> RuleProposal:
    """`skill` is the one that an `edit_skill` lesson names. If this machine lacks it, the lesson becomes a rule."""
    first = lessons[0]
    kind: ProposalKind = "edit_skill" if skill else "memory_rule"
    name, trigger = (first.topic if len(lessons) > 1 else "") or first.name, "In every conversation"
    if skill:
        name, trigger = slugify(f"{skill.name} {name}", 8), f"When the skill {skill.name} is loaded"
        kind, name = ("restore", slugify(f"restore {skill.name}", 7)) if is_archived else (kind, name)
    signals = collect_signals(lessons)
    return RuleProposal(
        id=compute_short_id(*(lesson.id for lesson in lessons), *(signal.id for signal in signals)),
        name=name,
        kind=kind,
        targets=resolve_targets(context, signals),
        skill=skill.path if skill else None,
        skill_name=skill.name if skill else "",
        trigger=trigger,
        rules=[_build_rule(lesson, assertions.get(lesson.id)) for lesson in lessons],
        verified_terms=sorted(find_unsupported_terms("\n".join(lesson.full_text for lesson in lessons), "")),
        **summarize_evidence(lessons, held_out_ids),
    )


def resolve_targets(context: Context, signals: Sequence[Signal]) -> list[Target]:
    """Return the agents of `signals`. A log entry has no harness, so its agent is inferred from its workspace."""
    targets = rank_targets(signal for signal in signals if signal.harness) or rank_targets(signals)
    return [target if target.harness else infer_target(context, Path(target.workspace)) for target in targets]


def collect_signals(lessons: Sequence[Lesson]) -> list[Signal]:
    signals = {signal.id: signal for lesson in lessons for signal in lesson.evidence}
    return sorted(signals.values(), key=lambda signal: (signal.time, signal.id))


def summarize_evidence(lessons: Sequence[Lesson], held_out_ids: Collection[str]) -> dict[str, object]:
    """Return the fields of a proposal that change as its lessons gain evidence."""
    signals = collect_signals(lessons)
    value = _describe_occurrences(signals)
    if instruction_count := sum(bool(lesson.instruction) for lesson in lessons):
        value += f", with {format_count(instruction_count, 'standing instruction')} from you"
    week_count = max(1, (signals[-1].time - signals[0].time) / _WEEK)
    return {
        "evidence": [Evidence.from_signal(signal, signal.id in held_out_ids) for signal in signals],
        "value": f"{value}.",
        "cost_per_week": sum(map(score_lesson, lessons)) / week_count,
    }


def summarize_signals(signals: Sequence[Signal]) -> dict[str, object]:
    """Return the same fields for a skill that has no lesson."""
    value = f"{_describe_occurrences(signals)}." if signals else "It is based on the description alone."
    return {"evidence": list(map(Evidence.from_signal, signals)), "value": value, "cost_per_week": 0}


def _describe_occurrences(signals: Sequence[Signal]) -> str:
    session_count = len({group[0].session for group in group_signals_by_task(signals)})
    return f"Seen in {format_count(count_tasks(signals), 'task')} in {format_count(session_count, 'conversation')}"


def _build_rule(lesson: Lesson, assertion: Assertion | None) -> Rule:
    evidence = [signal.id for signal in lesson.evidence]
    rule = Rule(id=lesson.name, text=lesson.text, said=lesson.instruction, pattern=lesson.id, evidence=evidence)
    if assertion:
        rule.question, rule.check, rule.is_judged = assertion.question, assertion.check, not assertion.check
    return rule
