"""create: template -> evidence -> draft -> critique -> checks -> repair -> backtest -> propose"""

from prefect import flow

from darwin.changes.proposals import Proposal
from darwin.harvest.writer.request import SkillRequest
from darwin.harvest.writer.sources import create_skill
from darwin.ledger.context import load_context
from darwin.tasks.gate import open_reviews
from darwin.tasks.policy import bind_step_to_run


def run_create_flow(request: SkillRequest) -> Proposal:
    """Run the Lamarck tasks before approval. `request` has transcript text, so it is not a flow parameter."""

    @flow(persist_result=False)
    def create() -> Proposal:
        proposal = create_skill(load_context(), request, bind_step_to_run())
        open_reviews()
        return proposal

    return create()
