"""Stores parsed sources, and the signals that the detectors found in them."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, Table, bindparam, delete, func, insert, select, update

from darwin.ledger import Ledger, begin_transaction, is_in, upsert_rows
from darwin.ledger.schema import conversations, events, forgotten, signals, sources
from darwin.signals.repository import StoredConversation
from darwin.transcripts.rows import ParsedSource, SignalRow


class DetectionResult(NamedTuple):
    conversation: StoredConversation
    studied: str
    exercised: set[str]
    signals: list[SignalRow]


def store_sources(ledger: Ledger, batch: Sequence[ParsedSource]) -> None:
    """Store `batch` in one transaction.

    A conversation that grew replaces its stored version. One with a new first event is stored in addition.
    """
    with begin_transaction(ledger) as connection:
        source_ids = _upsert_sources(connection, batch)
        _mark_excluded(connection, batch, source_ids)
        pending = {
            (source_ids[source.path], parsed.session, parsed.first_event): parsed
            for source in batch
            for parsed in source.conversations
        }
        is_in_batch = is_in(conversations.c.source_id, source_ids.values())
        unchanged_ids, replaced_ids = [], []
        for row in connection.execute(select(conversations).where(is_in_batch)).all():
            key = row.source_id, row.session, row.first_event
            if key in pending and row.digest and row.digest == pending[key].digest:
                unchanged_ids.append(row.id)  # It keeps its signals.
                del pending[key]
            elif key in pending:
                replaced_ids.append(row.id)
        is_unchanged = is_in(conversations.c.id, unchanged_ids)
        connection.execute(update(conversations).where(is_in_batch).values(present=False))
        connection.execute(update(conversations).where(is_unchanged).values(present=True))
        connection.execute(delete(conversations).where(is_in(conversations.c.id, replaced_ids)))

        first_id = (connection.scalar(select(func.max(conversations.c.id))) or 0) + 1
        conversation_rows, event_rows, signal_rows = [], [], []
        for row_id, ((source_id, *_), parsed) in enumerate(pending.items(), first_id):
            fields = msgspec.structs.astuple(parsed)[:8]
            conversation_rows.append((row_id, source_id, *fields, True, "", "", "\n".join(parsed.directories)))
            event_rows += [(row_id, *event) for event in parsed.events]
            signal_rows += [(row_id, *signal) for signal in parsed.signals]
        _insert_tuples(connection, conversations, conversation_rows)
        _insert_tuples(connection, events, event_rows)
        _insert_tuples(connection, signals, signal_rows)


def store_detection_results(ledger: Ledger, results: Sequence[DetectionResult]) -> None:
    with begin_transaction(ledger) as connection:
        for stored, studied, exercised, rows in results:
            # This matches no row if another process has replaced the conversation.
            statement = update(conversations).filter_by(id=stored.id, digest=stored.digest)
            if connection.execute(statement.values(studied=studied, exercised=" ".join(sorted(exercised)))).rowcount:
                connection.execute(delete(signals).filter_by(conversation_id=stored.id))
                _insert_tuples(connection, signals, [(stored.id, *row) for row in rows])


def load_forgotten_keys(ledger: Ledger) -> set[str]:
    """Return the hashes that identify the forgotten and excluded sessions."""
    with ledger.connect() as connection:
        return set(connection.scalars(select(forgotten.c.key)))


def store_exclusion_keys(ledger: Ledger, keys: Collection[str]) -> None:
    # A later time would mark the reports as outdated, although nothing has been erased yet.
    upsert_rows(ledger, forgotten, [{"key": key, "time": 0} for key in keys])


def detach_sessions(ledger: Ledger, is_excluded: Callable[[str], bool]) -> None:
    """Keep the stored conversations of excluded sessions from being analyzed, until the next erasure deletes them."""
    with begin_transaction(ledger) as connection:
        sessions = list(filter(is_excluded, connection.scalars(select(conversations.c.session).distinct())))
        statement = update(conversations).where(is_in(conversations.c.session, sessions))
        ids = connection.scalars(statement.values(present=False, digest="").returning(conversations.c.id)).all()
        connection.execute(delete(signals).where(is_in(signals.c.conversation_id, ids)))


def _upsert_sources(connection: Connection, batch: Sequence[ParsedSource]) -> dict[str, int]:
    """Return the id of each source by its path."""
    rows = [
        {"path": source.path, "fingerprint": source.fingerprint, "skipped": msgspec.to_builtins(source.skipped)}
        for source in batch
    ]
    query = select(sources.c.path, sources.c.id).where(sources.c.path.in_([source.path for source in batch]))
    ids = dict(connection.execute(query).all())
    if updated_rows := [row | {"key": ids[row["path"]]} for row in rows if row["path"] in ids]:
        connection.execute(update(sources).where(sources.c.id == bindparam("key")), updated_rows)
    if new_rows := [row for row in rows if row["path"] not in ids]:
        connection.execute(insert(sources), new_rows)
    return dict(connection.execute(query).all())


def _mark_excluded(connection: Connection, batch: Sequence[ParsedSource], source_ids: dict[str, int]) -> None:
    """Record why a stored conversation is now excluded, so that the next erasure finds it."""
    for source in batch:
        for parsed in source.excluded:
            statement = update(conversations).filter_by(source_id=source_ids[source.path], session=parsed.session)
            marked = statement.values(directories="\n".join(parsed.directories)).returning(conversations.c.id)
            connection.execute(delete(signals).where(signals.c.conversation_id.in_(connection.scalars(marked).all())))


def _insert_tuples(connection: Connection, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
    """Pass `rows` directly to the driver, because converting them to dicts takes longer than inserting them."""
    if rows:
        connection.exec_driver_sql(str(insert(table).compile(connection)), list(rows))
