"""Synchronizes the suspended `review` runs with the decisions in the ledger."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from filelock import Timeout
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.states import Cancelled, Crashed, Scheduled

from darwin.changes.proposals import Proposal
from darwin.changes.repository import list_proposals, matches_digest
from darwin.ledger.context import Context, load_context
from darwin.ledger.locks import get_lock
from darwin.orchestration.runs import ACTIVE_STATES, find_deployment, is_stale, list_flow_runs
from darwin.settings import Settings
from darwin.tasks.policy import step

_OPEN_STATES = {StateType.SCHEDULED, StateType.PAUSED, *ACTIVE_STATES}
# Per proposal and digest. `darwin approve` still works after the last attempt.
_MAX_ATTEMPTS = 20
_MAX_BACKOFF = timedelta(hours=12)


@step
def open_reviews() -> None:
    sync_reviews(load_context())


def sync_reviews(context: Context) -> None:
    """Start one run per undecided or unapplied proposal, and close the runs of decided or changed proposals."""
    with get_client(sync_client=True) as client:
        if not (deployment := find_deployment(client, "review")):
            return  # The first `darwin serve` creates the deployment and the runs.
        runs = list_flow_runs(client, deployment.id, _OPEN_STATES)
        proposals = {proposal.id: proposal for proposal in list_proposals(context.ledger)}
        ids_with_run = set()
        for run in runs:
            if not (proposal := proposals.get(run.parameters.get("proposal_id", ""))):
                continue
            is_pending = proposal.status == "pending"
            is_current = is_pending and matches_digest(context.ledger, proposal, run.parameters.get("digest", ""))
            if run.state_type == StateType.PAUSED and not is_current:
                message = "The proposal changed, and has a new run." if is_pending else "It was decided elsewhere."
                client.set_flow_run_state(run.id, Cancelled(message=message), force=True)
            elif _is_dead_run(run, context.settings):
                _mark_crashed(client, run)
            else:
                ids_with_run.add(proposal.id)
        for proposal in proposals.values():
            is_unapplied = proposal.status == "approved" and not proposal.detail
            if proposal.id not in ids_with_run and (proposal.status == "pending" or is_unapplied):
                _start_review(client, deployment.id, proposal)


def close_interrupted_reviews() -> None:
    """Mark every active review run as crashed. Call it only when the sole runner starts."""
    with get_client(sync_client=True) as client:
        if deployment := find_deployment(client, "review"):
            for run in list_flow_runs(client, deployment.id, ACTIVE_STATES):
                _mark_crashed(client, run)


def _mark_crashed(client: SyncPrefectClient, run: FlowRun) -> None:
    client.set_flow_run_state(run.id, Crashed(message="Its process exited. A new run replaces it."), force=True)


def _is_dead_run(run: FlowRun, settings: Settings) -> bool:
    """Return whether `run` is active, stale and not building. Only a build is slow, and it holds the build lock."""
    if run.state_type not in ACTIVE_STATES or not is_stale(run):
        return False
    try:
        with get_lock(settings, "build").acquire(blocking=False):
            return True
    except Timeout:
        return False


def _start_review(client: SyncPrefectClient, deployment_id: UUID, proposal: Proposal) -> None:
    closed_runs = list_flow_runs(client, deployment_id, set(StateType) - _OPEN_STATES, proposal.name)
    attempts = [run for run in closed_runs if run.parameters.get("digest") == proposal.digest]
    if len(attempts) >= _MAX_ATTEMPTS:
        return
    # The cause of a failure, such as a full disk, usually persists for a while.
    failure_count = sum(run.state_type == StateType.FAILED for run in attempts)
    backoff = min(timedelta(minutes=2**failure_count - 1), _MAX_BACKOFF)
    client.create_flow_run_from_deployment(
        deployment_id,
        name=proposal.name,
        state=Scheduled(scheduled_time=datetime.now(UTC) + backoff),
        parameters={"proposal_id": proposal.id, "digest": proposal.digest},
        # A harvest and `darwin serve` can get here concurrently. The key makes them create one run.
        idempotency_key=f"{proposal.id}-{proposal.digest}-{len(attempts)}",
    )
