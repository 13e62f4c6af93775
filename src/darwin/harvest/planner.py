"""Plans the extraction requests for what the model has not read, and estimates their size."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from darwin.changes.duplicates import list_archived_skills
from darwin.changes.repository import list_lessons, list_proposals
from darwin.errors import ModelError
from darwin.harvest.agent_context import AgentContext, build_agent_context, load_collection_rules
from darwin.harvest.batches import Batch, DigestRenderer, build_batches, get_max_batch_tokens
from darwin.harvest.collection import Collection
from darwin.harvest.digest import Segment, build_conversation_segments
from darwin.harvest.extraction import request_lessons
from darwin.harvest.log_digest import build_signal_segment, read_daily_note
from darwin.harvest.ranking import rank_lessons
from darwin.harvest.repository import list_extracted_keys, list_extracted_sessions, load_resume_time
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.harvest.rule_audit import list_audit_requests
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.models import DryRunModel
from darwin.models.transports import Messages
from darwin.rules.rulebooks import RulebookIndex
from darwin.signals.loader import iter_conversations
from darwin.signals.records import Signal
from darwin.signals.repository import (
    Scope,
    StoredConversation,
    list_conversations,
    load_fingerprints,
    load_signals_without_transcript,
)
from darwin.transcripts.log_files import is_daily_note
from darwin.utils.identifiers import compute_short_id
from darwin.utils.tokens import count_tokens

# Ratios to the extraction requests' input tokens, rounded up from `benchmarks.lessons`.
_REVIEW_INPUT_RATIO = 0.2
_OUTPUT_RATIO = 0.25


class ExtractionPlan(NamedTuple):
    batches: list[Batch]
    """The most recent first."""
    completed_sessions: dict[str, str]
    """The session of each fully read conversation, by its key. Once saved, it is not parsed again until it grows."""


def plan_extraction(context: Context, scope: Scope, rulebooks: RulebookIndex) -> ExtractionPlan:
    """Pack the segments in `scope` that `settings.model` has not read into batches.

    The window extends back to the earliest segment that the last harvest of these paths left unread.
    """
    settings, ledger = context.settings, context.ledger
    if scope.start:
        scope = replace(scope, start=min(scope.start, load_resume_time(ledger, scope)))
    conversations = list_conversations(ledger, scope)
    segments, completed_sessions = _list_unread_segments(context, scope, conversations)
    locations = {stored.agent: (stored.harness, stored.workspace) for stored in reversed(conversations)}
    archived_skills = list_archived_skills(settings, rulebooks, list_proposals(ledger))
    open_lessons = rank_lessons(list_lessons(ledger, "open"))
    max_tokens = get_max_batch_tokens(settings)

    @cache
    def get_agent_context(agent: str) -> AgentContext:
        books = rulebooks.books.get(locations[agent], []) if agent in locations else []
        known_lessons = [lesson for lesson in open_lessons if agent in lesson.agents]
        return build_agent_context(books, archived_skills, known_lessons, max_tokens // 3)

    batches = build_batches(segments, get_agent_context, max_tokens)
    batches.sort(key=lambda batch: -max(segment.time for segment in batch.segments))
    return ExtractionPlan(batches, completed_sessions)


def _list_unread_segments(
    context: Context, scope: Scope, conversations: list[StoredConversation]
) -> tuple[list[Segment], dict[str, str]]:
    """Return the distinct unread segments sorted by agent, and the plan's `completed_sessions`."""
    model_name, policy = context.settings.model or "", RetentionPolicy(context)
    start_time, read_keys = max(scope.start or 0, policy.cutoff), list_extracted_keys(context.ledger)

    def get_conversation_key(stored: StoredConversation) -> str:
        return compute_short_id(model_name, stored.path, stored.session, stored.digest)

    pending = [stored for stored in conversations if stored.present and get_conversation_key(stored) not in read_keys]
    pending.sort(key=attrgetter("agent", "ended", "session", "first_event", "path"))
    by_conversation, completed_sessions = {}, {}
    for loaded in iter_conversations(pending, context.settings.home):
        segments = [*build_conversation_segments(loaded, model_name)]
        by_conversation[loaded.stored] = [segment for segment in segments if segment.time >= start_time]
        if all(segment.key in read_keys for segment in segments):
            completed_sessions[get_conversation_key(loaded.stored)] = loaded.stored.session

    segments = [segment for stored in pending for segment in by_conversation.get(stored, [])]
    latest_by_workspace = {stored.workspace: stored for stored in reversed(conversations)}
    for signal in _list_log_signals(context.ledger, scope, start_time):
        if not policy.is_location_excluded(signal.path, signal.workspace):
            segment = build_signal_segment(signal, model_name)
            # A workspace's logs belong to the agent that worked there last.
            if not segment.harness and (latest := latest_by_workspace.get(segment.workspace)):
                segment = structs.replace(segment, agent=latest.agent, harness=latest.harness)
            segments.append(segment)
    unread: dict[str, Segment] = {}
    for segment in sorted(segments, key=attrgetter("agent")):
        if segment.key not in read_keys:
            unread.setdefault(segment.key, segment)
    return list(unread.values()), completed_sessions


def _list_log_signals(ledger: Ledger, scope: Scope, start_time: float) -> list[Signal]:
    """Return the signals of logs, daily notes and deleted transcripts, by path and line."""
    signals = [
        signal
        for signal in load_signals_without_transcript(ledger, scope, list_extracted_sessions(ledger))
        if signal.kind not in ("recovery", "success") and not is_daily_note(Path(signal.path))
    ]
    for path in filter(is_daily_note, map(Path, load_fingerprints(ledger, scope))):
        signals += read_daily_note(path, start_time)
    return sorted(signals, key=attrgetter("path", "line"))


class Estimate(NamedTuple):
    request_count: int
    input_tokens: int
    output_tokens: int


def list_harvest_requests(context: Context, collection: Collection) -> list[Messages]:
    """Return the extraction and audit requests that a harvest would send, without sending them."""
    model, rulebooks = DryRunModel(context.settings, "dry run"), load_collection_rules(context, collection)
    for batch in plan_extraction(context, collection.scope, rulebooks).batches:
        with suppress(ModelError):
            request_lessons(model, batch, DigestRenderer())
    return model.requests + list_audit_requests(context, collection.scope, rulebooks)


def count_request_tokens(requests: list[Messages]) -> int:
    return sum(count_tokens(message["content"]) for messages in requests for message in messages)


def estimate_harvest(context: Context, collection: Collection) -> Estimate:
    """Estimate the whole harvest: extraction, the audit, and the requests that depend on its replies."""
    requests = list_harvest_requests(context, collection)
    tokens = count_request_tokens(requests)
    request_count = len(requests) + bool(requests)
    return Estimate(request_count, int(tokens * (1 + _REVIEW_INPUT_RATIO)), int(tokens * _OUTPUT_RATIO))
