"""Files proposals for the selected lessons, and keeps the pending proposals up to date."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from darwin.changes.duplicates import list_archived_skills
from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Proposal, SkillProposal
from darwin.changes.repository import find_unique_name, list_lessons, list_proposals, save_proposal, set_proposal_status
from darwin.changes.revisions import find_edit_blocker
from darwin.errors import DarwinError
from darwin.harvest.agent_context import load_collection_rules
from darwin.harvest.assertions import select_assertions
from darwin.harvest.code_lessons import find_lessons_by_code
from darwin.harvest.collection import Collection
from darwin.harvest.detection import detect_collection_signals
from darwin.harvest.pipeline import Analysis
from darwin.harvest.proposal_builder import build_rule_proposal, summarize_evidence
from darwin.harvest.ranking import get_group_rank, rank_lessons
from darwin.harvest.repository import record_harvest, save_lessons
from darwin.harvest.selection import is_covered_by, select_lessons
from darwin.harvest.writer import SkillDeclinedError, StepDecorator, run_in_process, save_written_skill, write_skill
from darwin.harvest.writer.request import SkillRequest, build_lesson_request
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.models.repository import ModelUsage, get_job_usage
from darwin.rules.rulebooks import RulebookIndex
from darwin.skills.library import Skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.concurrency import map_concurrently


class RankedLesson(NamedTuple):
    lesson: Lesson
    status: str
    """The proposal that has it, or why none does."""


@dataclass(frozen=True)
class HarvestResult:
    analysis: Analysis
    proposals: tuple[Proposal, ...]
    """A snapshot of the pending proposals for these lessons, including those that earlier harvests filed."""
    lessons: tuple[RankedLesson, ...]
    """The open, established lessons, the most valuable first."""
    usage: ModelUsage


def propose_lessons(
    context: Context, analysis: Analysis, harvest_id: str, step: StepDecorator = run_in_process
) -> HarvestResult:
    """`step` wraps the steps of the skill writer."""
    ledger, rulebooks = context.ledger, load_collection_rules(context, analysis.collection)
    with get_lock(context.settings, "proposals"):
        record_harvest(ledger, harvest_id)
        _update_pending_proposals(ledger, list_lessons(ledger, "open", "closed"))
        failures: dict[str, str] = {}
        while True:  # If a skill is not written, the next lesson in the queue replaces it.
            lessons = list(filter(analysis.contains_lesson, _select_established(list_lessons(ledger, "open"))))
            remaining = [lesson for lesson in lessons if lesson.id not in failures]
            if not (new_failures := _create_proposals(context, rulebooks, remaining, harvest_id, step)):
                break
            failures |= new_failures
        proposals = list_proposals(ledger)
    reasons = select_lessons(remaining, proposals).reasons | failures
    ranked = tuple(RankedLesson(lesson, reasons.get(lesson.id, "")) for lesson in rank_lessons(lessons))

    def list_covered_lessons(proposal: Proposal) -> list[Lesson]:
        return [lesson for lesson in lessons if is_covered_by(lesson, proposal)]

    pending = [proposal for proposal in proposals if proposal.status == "pending" and list_covered_lessons(proposal)]
    pending.sort(key=lambda proposal: get_group_rank(list_covered_lessons(proposal)))
    return HarvestResult(analysis, tuple(pending), ranked, get_job_usage(ledger, harvest_id))


def preview_proposals(context: Context, collection: Collection) -> list[Proposal]:
    """Return the new proposals of a harvest without a model, and file nothing. With a model they cannot be known."""
    if context.settings.model:
        return []
    rulebooks = load_collection_rules(context, collection)
    detect_collection_signals(context, collection, rulebooks)
    lessons = _select_established(find_lessons_by_code(context.ledger, collection.scope, rulebooks))
    proposals = list_proposals(context.ledger)
    archived = list_archived_skills(context.settings, rulebooks, proposals)
    return [
        _draft_rules(context, rulebooks, archived, "", group) for group in select_lessons(lessons, proposals).groups
    ]


def _select_established(lessons: list[Lesson]) -> list[Lesson]:
    return [lesson for lesson in lessons if lesson.state == "open" and lesson.is_established]


def _create_proposals(
    context: Context, rulebooks: RulebookIndex, lessons: Sequence[Lesson], harvest_id: str, step: StepDecorator
) -> dict[str, str]:
    """File the new proposals for `lessons`. Return, by lesson id, why a skill was not written."""
    ledger, proposals = context.ledger, list_proposals(context.ledger)
    archived = list_archived_skills(context.settings, rulebooks, proposals)

    def draft_proposal(group: list[Lesson]) -> tuple[SkillRequest | None, Proposal | DarwinError]:
        if not (request := _build_skill_request(context, rulebooks, group)):
            return None, _draft_rules(context, rulebooks, archived, harvest_id, group)
        try:
            return request, write_skill(context, request, harvest_id, step)
        except DarwinError as error:
            return request, error

    groups, failures = select_lessons(lessons, proposals).groups, dict[str, str]()
    skill_names = {alias for skill in rulebooks.skills.values() for alias in skill.aliases}
    drafts = map_concurrently(draft_proposal, groups, context.settings.workers, "proposals drafted")
    for group, (request, draft) in zip(groups, drafts, strict=True):
        if isinstance(draft, DarwinError):
            failures |= {lesson.id: str(draft) for lesson in group}
            if isinstance(draft, SkillDeclinedError):  # Any other error is retried by the next harvest.
                fields = {"state": "dropped", "reason": str(draft), "harvest": harvest_id}
                stored = (lesson for lesson in lessons if lesson.id in {other.id for other in group})
                save_lessons(ledger, [lesson.model_copy(update=fields) for lesson in stored])
            continue
        draft.harvest = harvest_id
        if request and isinstance(draft, SkillProposal):
            save_written_skill(context, request, draft)
        else:
            draft.name = find_unique_name(draft.name, skill_names | {other.name for other in list_proposals(ledger)})
            save_proposal(ledger, draft)
    return failures


def _build_skill_request(context: Context, rulebooks: RulebookIndex, group: list[Lesson]) -> SkillRequest | None:
    """Return None if `group` becomes rules: without a model, an edit appends them to the skill."""
    skill = _find_skill(rulebooks, [], group[0])
    if group[0].kind != "new_skill" and not (skill and context.settings.model):
        return None
    skill_files = [skill.path for skill in _list_agent_skills(rulebooks, group[0])]
    return build_lesson_request(context, group, skill.path if skill else None, skill_files)


def _list_agent_skills(rulebooks: RulebookIndex, lesson: Lesson) -> list[Skill]:
    locations = {(signal.harness, signal.workspace) for signal in lesson.evidence if signal.agent == lesson.agent}
    return [book.skill for location in sorted(locations) for book in rulebooks.books.get(location, []) if book.skill]


def _find_skill(rulebooks: RulebookIndex, archived: Sequence[Skill], lesson: Lesson) -> Skill | None:
    """Return the skill that an `edit_skill` lesson names: its own agent's copy, or else an archived one."""
    candidates = [*_list_agent_skills(rulebooks, lesson), *archived] if lesson.kind == "edit_skill" else []
    return next((skill for skill in candidates if normalize_skill_name(lesson.skill) in skill.aliases), None)


