"""Summarizes the owner's rejection reasons and edits, for the prompts of later harvests."""

from collections.abc import Collection

from darwin.changes.proposals import Proposal
from darwin.changes.repository import list_decisions, list_proposals
from darwin.ledger import Ledger
from darwin.utils.redaction import redact
from darwin.utils.text import format_line

_MAX_ITEM_COUNT = 20
_TEXT_LIMIT = 400


def list_owner_feedback(ledger: Ledger, agents: Collection[str]) -> list[str]:
    """Return one line per proposal for `agents` that the owner edited, or rejected with a reason, the latest first."""
    proposals = {
        proposal.id: proposal
        for proposal in list_proposals(ledger)
        if any(target.agent in agents for target in proposal.targets)
    }
    latest = {decision["proposal_id"]: decision for decision in list_decisions(ledger)}
    # The rules that an edit removes become a rejected proposal without a decision, named after the edited one.
    dropped = [proposal for key, proposal in proposals.items() if proposal.status == "rejected" and key not in latest]
    lines = (
        _describe_feedback(proposals[key], decision["note"], dropped)
        for key, decision in reversed(latest.items())
        if key in proposals
    )
    return [redact(line) for line in lines if line][:_MAX_ITEM_COUNT]


def _describe_feedback(proposal: Proposal, note: str, dropped: list[Proposal]) -> str:
    if proposal.status == "rejected":
        text = " ".join(rule.text for rule in proposal.rules) or f"{proposal.name}: {proposal.trigger}"
        return note and f"Rejected: {format_line(text, _TEXT_LIMIT)} | Reason: {format_line(note, _TEXT_LIMIT)}"
    prefix = f"{proposal.name}-dropped"
    edits = [f"- {rule.text}" for other in dropped if other.name.startswith(prefix) for rule in other.rules]
    parts = []
    for label, sign in [("Removed", "-"), ("Wrote", "+")]:
        if lines := [line[2:].removeprefix("- ") for line in edits + proposal.owner_edits if line[0] == sign]:
            parts.append(f"{label}: {format_line(' '.join(lines), _TEXT_LIMIT)}")
    return " | ".join([f"Edited {proposal.name}", *parts]) if parts else ""
