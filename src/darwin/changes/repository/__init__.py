"""Stores proposals, decisions and verdicts. Approval is `record_decision`: a compare-and-set on status and digest."""

import json
import time
from collections import defaultdict
from collections.abc import Container
from itertools import chain, count
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from darwin.changes.lessons import Lesson, LessonState
from darwin.changes.proposals import (
    PackageProposal,
    Proposal,
    ProposalStatus,
    RevisionProposal,
    Schedule,
    parse_proposal,
)
from darwin.errors import InputError
from darwin.evaluation.verdict import Verdict
from darwin.ledger import Ledger, begin_transaction
from darwin.ledger.context import Context
from darwin.ledger.schema import answers, decisions, harvests, lesson_evidence, lessons, proposals, verdicts
from darwin.signals.records import Signal
from darwin.utils.redaction import redact

Decision = Literal["approve", "reject"]
# `unasked` is an automatic approval, such as of a proven change to a skill that Darwin created or adopted.
Route = Literal["ui", "command", "report", "unasked"]


def parse_proposal_row(row: Row[Any]) -> Proposal:
    return parse_proposal(json.loads(row.body) | {"status": row.status, "detail": row.detail, "into": row.into})


def serialize_proposal(proposal: Proposal) -> str:
    return proposal.model_dump_json(exclude={"status", "detail", "into"})


def list_proposals(ledger: Ledger, *statuses: ProposalStatus) -> list[Proposal]:
    """Return the proposals with one of `statuses`, or all of them, by descending cost."""
    query = select(proposals).where(proposals.c.status.in_(statuses)) if statuses else select(proposals)
    with ledger.connect() as connection:
        records = [parse_proposal_row(row) for row in connection.execute(query)]
    return sorted(records, key=lambda proposal: (-proposal.cost_per_week, proposal.name))


def get_live_schedules(ledger: Ledger) -> dict[str, Schedule]:
    """Return the approved schedules by skill name. An agent can edit the skill's schedule.json, so it is not read."""
    live = list_proposals(ledger, "live")
    return {
        proposal.name: schedule
        for proposal in live
        if isinstance(proposal, PackageProposal) and (schedule := proposal.package.schedule)
    }


def find_proposal(ledger: Ledger, name_or_id: str) -> Proposal | None:
    key = name_or_id.strip().lower()
    with ledger.connect() as connection:
        row = connection.execute(select(proposals).where((proposals.c.name == key) | (proposals.c.id == key))).first()
    return parse_proposal_row(row) if row else None


def get_proposal(ledger: Ledger, name_or_id: str) -> Proposal:
    if proposal := find_proposal(ledger, name_or_id):
        return proposal
    pending_names = ", ".join(pending.name for pending in list_proposals(ledger, "pending"))
    hint = (
        f"Pending proposals: {pending_names}." if pending_names else "None is pending; `darwin harvest` creates them."
    )
    raise InputError(f"There is no proposal named {name_or_id!r}. {hint}")


def resolve_proposal(ledger: Ledger, name: str) -> Proposal:
    """Return the open proposal `name`, or else the only pending revision of the skill `name`."""
    named = find_proposal(ledger, name)
    revisions = [
        proposal
        for proposal in list_proposals(ledger, "pending")
        if isinstance(proposal, RevisionProposal) and proposal.skill_name.lower() == name.lower()
    ]
    is_open = named and named.status in ("pending", "approved")
    return revisions[0] if len(revisions) == 1 and not is_open else get_proposal(ledger, name)


def save_proposal(ledger: Ledger, proposal: Proposal) -> None:
    """Insert `proposal`, or update it if it is still pending."""
    values = {"name": proposal.name, "digest": proposal.digest, "body": serialize_proposal(proposal)}
    with begin_transaction(ledger) as connection:
        if row := connection.execute(select(proposals).filter_by(id=proposal.id)).first():
            digest = proposal.model_copy(update={"into": row.into}).digest
            # See `_matches_row_digest`.
            values["digest"] = row.digest if digest == parse_proposal_row(row).digest else digest
            connection.execute(update(proposals).filter_by(id=proposal.id, status="pending").values(values))
        else:
            connection.execute(insert(proposals), values | {"id": proposal.id, "status": "pending", "detail": ""})


