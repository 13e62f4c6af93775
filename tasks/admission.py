"""Admits scheduled runs: one for all the times that were missed, and the weekly flows one after another.

It is enforced inside the run, since a worker, or a machine that wakes from sleep, starts every late run at once.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from filelock import BaseFileLock, Timeout
from prefect import get_client
from prefect.client.schemas.objects import FlowRun, StateType

from darwin.changes.files import read_optional_bytes, write_file
from darwin.ledger.locks import get_lock
from darwin.orchestration.runs import ACTIVE_STATES, find_deployment, is_stale, list_flow_runs
from darwin.settings import load_settings
from darwin.utils.identifiers import compute_short_id

CATCH_UP_KEY_PREFIX = "missed "
# Each uses the results of those before it.
_WEEKLY_FLOWS = ("harvest", "watch", "optimize", "curate")
_START_TIMEOUT_SECONDS = 90
_POLL_SECONDS = 1
_DEAD_RUN_AGE = timedelta(days=1)


def is_from_schedule(run: FlowRun) -> bool:
    return run.auto_scheduled or (run.idempotency_key or "").startswith(CATCH_UP_KEY_PREFIX)


@contextmanager
def admit_run(flow_name: str, run: FlowRun) -> Iterator[bool]:
    """Yield False if the same job has started since `run` was due. Runs of one job never overlap."""
    settings = load_settings()
    directory = settings.make_home() / "schedules"
    directory.mkdir(exist_ok=True)
    # Each scheduled skill is a job of its own.
    last_start_file = directory / f"{flow_name}-{compute_short_id(run.parameters.get('name'))}"
    with get_lock(settings, "schedule", last_start_file.name):
        last_start_time = float(read_optional_bytes(last_start_file) or 0)
        if run.expected_start_time and run.expected_start_time.timestamp() < last_start_time:
            yield False
            return
        write_file(last_start_file, str(time.time()).encode())
        if flow_name not in _WEEKLY_FLOWS:
            yield True
            return
        weekly_lock = get_lock(settings, "weekly")
        _wait_for_earlier_flows(flow_name, weekly_lock)
        with weekly_lock:
            yield True


def _wait_for_earlier_flows(flow_name: str, weekly_lock: BaseFileLock) -> None:
    """Stop waiting once no weekly flow has run for _START_TIMEOUT_SECONDS: the earlier run is dead or has no slot."""
    deadline = time.monotonic() + _START_TIMEOUT_SECONDS
    while time.monotonic() < deadline and any(map(_has_due_run, _WEEKLY_FLOWS[: _WEEKLY_FLOWS.index(flow_name)])):
        try:
            weekly_lock.acquire(blocking=False)
            weekly_lock.release()
        except Timeout:
            deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        time.sleep(_POLL_SECONDS)


def _has_due_run(flow_name: str) -> bool:
    now = datetime.now(UTC)
    with get_client(sync_client=True) as client:
        deployment = find_deployment(client, flow_name)
        runs = list_flow_runs(client, deployment.id, {StateType.SCHEDULED, *ACTIVE_STATES}) if deployment else []
    return any(
        (run.expected_start_time or now) <= now
        if run.state_type == StateType.SCHEDULED
        else not is_stale(run, _DEAD_RUN_AGE)
        for run in runs
    )
