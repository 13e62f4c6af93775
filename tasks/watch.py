"""recurrence before and after -> keep | roll back"""

import logging

from prefect.artifacts import create_markdown_artifact

from darwin.ledger.context import load_context
from darwin.maintenance.monitor.records import Watch
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.monitor.updates import ROLLED_BACK, roll_back_harmful_changes, update_watches
from darwin.reports.renderer import render_report_template
from darwin.reports.writer import refresh_report
from darwin.tasks.notifications import send_notification
from darwin.tasks.policy import step

log = logging.getLogger(__name__)


@step
def count_recurrence() -> None:
    update_watches(load_context())


@step
def roll_back_regressions() -> None:
    for watch in roll_back_harmful_changes(load_context()):
        log.warning("%s hurt. %s", watch.name, watch.action)
        result = "was rolled back" if watch.action == ROLLED_BACK else "needs review"
        send_notification(f"a change hurt in real use, and {result}")


@step
def report_effects() -> list[Watch]:
    context = load_context()
    watches = list_watches(context.ledger)
    refresh_report(context, create=True)
    if watches:
        create_markdown_artifact(render_report_template("watch.md.j2", watches=watches), key="watch-report")
    return watches
