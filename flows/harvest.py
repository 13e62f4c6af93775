"""harvest: read -> validate -> analyze (digest -> extract -> verify -> consolidate) -> propose -> report"""

import time

from prefect.runtime import deployment, flow_run

from darwin.changes.proposals import Proposal
from darwin.flows.policy import define_flow
from darwin.harvest.proposer import HarvestResult
from darwin.tasks.gate import open_reviews
from darwin.tasks.harvest import analyze, extend_window, propose, read, report, validate
from darwin.tasks.upkeep import put_in_order
from darwin.tasks.watch import count_recurrence
from darwin.transcripts.window import DEFAULT_WINDOW


class HarvestProposals(list[Proposal]):
    """The pending proposals. `result` also has the lessons and the model's usage."""

    def __init__(self, result: HarvestResult) -> None:
        super().__init__(result.proposals)
        self.result = result


@define_flow
def harvest(
    paths: list[str] | None = None, since: str = DEFAULT_WINDOW, report_dir: str | None = None
) -> HarvestProposals:
    """Extract lessons from the transcripts under `paths` (default: installed harnesses), and return the proposals."""
    harvest_id = f"{time.strftime('%Y-%m-%d')}-{flow_run.id[:8]}"
    put_in_order()
    collection = read(paths or [], extend_window(since) if deployment.id else since)
    invalid_sources = validate(collection)
    result = propose(analyze(collection, invalid_sources, harvest_id), harvest_id)
    count_recurrence()
    report(harvest_id, collection, invalid_sources, result, report_dir)
    open_reviews()
    return HarvestProposals(result)
