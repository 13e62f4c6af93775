"""Erases forgotten, excluded and expired text from one ledger. Each repository erases its own rows."""

from pathlib import Path
from typing import NamedTuple

from darwin.changes.repository.erasure import ErasureScope, erase_proposals, erase_verdict_examples
from darwin.harvest.drafts.repository import erase_drafts
from darwin.harvest.repository import erase_lessons
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.ledger import Ledger, begin_transaction, compact_ledger
from darwin.ledger.cache import erase_expired_cache, erase_session_cache
from darwin.ledger.context import Context
from darwin.maintenance.monitor.repository import erase_observations
from darwin.maintenance.optimizer.repository import erase_optimization_examples
from darwin.maintenance.retention.log_entries import remove_log_entries
from darwin.models.repository import erase_vectors
from darwin.signals.repository.erasure import (
    ConversationOrigin,
    erase_conversations,
    list_conversation_origins,
    record_forgotten_keys,
)
from darwin.utils.hashing import hash_session_id


class ErasureResult(NamedTuple):
    notices: list[str]
    """One for each pending proposal that `keep_days` withdrew."""
    failed_logs: list[Path]
    directories: list[str]
    """Those of the deleted proposals and drafts, relative to DARWIN_HOME. The caller deletes them."""


def erase_ledger(context: Context, policy: RetentionPolicy) -> ErasureResult:
    hidden = _find_hidden_conversations(context.ledger, policy)
    sessions = {origin.session for origin in hidden if origin.session}
    entry_ids, failed_logs = set[str](), list[Path]()
    if hidden:
        record_forgotten_keys(context.ledger, ["last erasure"])  # Its time marks the existing reports as outdated.
        # The entries are identified by the conversations' rows, so they are removed first.
        entry_ids, failed_logs = remove_log_entries(context, policy, hidden)
    with begin_transaction(context.ledger) as connection:
        expired_count = erase_expired_cache(connection, policy.cutoff)
        if hidden:
            erase_session_cache(connection, sessions)
            erase_observations(connection, sessions)
        signal_ids = erase_conversations(connection, [origin.id for origin in hidden], policy.cutoff)
        if hidden or signal_ids:
            erase_vectors(connection)
        signal_ids |= erase_lessons(connection, sessions, policy.cutoff, entry_ids)
        session_hashes = set(map(hash_session_id, sessions)) | policy.forgotten
        scope = ErasureScope(sessions, session_hashes, entry_ids, signal_ids, policy.cutoff, policy.exclusions.matches)
        withdrawn = erase_proposals(connection, scope)
        directories = [f"sandbox/{name}" for name in withdrawn.names] + erase_drafts(connection, scope)
        erase_verdict_examples(connection, scope.example_cutoff)
        erase_optimization_examples(connection, scope.example_cutoff)
    if hidden or signal_ids or expired_count:
        compact_ledger(context.ledger)
    return ErasureResult(withdrawn.notices, failed_logs, directories)


def _find_hidden_conversations(ledger: Ledger, policy: RetentionPolicy) -> list[ConversationOrigin]:
    origins = list_conversation_origins(ledger)
    for origin in origins:
        if origin.session:
            policy.exclude_session(hash_session_id(origin.session), origin.directories)
    return [origin for origin in origins if policy.is_conversation_hidden(*origin[1:])]
