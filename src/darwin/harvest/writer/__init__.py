"""The skill writer: template -> evidence -> draft -> check -> critique -> check -> repair -> backtest."""

import logging
from collections.abc import Callable
from typing import Any

from darwin.changes.destinations import list_skill_logs
from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Proposal, SkillProposal
from darwin.changes.repository import find_unique_name, list_proposals, save_proposal
from darwin.errors import DarwinError, InputError
from darwin.harnesses import find_existing_workspace
from darwin.harvest.repository import save_lessons
from darwin.harvest.writer.brief import Brief, build_brief, find_closest_skills
from darwin.harvest.writer.checks import CheckResult, backtest_proposal, check_draft
from darwin.harvest.writer.replies import CritiqueReply, SkillDraft
from darwin.harvest.writer.request import SkillRequest
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.settings import Settings
from darwin.skills.edits import MAIN_FILE, get_redacted_bodies
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text, format_line

type StepDecorator = Callable[[Callable[..., Any]], Callable[..., Any]]
"""Wraps each step of the writer. The flows pass the decorator that makes it a Prefect task."""

log = logging.getLogger(__name__)


class SkillDeclinedError(DarwinError):
    """The model declined to write the skill, or it still failed a check after the repair round."""


def require_model(settings: Settings) -> None:
    if not settings.model:
        raise InputError("Writing a skill needs a model: run `darwin init`, or set DARWIN_MODEL.")


def run_in_process[Function](function: Function) -> Function:
    return function


def write_skill(
    context: Context, request: SkillRequest, job: str, step: StepDecorator = run_in_process
) -> SkillProposal:
    """Return the checked proposal for `request`, without filing it. `job` names the model budget.

    Raise SkillDeclinedError, or ModelError if the model gives no usable reply. Replies are cached.
    """
    require_model(context.settings)
    brief = step(build_brief)(context, request, step(find_closest_skills)(context, request))
    log.info("Writing a skill with %s", context.settings.model)
    draft = _require_accepted(step(draft_skill)(context, brief, job))
    result = step(check_draft)(context, brief, draft)
    log.info("Reviewing the draft of %s", draft.name)
    draft = _require_accepted(step(critique_skill)(context, brief, draft, result, job))
    if (result := step(check_draft)(context, brief, draft)).errors:
        log.info("Repairing %s: %s", draft.name, redact("; ".join(result.errors)))
        draft = _require_accepted(step(repair_skill)(context, brief, draft, result, job))
        if errors := step(check_draft)(context, brief, draft).errors:
            raise SkillDeclinedError(f"The skill failed its checks after one repair: {redact('; '.join(errors))}.")
    proposal: SkillProposal = step(backtest_proposal)(context, brief, draft, job)
    return proposal


def save_written_skill(context: Context, request: SkillRequest, proposal: SkillProposal) -> Proposal:
    """Store `proposal` under a free name, or return the identical one that is pending. Hold the `proposals` lock.

    If `request` has no lesson, one is stored for the cited tasks, since a trial takes its cases from the ledger.
    """
    stored = {other.id: other for other in list_proposals(context.ledger)}
    while identical := stored.get(proposal.id):
        if identical.status == "pending":
            return identical
        proposal.id = compute_short_id(proposal.id)
    name, written = find_unique_name(proposal.name, {other.name for other in stored.values()}), proposal.written
    if proposal.kind == "new_skill" and written.checklist:
        written.files[MAIN_FILE] = written.files[MAIN_FILE].replace(f"name: {proposal.name}", f"name: {name}", 1)
        written.checklist.skill = name
    proposal.name = name
    evidence = [signal for signal in request.evidence if signal.id in proposal.case_signal_ids]
    if evidence and not request.lessons:
        fields = {"id": proposal.id, "name": name, "text": f"{proposal.trigger}.", "skill": proposal.skill_name}
        lesson = Lesson(kind="new_skill", evidence=evidence, **fields)  # It is a job, also if the proposal is an edit.
        written.lessons = [lesson.id]
        save_lessons(context.ledger, [lesson])
    save_proposal(context.ledger, proposal)
    return proposal


def _require_accepted(draft: SkillDraft) -> SkillDraft:
    if draft.action == "decline":
        raise SkillDeclinedError(f"No skill was written. {format_line(redact(draft.reason), 500)}".strip())
    return draft


def draft_skill(context: Context, brief: Brief, job: str) -> SkillDraft:
    return Model(context.settings, job).query_with_cache("write_skill", SkillDraft, **_get_variables(brief))


def critique_skill(context: Context, brief: Brief, draft: SkillDraft, result: CheckResult, job: str) -> SkillDraft:
    variables = _get_variables(brief) | _get_draft_variables(draft, result)
    return Model(context.settings, job).query_with_cache("critique_skill", CritiqueReply, **variables).revision or draft


def repair_skill(context: Context, brief: Brief, draft: SkillDraft, result: CheckResult, job: str) -> SkillDraft:
    variables = _get_variables(brief) | _get_draft_variables(draft, result)
    return Model(context.settings, job).query_with_cache("repair_skill", SkillDraft, **variables)


def _get_variables(brief: Brief) -> dict[str, object]:
    request = brief.request
    templates = {
        template.skill.name: {
            "description": template.skill.description,
            "files": {
                name: clip_text(text, brief.max_text_length)
                for name, text in get_redacted_bodies(template.texts).items()
            },
        }
        for template in brief.templates
    }
    return {
        "source": request.source,
        "goal": redact(request.goal),
        "is_edit": request.skill is not None,
        "harness": request.targets[0].harness,
        "logs": list_skill_logs(find_existing_workspace(request.targets[0].workspace)),
        "evidence": brief.evidence.text,
        "requests": {
            number: format_line(signal.request, 160)
            for number, signals in brief.evidence.tasks.items()
            for signal in signals
            if signal.case and signal.case.asked_by == "owner"
        },
        "instructions": brief.instructions,
        "feedback": brief.feedback,
        "templates": templates,
        "other_skills": [f"{skill.name}: {format_line(skill.description)}" for skill in brief.listed_skills],
    }


def _get_draft_variables(draft: SkillDraft, result: CheckResult) -> dict[str, object]:
    fields = draft.model_dump_json(indent=1, exclude_defaults=True, exclude={"body"})
    return {
        "fields": fields,
        "body": draft.body,
        "problems": [redact(text) for text in result.errors + result.warnings],
    }
