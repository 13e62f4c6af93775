"""Runs the deployments in this process, and polls for decisions and queued hook events."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from prefect.runner import Runner

from darwin.changes.journal import recover_interrupted_changes
from darwin.changes.repository import list_decisions
from darwin.changes.status_lines import record_report_decisions
from darwin.flows.deployments import FLOWS, build_deployment
from darwin.ledger.context import Context, load_context
from darwin.orchestration.runs import DEPLOYMENT_NAME
from darwin.reports.writer import refresh_report
from darwin.tasks.gate import close_interrupted_reviews, sync_reviews
from darwin.tasks.schedules import schedule_missed_runs, start_learn_run, sync_schedules

_POLL_SECONDS = 2
_MAX_CONCURRENT_RUNS = 3

log = logging.getLogger(__name__)


async def serve_deployments(context: Context, parameters: dict[str, Any], on_ready: Callable[[], None]) -> None:
    # Paused deployments would refuse the runs that a later `darwin harvest` makes.
    runner = Runner(DEPLOYMENT_NAME, query_seconds=_POLL_SECONDS, limit=_MAX_CONCURRENT_RUNS, pause_on_shutdown=False)
    for flow in FLOWS:
        await runner.aadd_deployment(build_deployment(flow, context.settings, parameters))
    await asyncio.to_thread(recover_interrupted_changes, context)
    await asyncio.to_thread(schedule_missed_runs)
    if not context.settings.prefect_api_url:
        await asyncio.to_thread(close_interrupted_reviews)
    polling_task = asyncio.create_task(_poll_ledger())
    on_ready()
    try:
        await runner.start()
    finally:
        polling_task.cancel()


async def _poll_ledger() -> None:
    previous_warnings: list[str] = []
    while True:
        try:
            warnings = await asyncio.to_thread(_sync_runs)
        except Exception as error:  # A locked database or a transient server error must not end the polling.
            warnings = [f"Failed to synchronize the flow runs, and will retry: {error}"]
        for warning in warnings:
            if warning not in previous_warnings:
                log.warning("%s", warning)
        previous_warnings = warnings
        await asyncio.sleep(_POLL_SECONDS)


def _sync_runs() -> list[str]:
    """Return the warnings about the report's status lines."""
    context = load_context()  # The settings, or the ledger file, can be replaced while the server runs.
    decision_count = len(list_decisions(context.ledger))
    warnings = record_report_decisions(context)
    if len(list_decisions(context.ledger)) != decision_count:
        refresh_report(context)
    sync_reviews(context)
    sync_schedules(context)
    start_learn_run(context.settings)
    return warnings
