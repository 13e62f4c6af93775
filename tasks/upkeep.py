"""Crash recovery and retention, which run at the start of every scheduled flow."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import StateType

from darwin.changes.journal import recover_interrupted_changes
from darwin.ledger.context import Context, load_context
from darwin.maintenance.retention import enforce_retention, get_report_cutoff
from darwin.orchestration.runs import ACTIVE_STATES, find_deployment, list_flow_runs
from darwin.orchestration.server import compact_database
from darwin.tasks.notifications import send_notification
from darwin.tasks.policy import step

# The artifacts that quote conversations, by the flow that makes them. A shared server also has others.
_ARTIFACT_KEY_PREFIXES = {
    "harvest": "harvest-report",
    "lamarck": "verdict-",
    "optimize": "optimized-",
    "review": "review-",
}
# The server writes events in batches, every five seconds.
_EVENT_FLUSH_SECONDS = 6


@step
def put_in_order() -> None:
    """Complete any change that a crash interrupted, and erase expired or excluded data."""
    context = load_context()
    recover_interrupted_changes(context)
    if enforce_retention(context):
        send_notification("keep_days withdrew a pending proposal; the next report names it")
    erase_from_prefect(context)


def erase_from_prefect(context: Context, always_compact: bool = False) -> None:
    """Delete the artifacts, review runs and logs that may quote erased text. A pending proposal gets a new run.

    Other runs are kept, because `schedule_missed_runs` would repeat a scheduled run that has no record.
    """
    if not (cutoff := get_report_cutoff(context)):
        return
    before = datetime.fromtimestamp(cutoff, UTC)
    with get_client(sync_client=True) as client:
        artifact_ids, run_ids = list(_iter_artifact_ids(client, before)), _list_review_run_ids(client, before)
        for artifact_id in artifact_ids:
            client.delete_artifact(artifact_id)
        for run_id in run_ids:
            client.delete_flow_run(run_id)
    if artifact_ids or run_ids:
        time.sleep(_EVENT_FLUSH_SECONDS)
    if artifact_ids or run_ids or always_compact:
        compact_database(context.settings, before)


def _list_review_run_ids(client: SyncPrefectClient, before: datetime) -> list[UUID]:
    if not (deployment := find_deployment(client, "review")):
        return []
    runs = list_flow_runs(client, deployment.id, set(StateType) - ACTIVE_STATES)
    return [run.id for run in runs if run.created and run.created < before]


def _iter_artifact_ids(client: SyncPrefectClient, before: datetime) -> Iterator[UUID]:
    for flow_name, prefix in _ARTIFACT_KEY_PREFIXES.items():
        # Prefect's client cannot filter artifacts by flow.
        query = {"artifacts": {"key": {"like_": prefix}}, "flows": {"name": {"any_": [flow_name]}}}
        artifacts: list[dict[str, str]] = []
        while page := client.request("POST", "/artifacts/filter", json=query | {"offset": len(artifacts)}).json():
            artifacts += page
        for artifact in artifacts:
            if artifact["key"].startswith(prefix) and datetime.fromisoformat(artifact["created"]) < before:
                yield UUID(artifact["id"])
