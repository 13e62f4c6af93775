"""Loads the skill to optimize, with its cases and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from darwin.changes.candidates import Candidate, load_candidate
from darwin.changes.cases import CaseSet, gather_cases, gather_skill_cases, list_lessons_for_skill
from darwin.changes.destinations import require_destinations
from darwin.changes.duplicates import find_archived_skill
from darwin.changes.inventory import find_origin_proposal, find_skill_files
from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Proposal, RevisionProposal, SkillProposal
from darwin.changes.repository import find_proposal
from darwin.changes.repository.journal import list_changes
from darwin.changes.results import has_fallen_short
from darwin.changes.revisions import compute_skill_version
from darwin.changes.sandbox import Sandbox
from darwin.changes.stage import stage_copy
from darwin.errors import InputError
from darwin.evaluation.runners import TrialCase
from darwin.evaluation.statistics import MAX_TRIAL_CASES
from darwin.evaluation.trial import MIN_CASES_FOR_PROOF
from darwin.ledger.context import Context
from darwin.rules.audit import NOT_LOADED_CAUSE_PREFIX
from darwin.settings import Settings
from darwin.signals.records import Signal
from darwin.signals.repository import load_skill_signals
from darwin.skills.edits import MAIN_FILE, SkillTexts, read_skill_texts
from darwin.skills.library import Skill, load_skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.identifiers import compute_short_id, slugify

_MAX_CASES = 3 * MAX_TRIAL_CASES
_MIN_SEEN_CASES = 3


@dataclass(frozen=True)
class OptimizationTarget:
    """A snapshot of a live skill, or of an approved draft that was reverted, with its cases and evidence."""

    name: str
    skill: Skill
    files: list[Path]
    """Each SKILL.md that a change would write."""
    base: str
    """The version hash of `skill`."""
    texts: SkillTexts
    is_draft: bool
    origin: Proposal | None
    """The proposal that created the skill, if Darwin did."""
    cases: CaseSet
    lessons: list[Lesson]
    tags: list[Signal]
    last_change_time: float

    @property
    def not_triggered_signals(self) -> list[Signal]:
        """The evidence that the skill was not loaded for a request that it covers."""
        cited = [signal for lesson in self.lessons if lesson.diagnosis == "not_triggered" for signal in lesson.evidence]
        return cited + [signal for signal in self.cases.evidence if signal.cause.startswith(NOT_LOADED_CAUSE_PREFIX)]

    @property
    def evidence_hash(self) -> str:
        signals = [*self.tags, *(signal for lesson in self.lessons for signal in lesson.evidence)]
        case_ids = sorted(case.id for case in self.cases.trial_cases)
        return compute_short_id("", *case_ids, *(signal.id for signal in signals))

    def is_from_current_version(self, case: TrialCase) -> bool:
        """Return whether this version of the skill produced the recorded output of `case`."""
        signal = case.signal
        if self.is_draft or not signal or signal in self.not_triggered_signals or signal.time < self.last_change_time:
            return False
        return normalize_skill_name(signal.skill) in (self.name.lower(), self.files[0].parent.name.lower())

    def get_sandbox(self, settings: Settings) -> Sandbox:
        return Sandbox.from_name(settings, f"{slugify(self.name, 8)}.{compute_short_id(self.files[0])[:6]}")

    def stage_candidate(self, settings: Settings, texts: SkillTexts) -> Candidate:
        """Replace the sandbox with a copy of the skill that has `texts`."""
        sandbox = self.get_sandbox(settings)
        sandbox.discard()
        stage_copy(settings, sandbox.name, [self.skill.path.parent])
        for name, text in texts.items():
            sandbox.write(name, text)
        candidate = load_candidate(sandbox.directory, self.name, None, [file.parent for file in self.files])
        return replace(candidate, proposal=self.origin, incumbent=None if self.is_draft else self.skill)


def load_optimization_target(context: Context, name: str, paths: Sequence[str | Path] = ()) -> OptimizationTarget:
    """Load the skill or reverted draft `name`. If `paths` is given, search only there."""
    proposal = None if paths else find_proposal(context.ledger, name)
    is_reverted = proposal and proposal.kind == "new_skill" and has_fallen_short(context, proposal)
    is_draft = bool(proposal and is_reverted and (proposal.rules or proposal.checklist))
    is_edit = isinstance(proposal, RevisionProposal | SkillProposal) and proposal.kind == "edit_skill"
    if proposal and is_draft:
        files = [destination.path / MAIN_FILE for destination in require_destinations(context.settings, proposal)]
        if not (skill := find_archived_skill(context.settings, proposal.name)):
            raise InputError(f"The draft of {name} is not in the archive. Rebuild it: darwin sandbox create {name}")
    elif proposal and not (proposal.creates_directory or is_edit):
        raise InputError(f"{proposal.name} is a rule, and only skills are optimized. Edit it manually.")
    else:
        copies = find_skill_files(context, proposal.skill_name if proposal and is_edit else name, paths)
        files = [file for file in copies if compute_skill_version(file) == compute_skill_version(copies[0])]
        skill = load_skill(copies[0])
    if skill.errors:
        raise InputError(f"{skill.path} cannot be optimized: {skill.errors[0]}.")
    origin = proposal if is_draft else find_origin_proposal(context, files[0])
    name, directory = origin.name if origin else skill.name, files[0].parent
    return OptimizationTarget(
        name=name,
        skill=skill,
        files=files,
        base=compute_skill_version(skill.path),
        texts=read_skill_texts(skill.path),
        is_draft=is_draft,
        origin=origin,
        cases=_gather_target_cases(context, name, directory, origin),
        lessons=list_lessons_for_skill(context, name, directory),
        tags=[signal for signal in load_skill_signals(context.ledger, [name]) if signal.is_from_log],
        last_change_time=max(
            (change.time for change in list_changes(context) if change.has_file_in(directory)), default=0
        ),
    )


def _gather_target_cases(context: Context, name: str, directory: Path, origin: Proposal | None) -> CaseSet:
    skill_cases = gather_skill_cases(context, name, directory, _MAX_CASES)
    if not origin:
        return skill_cases
    origin_cases = gather_cases(context, origin, _MAX_CASES)
    # For a task in both sets, the use of the skill takes precedence: it has more information.
    by_id = {case.id: case for case in skill_cases.trial_cases}
    for case in origin_cases.trial_cases:
        by_id.setdefault(case.id, case)
    evidence = origin_cases.evidence + skill_cases.evidence
    return replace(origin_cases, trial_cases=list(by_id.values())[:_MAX_CASES], evidence=evidence)


def split_held_out_cases(cases: list[TrialCase]) -> tuple[list[TrialCase], list[TrialCase]]:
    """Return the seen and the held-out cases. They are interleaved, so that both sets get some of the failures."""
    held_out_count = min(MAX_TRIAL_CASES, max(MIN_CASES_FOR_PROOF, len(cases) // 2), len(cases) - _MIN_SEEN_CASES)
    seen_count = len(cases) - held_out_count
    # The cases of a conversation stay in one set, unless there are too few conversations.
    group_by_session = len({case.session or case.id for case in cases}) >= MIN_CASES_FOR_PROOF + _MIN_SEEN_CASES
    groups: dict[str, list[TrialCase]] = {}
    for case in cases:
        groups.setdefault(case.session if group_by_session and case.session else case.id, []).append(case)
    seen: list[TrialCase] = []
    held_out: list[TrialCase] = []
    for group in groups.values():
        needs_held_out = len(held_out) < held_out_count and len(held_out) * seen_count < len(seen) * held_out_count
        (held_out if needs_held_out else seen).extend(group)
    return seen, held_out[:MAX_TRIAL_CASES]
