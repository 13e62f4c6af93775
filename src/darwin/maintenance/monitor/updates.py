"""Updates the watch of each live change, and rolls back Darwin's harmful changes."""

import time
from collections import defaultdict
from collections.abc import Iterable
from math import inf

from darwin.changes.files import read_optional_bytes
from darwin.changes.repository.journal import Change, list_changes, load_edits
from darwin.changes.rollback import undo_change
from darwin.errors import DarwinError, FileChangedError
from darwin.evaluation.statistics import MAX_CONVERSATIONS_AFTER, WATCH_DAYS, classify_effect
from darwin.harvest.repository import list_extracted_sessions
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.maintenance.monitor.metrics import RecurrenceMetric, mark_recurrences
from darwin.maintenance.monitor.records import DAY, FailureCount, Observation, Use, Watch
from darwin.maintenance.monitor.repository import (
    list_observed_conversations,
    list_watches,
    load_uses_by_session,
    save_observations,
    save_watch,
)
from darwin.signals.loader import load_conversations
from darwin.signals.repository import FULL_SCOPE, StoredConversation, list_conversations

_MAX_CONVERSATIONS_READ_BEFORE = 500
_MAX_USES_BEFORE = 200
_MAX_WEEK_OFFSET = 8
ROLLED_BACK = "It was rolled back."


def update_watches(context: Context) -> None:
    """Recompute each open watch from the conversations in the ledger. No file is changed."""
    with get_lock(context.settings, "watch"):
        previous = {watch.change_id: watch for watch in list_watches(context.ledger)}
        closed_ids = {watch.change_id for watch in previous.values() if watch.is_closed}
        changes = [change for change in list_changes(context) if change.is_version and change.purpose != "archive"]
        metrics = [
            RecurrenceMetric(context, change) for change in changes if change.is_active and change.id not in closed_ids
        ]
        if metrics:
            _record_observations(context, metrics)
        for metric in metrics:
            save_watch(context.ledger, _build_watch(context.ledger, metric, changes, previous.get(metric.change.id)))


def _record_observations(context: Context, metrics: list[RecurrenceMetric]) -> None:
    """Store the uses in each new or changed conversation. A transcript is read once for all `metrics`."""
    conversations = [stored for stored in list_conversations(context.ledger, FULL_SCOPE) if stored.present]
    pending: dict[StoredConversation, list[RecurrenceMetric]] = defaultdict(list)
    for metric in metrics:
        observed = list_observed_conversations(context.ledger, metric.change.id)
        affected = metric.select_affected_conversations(conversations)
        after_count = sum(stored.ended >= metric.change.time for stored in affected)
        for stored in affected[: after_count + _MAX_CONVERSATIONS_READ_BEFORE]:
            if _get_version_key(stored) not in observed:
                pending[stored].append(metric)
    for batch in load_conversations(pending, context.settings.home):
        observations = (
            Observation(metric.change.id, *_get_version_key(loaded.stored), metric.find_uses(loaded))
            for loaded in batch
            for metric in pending[loaded.stored]
        )
        save_observations(context.ledger, observations)


def _get_version_key(stored: StoredConversation) -> tuple[str, str, str]:
    return stored.session, stored.first_event, stored.digest


def _load_uses(ledger: Ledger, metric: RecurrenceMetric) -> tuple[list[Use], list[Use]]:
    """Return all relevant uses, and the uses in which the failure can be counted."""
    uses_by_session = load_uses_by_session(ledger, metric.change.id)
    relevant = _deduplicate_uses(use for uses in uses_by_session.values() for use in uses)
    if metric.lessons:
        # Evidence can arrive after a conversation was observed, so it is matched on every update and never stored.
        marked = mark_recurrences(uses_by_session, metric.lessons, list_extracted_sessions(ledger))
        return relevant, _deduplicate_uses(marked)
    return relevant, relevant if metric.is_counted_by_code else []


def _deduplicate_uses(uses: Iterable[Use]) -> list[Use]:
    """Return one use per task, oldest first. A fork repeats its parent's tasks: a failed copy takes precedence."""
    by_task = {use.task: use for use in sorted(uses, key=lambda use: use.failed)}
    return sorted(by_task.values(), key=lambda use: use.time)


