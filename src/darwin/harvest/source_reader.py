"""Parses source files into the rows that the ledger stores, in parallel where that is safe."""

import logging
import os
import signal as os_signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from darwin.harvest.exclusions import Exclusions
from darwin.signals.detectors import detect_scan_signals
from darwin.signals.loader import READ_ERRORS, read_conversations
from darwin.signals.records import Signal, build_note_signal
from darwin.transcripts.events import Conversation, Event
from darwin.transcripts.log_files import is_daily_note, is_log
from darwin.transcripts.rows import EventRow, ParsedConversation, ParsedSource, SignalRow
from darwin.transcripts.source import Source
from darwin.utils.concurrency import current_cluster
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact

# Increment it when a reader or a detector changes, so that existing files are read again.
READER_VERSION = 7

_MAX_BATCH_BYTES = 16 << 20
_MAX_BATCH_FILES = 500
_MAX_WORKERS = 4
_CLUSTER_BUFFER_SIZE = 64
_PROGRESS_INTERVAL = 5

log = logging.getLogger(__name__)


def compute_source_fingerprint(path: Path) -> str:
    """Return a hash that changes whenever the content may have. A live database writes to its -wal file first."""
    values = [READER_VERSION]
    with suppress(OSError):
        for status in map(os.stat, (str(path), f"{path}-wal")):
            values += [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return compute_short_id(*values)


def read_source_batches(
    paths: list[Path], home: Path, explicit_paths: Collection[Path], exclusions: Exclusions
) -> Iterator[list[ParsedSource]]:
    """Yield the parsed `paths` in order, in batches that bound the memory use."""
    read_batch = partial(_read_batch, home, frozenset(explicit_paths), exclusions)
    file_count, log_time = 0, time.monotonic()
    for batch in _map_batches(read_batch, _split_batches(paths)):
        yield batch
        file_count += len(batch)
        if time.monotonic() - log_time > _PROGRESS_INTERVAL:
            log.info("Read %d of %d new or changed files", file_count, len(paths))
            log_time = time.monotonic()


def _split_batches(paths: list[Path]) -> list[list[Path]]:
    batches: list[list[Path]] = []
    size = _MAX_BATCH_BYTES
    for path in paths:
        if size >= _MAX_BATCH_BYTES or len(batches[-1]) >= _MAX_BATCH_FILES:
            batches.append([])
            size = 0
        batches[-1].append(path)
        with suppress(OSError):
            size += path.stat().st_size
    return batches


def _map_batches[Result](read_batch: Callable[[list[Path]], Result], batches: list[list[Path]]) -> Iterator[Result]:
    # A fork is unsafe beside other threads, as in a flow, and on macOS. A spawn would rerun the caller's script.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    worker_count = min(len(os.sched_getaffinity(0)), len(batches), _MAX_WORKERS) if can_fork else 1
    if cluster := current_cluster.get():
        yield from cluster.map(read_batch, batches, buffersize=_CLUSTER_BUFFER_SIZE)
    elif worker_count < 2:
        yield from map(read_batch, batches)
    else:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(worker_count, get_context("fork"), initializer=_initialize_worker) as pool:
            yield from pool.map(read_batch, batches, buffersize=2 * worker_count)


def _initialize_worker() -> None:
    """Leave SIGINT to the parent process, and exit when the parent does."""

    def wait_for_parent(parent_id: int) -> None:
        while os.getppid() == parent_id:
            time.sleep(1)
        os._exit(1)

    os_signal.signal(os_signal.SIGINT, os_signal.SIG_IGN)
    threading.Thread(target=wait_for_parent, args=[os.getppid()], daemon=True).start()


def _read_batch(
    home: Path, explicit_paths: frozenset[Path], exclusions: Exclusions, paths: list[Path]
) -> list[ParsedSource]:
    return [read_source(path, home, path in explicit_paths, exclusions) for path in paths]


def read_source(
    path: Path, home: Path, is_explicit: bool = False, exclusions: Exclusions | None = None
) -> ParsedSource:
    """Parse `path`, and record any error in the result's `skipped`. `is_explicit` means that the owner named it."""
    source, fingerprint = Source(path), compute_source_fingerprint(path)
    conversations: list[ParsedConversation] = []
    try:
        for conversation in _read_conversations(source, home, is_explicit):
            if exclusions and (excluded_path := exclusions.find_accessed_path(conversation)):
                conversation.directories = [*conversation.directories, excluded_path]
            conversations.append(_build_conversation_rows(conversation, source))
    except READ_ERRORS as error:
        source.skip(None, f"it cannot be read: {getattr(error, 'strerror', None) or error}")
        fingerprint = "retry"  # A lock or a permission error may be transient.
    except Exception as error:  # An unexpected format in one file must not stop the scan.
        source.skip(None, f"its reader failed with {type(error).__name__}")
    return ParsedSource(str(path), fingerprint, conversations, source.skipped)


def _read_conversations(source: Source, home: Path, is_explicit: bool) -> Iterator[Conversation]:
    """Yield the conversations of a transcript, or one that holds the notes of a log."""
    if is_log(source.path) or is_daily_note(source.path):
        from darwin.skills.learnings.notes import read_notes

        if (conversation := read_notes(source.path)).notes:
            yield conversation
    else:
        yield from read_conversations(source, home, is_explicit)


def _build_conversation_rows(conversation: Conversation, source: Source) -> ParsedConversation:
    events, rows = conversation.events, list(_build_event_rows(conversation.events))
    signals = detect_scan_signals(conversation)
    signals += [build_note_signal(note, conversation, source.modified) for note in conversation.notes]
    # The rows of a harness's log must survive its rotation. The rows of the owner's log are replaced by an edit.
    first_event = events[0].id if events else signals[0].id if conversation.harness else ""
    identity = READER_VERSION, conversation.agent, conversation.workspace
    return ParsedConversation(
        conversation.session,
        conversation.harness,
        conversation.agent,
        conversation.workspace,
        first_event=first_event,
        last_event=events[-1].id if events else "",
        ended=max((event.time or 0 for event in events), default=source.modified),
        digest=compute_short_id(*identity, len(rows), rows[-1]) if rows else "",
        events=rows,
        signals=[build_signal_row(signal, source.path) for signal in signals],
        directories=conversation.directories,
    )


def _build_event_rows(events: list[Event]) -> Iterator[EventRow]:
    """A result's row repeats the tool and action of its call, so that no query needs the call id."""
    calls: dict[str, tuple[str, str]] = {}
    for index, event in enumerate(events):
        if event.kind == "call" and event.call_id:
            calls[event.call_id] = redact(event.tool), event.action
        tool, action = calls.get(event.call_id, ("", ""))
        seconds, skill = event.time or 0, event.skill and redact(event.skill)
        yield index, event.id, event.kind, event.speaker, event.line, seconds, tool, action, event.outcome, skill


def build_signal_row(signal: Signal, path: Path) -> SignalRow:
    signal.path = signal.path or str(path)
    return signal.id, signal.kind, signal.time, signal.model_dump_json(exclude_defaults=True)
