"""Finds and deletes the rows of conversations that are forgotten, excluded or expired."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from darwin.ledger import Ledger, begin_transaction, is_in, upsert_rows
from darwin.ledger.schema import conversations, events, forgotten, signals, sources


class ConversationOrigin(NamedTuple):
    """The fields of a stored transcript or log that decide whether it is forgotten or excluded."""

    id: int
    path: str
    session: str
    first_event: str
    agent: str
    workspace: str
    directories: list[str]


def list_conversation_origins(ledger: Ledger) -> list[ConversationOrigin]:
    columns = conversations.c["session", "first_event", "agent", "workspace", "directories"]
    query = select(conversations.c.id, sources.c.path, *columns).select_from(conversations.join(sources))
    with ledger.connect() as connection:
        return [ConversationOrigin._make((*row[:-1], row[-1].splitlines())) for row in connection.execute(query)]


def list_event_ids(ledger: Ledger, conversation_ids: Collection[int]) -> list[str]:
    with ledger.connect() as connection:
        return list(connection.scalars(select(events.c.id).where(is_in(events.c.conversation_id, conversation_ids))))


def record_forgotten_keys(ledger: Ledger, keys: Collection[str]) -> None:
    upsert_rows(ledger, forgotten, [{"key": key, "time": time.time()} for key in keys])


def get_last_erasure_time(ledger: Ledger) -> float:
    with ledger.connect() as connection:
        return connection.scalar(select(func.max(forgotten.c.time))) or 0


def erase_conversations(connection: Connection, conversation_ids: Collection[int], cutoff: float) -> set[str]:
    """Delete these conversations, and every signal from before `cutoff`. Return the ids of the deleted signals."""
    is_erased = is_in(signals.c.conversation_id, conversation_ids) | (signals.c.time < cutoff)
    signal_ids = set(connection.scalars(delete(signals).where(is_erased).returning(signals.c.id)))
    connection.execute(delete(conversations).where(is_in(conversations.c.id, conversation_ids)))
    return signal_ids


def erase_source(ledger: Ledger, path: Path) -> None:
    """Delete everything that was read from the file `path`."""
    source_ids = select(sources.c.id).filter_by(path=str(path.resolve()))
    with begin_transaction(ledger) as connection:
        connection.execute(delete(conversations).where(conversations.c.source_id.in_(source_ids)))