def _draft_rules(
    context: Context, rulebooks: RulebookIndex, archived: Sequence[Skill], harvest_id: str, group: list[Lesson]
) -> Proposal:
    lessons: list[Lesson] = []
    for lesson in group:  # A rule's name is the id of its assertion, so it must be unique in the proposal.
        name = find_unique_name(lesson.name, {other.name for other in lessons})
        lessons.append(lesson.model_copy(update={"name": name}))
    assertions, held_out_ids = select_assertions(context.settings, lessons, harvest_id)
    skill = _find_skill(rulebooks, archived, lessons[0])
    return build_rule_proposal(context, lessons, assertions, held_out_ids, skill, is_archived=skill in archived)


def _update_pending_proposals(ledger: Ledger, lessons: Sequence[Lesson]) -> None:
    """Add new evidence without changing what the owner decides on, and withdraw a proposal whose cause is fixed."""
    by_id = {lesson.id: lesson for lesson in lessons}
    for proposal in list_proposals(ledger, "pending"):
        cited = [by_id[key] for key in sorted(proposal.lesson_ids) if key in by_id and by_id[key].evidence]
        # A migrated proposal's own lessons never close, but a code extractor's lesson for the same cause does.
        last_time = max((evidence.time for evidence in proposal.evidence), default=0)
        newer = (lesson for lesson in lessons if lesson.closed_time > last_time)
        equivalent = (lesson for lesson in newer if is_covered_by(lesson, proposal))
        if closed := next((lesson for lesson in (*cited, *equivalent) if lesson.state == "closed"), None):
            reason = f"{closed.name}: {closed.reason}"
            set_proposal_status(ledger, proposal.id, "withdrawn", reason, only_from="pending")
        elif isinstance(proposal, SkillProposal) and (reason := find_edit_blocker(proposal)):
            set_proposal_status(ledger, proposal.id, "withdrawn", reason, only_from="pending")
        elif cited and len(cited) == len(proposal.lesson_ids):
            held_out_ids = {evidence.id for evidence in proposal.evidence if evidence.held_out}
            save_proposal(ledger, proposal.model_copy(update=summarize_evidence(cited, held_out_ids)))
