"""read -> validate -> analyze -> propose -> report"""

import logging
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from darwin.changes.repository import get_last_harvest_time
from darwin.harvest.batches import Batch
from darwin.harvest.collection import Collection, collect_sources
from darwin.harvest.extraction import UnreadSources, extract_batch
from darwin.harvest.pipeline import Analysis, analyze_collection
from darwin.harvest.proposer import HarvestResult, propose_lessons
from darwin.harvest.validation import find_invalid_sources
from darwin.ledger.context import Context, load_context
from darwin.maintenance.retention import enforce_retention
from darwin.reports.harvest import build_snapshot
from darwin.reports.writer import write_reports
from darwin.settings import Settings
from darwin.signals.repository import load_event_frame
from darwin.tasks.dask import map_task, use_dask_cluster
from darwin.tasks.notifications import send_notification
from darwin.tasks.policy import bind_step_to_run, step
from darwin.transcripts.window import parse_window_start
from darwin.utils.text import format_code_span, format_count

log = logging.getLogger(__name__)


@step
def extend_window(since: str) -> str:
    """Return `since`, or the time of the last harvest if that is earlier."""
    start, last_harvest_time = parse_window_start(since), get_last_harvest_time(load_context())
    if start and last_harvest_time and last_harvest_time < start:
        return datetime.fromtimestamp(last_harvest_time, UTC).isoformat()
    return since


@step
def read(paths: list[str], since: str) -> Collection:
    context = load_context()
    with use_dask_cluster(context.settings):
        collection = collect_sources(context, paths, since)
    enforce_retention(context)  # Reading can show that a stored conversation has entered an excluded directory.
    log.info("%s", collection.summary)
    for skipped in collection.skipped[:5]:
        log.info("Skipped %s", skipped)
    return collection


@step
def validate(collection: Collection) -> dict[str, str]:
    """Return the reason for each source path that fails the expectations."""
    log.info("Validating the events")
    context = load_context()
    invalid_sources = find_invalid_sources(load_event_frame(context.ledger, collection.scope), context.settings.home)
    if invalid_sources:
        lines = "\n".join(f"- {format_code_span(path)}: {reason}" for path, reason in invalid_sources.items())
        create_markdown_artifact(f"# Invalid sources\n\n{lines}", key="sources-set-aside")
        log.warning("Skipped %s that failed validation; see the report", format_count(len(invalid_sources), "source"))
    return invalid_sources


@step
def analyze(collection: Collection, invalid_sources: dict[str, str], harvest_id: str) -> Analysis:
    """digest -> extract -> verify -> consolidate"""
    context = load_context()
    with use_dask_cluster(context.settings):
        map_batches = partial(map_task, context.settings, extract_lessons, harvest_id=harvest_id)
        return analyze_collection(context, collection.exclude_sources(invalid_sources), harvest_id, map_batches)


@step
def extract_lessons(item: Batch, settings: Settings, harvest_id: str) -> list[UnreadSources]:
    """Send one batch to the model. `settings` is a parameter because a Dask worker has its own environment."""
    return extract_batch(Context(settings), harvest_id, item)


@step
def propose(analysis: Analysis, harvest_id: str) -> HarvestResult:
    return propose_lessons(load_context(), analysis, harvest_id, bind_step_to_run())


@step
def report(
    harvest_id: str,
    collection: Collection,
    invalid_sources: dict[str, str],
    result: HarvestResult,
    output_directory: str | None,
) -> None:
    context = load_context()
    snapshot = build_snapshot(context, collection, invalid_sources, result)
    text = write_reports(context, snapshot, Path(output_directory) if output_directory else None)
    create_markdown_artifact(text, key="harvest-report", description=f"HARVEST-REPORT.md of harvest {harvest_id}")
    for notice in snapshot.notices:
        log.warning("%s", notice)
    if result.analysis.unread:
        send_notification("the model did not process every conversation; the next harvest will continue")
