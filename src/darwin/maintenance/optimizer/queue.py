"""Ranks the skills to optimize by the evidence against them."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from darwin.changes.cases import list_skill_lessons
from darwin.changes.lessons import Lesson
from darwin.changes.repository import list_proposals
from darwin.changes.repository.journal import list_changes
from darwin.changes.repository.skills import list_marked_paths
from darwin.changes.results import has_fallen_short
from darwin.changes.revisions import compute_skill_version
from darwin.errors import DarwinError
from darwin.evaluation.verdict import Verdict
from darwin.harnesses import load_harnesses
from darwin.ledger.context import Context
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.optimizer.records import TARGET_PASS_RATE
from darwin.maintenance.optimizer.repository import list_optimizations
from darwin.maintenance.optimizer.target import OptimizationTarget
from darwin.rules.audit import BROKEN, NOT_LOADED_CAUSE_PREFIX
from darwin.signals.records import Signal
from darwin.signals.repository import load_signals_by_kind
from darwin.skills.learnings import REGISTRY_CAUSE_PREFIX
from darwin.skills.library import load_skills
from darwin.skills.search import match_skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.text import format_line

# A tag was written on purpose, so it weighs as much as 3 violations, or 10 points below the target pass rate.
_TAG_WEIGHT, _POINT_WEIGHT = 3, 0.3
_LESSON_TASK_WEIGHT = 2
_SEVERITY_WEIGHTS = {"low": 1, "medium": 3, "high": 6, "critical": 12}


@dataclass
class QueueEntry:
    name: str
    by_rule: dict[str, list[Signal]] = field(default_factory=lambda: defaultdict(list))
    tags: list[Signal] = field(default_factory=list)
    """Lines marked `[DARWIN: name]` in the agents' logs."""
    errors: list[Signal] = field(default_factory=list)
    """Open entries of an error-registry.json."""
    lessons: list[Lesson] = field(default_factory=list)
    """Open lessons about the skill, with only the evidence since its last change."""
    shortfall: str = ""
    """Why the draft was reverted. Empty for a live skill."""
    score: float | None = None
    never_loads: bool = False

    @property
    def violations(self) -> list[Signal]:
        return [signal for signals in self.by_rule.values() for signal in signals]

    @property
    def not_loaded_count(self) -> int:
        return sum(signal.cause.startswith(NOT_LOADED_CAUSE_PREFIX) for signal in self.violations)

    @property
    def priority(self) -> float:
        points_below_target = 0 if self.score is None else max(0, 100 * (TARGET_PASS_RATE - self.score))
        severities = (error.cause.removeprefix(REGISTRY_CAUSE_PREFIX) for error in self.errors)
        return (
            _LESSON_TASK_WEIGHT * sum(lesson.task_count for lesson in self.lessons)
            + sum(_SEVERITY_WEIGHTS.get(severity, _TAG_WEIGHT) for severity in severities)
            + len(self.violations)
            + _TAG_WEIGHT * (len(self.tags) + bool(self.shortfall) + self.never_loads)
            + _POINT_WEIGHT * points_below_target
        )


def build_optimization_queue(context: Context, signals: list[Signal] | None = None) -> list[QueueEntry]:
    """Return the entries by priority. `signals` defaults to the violations since each skill's last change."""
    change_times = _get_change_times(context)
    if signals is None:
        violations = load_signals_by_kind(context.ledger, "violation")
        signals = [signal for signal in violations if signal.time >= change_times.get(signal.skill.lower(), 0)]
    queue: dict[str, QueueEntry] = {}

    def get_entry(name: str) -> QueueEntry:
        return queue.setdefault(name.lower(), QueueEntry(name))

    for signal in signals:
        # Memory files have the same name in every workspace, so the agent tells them apart.
        name = f"{signal.skill} of {signal.agent}" if signal.skill.endswith(".md") else signal.skill
        if signal.cause.startswith(REGISTRY_CAUSE_PREFIX):
            get_entry(signal.skill or _infer_skill_name(signal)).errors.append(signal)
        elif signal.kind == "violation" and signal.is_from_log:
            get_entry(name).tags.append(signal)
        elif signal.kind == "violation" and signal.cause.startswith((BROKEN, NOT_LOADED_CAUSE_PREFIX)):
            get_entry(name).by_rule[signal.rule].append(signal)
    for lesson in list_skill_lessons(context):
        name = normalize_skill_name(lesson.skill)
        if evidence := [signal for signal in lesson.evidence if signal.time >= change_times.get(name, 0)]:
            get_entry(name).lessons.append(lesson.model_copy(update={"evidence": evidence}))
    for proposal in list_proposals(context.ledger, "reverted", "pending"):
        is_optimizable = proposal.rules or (proposal.kind == "new_skill" and proposal.checklist)
        if is_optimizable and has_fallen_short(context, proposal):
            get_entry(proposal.name).shortfall = proposal.detail
    for name, score in _load_latest_scores(context).items():
        if score < TARGET_PASS_RATE or name.lower() in queue:
            get_entry(name).score = score
    for name, watch in {watch.name: watch for watch in list_watches(context.ledger)}.items():
        if watch.never_loads and watch.stands:
            get_entry(name).never_loads = True
    return sorted(queue.values(), key=lambda entry: (-entry.priority, entry.name))


def _get_change_times(context: Context) -> dict[str, float]:
    """Return the time of the last change by lower-case name. An edit counts for its skill, whatever its own name."""
    return {
        name.lower(): change.time
        for change in list_changes(context)
        for name in (change.name, *(path.parent.name for path in change.paths if path.name == "SKILL.md"))
    }


def _infer_skill_name(signal: Signal) -> str:
    """Return the workspace skill that matches a registry entry, or the start of the entry's text if none does."""
    skills = load_skills({Path(signal.workspace, harness.skills_folder) for harness in load_harnesses().values()})
    match = match_skill(signal.text, [skill for skill in skills if not skill.errors])
    return match.name if match else format_line(signal.text, 80)


def _load_latest_scores(context: Context) -> dict[str, float]:
    """Return the last measured pass rate of each live skill."""
    scores = {}
    for change in list_changes(context):
        is_skill_change = change.purpose == "edit" or change.created_skills
        if change.is_active and change.metadata.verdict and is_skill_change:
            trial = Verdict.model_validate_json(change.metadata.verdict).trial
            if trial and not trial.is_invalid:
                scores[change.name] = trial.compute_pass_rate("changed")
    for state in list_optimizations(context.ledger):
        if state.result and state.result.score is not None and compute_skill_version(state.file) == state.base:
            scores[state.result.name] = state.result.score
    return scores


def require_optimization_due(context: Context, target: OptimizationTarget) -> None:
    """Raise DarwinError if a queued `target` is pinned, has no new evidence, or has an edit that is being watched."""
    if target.files[0] in list_marked_paths(context, "pinned"):
        raise DarwinError("It is pinned.")
    history = list_optimizations(context.ledger, target.files[0])
    if not history or not (last := history[-1]).result:
        return
    watch = next(reversed(list_watches(context.ledger, target.name)), None)
    if watch and watch.never_loads and not last.was_missed:
        return
    if last.evidence == target.evidence_hash:
        raise DarwinError("There is no new evidence since it was last optimized.")
    if last.result.proposal and watch and watch.proposal_id == last.id and watch.is_collecting_data:
        raise DarwinError("Its last edit is still being watched.")
