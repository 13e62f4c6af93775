"""Has the skill writer turn candidates into drafts."""

import shlex
import time
from uuid import uuid4

from darwin.changes.proposals import Package, SkillProposal
from darwin.changes.repository import find_unique_name, list_proposals
from darwin.errors import DarwinError, ModelUnavailableError
from darwin.harvest.drafts.provenance import list_lines_to_review
from darwin.harvest.drafts.repository import Draft, delete_draft, list_drafts, list_reserved_names, save_draft
from darwin.harvest.writer import SkillDeclinedError, save_written_skill, write_skill
from darwin.harvest.writer.request import SkillRequest, build_conversation_request
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.models.repository import get_job_usage
from darwin.signals.loader import iter_conversations
from darwin.signals.repository import FULL_SCOPE, StoredConversation, list_conversations
from darwin.skills.edits import MAIN_FILE
from darwin.utils.hashing import hash_session_id
from darwin.utils.records import Record
from darwin.utils.text import format_line

# Hooks run unattended, so no skill that the owner did not request is started after this many model calls in a day.
_MAX_DAILY_CALLS = 10


class WritingResult(Record):
    drafts: list[str] = []
    proposals: list[str] = []
    notices: list[str] = []


def get_daily_job(context: Context) -> str | None:
    """Return the model budget of today's unrequested skills, or None if it is spent."""
    job = f"learn-{time.strftime('%Y-%m-%d')}"
    return job if get_job_usage(context.ledger, job).calls < _MAX_DAILY_CALLS else None


def list_candidates(context: Context) -> list[Draft]:
    """Omit those from whose task a skill has since been proposed, such as by `darwin create`."""
    written = (proposal for proposal in list_proposals(context.ledger) if isinstance(proposal, SkillProposal))
    cited_tasks = {evidence.task for proposal in written for evidence in proposal.evidence}
    return [
        draft
        for draft in list_drafts(context)
        if draft.state == "candidate" and draft.performances[-1].task not in cited_tasks
    ]


def describe_task(request: str) -> str:
    """Return a description that selects one task of a conversation, and asks for its kind of job."""
    return f"The kind of job in my request: {format_line(request, 160)}"


def list_create_commands(context: Context) -> dict[str, str]:
    """Return the command that writes each candidate's skill, by its name."""
    latest = {candidate.name: candidate.performances[-1] for candidate in list_candidates(context)}
    stored = list_conversations(context.ledger, FULL_SCOPE) if latest else []
    sessions = {hash_session_id(conversation.session): conversation.session for conversation in stored}
    commands = {}
    for name, execution in latest.items():
        if session := sessions.get(execution.conversation):
            commands[name] = shlex.join(["darwin", "create", "--session", session, describe_task(execution.request)])
    return commands


def write_candidates(context: Context) -> WritingResult:
    """Write the requested candidates, and then the most repeated and most complex ones within the daily limit."""
    result = WritingResult()

    def get_priority(draft: Draft) -> tuple[bool, int, float]:
        return draft.performances[-1].is_asked_for, draft.times, draft.performances[-1].score

    with get_lock(context.settings, "writing"):
        candidates = list_candidates(context) if context.settings.model else []
        for candidate in sorted(candidates, key=get_priority, reverse=True):
            is_requested = candidate.performances[-1].is_asked_for
            if not (job := f"create-{uuid4().hex[:8]}" if is_requested else get_daily_job(context)):
                break
            try:
                _write_candidate(context, candidate, job, result)
            except ModelUnavailableError as error:
                result.notices.append(f"The candidates wait for the next run. {error}")
                break
            except DarwinError as error:  # A retry on each hook event would repeat the cost.
                _replace_candidate(context, candidate, candidate.model_copy(update={"state": "archived"}))
                if is_requested or not isinstance(error, SkillDeclinedError):
                    result.notices.append(f"{candidate.name}: {error}")
    return result


def _write_candidate(context: Context, candidate: Draft, job: str, result: WritingResult) -> None:
    request = _build_request(context, candidate)
    proposal = write_skill(context, request, job)
    if proposal.kind == "edit_skill":
        if not candidate.performances[-1].is_asked_for:
            raise SkillDeclinedError(f"{proposal.skill_name} already covers it.")
        with get_lock(context.settings, "proposals"):
            result.proposals.append(save_written_skill(context, request, proposal).name)
        return
    name = find_unique_name(proposal.name, list_reserved_names(context, candidate.target))
    files = dict(proposal.written.files)
    files[MAIN_FILE] = files[MAIN_FILE].replace(f"name: {proposal.name}", f"name: {name}", 1)
    package = Package(files=files, outside=list_lines_to_review(files, candidate.performances))
    if checklist := proposal.checklist:
        package.files["checklist.json"] = checklist.model_copy(update={"skill": name}).dump_json()
    draft = candidate.model_copy(update={"name": name, "state": "draft", "package": package})
    if _replace_candidate(context, candidate, draft):
        result.drafts.append(name)


def _build_request(context: Context, candidate: Draft) -> SkillRequest:
    def is_cited(stored: StoredConversation) -> bool:
        return hash_session_id(stored.session) in {execution.conversation for execution in candidate.performances}

    stored = filter(is_cited, list_conversations(context.ledger, FULL_SCOPE))
    conversations = list(iter_conversations(stored, context.settings.home))
    task_ids = {execution.task for execution in candidate.performances}
    evidence = [signal for signal in build_conversation_request(conversations).evidence if signal.task in task_ids]
    if not evidence:
        raise SkillDeclinedError("Its transcript has been deleted.")
    return SkillRequest("conversation", "", [candidate.target], evidence)


def _replace_candidate(context: Context, candidate: Draft, replacement: Draft) -> bool:
    """Return False, and store nothing, if `candidate` was corrected, repeated or forgotten during the model's calls."""
    with get_lock(context.settings, "drafts"):
        if candidate not in list_drafts(context):
            return False
        save_draft(context, replacement)
        if replacement.name != candidate.name:
            delete_draft(context, candidate)
        return True