def replace_proposal(ledger: Ledger, original: Proposal, edited: Proposal, rejected: Proposal | None) -> bool:
    """Store `edited`, and insert `rejected`. Return False unless the stored proposal is `original`, and pending."""
    with begin_transaction(ledger) as connection:
        row = connection.execute(select(proposals).filter_by(id=original.id, status="pending")).first()
        if not row or not _matches_row_digest(row, original.digest):
            return False
        values = {"digest": edited.digest, "body": serialize_proposal(edited), "detail": ""}
        connection.execute(update(proposals).filter_by(id=original.id).values(values))
        if rejected:
            values = {"id": rejected.id, "name": rejected.name, "digest": rejected.digest, "status": "rejected"}
            detail = f"You removed it from {original.name}."
            connection.execute(insert(proposals), values | {"body": serialize_proposal(rejected), "detail": detail})
    return True


def find_unique_name(name: str, used_names: Container[str], *alternatives: str) -> str:
    """Return the first of `name`, `alternatives`, `name-2`, `name-3`, ... that is not in `used_names`."""
    numbered = (f"{name}-{number}" for number in count(2))
    return next(candidate for candidate in chain([name], alternatives, numbered) if candidate not in used_names)


def save_with_unique_name(ledger: Ledger, proposal: Proposal) -> Proposal:
    used_names = {other.name for other in list_proposals(ledger) if other.id != proposal.id}
    proposal.name = find_unique_name(proposal.name, used_names)
    save_proposal(ledger, proposal)
    return proposal


def _matches_row_digest(row: Row[Any], digest: str) -> bool:
    """Return whether `digest` identifies the stored proposal.

    A row filed before digests were SHA-256 keeps its 64-bit digest, which reports, review runs and sandboxes hold,
    until its text or destinations change. That value is compared and never computed, so a collision gains nothing.
    """
    return digest in (parse_proposal_row(row).digest, row.digest)


def matches_digest(ledger: Ledger, proposal: Proposal, digest: str) -> bool:
    """Return whether `digest`, from a review run or a sandbox, was taken from `proposal` as it is now."""
    if digest == proposal.digest:
        return True
    with ledger.connect() as connection:
        row = connection.execute(select(proposals).filter_by(id=proposal.id)).first()
    return row is not None and _matches_row_digest(row, digest) and _matches_row_digest(row, proposal.digest)


def record_decision(
    ledger: Ledger, proposal_id: str, digest: str, decision: Decision, route: Route, note: str = ""
) -> bool:
    """Record `decision`. Return False if the proposal is not pending, or no longer matches `digest`."""
    with begin_transaction(ledger) as connection:
        row = connection.execute(select(proposals).filter_by(id=proposal_id, status="pending")).first()
        if not row or not _matches_row_digest(row, digest):
            return False
        status = "approved" if decision == "approve" else "rejected"
        connection.execute(update(proposals).filter_by(id=proposal_id).values(status=status, detail=""))
        values = {
            "proposal_id": proposal_id,
            "digest": parse_proposal_row(row).digest,
            "decision": decision,
            "route": route,
        }
        connection.execute(insert(decisions), values | {"note": redact(note), "time": time.time()})
    return True


def set_proposal_status(
    ledger: Ledger, proposal_id: str, status: ProposalStatus, detail: str = "", only_from: ProposalStatus | None = None
) -> bool:
    """Return False, and change nothing, if `only_from` is given and is not the current status."""
    query = update(proposals).filter_by(id=proposal_id).values(status=status, detail=detail)
    with begin_transaction(ledger) as connection:
        return bool(connection.execute(query.filter_by(status=only_from) if only_from else query).rowcount)