def _build_watch(ledger: Ledger, metric: RecurrenceMetric, changes: list[Change], previous: Watch | None) -> Watch:
    change = metric.change
    relevant, counted = _load_uses(ledger, metric)
    # Each side covers one version, so it is bounded by the adjacent changes of the same name.
    other_times = [other.time for other in changes if other.name == change.name and other.id != change.id]
    start = max((other_time for other_time in other_times if other_time <= change.time), default=0)
    end = min((other_time for other_time in other_times if other_time > change.time), default=inf)
    before = [use for use in counted if start <= use.time < change.time][-_MAX_USES_BEFORE:]
    after = [use for use in counted if change.time <= use.time < end][:MAX_CONVERSATIONS_AFTER]
    relevant_after = [use for use in relevant if change.time <= use.time < end][:MAX_CONVERSATIONS_AFTER]
    deadline = change.time + WATCH_DAYS * DAY
    has_ended = end < inf or time.time() >= deadline
    count_by_deadline = sum(use.time < deadline for use in after) if has_ended else None
    effect = classify_effect([use.failed for use in before], [use.failed for use in after], count_by_deadline)
    # An effect counted by code is final. One counted from lessons is revised as evidence arrives.
    if metric.is_counted_by_code and previous and previous.effect != "not enough data":
        effect = previous.effect
    is_full, is_decided = len(relevant_after) == MAX_CONVERSATIONS_AFTER, effect != "not enough data"
    by_week = defaultdict(list)
    for use in before + after:
        week = int((use.time - change.time) // (7 * DAY))
        by_week[max(-_MAX_WEEK_OFFSET, min(week, _MAX_WEEK_OFFSET))].append(use)
    return Watch(
        change_id=change.id,
        name=change.name,
        proposal_id=change.metadata.proposal_id,
        time=change.time,
        effect=effect,
        failure=metric.failure,
        is_counted_by_code=metric.is_counted_by_code,
        before=_count_failures(before),
        after=_count_failures(after),
        relevant_count=len(relevant_after),
        loaded=sum(use.loaded for use in relevant_after) if metric.skill else None,
        weeks={week: _count_failures(by_week[week]) for week in sorted(by_week)},
        action=previous.action if previous and previous.effect == effect else "",
        is_closed=(is_full and metric.is_counted_by_code) or (has_ended and (is_full or is_decided)),
    )


def _count_failures(uses: list[Use]) -> FailureCount:
    return FailureCount(conversations=len(uses), failed=sum(use.failed for use in uses))


def roll_back_harmful_changes(context: Context) -> list[Watch]:
    """Set the `action` of each new watch whose effect is `hurt`, rolling back where that is safe, and return them."""
    changes = {change.id: change for change in list_changes(context)}
    harmful = [watch for watch in list_watches(context.ledger) if watch.effect == "hurt" and not watch.action]
    for watch in reversed(harmful):
        watch.action = _roll_back_change(context, watch, changes[watch.change_id]) if watch.stands else ROLLED_BACK
        save_watch(context.ledger, watch)
    return harmful


def _roll_back_change(context: Context, watch: Watch, change: Change) -> str:
    """Return ROLLED_BACK, or the reason why `change` stays live."""
    undo_hint = f"To undo it: darwin undo {watch.name}"
    if not watch.proposal_id:
        return f"It was your own edit, so it stays. {undo_hint}"
    if not watch.is_counted_by_code:
        # The model is shown a live lesson, so it finds more occurrences after the change than it did before.
        return f"The count comes from a model's citations and may be biased, so it stays. {undo_hint}"
    creations = [edit for edit in load_edits(context.ledger, change) if edit.path in change.created_skills]
    if creations and watch.loaded == 0:
        return "A skill that was never loaded cannot be the cause, so it stays."
    try:
        if any(read_optional_bytes(edit.path) != edit.after for edit in creations):
            raise FileChangedError
        undo_change(context, change.name, change.id, f"It {watch.summary}")
    except FileChangedError:
        return f"It has been edited since, so it stays. See: darwin skills history {watch.name}"
    except DarwinError as error:
        return f"It could not be rolled back. {error} {undo_hint}"
    return ROLLED_BACK
