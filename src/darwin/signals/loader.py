"""Parses transcripts into conversations, and loads stored conversations again for the text that the ledger omits."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from darwin.harnesses import load_harnesses
from darwin.signals.records import Signal
from darwin.signals.repository import StoredConversation
from darwin.signals.tasks import Exchange, split_exchanges
from darwin.transcripts.events import Conversation, Event
from darwin.transcripts.source import Source

# What `read_conversations` raises for a missing, locked or corrupt file.
READ_ERRORS = (OSError, ValueError, sqlite3.Error)

_BATCH_EVENT_COUNT = 60_000
_TRANSCRIPT_KEY = re.compile(rb'"(?:role|messages|history|session_?[iI]d)"')


@dataclass
class LoadedConversation:
    stored: StoredConversation
    conversation: Conversation
    exchanges: list[Exchange]
    signals: list[Signal] = field(default_factory=list)


def iter_conversations(conversations: Iterable[StoredConversation], home: Path) -> Iterator[LoadedConversation]:
    return chain.from_iterable(load_conversations(conversations, home))


def load_conversations(conversations: Iterable[StoredConversation], home: Path) -> Iterator[list[LoadedConversation]]:
    """Yield the conversations that are still on disk, in batches that bound the memory use."""
    by_path: dict[str, dict[tuple[str, str], StoredConversation]] = defaultdict(dict)
    for stored in conversations:
        by_path[stored.path][stored.session, stored.first_event] = stored
    batch, event_count = [], 0
    for path, by_key in by_path.items():
        try:
            source = Source(Path(path), sessions=frozenset(session for session, _ in by_key))
            for conversation in read_conversations(source, home):
                if conversation.events and (key := (conversation.session, conversation.events[0].id)) in by_key:
                    batch.append(LoadedConversation(by_key[key], conversation, split_exchanges(conversation)))
                    event_count += len(conversation.events)
                if event_count >= _BATCH_EVENT_COUNT:
                    yield batch
                    batch, event_count = [], 0
        except READ_ERRORS:
            continue  # The signals from the scan remain valid, and the next scan reports the error.
    if batch:
        yield batch


def read_conversations(source: Source, home: Path, is_explicit: bool = False) -> Iterator[Conversation]:
    """Yield the conversations of a transcript, without Darwin's own requests.

    A file of an unknown format is added to `source.skipped` if it resembles a transcript, or if `is_explicit` says
    that the owner named it.
    """
    if harness := next((harness for harness in load_harnesses().values() if harness.recognises(source)), None):
        for conversation in harness.read(source):
            conversation.events = _remove_darwin_events(conversation, home)
            if conversation.events or conversation.notes:
                conversation.fill_missing_times(source.modified)
                yield conversation
    elif is_explicit or ".jsonl" in source.path.name or _is_damaged_transcript(source):
        source.skip(None, _describe_unknown_format(source))


def _is_damaged_transcript(source: Source) -> bool:
    start = source.start.replace(b"\0", b"")
    is_database = source.path.suffix in (".sqlite", ".db") and source.start and not source.tables
    is_unreadable = source.document_error or start != source.start
    return bool(is_database or (is_unreadable and ".json" in source.path.name and _TRANSCRIPT_KEY.search(start)))


def _describe_unknown_format(source: Source) -> str:
    if not source.start.strip():
        return "it is empty"
    if source.start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "it is in UTF-16; save it as UTF-8"
    if source.tables or (not source.document_error and any(source.head())):
        return "it is not in the format of any known harness"
    return source.document_error or "it holds neither JSON nor a database"


def _remove_darwin_events(conversation: Conversation, home: Path) -> list[Event]:
    """A harness that serves as Darwin's model records Darwin's requests as the owner's."""
    if f"{conversation.workspace}{os.sep}".startswith(f"{home}{os.sep}"):
        return []
    events, is_from_darwin = [], False
    for event in conversation.events:
        if event.kind == "message" and event.speaker != "agent":
            is_from_darwin = event.has_own_run_marker
        if not is_from_darwin:
            events.append(event)
    return events
