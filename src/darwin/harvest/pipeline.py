"""The analysis step of a harvest: detect, digest, extract, verify, consolidate and audit."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path

from darwin.changes.lessons import Lesson
from darwin.changes.repository import list_lessons
from darwin.harvest.agent_context import load_collection_rules
from darwin.harvest.batches import Batch
from darwin.harvest.code_lessons import find_lessons_by_code
from darwin.harvest.collection import Collection
from darwin.harvest.consolidation import consolidate_lessons
from darwin.harvest.detection import detect_collection_signals
from darwin.harvest.extraction import UnreadSources, extract_batch
from darwin.harvest.planner import plan_extraction
from darwin.harvest.repository import save_lessons, save_resume_time
from darwin.harvest.rule_audit import audit_with_model
from darwin.harvest.validation import find_invalid_sources
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.models import Model
from darwin.signals.repository import load_event_frame
from darwin.utils.concurrency import map_concurrently

type BatchMapper = Callable[[Sequence[Batch]], list[list[UnreadSources]]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """The outcome of the analysis step. The lessons themselves are in the ledger."""

    collection: Collection
    notices: tuple[str, ...] = ()
    unread: tuple[UnreadSources, ...] = ()

    def contains_lesson(self, lesson: Lesson) -> bool:
        """Return whether `lesson` has evidence under the harvested paths."""
        roots = self.collection.scope.roots
        return any(Path(signal.path).is_relative_to(root) for signal in lesson.evidence for root in roots)


def exclude_invalid_sources(context: Context, collection: Collection) -> Collection:
    events = load_event_frame(context.ledger, collection.scope)
    return collection.exclude_sources(find_invalid_sources(events, context.settings.home))


def analyze_collection(
    context: Context, collection: Collection, harvest_id: str, map_batches: BatchMapper | None = None
) -> Analysis:
    """Update the ledger's lessons from `collection`. `map_batches` runs `extract_batch`; the default uses threads."""
    settings, ledger, rulebooks = context.settings, context.ledger, load_collection_rules(context, collection)
    notices = detect_collection_signals(context, collection, rulebooks)
    # Without the lock, two concurrent harvests would send the same batches.
    with get_lock(settings, "extraction"):
        if not settings.model:
            save_lessons(ledger, find_lessons_by_code(ledger, collection.scope, rulebooks))
            return Analysis(collection, tuple(notices))
        plan = plan_extraction(context, collection.scope, rulebooks)
        save_lessons(ledger, [], segment_sessions=plan.completed_sessions)
        unread = _extract_batches(
            context, plan.batches, map_batches or partial(_extract_batches_concurrently, context, harvest_id)
        )
        save_resume_time(ledger, collection.scope, min((sources.start_time for sources in unread), default=math.inf))
        notices += consolidate_lessons(ledger, Model(settings, harvest_id))
        if not any(sources.is_model_unavailable for sources in unread):
            notices += audit_with_model(context, collection.scope, rulebooks, harvest_id)
    detect_collection_signals(context, collection, rulebooks)
    return Analysis(collection, tuple(notices), tuple(unread))


def _extract_batches_concurrently(
    context: Context, harvest_id: str, batches: Sequence[Batch]
) -> list[list[UnreadSources]]:
    extract = partial(extract_batch, context, harvest_id)
    return map_concurrently(extract, batches, context.settings.workers, "requests answered")


def _extract_batches(context: Context, batches: list[Batch], map_batches: BatchMapper) -> list[UnreadSources]:
    """Send the batches in rounds, so that an unavailable model or a spent budget stops the remaining ones."""
    ledger, unread, sent_count = context.ledger, list[UnreadSources](), 0
    if batches:
        dropped_ids = [lesson.id for lesson in list_lessons(ledger, "dropped") if lesson.harvest]
        save_lessons(ledger, [], removed_ids=dropped_ids)
    for round_batches in batched(batches, 2 * context.settings.workers, strict=False):
        if fatal := next((sources for sources in unread if sources.is_model_unavailable), None):
            unread += [UnreadSources.from_batch(batch, fatal.reason, True) for batch in round_batches]
            continue
        sent_count += len(round_batches)
        log.info("Sending %d of %d extraction requests to %s", sent_count, len(batches), context.settings.model)
        unread += chain.from_iterable(map_batches(round_batches))
    return unread
