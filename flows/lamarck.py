"""lamarck: files -> cases -> sandbox -> tests -> promote | revert -> register

The steps before approval are those of `darwin.harvest.writer`, which the harvest and `create` run as tasks.
"""

from prefect import flow
from prefect.runtime import flow_run

from darwin.changes.repository import get_proposal
from darwin.ledger.context import load_context
from darwin.tasks import lamarck as tasks


@flow(persist_result=False)
def lamarck(proposal_id: str) -> None:
    """Stage, test and promote an approved proposal of any variant."""
    if get_proposal(load_context().ledger, proposal_id).status != "approved":
        return
    if tasks.prepare_build(proposal_id):
        files = tasks.write_text(proposal_id) | tasks.write_checklist(proposal_id)
        cases = tasks.load_cases(proposal_id)
        tasks.stage_files(proposal_id, files)
        verdict = tasks.validate_sandbox(proposal_id, cases, flow_run.id)
        verdict = tasks.run_backtest(proposal_id, cases, flow_run.id, verdict)
        verdict = tasks.run_trial(proposal_id, cases, flow_run.id, verdict)
        tasks.promote_or_revert(proposal_id, verdict)
    tasks.register_result(proposal_id)
