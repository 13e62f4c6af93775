"""The content of `darwin status`: each change with its effect, the schedules and the model usage."""

import time
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from darwin.ledger.context import Context
from darwin.maintenance.monitor.records import DAY, Watch
from darwin.maintenance.monitor.repository import list_watches
from darwin.models.repository import get_usage_since
from darwin.reports.repository import list_proposal_documents

_USAGE_PERIOD_DAYS = {"last_7_days": 7, "last_30_days": 30}


class ChangeStatus(NamedTuple):
    name: str
    kind: str
    status: str
    detail: str
    agent: str
    watch: Watch | None
    decision: dict[str, Any] | None = None
    """The latest decision, with its time and route."""


class ScheduledJob(NamedTuple):
    name: str
    cron: str
    timezone: str

    @property
    def next_run(self) -> datetime:
        return next(CronSim(self.cron, datetime.now(ZoneInfo(self.timezone))))


class StatusReport:
    def __init__(self, context: Context, is_serving: bool = False) -> None:
        documents = list_proposal_documents(context.ledger)
        self.changes = _list_change_statuses(context, documents)
        self.scheduled = _list_scheduled_jobs(context, documents)
        self.is_serving = is_serving
        self.spent = {
            period: get_usage_since(context.ledger, time.time() - days * DAY)
            for period, days in _USAGE_PERIOD_DAYS.items()
        }

    def to_document(self) -> dict[str, Any]:
        return {
            "waiting": [change.name for change in self.changes if change.status == "pending"],
            "proposals": [
                change._asdict() | {"watch": change.watch and change.watch.model_dump()} for change in self.changes
            ],
            "scheduled": [job._asdict() | {"next_run": job.next_run.isoformat()} for job in self.scheduled],
            "serving": self.is_serving,
            "spent": {period: usage._asdict() for period, usage in self.spent.items()},
        }


def _list_change_statuses(context: Context, documents: list[dict[str, Any]]) -> list[ChangeStatus]:
    """Return the proposals, most valuable first, then the owner's active manual edits."""
    watches, drifts = list_watches(context.ledger), {}
    latest_watches = {watch.proposal_id: watch for watch in watches}
    if any(document["status"] == "live" for document in documents):
        from darwin.changes.drift import find_all_drift  # Slow to import.

        drifts = find_all_drift(context)
    changes = []
    for document in sorted(documents, key=lambda document: (-document["cost_per_week"], document["name"])):
        name, agent, watch = document["name"], document["targets"][0]["agent"], latest_watches.get(document["id"])
        drift = drifts.get(name)
        status, detail = (drift.status, drift.reason) if drift else (document["status"], document["detail"])
        changes.append(ChangeStatus(name, document["kind"], status, detail, agent, watch, document["decision"]))
    manual_edits = (watch for watch in watches if watch.stands and not watch.proposal_id)
    return changes + [
        ChangeStatus(watch.name, "edit_skill", "live", "edited", "any agent", watch) for watch in manual_edits
    ]


def _list_scheduled_jobs(context: Context, documents: list[dict[str, Any]]) -> list[ScheduledJob]:
    jobs = [ScheduledJob(name, cron, context.settings.timezone) for name, cron in context.settings.schedules.items()]
    if any(document["status"] == "live" and document.get("package") for document in documents):
        from darwin.changes.repository import get_live_schedules  # Slow to import.

        schedules = get_live_schedules(context.ledger)
        jobs += [ScheduledJob(name, schedule.cron, schedule.timezone) for name, schedule in schedules.items()]
    return jobs
