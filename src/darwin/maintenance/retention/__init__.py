"""Applies `forget`, `exclude` and `keep_days` to the ledger, the logs and the reports."""

import logging
import operator
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from darwin.errors import InputError
from darwin.harvest.collection import collect_sources
from darwin.harvest.retention_policy import RetentionPolicy, get_retention_cutoff
from darwin.ledger import SQLITE_FILE_NAME, Ledger
from darwin.ledger.context import Context
from darwin.signals.repository import FULL_SCOPE, list_conversations
from darwin.signals.repository.erasure import get_last_erasure_time, record_forgotten_keys
from darwin.utils.hashing import hash_session_id

if TYPE_CHECKING:
    from darwin.maintenance.retention.erasure import ErasureResult

_MIN_PREFIX_LENGTH = 8

log = logging.getLogger(__name__)


class ForgetResult(NamedTuple):
    session: str
    remaining_files: dict[str, str]
    """Each file that may still have text from the conversation, with the reason that it was kept."""


def forget_conversation(context: Context, identifier: str) -> ForgetResult:
    """Erase a conversation and never read it again. `identifier` is a session id, a prefix of one, or a path."""
    from darwin.maintenance.retention.files import list_remaining_files

    identifier = identifier.strip()
    if (path := Path(os.path.realpath(os.path.expanduser(identifier)))).is_file():
        collect_sources(context, [path], "all")
    session, first_events = _find_session(context.ledger, identifier, path) or (identifier, set())
    if first_events:
        hashes = {hash_session_id(key) for key in (session, *first_events) if key}
        for ledger_context in _list_ledger_contexts(context):
            record_forgotten_keys(ledger_context.ledger, hashes)
    elif hash_session_id(identifier) not in RetentionPolicy(context).forgotten:
        raise InputError(f"Darwin has no conversation {identifier!r}. Give a transcript's path or a session id.")
    failed_logs = _erase_all_ledgers(context, RetentionPolicy(context)).failed_logs
    remaining = dict.fromkeys(map(str, failed_logs), "a log that could not be changed")
    return ForgetResult(session, remaining | list_remaining_files(context, session, get_report_cutoff(context)))


def enforce_retention(context: Context) -> list[str]:
    """Apply `exclude`, `keep_days` and earlier `forget`s. Return a notice for each proposal that expired.

    Without any of these it makes one query, so every command and flow can start with it.
    """
    policy = RetentionPolicy(context)
    return _erase_all_ledgers(context, policy).notices if policy.exclusions or policy.forgotten or policy.cutoff else []


def get_report_cutoff(context: Context) -> float:
    """Return the time before which a report or a review form may quote erased text."""
    return max(get_retention_cutoff(context.settings), get_last_erasure_time(context.ledger))


def _find_session(ledger: Ledger, identifier: str, path: Path) -> tuple[str, set[str]] | None:
    """Return the one session that `identifier` or `path` matches, and the first event of each of its transcripts."""
    conversations = list_conversations(ledger, FULL_SCOPE)
    matches_id = str.startswith if len(identifier) >= _MIN_PREFIX_LENGTH else operator.eq
    sessions = {
        stored.session
        for stored in conversations
        if stored.path == str(path) or matches_id(stored.session.lower(), identifier.lower())
    }
    if not sessions:
        return None
    session, *others = [identifier] if identifier in sessions else sorted(sessions)
    if others:
        raise InputError(
            f"{identifier!r} matches {len(sessions)} conversations, such as {session} and {others[0]}. Give one id."
        )
    return session, {stored.first_event for stored in conversations if stored.session == session}


def _erase_all_ledgers(context: Context, policy: RetentionPolicy) -> ErasureResult:
    # These import most of the library, which a command with nothing to erase must not wait for.
    from darwin.maintenance.retention.erasure import erase_ledger
    from darwin.maintenance.retention.files import remove_reports

    result, *_ = [erase_ledger(ledger_context, policy) for ledger_context in _list_ledger_contexts(context)]
    for directory in result.directories:
        shutil.rmtree(context.settings.home / directory, ignore_errors=True)
    remove_reports(context, get_report_cutoff(context))
    for notice in result.notices:
        log.warning("%s", notice)
    for path in result.failed_logs:
        log.warning("%s could not be changed, so it may still have entries from an erased conversation.", path)
    return result


def _list_ledger_contexts(context: Context) -> list[Context]:
    """Return `context` and, after a move to PostgreSQL, a context for the old SQLite file."""
    has_old_ledger = context.settings.ledger_url and (context.settings.home / SQLITE_FILE_NAME).exists()
    return [context, context.with_settings(ledger_url=None)] if has_old_ledger else [context]
