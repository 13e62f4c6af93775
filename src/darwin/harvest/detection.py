"""Runs the detectors and the rule audit over the conversations of a collection, and stores their signals."""

import logging
from pathlib import Path

from darwin.harvest.agent_context import load_collection_rules
from darwin.harvest.collection import Collection
from darwin.harvest.retention_policy import get_retention_cutoff
from darwin.harvest.source_reader import build_signal_row
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.rules.audit import BROKEN, audit_conversation
from darwin.rules.repository import load_model_violations
from darwin.rules.rulebooks import RulebookIndex
from darwin.signals.detectors import detect_signals
from darwin.signals.loader import LoadedConversation, load_conversations
from darwin.signals.repository import StoredConversation, list_conversations
from darwin.signals.repository.ingestion import DetectionResult, store_detection_results
from darwin.utils.plugins import list_external_plugins

# Increment it when a detector or the audit changes, so that stored conversations are processed again.
_DETECTION_VERSION = 2

log = logging.getLogger(__name__)


def detect_collection_signals(
    context: Context, collection: Collection, rulebooks: RulebookIndex | None = None
) -> list[str]:
    """Store the signals of each conversation that has grown, or whose agent's rules, violations or detectors changed.

    `rulebooks` defaults to `load_collection_rules`, and is saved. Return a notice for each unreadable rule file.
    """
    settings, rulebooks = context.settings, rulebooks or load_collection_rules(context, collection)
    cutoff = get_retention_cutoff(settings)
    options = [*list_external_plugins("detectors"), *filter(None, [settings.keep_days])]

    def get_detection_key(stored: StoredConversation) -> str:
        version = rulebooks.get_version(stored.harness, stored.workspace)
        violation_count = len(model_violations.get((stored.session, stored.workspace), []))
        return f"{_DETECTION_VERSION} {version}{options or ''}{f' {violation_count}' if violation_count else ''}"

    def detect_conversation(loaded: LoadedConversation) -> DetectionResult:
        stored, conversation = loaded.stored, loaded.conversation
        books = rulebooks.books[stored.harness, stored.workspace]
        audit = audit_conversation(conversation, loaded.exchanges, books)
        rule_ids = {BROKEN + rule.id: rule.id for book in books for rule in book.rules}
        event_ids = {event.id for event in conversation.events}  # A session can span several conversations.
        for signal in model_violations.get((stored.session, stored.workspace), []):
            if signal.cause in rule_ids and signal.task in event_ids:
                audit.violations.append(signal)
                audit.exercised.add(rule_ids[signal.cause])
        signals = detect_signals(conversation, loaded.exchanges) + audit.violations
        rows = [build_signal_row(signal, Path(stored.path)) for signal in signals if signal.time >= cutoff]
        return DetectionResult(stored, get_detection_key(stored), audit.exercised, rows)

    with get_lock(settings, "detection"):
        rulebooks.save_changes()
        conversations = list_conversations(context.ledger, collection.scope)
        model_violations = load_model_violations(context.ledger, {stored.session for stored in conversations})
        pending = [
            stored
            for stored in conversations
            # Another process may have stored a conversation of a new workspace since `rulebooks` was loaded.
            if (stored.harness, stored.workspace) in rulebooks.books
            if stored.present and stored.ended >= cutoff and stored.studied != get_detection_key(stored)
        ]
        processed_count = 0
        for batch in load_conversations(pending, settings.home):
            processed_count += len(batch)
            log.info("Auditing %d of %d new or changed conversations", processed_count, len(pending))
            store_detection_results(context.ledger, list(map(detect_conversation, batch)))
    return list(dict.fromkeys(rulebooks.problems))
