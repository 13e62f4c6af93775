"""OpenClaw's SQLite store. The same file holds credentials, so only named tables are selected."""

import io
import sqlite3
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from darwin.harnesses.openclaw.speakers import is_shared_key
from darwin.harnesses.pi import ENTRY_DECODER, Entry
from darwin.transcripts.events import get_nested
from darwin.transcripts.source import MAX_LINE_BYTES, Source, decompress_stream, get_column_names


class StoredSession(NamedTuple):
    id: str
    is_shared: bool
    entries: Iterable[tuple[int, Entry]]


def iter_stored_sessions(source: Source) -> Iterator[StoredSession]:
    with source.open_database() as database:
        shared_sessions = set()
        if "session_windows" in source.tables:
            has_type = "chat_type" in get_column_names(database, "session_windows")
            query = f"SELECT session_id, session_key, {'chat_type' if has_type else 'NULL'} FROM session_windows"
            shared_sessions = {
                session for session, key, kind in database.execute(query) if is_shared_key(key or "", kind)
            }
        for (session,) in database.execute("SELECT DISTINCT session_id FROM transcript_events").fetchall():
            yield StoredSession(session, session in shared_sessions, _iter_row_entries(source, database, session))
        for archived in _iter_archived_sessions(source, database):
            yield archived._replace(is_shared=archived.is_shared or archived.id in shared_sessions)


def _iter_archived_sessions(source: Source, database: sqlite3.Connection) -> Iterator[StoredSession]:
    """Yield the sessions that were reset, deleted or moved to cold storage."""
    for table in sorted(source.tables & {"session_transcript_archives", "session_transcript_cold_archives"}):
        key = "session_key" if "session_key" in get_column_names(database, table) else "''"
        query = f"SELECT session_id, {key}, archive_blob FROM {table} WHERE archive_blob IS NOT NULL"
        for session, session_key, blob in database.execute(query):
            yield StoredSession(session, is_shared_key(session_key, None), _iter_archive_entries(source, session, blob))


def _iter_archive_entries(source: Source, session: str, blob: bytes) -> Iterator[tuple[int, Entry]]:
    try:
        yield from decode_entries(source, source.iter_stream_lines(_open_blob(blob)))
    except OSError as error:
        source.skip(None, f"the archive of session {session} cannot be decompressed: {error}")


def _open_blob(blob: bytes) -> IO[bytes]:
    return decompress_stream(io.BufferedReader(io.BytesIO(blob)))


def decode_entries(source: Source, lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Entry]]:
    for line_number, line in lines:
        entry = source.decode(ENTRY_DECODER, line, line_number)
        # Cold storage wraps each entry in the row that held it.
        if entry and isinstance(wrapped := get_nested(entry.row, "event_json"), str):
            entry = source.decode(ENTRY_DECODER, wrapped.encode(), line_number)
        if entry:
            yield line_number, entry


def _iter_row_entries(source: Source, database: sqlite3.Connection, session: str) -> Iterator[tuple[int, Entry]]:
    zstd_column = "event_zstd" if "event_zstd" in get_column_names(database, "transcript_events") else "NULL"
    query = (
        f"SELECT seq, CAST(event_json AS BLOB), {zstd_column} FROM transcript_events WHERE session_id = ? ORDER BY seq"
    )
    for seq, plain, compressed in database.execute(query, (session,)):
        try:
            data = plain or _open_blob(compressed or b"").read(MAX_LINE_BYTES)
        except OSError as error:
            source.skip(seq, f"the row cannot be decompressed: {error}")
            continue
        if entry := source.decode(ENTRY_DECODER, data, seq):
            yield seq, entry
