"""Stores lessons, their evidence, and the keys of the digest segments that a model has read."""

import json
import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from darwin.changes.lessons import Lesson
from darwin.changes.proposals import parse_proposal
from darwin.ledger import Ledger, begin_transaction, is_in, upsert_rows
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.schema import (
    conversations,
    events,
    extracted_segments,
    harvests,
    lesson_evidence,
    lessons,
    proposals,
)
from darwin.signals.records import Signal, Step
from darwin.signals.repository import Scope
from darwin.transcripts.commands import get_action
from darwin.utils.identifiers import compute_short_id


def list_lesson_ids(ledger: Ledger) -> set[str]:
    with ledger.connect() as connection:
        return set(connection.scalars(select(lessons.c.id)))


def save_lessons(
    ledger: Ledger,
    updated: Sequence[Lesson],
    removed_ids: Collection[str] = (),
    segment_sessions: Mapping[str, str] | None = None,
) -> None:
    """In one transaction, replace `updated`, delete `removed_ids`, and mark the keys of `segment_sessions` as read."""
    replaced_ids = {*removed_ids, *(lesson.id for lesson in updated)}
    with begin_transaction(ledger) as connection:
        connection.execute(delete(lessons).where(is_in(lessons.c.id, replaced_ids)))
        for lesson in updated:
            body = lesson.model_dump_json(exclude={"state", "evidence"})
            connection.execute(insert(lessons), {"id": lesson.id, "state": lesson.state, "body": body})
            if rows := {signal.id: _build_evidence_row(lesson, signal) for signal in lesson.evidence}:
                connection.execute(insert(lesson_evidence), list(rows.values()))
        if segment_sessions:
            connection.execute(delete(extracted_segments).where(is_in(extracted_segments.c.key, segment_sessions)))
            segments = [{"key": key, "session": session} for key, session in segment_sessions.items()]
            connection.execute(insert(extracted_segments), segments)


def _build_evidence_row(lesson: Lesson, signal: Signal) -> dict[str, object]:
    body = signal.model_dump_json(exclude_defaults=True)
    return {"lesson_id": lesson.id, "id": signal.id, "session": signal.session, "time": signal.time, "body": body}


def list_extracted_keys(ledger: Ledger) -> set[str]:
    with ledger.connect() as connection:
        return set(connection.scalars(select(extracted_segments.c.key)))


def list_extracted_sessions(ledger: Ledger) -> set[str]:
    """Return the sessions of which a model has read at least one segment."""
    with ledger.connect() as connection:
        return set(connection.scalars(select(extracted_segments.c.session).distinct()))


def record_harvest(ledger: Ledger, harvest_id: str) -> None:
    upsert_rows(ledger, harvests, [{"id": harvest_id, "time": time.time()}], replace=False)


def count_results_since(ledger: Ledger, failure: Signal, call: Step) -> tuple[int, int]:
    """Return how many calls like `call` succeeded, and how many failed, for the agent of `failure` after it."""
    is_same_call = events.c.action == get_action(call.text) if call.access == "shell" else events.c.tool == call.tool
    query = (
        select(events.c.outcome, func.count(events.c.id.distinct()))
        .join(conversations)
        .where(conversations.c.agent == failure.agent, events.c.time > failure.time, is_same_call)
        .group_by(events.c.outcome)
    )
    with ledger.connect() as connection:
        counts = dict(connection.execute(query).all())
    return counts.get("ok", 0), counts.get("failed", 0)


def erase_lessons(
    connection: Connection, sessions: Collection[str], cutoff_time: float, evidence_ids: Collection[str]
) -> set[str]:
    """Delete the evidence from `sessions`, from before `cutoff_time` or in `evidence_ids`, and return its ids.

    The wording of a lesson may come from an erased session. So an undecided lesson that cites one is deleted whole,
    and its other sessions are read again. A decided lesson outlasts expired evidence, so that a rejection holds.
    """
    evidence = lesson_evidence.c
    decided = connection.scalars(select(proposals.c.body).where(proposals.c.status != "pending"))
    decided_ids = {key for body in decided for key in parse_proposal(json.loads(body)).lesson_ids}
    is_hidden = is_in(evidence.session, sessions) | is_in(evidence.id, evidence_ids)
    citing = select(evidence.lesson_id).where(is_hidden)
    citing_ids = set(connection.scalars(citing))
    is_deleted, kept_ids = is_in(evidence.lesson_id, citing_ids - decided_ids), decided_ids - citing_ids
    sessions_to_read = {*sessions, *connection.scalars(select(evidence.session).where(is_deleted))}
    connection.execute(delete(extracted_segments).where(is_in(extracted_segments.c.session, sessions_to_read)))
    is_erased = is_deleted | is_hidden | (evidence.time < cutoff_time)
    _erase_quoted_text(connection, is_erased)
    erased_ids = set(connection.scalars(delete(lesson_evidence).where(is_erased).returning(evidence.id)))
    if sessions or erased_ids:
        is_unsupported = lessons.c.id.not_in(select(evidence.lesson_id)) & ~is_in(lessons.c.id, kept_ids)
        connection.execute(delete(lessons).where(is_unsupported | (lessons.c.state == "dropped")))
    return erased_ids


def _erase_quoted_text(connection: Connection, is_erased: ColumnElement[bool]) -> None:
    """From each lesson with evidence that matches `is_erased`, remove the summary and any quote of that evidence."""
    query = select(lessons.c.id, lessons.c.body, lesson_evidence.c.body).join(lesson_evidence).where(is_erased)
    erased: dict[str, Lesson] = {}
    for lesson_id, lesson_body, signal_body in connection.execute(query).all():
        lesson = erased.get(lesson_id) or Lesson.model_validate_json(lesson_body)
        is_quoted = lesson.instruction in Signal.model_validate_json(signal_body).text
        erased[lesson_id] = lesson.model_copy(
            update={"problem": "", "instruction": "" if is_quoted else lesson.instruction}
        )
    for lesson_id, lesson in erased.items():
        body = lesson.model_dump_json(exclude={"state", "evidence"})
        connection.execute(update(lessons).filter_by(id=lesson_id).values(body=body))


def load_resume_time(ledger: Ledger, scope: Scope) -> float:
    """Return the time of the earliest segment that the last harvest of these paths left unread, or infinity."""
    key = _get_resume_key(scope)
    return float(read_cache(ledger, [key]).get(key, "inf"))


def save_resume_time(ledger: Ledger, scope: Scope, resume_time: float) -> None:
    write_cache(ledger, [CacheEntry(_get_resume_key(scope), "", str(resume_time))])


def _get_resume_key(scope: Scope) -> str:
    return f"resume {compute_short_id('', *sorted(scope.roots))}"
