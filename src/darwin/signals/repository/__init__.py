"""Queries the stored conversations, events and signals."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Select, func, literal, or_, select, true

from darwin.ledger import Ledger, is_in
from darwin.ledger.schema import conversations, events, lesson_evidence, signals, sources
from darwin.signals.records import Signal
from darwin.transcripts.events import FAILURE_OUTCOMES
from darwin.transcripts.source import SkippedInput

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Scope:
    """The source paths and the time window that a query covers. Empty `roots` cover every path."""

    roots: tuple[Path, ...]
    start: float | None = None
    excluded_sources: tuple[str, ...] = ()

    def build_source_filter(self) -> ColumnElement[bool]:
        if not self.roots:
            return true()
        prefixes = [os.path.join(root, "") for root in self.roots]
        is_below = [func.substr(sources.c.path, 1, len(prefix)) == prefix for prefix in prefixes]
        is_root = sources.c.path.in_([str(root) for root in self.roots])
        return or_(is_root, *is_below) & sources.c.path.not_in(self.excluded_sources)

    def build_filter(self, time: ColumnElement[float]) -> ColumnElement[bool]:
        return self.build_source_filter() if self.start is None else self.build_source_filter() & (time >= self.start)


FULL_SCOPE = Scope(roots=())
_IS_HUMAN_TURN = events.c.speaker.in_(("owner", "sender"))
_IS_FAILED_CALL = (events.c.kind == "result") & events.c.outcome.in_(FAILURE_OUTCOMES)
_IS_REACTION = signals.c.kind.in_(("correction", "request", "success"))
# A text search, because PostgreSQL's JSON functions reject a document that contains \u0000.
_HAS_SKILL = signals.c.body.contains('"skill":"')


class ScanCounts(NamedTuple):
    sessions: int
    human_turns: int
    tool_calls: int
    tool_failures: int
    older_sessions: int


class StoredConversation(NamedTuple):
    id: int
    path: str
    session: str
    first_event: str
    harness: str
    agent: str
    workspace: str
    ended: float
    digest: str
    present: bool
    studied: str
    """The detectors and rules that its signals were computed with."""
    exercised: str
    """The ids of the rules that applied to it, separated by spaces."""


class SkillLoad(NamedTuple):
    skill: str
    session: str
    workspace: str
    time: float


def load_fingerprints(ledger: Ledger, scope: Scope) -> dict[str, str]:
    with ledger.connect() as connection:
        rows = connection.execute(select(sources.c.path, sources.c.fingerprint).where(scope.build_source_filter()))
        return {row.path: row.fingerprint for row in rows}


def list_skipped(ledger: Ledger, scope: Scope) -> list[SkippedInput]:
    query = select(sources.c.skipped).where(scope.build_source_filter()).order_by(sources.c.path)
    with ledger.connect() as connection:
        return [SkippedInput(**fields) for skipped in connection.scalars(query) for fields in skipped]


def count_events(ledger: Ledger, scope: Scope) -> ScanCounts:
    """Count what the files hold now. A copied event has the id of its original, so it counts once."""

    def count_distinct(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(events.c.id.distinct()).filter(condition)

    totals = (
        select(
            count_distinct(_IS_HUMAN_TURN),
            count_distinct(events.c.kind == "call"),
            count_distinct(_IS_FAILED_CALL),
        )
        .select_from(events.join(conversations).join(sources))
        .where(conversations.c.present, scope.build_filter(events.c.time))
    )
    end_times = (
        select(func.min(conversations.c.harness + conversations.c.session), func.max(conversations.c.ended))
        .join(sources)
        .where(conversations.c.present, conversations.c.last_event != "", scope.build_source_filter())
        .group_by(conversations.c.last_event)
    )
    with ledger.connect() as connection:
        sessions = connection.execute(end_times).all()
        recent = {session for session, ended in sessions if scope.start is None or ended >= scope.start}
        turns, calls, failures = connection.execute(totals).one()
    return ScanCounts(len(recent), turns, calls, failures, len({session for session, _ in sessions} - recent))


def list_event_times(ledger: Ledger, scope: Scope) -> tuple[list[float], list[float]]:
    """Return the times of the human turns and of the failed calls that `count_events` counts."""
    query = (
        select(func.min(events.c.time))
        .select_from(events.join(conversations).join(sources))
        .where(conversations.c.present, scope.build_filter(events.c.time))
        .group_by(events.c.id)
    )
    with ledger.connect() as connection:
        turn_times = list(connection.scalars(query.where(_IS_HUMAN_TURN)))
        return turn_times, list(connection.scalars(query.where(_IS_FAILED_CALL)))


def load_signals(ledger: Ledger, scope: Scope) -> list[Signal]:
    return _query_signals(ledger, scope.build_filter(signals.c.time))


def load_signals_without_transcript(ledger: Ledger, scope: Scope, read_sessions: Collection[str]) -> list[Signal]:
    """Return the signals of logs, and those of conversations that no file holds any more, except `read_sessions`."""
    copies = conversations.alias()
    present_sessions = select(copies.c.session).where(copies.c.present)
    is_deleted = ~conversations.c.present & conversations.c.session.not_in(present_sessions)
    is_deleted &= ~is_in(conversations.c.session, read_sessions)
    is_log = conversations.c.last_event == ""
    return _query_signals(ledger, scope.build_filter(signals.c.time) & (is_log | is_deleted))


def load_signals_by_id(ledger: Ledger, ids: Collection[str]) -> list[Signal]:
    """Return the signals with these ids, oldest first. A lesson's copy outlasts, and overrides, a conversation's."""
    with ledger.connect() as connection:
        bodies = connection.scalars(select(lesson_evidence.c.body).where(is_in(lesson_evidence.c.id, ids))).all()
    loaded = [*_query_signals(ledger, is_in(signals.c.id, ids)), *map(Signal.model_validate_json, bodies)]
    return sorted({signal.id: signal for signal in loaded}.values(), key=lambda signal: (signal.time, signal.id))


def load_agent_reactions(ledger: Ledger, agents: Collection[str]) -> list[Signal]:
    return _query_signals(ledger, _IS_REACTION & is_in(conversations.c.agent, agents))


def load_skill_reactions(ledger: Ledger, names: Collection[str]) -> list[Signal]:
    return [signal for signal in _query_signals(ledger, _IS_REACTION & _HAS_SKILL) if signal.skill in names]


def load_signals_by_kind(ledger: Ledger, kind: str) -> list[Signal]:
    return _query_signals(ledger, signals.c.kind == kind)


def load_requests_since(ledger: Ledger, start: float) -> list[Signal]:
    """Return one signal for each task that the owner requested."""
    loaded = _query_signals(ledger, signals.c.time >= start)
    return list({signal.task: signal for signal in loaded if signal.case and signal.case.asked_by == "owner"}.values())


def load_skill_signals(ledger: Ledger, names: Collection[str]) -> list[Signal]:
    """Return the reactions, violations and log tags for these skills, ignoring letter case."""
    mentions = (signals.c.body.icontains(json.dumps(name, ensure_ascii=False)[1:], autoescape=True) for name in names)
    # A plugin's skill is loaded as `plugin:name`.
    suffixes = tuple(f":{name}".lower() for name in names)
    candidates = _query_signals(ledger, _HAS_SKILL & or_(*mentions))
    return [signal for signal in candidates if f":{signal.skill}".lower().endswith(suffixes)]


def _query_signals(ledger: Ledger, condition: ColumnElement[bool]) -> list[Signal]:
    # Of several copies of a signal, the one from the latest conversation that is still on disk is used.
    query = (
        select(signals.c.id, signals.c.body)
        .select_from(signals.join(conversations).join(sources))
        .where(condition)
        .order_by(conversations.c.present, conversations.c.ended, sources.c.path, conversations.c.id)
    )
    with ledger.connect() as connection:
        bodies = {row.id: row.body for row in connection.execute(query)}
    loaded = [Signal.model_validate_json(body) for body in bodies.values()]
    return sorted(loaded, key=lambda signal: (signal.time, signal.path, signal.line, signal.id))


def load_event_frame(ledger: Ledger, scope: Scope) -> pd.DataFrame:
    """Return one row per event, including copies. Times are Unix timestamps."""
    import pandas as pd

    columns = conversations.c.session, conversations.c.harness, conversations.c.agent, conversations.c.workspace
    query: Select[Any] = (
        select(*events.columns, *columns, sources.c.path)
        .select_from(events.join(conversations).join(sources))
        .where(scope.build_filter(conversations.c.ended))
        .order_by(events.c.conversation_id, events.c.position)
    )
    with ledger.connect() as connection:
        return pd.read_sql(query, connection)


def list_conversations(ledger: Ledger, scope: Scope) -> list[StoredConversation]:
    """Return the conversations in `scope`, latest first, without logs."""
    return _query_conversations(ledger, scope.build_filter(conversations.c.ended))


def list_skill_conversations(ledger: Ledger, names: Collection[str]) -> list[StoredConversation]:
    # A plugin's skill is loaded as `plugin:name`.
    is_named = or_(*(literal(":").concat(events.c.skill).iendswith(f":{name}", autoescape=True) for name in names))
    conversation_ids = select(events.c.conversation_id).where(events.c.skill != "", is_named)
    return _query_conversations(ledger, conversations.c.present & conversations.c.id.in_(conversation_ids))


def list_skill_loads(ledger: Ledger) -> list[SkillLoad]:
    """Return the last load of each skill in each conversation."""
    columns = events.c.skill, conversations.c.session, conversations.c.workspace
    query = select(*columns, func.max(events.c.time)).join(conversations).where(events.c.skill != "").group_by(*columns)
    with ledger.connect() as connection:
        return [SkillLoad(*row) for row in connection.execute(query)]


def _query_conversations(ledger: Ledger, condition: ColumnElement[bool]) -> list[StoredConversation]:
    columns = [sources.c.path if name == "path" else conversations.c[name] for name in StoredConversation._fields]
    query = (
        select(*columns)
        .select_from(conversations.join(sources))
        .where(condition, conversations.c.last_event != "")
        .order_by(conversations.c.ended.desc(), conversations.c.id)
    )
    with ledger.connect() as connection:
        return [StoredConversation(*row) for row in connection.execute(query)]
