"""watch: recurrence before and after -> keep | roll back"""

from darwin.flows.policy import define_flow
from darwin.maintenance.monitor.records import Watch
from darwin.tasks.harvest import read
from darwin.tasks.upkeep import put_in_order
from darwin.tasks.watch import count_recurrence, report_effects, roll_back_regressions


@define_flow
def watch(paths: list[str] | None = None) -> list[Watch]:
    """Measure whether each live change reduced its failure, and roll back Darwin's changes that increased it."""
    put_in_order()
    read(paths or [], "all")
    count_recurrence()
    roll_back_regressions()
    return report_effects()
