"""Selects the cases that a change is tested on. They stay in the ledger, since skill directories get published."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from darwin.changes.files import read_optional_bytes
from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Proposal, RuleProposal, SkillProposal
from darwin.changes.repository import list_lessons, list_proposals
from darwin.changes.repository.journal import list_changes
from darwin.changes.repository.skills import list_manual_requests
from darwin.errors import DarwinError
from darwin.evaluation.backtest import HeldOutCase
from darwin.evaluation.runners import TrialCase
from darwin.evaluation.statistics import MAX_TRIAL_CASES
from darwin.evaluation.trial import CaseKind
from darwin.harnesses import find_existing_workspace, load_harnesses
from darwin.ledger.context import Context
from darwin.signals.loader import iter_conversations
from darwin.signals.records import Case, Output, Signal, signal_at
from darwin.signals.repository import (
    list_skill_conversations,
    load_agent_reactions,
    load_signals_by_id,
    load_skill_signals,
)
from darwin.signals.turns import build_exchange_case
from darwin.skills.library import Skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.identifiers import compute_short_id
from darwin.utils.words import is_similar_request

MIN_CASE_COUNT = 3
_MAX_PRAISED_CASES = 2
_MAX_RECENT_SIGNALS = 500


@dataclass(frozen=True)
class CaseSet:
    trial_cases: list[TrialCase]
    mistakes: list[Case] = field(default_factory=list)
    held_out: list[HeldOutCase] = field(default_factory=list)
    evidence: list[Signal] = field(default_factory=list)


def gather_cases(context: Context, proposal: Proposal, limit: int = MAX_TRIAL_CASES) -> CaseSet:
    """Return the cases that the rules of `proposal` cite, and up to `limit` trial cases."""
    ledger = context.ledger
    cited = load_signals_by_id(ledger, proposal.case_signal_ids)
    mistakes = [signal for signal in cited if signal.case]
    if (
        proposal.rules
        and proposal.checklist
        and (task_count := len({signal.task for signal in mistakes})) < MIN_CASE_COUNT
    ):
        raise DarwinError(
            f"{proposal.name} needs {MIN_CASE_COUNT} real cases, and the ledger has {task_count}. Harvest again."
        )
    held_out_ids = {evidence.id for evidence in proposal.evidence if evidence.held_out}
    held_out = [signal for signal in mistakes if signal.id in held_out_ids]
    praised = load_signals_by_id(ledger, proposal.praised if isinstance(proposal, RuleProposal) else [])
    # Without a checklist there is no trial, so similar tasks are not needed.
    agents = {target.agent for target in proposal.targets}
    reactions = load_agent_reactions(ledger, agents) if proposal.checklist else []
    recent = [signal for signal in reactions if signal.case][-_MAX_RECENT_SIGNALS:]
    requests = {signal.request for signal in mistakes}
    similar = [signal for signal in recent if any(is_similar_request(signal.request, request) for request in requests)]
    signals_by_kind: dict[CaseKind, list[Signal]] = {
        "held out": held_out,
        "went well": praised[-_MAX_PRAISED_CASES:],
        "seen": mistakes,
        "similar": similar[::-1],
    }
    workspace = find_existing_workspace(proposal.into or proposal.targets[0].workspace)
    assertions = proposal.checklist.assertions if proposal.checklist else []
    backtest_cases = [
        HeldOutCase(signal.case, [assertion.id for assertion in assertions if signal.id in assertion.evidence])
        for signal in held_out + praised
        if signal.case
    ]
    trial_cases = _select_trial_cases(context, proposal.name, signals_by_kind, workspace, limit)
    if isinstance(proposal, SkillProposal):
        trial_cases += [
            TrialCase(compute_short_id(text), "synthetic", Case(request=text, output=Output()), workspace=workspace)
            for text in proposal.written.synthetic_requests
        ]
    return CaseSet(trial_cases, [signal.case for signal in mistakes if signal.case], backtest_cases, cited)


def gather_skill_cases(context: Context, name: str, directory: Path, limit: int = MAX_TRIAL_CASES) -> CaseSet:
    """Return up to `limit` tasks that the skill's lessons cite, that loaded it, or that called for it."""
    names = {name, directory.name}
    signals = load_skill_signals(context.ledger, names)[::-1] + _load_skill_uses(context, names, 2 * limit)
    signals = [signal for signal in signals if not _has_different_skill(signal, directory)]
    cited = [signal for lesson in list_lessons_for_skill(context, name, directory) for signal in lesson.evidence[::-1]]
    praised = [signal for signal in signals if signal.case and signal.case.praised and signal.kind == "success"]
    failures = [signal for kind in ("correction", "violation") for signal in signals if signal.kind == kind]
    signals_by_kind: dict[CaseKind, list[Signal]] = {
        "went well": praised[:_MAX_PRAISED_CASES],
        "seen": cited + failures,
        "similar": signals,
    }
    trial_cases = _select_trial_cases(context, name, signals_by_kind, _find_workspace(directory), limit)
    return CaseSet(_mark_held_out(context, directory, trial_cases), evidence=cited + signals)


