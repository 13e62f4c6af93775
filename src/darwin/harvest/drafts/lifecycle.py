"""Proposes the drafts that agents use, and archives the unused ones."""

import time
from typing import NamedTuple
from uuid import uuid4

from darwin.changes.manual import approve_and_build
from darwin.changes.proposals import PackageProposal, Proposal
from darwin.changes.repository import Route, find_proposal, get_proposal, save_proposal, set_proposal_status
from darwin.changes.results import ChangeResult
from darwin.errors import DarwinError
from darwin.harvest.drafts.complexity import build_success_evidence, is_successful_task
from darwin.harvest.drafts.repository import Draft, delete_draft, get_draft_directory, list_drafts, save_draft
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.signals.loader import iter_conversations
from darwin.signals.repository import list_skill_conversations
from darwin.signals.tasks import group_tasks
from darwin.skills.library import parse_skill
from darwin.utils.text import format_count, format_line

_MIN_USE_COUNT = 3
_MAX_UNUSED_DAYS = 7


class ProcessedDrafts(NamedTuple):
    proposed: list[str]
    promoted: list[str]
    archived: list[str]
    notices: list[str]


def process_drafts(context: Context) -> ProcessedDrafts:
    result = ProcessedDrafts([], [], [], [])
    with get_lock(context.settings, "drafts"):
        for candidate in list_drafts(context):
            if not candidate.package.files and _is_expired(candidate):
                delete_draft(context, candidate)
        drafts = [draft for draft in list_drafts(context) if draft.is_available]
        _count_uses(context, {draft.name: draft for draft in drafts if draft.state == "draft"})
        for draft in drafts:
            if draft.state == "proposed":
                _sync_state(context, draft)
            elif len(draft.uses) >= _MIN_USE_COUNT:
                _advance_draft(context, draft, result)
            else:
                if _is_expired(draft):
                    draft.state = "archived"
                    result.archived.append(draft.name)
                save_draft(context, draft)
    return result


def _is_expired(draft: Draft) -> bool:
    return time.time() - draft.active > _MAX_UNUSED_DAYS * 86400


def _count_uses(context: Context, drafts: dict[str, Draft]) -> None:
    stored = list_skill_conversations(context.ledger, drafts) if drafts else []
    for loaded in iter_conversations(stored, context.settings.home):
        for task_id, task in group_tasks(loaded.exchanges).items():
            for draft in (drafts[name] for exchange in task for name in exchange.skills if name in drafts):
                draft.uses.pop(task_id, None)  # A correction may have come since it was counted.
                if turn := task[0].turn:
                    draft.active = max(draft.active, turn.time or 0)
                if turn and turn.speaker != "sender" and is_successful_task(task) and len(task[0].calls) > 1:
                    draft.uses[task_id] = build_success_evidence(loaded, task[0])


def _advance_draft(context: Context, draft: Draft, result: ProcessedDrafts) -> None:
    proposal = propose_draft(context, draft)
    # External content always needs review, even with `auto_promote`.
    if context.settings.auto_promote and not draft.package.outside:
        try:
            if _approve_draft(context, draft, proposal, "unasked").outcome == "untested":
                result.promoted.append(draft.name)
                return
        except DarwinError as error:
            set_proposal_status(context.ledger, proposal.id, "approved", str(error), only_from="approved")
            result.notices.append(str(error))
    result.proposed.append(proposal.name)


def _sync_state(context: Context, draft: Draft) -> None:
    proposal = get_proposal(context.ledger, draft.proposal_id)
    if proposal.status not in ("pending", "approved"):
        draft.state = "live" if proposal.status == "live" else "archived"
        save_draft(context, draft)


def propose_draft(context: Context, draft: Draft) -> Proposal:
    skill = parse_skill(get_draft_directory(context.settings, draft.name), draft.package.files["SKILL.md"])
    evidence = [execution.evidence for execution in draft.performances if execution.evidence]
    extracted = f"Extracted from {format_count(draft.times, 'task')}, and used successfully in {len(draft.uses)}."
    proposal = PackageProposal(
        id=draft.proposal_id or uuid4().hex[:16],
        name=draft.name,
        kind="new_skill",
        targets=[draft.target],
        trigger=f"When this fits: {format_line(skill.description, 300).rstrip('.')}",
        evidence=[*evidence, *draft.uses.values()],
        value=extracted if draft.performances else "Written and submitted by the agent.",
        cost_per_week=len(draft.uses),
        package=draft.package,
    )
    with get_lock(context.settings, "proposals"):
        earlier = find_proposal(context.ledger, draft.name)
        if earlier and earlier.id != proposal.id:
            if earlier.status != "pending" or not isinstance(earlier, PackageProposal):
                raise DarwinError(f"There is already a proposal named {draft.name}, which is {earlier.status}.")
            proposal.id = earlier.id  # It was filed by an interrupted run.
        save_proposal(context.ledger, proposal)
    draft.state, draft.proposal_id = "proposed", proposal.id
    save_draft(context, draft)
    return proposal


def promote_draft(context: Context, draft: Draft) -> ChangeResult:
    """Propose, approve and build `draft`, whatever its use count."""
    with get_lock(context.settings, "drafts"):
        if draft.state == "live":
            raise DarwinError(f"{draft.name} is already live.")
        if not draft.package.files:
            raise DarwinError(f"{draft.name} has no text yet. `darwin drafts list` shows the command that writes it.")
        stored = find_proposal(context.ledger, draft.proposal_id)
        proposal = stored if stored and stored.owner_edits else propose_draft(context, draft)
        return _approve_draft(context, draft, proposal, "command")


def _approve_draft(context: Context, draft: Draft, proposal: Proposal, route: Route) -> ChangeResult:
    result = approve_and_build(context, proposal, route)
    _sync_state(context, draft)
    return result
