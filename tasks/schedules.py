"""Starts missed and event-driven runs, and synchronizes Prefect's schedules with the approved skill schedules."""

from datetime import UTC, datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from cronsim import CronSim
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.states import Cancelled, Scheduled

from darwin.changes.repository import get_live_schedules
from darwin.integrations.hook_queue import list_queued_files
from darwin.ledger.context import Context, load_context
from darwin.orchestration.runs import find_deployment, has_active_run, has_run_since, list_flow_runs
from darwin.settings import SCHEDULED_FLOWS, Settings
from darwin.tasks.admission import CATCH_UP_KEY_PREFIX
from darwin.tasks.policy import step


@step
def update_schedules() -> None:
    sync_schedules(load_context())


@step
def recover_missed_runs() -> None:
    schedule_missed_runs()


def sync_schedules(context: Context) -> None:
    """Create and delete skill schedules. An existing one is not modified, since the owner can edit it in the UI."""
    missing_schedules = get_live_schedules(context.ledger)
    with get_client(sync_client=True) as client:
        if not (deployment := find_deployment(client, "run-skill")):
            return
        for schedule in deployment.schedules:
            if missing_schedules.pop(schedule.slug or "", None) is None:
                client.delete_deployment_schedule(deployment.id, schedule.id)
        for name, skill_schedule in missing_schedules.items():
            cron = CronSchedule(cron=skill_schedule.cron, timezone=skill_schedule.timezone)
            new_schedule = DeploymentScheduleCreate(schedule=cron, slug=name, parameters={"name": name})
            client.create_deployment_schedules(deployment.id, [new_schedule])


def schedule_missed_runs() -> None:
    """Leave one late run per missed flow. Prefect schedules only the next few runs, and would start them all."""
    now = datetime.now(UTC)
    with get_client(sync_client=True) as client:
        if skill_deployment := find_deployment(client, "run-skill"):
            _cancel_superseded_runs(client, skill_deployment.id, now)
        for deployment in filter(None, (find_deployment(client, name) for name in SCHEDULED_FLOWS)):
            has_late_run = _cancel_superseded_runs(client, deployment.id, now)
            due_time = _get_last_due_time(deployment, now)
            if due_time and not has_late_run and not has_run_since(client, deployment.id, due_time):
                key = f"{CATCH_UP_KEY_PREFIX}{due_time.isoformat()}"
                client.create_flow_run_from_deployment(
                    deployment.id, state=Scheduled(scheduled_time=due_time), idempotency_key=key
                )


def _cancel_superseded_runs(client: SyncPrefectClient, deployment_id: UUID, now: datetime) -> bool:
    """Cancel all but the latest late run of each skill or flow. Return whether any run is late."""
    runs = list_flow_runs(client, deployment_id, [StateType.SCHEDULED])
    late_runs = [run for run in runs if run.auto_scheduled and (run.expected_start_time or now) < now]
    late_runs.sort(key=lambda run: run.expected_start_time or now)
    latest_by_name = {run.parameters.get("name"): run.id for run in late_runs}
    for run in late_runs:
        if run.id not in latest_by_name.values():
            client.set_flow_run_state(run.id, Cancelled(message="Superseded by a later run."))
    return bool(late_runs)


def _get_last_due_time(deployment: DeploymentResponse, now: datetime) -> datetime | None:
    """Return the last due time by the server's schedules, which the owner can pause or edit in the UI."""
    crons = [
        entry.schedule for entry in deployment.schedules if entry.active and isinstance(entry.schedule, CronSchedule)
    ]
    times = (
        next(CronSim(schedule.cron, now.astimezone(ZoneInfo(schedule.timezone or "UTC")), reverse=True))
        for schedule in crons
    )
    due = max(times, default=None)
    return due if due and deployment.created and deployment.created < due and not deployment.paused else None


def start_learn_run(settings: Settings) -> None:
    """Start a `learn` run if hook events are queued and no run is active."""
    if queued_files := list_queued_files(settings):
        with get_client(sync_client=True) as client:
            deployment = find_deployment(client, "learn")
            if deployment and not has_active_run(client, deployment.id):
                # With the newest event as the key, a failed run is not repeated until another event arrives.
                client.create_flow_run_from_deployment(deployment.id, idempotency_key=queued_files[-1].stem)