def list_skill_requests(context: Context, skill: Skill) -> list[str]:
    """Return the owner's requests among the trial cases of `skill`."""
    cases = gather_skill_cases(context, skill.name, skill.path.parent).trial_cases
    return [trial_case.case.request for trial_case in cases if trial_case.case.asked_by == "owner"]


def list_skill_lessons(context: Context) -> list[Lesson]:
    """Return the established, open lessons in which a skill was ignored, harmful or not triggered.

    A lesson is excluded if the owner rejected or undid its proposal.
    """
    declined = list_proposals(context.ledger, "rejected", "undone")
    declined_ids = {lesson_id for proposal in declined for lesson_id in proposal.lesson_ids}
    return [
        lesson
        for lesson in list_lessons(context.ledger, "open")
        if lesson.skill and lesson.diagnosis != "missing" and lesson.is_established and lesson.id not in declined_ids
    ]


def list_lessons_for_skill(context: Context, name: str, directory: Path) -> list[Lesson]:
    """Return the lessons about the skill in `directory`, without evidence about other skills of the same name."""
    return [
        lesson.model_copy(update={"evidence": evidence})
        for lesson in list_skill_lessons(context)
        if normalize_skill_name(lesson.skill) in (name.lower(), directory.name.lower())
        and (evidence := [signal for signal in lesson.evidence if not _has_different_skill(signal, directory)])
    ]


def _mark_held_out(context: Context, directory: Path, cases: list[TrialCase]) -> list[TrialCase]:
    """Mark as held out the recorded tasks that are later than the last proposal applied to the skill in `directory`."""
    changes = (change for change in list_changes(context) if change.is_active and change.metadata.proposal_id)
    change_time = max((change.time for change in changes if change.has_file_in(directory)), default=-1)
    return [
        replace(case, kind="held out")
        if case.signal and case.kind != "went well" and case.signal.time > change_time
        else case
        for case in cases
    ]


def _find_workspace(directory: Path) -> Path | None:
    """Return the workspace that contains the skill `directory`, or None for a user-level skill."""
    libraries = (harness.skills_folder for harness in load_harnesses().values())
    depth = max((len(Path(library).parts) for library in libraries if directory.parent.match(library)), default=0)
    return directory.parents[depth] if depth and directory.parents[depth] != Path.home() else None


def _has_different_skill(signal: Signal, directory: Path) -> bool:
    """Return whether the workspace of `signal` has another skill with the name of the one in `directory`."""
    harness, workspace = load_harnesses().get(signal.harness), find_existing_workspace(signal.workspace)
    other = workspace / harness.skills_folder / directory.name if harness and workspace else directory
    return other.is_dir() and read_optional_bytes(other / "SKILL.md") != read_optional_bytes(directory / "SKILL.md")


def _load_skill_uses(context: Context, names: set[str], limit: int) -> list[Signal]:
    """Return the tasks that loaded the skill, newest first. One with no feedback has no stored signal."""
    stored = list_skill_conversations(context.ledger, names)[:limit]
    lowercase_names, signals = {name.lower() for name in names}, []
    for loaded in iter_conversations(stored, context.settings.home):
        for exchange in loaded.exchanges:
            skills = lowercase_names & set(map(normalize_skill_name, exchange.skills))
            if skills and exchange.turn and exchange.turn_text and exchange.reply and not exchange.is_correction:
                case, task_id = build_exchange_case(exchange, exchange.output), exchange.task_id
                signal = signal_at(exchange.turn, loaded.conversation, "request", task_id, exchange.turn_text, case)
                path = signal.path or loaded.stored.path
                signals.append(signal.model_copy(update={"skill": min(skills), "path": path}))
    return sorted(signals, key=lambda signal: -signal.time)


def _select_trial_cases(
    context: Context, name: str, signals_by_kind: dict[CaseKind, list[Signal]], workspace: Path | None, limit: int
) -> list[TrialCase]:
    """Return one case per task: held-out cases up to half of `limit`, then manual cases, then the rest in order."""
    manual_cases = [
        TrialCase(compute_short_id(request), "yours", Case(request=request, output=Output()), workspace=workspace)
        for request in list_manual_requests(context, name)
    ]
    cases: dict[str, TrialCase] = {}
    for kind, signals in signals_by_kind.items():
        for signal in signals:
            # A third party's request must never drive an agent that can act.
            if signal.case and (signal.case.asked_by != "sender" or context.settings.runner == "replay"):
                case = TrialCase(signal.task, kind, signal.case, signal.session, workspace, signal)
                cases.setdefault(signal.task, case)
    held_out = [case for case in cases.values() if case.kind == "held out"][: limit // 2]
    return list({case.id: case for case in [*held_out, *manual_cases, *cases.values()]}.values())[:limit]
