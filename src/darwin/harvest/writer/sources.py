"""Resolves the arguments of `darwin create` to a request, and files the skill."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from darwin.changes.destinations import infer_target
from darwin.changes.inventory import list_known_skills
from darwin.changes.proposals import Proposal, rank_targets
from darwin.changes.repository import list_lessons, list_proposals
from darwin.errors import DarwinError, InputError
from darwin.harvest.collection import collect_sources
from darwin.harvest.writer import StepDecorator, require_model, run_in_process, save_written_skill, write_skill
from darwin.harvest.writer.request import (
    SkillRequest,
    build_conversation_request,
    build_lesson_request,
    build_task_signal,
    list_task_openings,
)
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.models.embedding_cache import use_embedding_cache
from darwin.models.similarity import compute_similarity
from darwin.signals.loader import iter_conversations, load_conversations
from darwin.signals.records import Signal
from darwin.signals.repository import FULL_SCOPE, StoredConversation, list_conversations
from darwin.skills.learnings import find_enclosing_workspace
from darwin.skills.safety import scan_text
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.words import compute_coverage, get_stems

MAX_DESCRIPTION_LENGTH = 8000
_MAX_SEARCHED_CONVERSATIONS = 200
_RERANKED_TASK_COUNT = 40
_RELATED_TASK_COUNT = 8


def build_request(
    context: Context, description: str, session: str = "", lesson_id: str = "", workspace: Path | None = None
) -> SkillRequest:
    """With `session` or `lesson_id`, `description` is optional, and narrows the skill. Raise InputError if invalid."""
    description = description.strip()
    _validate_arguments(description, session, lesson_id)
    require_model(context.settings)
    if lesson_id:
        request = _build_stored_lesson_request(context, lesson_id)
        request = replace(request, goal=f"{request.goal}\n\n{description}".strip())
    elif session:
        stored = _find_session(context, session)
        request = build_conversation_request(list(iter_conversations(stored, context.settings.home)), description)
        if not request.evidence:
            raise InputError(f"The conversation {session} has no request that the agent worked on.")
    else:
        request = _build_description_request(context, description, workspace)
    return replace(request, targets=[infer_target(context, workspace)], default_target=None) if workspace else request


def _validate_arguments(description: str, session: str, lesson_id: str) -> None:
    if session and lesson_id:
        raise InputError("Give either a session or a lesson, not both.")
    if not (session or lesson_id or any(map(str.isalnum, description))):
        raise InputError("The description is empty. Describe the job that the skill should do.")
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise InputError(
            f"The description has {len(description):,} characters, and the limit is {MAX_DESCRIPTION_LENGTH:,}."
        )
    if hazard := next(scan_text(description), None):
        raise InputError(f"The description fails the safety scan: {hazard.message}.")


def create_skill(context: Context, request: SkillRequest, step: StepDecorator = run_in_process) -> Proposal:
    proposal = write_skill(context, request, f"create-{uuid4().hex[:8]}", step)
    with get_lock(context.settings, "proposals"):
        return save_written_skill(context, request, proposal)


def _build_stored_lesson_request(context: Context, lesson_id: str) -> SkillRequest:
    stored = list_lessons(context.ledger, "open", "dropped", "closed")
    lessons = [lesson for lesson in stored if lesson_id in (lesson.id, lesson.name) and lesson.evidence]
    if len(lessons) != 1:
        problem = "names several lessons" if lessons else "is not the id of a lesson"
        raise InputError(f"{lesson_id!r} {problem}. `darwin harvest --json` lists their ids.")
    [lesson] = lessons
    for proposal in list_proposals(context.ledger, "pending", "approved", "live"):
        if lesson.id in proposal.lesson_ids and proposal.kind != "memory_rule":
            raise DarwinError(f"The lesson is already in {proposal.name}, which is {proposal.status}.")
    name = normalize_skill_name(lesson.skill)
    named = [skill.path for skill in list_known_skills(context) if name in skill.aliases] if name else []
    request = build_lesson_request(context, lessons)
    own = [path for path in named if path.is_relative_to(request.targets[0].workspace)]
    return replace(request, skill=next(iter(own or named), None))


def _find_session(context: Context, session: str) -> list[StoredConversation]:
    """Return the conversation with the path, id or id prefix `session`, and those of its subagents."""
    if (path := Path(os.path.expanduser(session))).exists():
        matches = list_conversations(context.ledger, collect_sources(context, [path], "all").scope)
    else:
        if not any(stored.session.startswith(session) for stored in list_conversations(context.ledger, FULL_SCOPE)):
            collect_sources(context, since="all")
        matches = [item for item in list_conversations(context.ledger, FULL_SCOPE) if item.session.startswith(session)]
        matches = [stored for stored in matches if stored.session == session] or matches
    sessions = list(dict.fromkeys(stored.session for stored in matches))
    if not sessions:
        raise InputError(f"There is no conversation with the id or the path {session!r}.")
    if len(sessions) > 1:
        raise InputError(
            f"{session!r} matches {len(sessions)} conversations. Give the id of one, such as {sessions[0]}."
        )
    return matches[::-1]


def _build_description_request(context: Context, description: str, workspace: Path | None) -> SkillRequest:
    """Search the conversations of `workspace`, or of the current one. If it is not named and has none, search all."""
    target = infer_target(context, workspace or find_enclosing_workspace(Path.cwd()))
    stored = [stored for stored in list_conversations(context.ledger, FULL_SCOPE) if stored.present]
    local = [conversation for conversation in stored if conversation.workspace == target.workspace]
    if local or workspace:
        return SkillRequest("description", description, [target], _search_tasks(context, description, local))
    related = _search_tasks(context, description, stored)
    return SkillRequest("description", description, [*rank_targets(related), target], related, default_target=target)


def _search_tasks(context: Context, query: str, conversations: Sequence[StoredConversation]) -> list[Signal]:
    """Return the tasks that best match `query`, by their requests, commands and replies."""
    terms, scored = get_stems(query), list[tuple[float, Signal]]()
    for batch in load_conversations(conversations[:_MAX_SEARCHED_CONVERSATIONS], context.settings.home):
        tasks = [(loaded, opening) for loaded in batch for opening in list_task_openings(loaded)]
        for loaded, opening in tasks:
            work = " ".join([*(call.excerpt(200) for call in opening.calls), opening.text[:1000]])
            score = sum(compute_coverage(terms, get_stems(text)) for text in (opening.turn_text[:500], work))
            if score:
                scored.append((score, build_task_signal(loaded, opening)))
        scored = sorted(scored, key=lambda item: -item[0])[:_RERANKED_TASK_COUNT]
    if not scored:
        return []
    with use_embedding_cache(context):
        similarities = compute_similarity([query], [signal.text[:500] for _, signal in scored])[0]
    best = np.argsort(-(similarities + [score for score, _ in scored]), kind="stable")[:_RELATED_TASK_COUNT]
    return sorted({scored[index][1].id: scored[index][1] for index in best}.values(), key=lambda signal: signal.time)