def set_proposal_workspace(ledger: Ledger, proposal_id: str, into: str | None) -> None:
    with begin_transaction(ledger) as connection:
        row = connection.execute(select(proposals).filter_by(id=proposal_id)).first()
        if row and row.into != into:
            digest = parse_proposal_row(row).model_copy(update={"into": into}).digest
            connection.execute(update(proposals).filter_by(id=proposal_id).values(into=into, digest=digest))


def record_verdict(ledger: Ledger, proposal: Proposal, verdict: Verdict) -> None:
    with begin_transaction(ledger) as connection:
        row = {"proposal_id": proposal.id, "time": time.time(), "body": verdict.model_dump_json()}
        connection.execute(insert(verdicts), row)


def list_verdicts(ledger: Ledger) -> list[tuple[int, str, float, Verdict]]:
    """Return the id, the proposal's name, the time and the verdict of every recorded test, oldest first."""
    query = select(verdicts, proposals.c.name).join(proposals).order_by(verdicts.c.id)
    with ledger.connect() as connection:
        rows = connection.execute(query).all()
    return [(row.id, row.name, row.time, Verdict.model_validate_json(row.body)) for row in rows]


def list_decisions(ledger: Ledger) -> list[dict[str, Any]]:
    """Return every decision's columns and its `proposal` name, oldest first."""
    query = select(decisions, proposals.c.name.label("proposal")).join(proposals).order_by(decisions.c.id)
    with ledger.connect() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]


def get_latest_verdict(ledger: Ledger, proposal: Proposal) -> Verdict | None:
    query = select(verdicts.c.body).filter_by(proposal_id=proposal.id).order_by(verdicts.c.id.desc())
    with ledger.connect() as connection:
        body = connection.scalar(query)
    return Verdict.model_validate_json(body) if body else None


# An answer without a session expires with `keep_days` and is erased by any `forget`, as a proposal's name must be.
_WITHDRAWAL_KEY_PREFIX = "withdrawn "


def record_withdrawal(connection: Connection, proposal_name: str) -> str:
    """Store and return the notice that `keep_days` withdrew a pending proposal. The next report shows it once."""
    key = _WITHDRAWAL_KEY_PREFIX + proposal_name
    notice = f"The pending proposal {proposal_name} was withdrawn, because all its evidence is older than keep_days."
    connection.execute(delete(answers).filter_by(key=key))
    connection.execute(insert(answers), {"key": key, "session": "", "body": notice, "time": time.time()})
    return notice


def pop_withdrawal_notices(ledger: Ledger) -> list[str]:
    statement = delete(answers).where(answers.c.key.startswith(_WITHDRAWAL_KEY_PREFIX)).returning(answers.c.body)
    with begin_transaction(ledger) as connection:
        return sorted(connection.scalars(statement))


def get_last_harvest_time(context: Context) -> float | None:
    with context.ledger.connect() as connection:
        latest: float | None = connection.scalar(select(func.max(harvests.c.time)))
    return latest


def list_lessons(ledger: Ledger, *states: LessonState) -> list[Lesson]:
    """Return the lessons in `states`, or all lessons, with their evidence, ordered by id."""
    condition = [lessons.c.state.in_(states)] if states else []
    evidence_query = select(lesson_evidence).join(lessons).where(*condition)
    evidence: dict[str, list[Signal]] = defaultdict(list)
    with ledger.connect() as connection:
        rows = connection.execute(select(lessons).where(*condition).order_by(lessons.c.id)).all()
        for row in connection.execute(evidence_query.order_by(lesson_evidence.c.time, lesson_evidence.c.id)):
            evidence[row.lesson_id].append(Signal.model_validate_json(row.body))
    return [
        Lesson.model_validate_json(row.body).model_copy(update={"state": row.state, "evidence": evidence[row.id]})
        for row in rows
    ]
