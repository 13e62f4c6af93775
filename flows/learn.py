"""learn: drain -> log -> extract -> write -> propose | archive"""

from darwin.flows.policy import define_flow
from darwin.integrations.hook_consumer import LearnResult
from darwin.tasks.gate import open_reviews
from darwin.tasks.learn import drain_queue, process_drafts, write_skills
from darwin.tasks.schedules import recover_missed_runs, update_schedules
from darwin.tasks.upkeep import put_in_order


@define_flow
def learn() -> LearnResult:
    """Process the queued hook events, then propose, promote or archive the drafts."""
    put_in_order()
    result = process_drafts(write_skills(drain_queue()))
    open_reviews()
    update_schedules()
    recover_missed_runs()
    return result
