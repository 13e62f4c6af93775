"""Reads and resets the outcome of a proposal. Separate from `pipeline`, whose test steps import NumPy."""

from pathlib import Path

from darwin.changes.journal import recover_interrupted_changes
from darwin.changes.promotion import list_live_paths
from darwin.changes.proposals import Proposal
from darwin.changes.repository import (
    get_latest_verdict,
    get_proposal,
    set_proposal_status,
)
from darwin.changes.repository.journal import find_proposal_change, list_changes
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.utils.records import Record


class ChangeResult(Record):
    name: str
    outcome: str
    path: Path | None = None
    reason: str = ""
    verdict: Verdict | None = None


def get_proposal_result(context: Context, name: str) -> ChangeResult:
    proposal = get_proposal(context.ledger, name)
    verdict = get_latest_verdict(context.ledger, proposal)
    if proposal.status == "pending" and has_fallen_short(context, proposal):
        return ChangeResult(name=proposal.name, outcome="pending", reason=proposal.detail, verdict=verdict)
    if not verdict or proposal.status not in ("live", "reverted"):
        return ChangeResult(name=proposal.name, outcome=proposal.status, reason=proposal.detail)
    path = next(iter(_list_result_paths(context, proposal)), None)
    return ChangeResult(name=proposal.name, outcome=verdict.outcome, path=path, reason=verdict.reason, verdict=verdict)


def has_fallen_short(context: Context, proposal: Proposal) -> bool:
    """Return whether `proposal` was reverted, or is pending again after a gain that ended under the pass threshold."""
    verdict = get_latest_verdict(context.ledger, proposal) if proposal.status == "pending" else None
    is_improved = verdict is not None and verdict.outcome == "improved" and proposal.detail.startswith(verdict.reason)
    return is_improved or proposal.status == "reverted"


def _list_result_paths(context: Context, proposal: Proposal) -> list[Path]:
    if proposal.skills:
        return proposal.skills if proposal.status == "live" and proposal.kind != "archive" else []
    changes = list_changes(context, proposal.name)
    if proposal.kind == "memory_rule" and changes and changes[-1].purpose == "reinstall":
        return changes[-1].paths
    return list_live_paths(context, proposal.name)


def reset_proposal(context: Context, proposal: Proposal, reason: str) -> bool:
    """Set an approved `proposal` to pending with `reason`. Return False if it is not approved, or is applied."""
    recover_interrupted_changes(context)
    if find_proposal_change(list_changes(context), proposal.id):
        set_proposal_status(context.ledger, proposal.id, "approved", reason, only_from="approved")
        return False
    return set_proposal_status(context.ledger, proposal.id, "pending", reason, only_from="approved")
