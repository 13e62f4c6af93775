"""A key-value cache for model replies and other small values."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from darwin.ledger import Ledger, is_in, upsert_rows
from darwin.ledger.schema import answers, conversations, signals


class CacheEntry(NamedTuple):
    key: str
    session: str
    """The conversation that the entry was derived from, or an empty string if it may be from any."""
    body: str


def read_cache(ledger: Ledger, keys: Sequence[str]) -> dict[str, str]:
    with ledger.connect() as connection:
        return {row.key: row.body for row in connection.execute(select(answers).where(is_in(answers.c.key, keys)))}


def write_cache(ledger: Ledger, entries: Sequence[CacheEntry]) -> None:
    upsert_rows(ledger, answers, [entry._asdict() | {"time": time.time()} for entry in entries])


def list_cache_keys(ledger: Ledger, sessions: Collection[str], prefix: str) -> list[str]:
    """Return the keys of these sessions that start with `prefix`, without it."""
    query = select(answers.c.key).where(is_in(answers.c.session, sessions), answers.c.key.startswith(prefix))
    with ledger.connect() as connection:
        return [key.removeprefix(prefix) for key in connection.scalars(query)]


def erase_session_cache(connection: Connection, sessions: Collection[str]) -> None:
    """Delete the entries of `sessions`, and those without a session, which may quote any conversation."""
    connection.execute(delete(answers).where(is_in(answers.c.session, [*sessions, ""])))


def erase_expired_cache(connection: Connection, cutoff: float) -> int:
    """Delete the entries that may quote text from before `cutoff`, and return their number."""
    expiring = select(conversations.c.session).join(signals).where(signals.c.time < cutoff)
    ended = select(conversations.c.session).group_by("session").having(func.max(conversations.c.ended) < cutoff)
    is_expired = (answers.c.session != "") & (answers.c.session.in_(expiring) | answers.c.session.in_(ended))
    is_expired |= (answers.c.session == "") & (answers.c.time < cutoff)
    return connection.execute(delete(answers).where(is_expired)).rowcount
