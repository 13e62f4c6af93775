"""review: [suspended until a person decides] -> lamarck. One run per proposal."""

from typing import Any

from prefect.client.schemas.objects import State
from prefect.runtime import deployment

from darwin.changes.pipeline import reset_proposal_on_failure
from darwin.changes.repository import get_proposal
from darwin.changes.status_lines import reopen_with_status_line
from darwin.flows.lamarck import lamarck
from darwin.flows.policy import define_flow
from darwin.ledger.context import load_context
from darwin.ledger.locks import get_lock
from darwin.reports.writer import refresh_report
from darwin.tasks.notifications import send_notification
from darwin.tasks.review import publish_outcome, wait_for_decision


@define_flow
def review(proposal_id: str, digest: str) -> State[Any]:
    """Wait for your decision on one proposal, then test and promote it if you approve."""
    context = load_context()
    if deployment.id:
        wait_for_decision(context, proposal_id, digest)
    proposal = get_proposal(context.ledger, proposal_id)
    try:
        if proposal.status == "approved":
            with (
                get_lock(context.settings, "build"),
                reset_proposal_on_failure(context, proposal, reopen_with_status_line),
            ):
                lamarck.with_options(flow_run_name=f"build-{proposal.name}")(proposal_id)
            if get_proposal(context.ledger, proposal_id).status == "reverted":
                send_notification("an approved change failed its tests, and did not go live")
    finally:
        refresh_report(context)
    return publish_outcome(context, proposal_id)
