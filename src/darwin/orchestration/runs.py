"""Queries on Darwin's deployments and flow runs. This module imports Prefect, so import it only once connected."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound

DEPLOYMENT_NAME = "darwin"
ACTIVE_STATES = frozenset({StateType.PENDING, StateType.RUNNING})
_STALE_RUN_AGE = timedelta(minutes=10)
_PAGE_SIZE = 200


def find_deployment(client: SyncPrefectClient, flow_name: str) -> DeploymentResponse | None:
    try:
        return client.read_deployment_by_name(f"{flow_name}/{DEPLOYMENT_NAME}")
    except ObjectNotFound:
        return None


def list_flow_runs(
    client: SyncPrefectClient, deployment_id: UUID, states: Iterable[StateType], run_name: str | None = None
) -> list[FlowRun]:
    run_filter = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment_id]),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=list(states))),
        name=filters.FlowRunFilterName(any_=[run_name]) if run_name else None,
    )
    runs: list[FlowRun] = []
    while True:
        page = client.read_flow_runs(flow_run_filter=run_filter, limit=_PAGE_SIZE, offset=len(runs))
        runs += page
        if len(page) < _PAGE_SIZE:
            return runs


def is_stale(run: FlowRun, max_age: timedelta = _STALE_RUN_AGE) -> bool:
    """Return whether `run` was last updated more than `max_age` ago. A killed worker reports no final state."""
    return run.updated is not None and run.updated < datetime.now(UTC) - max_age


def has_active_run(client: SyncPrefectClient, deployment_id: UUID) -> bool:
    """Return whether a run is active or was requested. Stale runs and those that a schedule created do not count."""
    runs = list_flow_runs(client, deployment_id, {StateType.SCHEDULED, *ACTIVE_STATES})
    return any(not is_stale(run) and (run.state_type in ACTIVE_STATES or not run.auto_scheduled) for run in runs)


def has_run_since(client: SyncPrefectClient, deployment_id: UUID, start_time: datetime) -> bool:
    """Return whether a run was due between `start_time` and now."""
    run_filter = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment_id]),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(after_=start_time, before_=datetime.now(UTC)),
    )
    return bool(client.read_flow_runs(flow_run_filter=run_filter, limit=1))
