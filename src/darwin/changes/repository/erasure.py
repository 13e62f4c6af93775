"""Erases excerpts of conversations from proposals, verdicts and the journal."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from darwin.changes.proposals import Evidence, Proposal, RuleProposal, SkillProposal
from darwin.changes.repository import parse_proposal_row, record_withdrawal, serialize_proposal
from darwin.evaluation.verdict import Verdict
from darwin.ledger import Ledger, begin_transaction
from darwin.ledger.schema import changes, edits, proposals, verdicts

# In parentheses, like every example in a rule that is a description and not a quote.
ERASED_TEXT = "(forgotten)"


class ErasureScope(NamedTuple):
    """What one erasure covers. A conversation is hidden if it is forgotten or excluded, as opposed to expired."""

    sessions: set[str]
    """The sessions of the hidden conversations."""
    session_hashes: set[str]
    """The hashes of `sessions`, and of those that were forgotten earlier."""
    log_entry_ids: set[str]
    """The evidence ids of the log entries that Darwin wrote for `sessions`."""
    signal_ids: set[str]
    """The signals that this erasure deleted."""
    cutoff: float
    is_excluded: Callable[[str], bool]
    """Whether a path or an agent's name matches `exclude`."""

    def is_hidden(self, evidence: Evidence) -> bool:
        return evidence.session in self.sessions or evidence.id in self.log_entry_ids or self.is_excluded(evidence.path)

    def should_erase(self, evidence: Evidence) -> bool:
        is_expired = evidence.id in self.signal_ids or evidence.time < self.cutoff
        return evidence.quote != ERASED_TEXT and (is_expired or self.is_hidden(evidence))

    @property
    def example_cutoff(self) -> float:
        """A trial's example does not record its conversation, so all are erased if any conversation is hidden."""
        return float("inf") if self.sessions else self.cutoff


class WithdrawnProposals(NamedTuple):
    names: list[str]
    """The proposals that can no longer be built. A harvest proposes one again if it has other evidence."""
    notices: list[str]
    """One for each pending proposal that `keep_days` withdrew."""


def erase_proposals(connection: Connection, scope: ErasureScope) -> WithdrawnProposals:
    withdrawn = WithdrawnProposals([], [])
    for row in connection.execute(select(proposals)).all():
        proposal = parse_proposal_row(row)
        if not (erased := list(filter(scope.should_erase, proposal.evidence))):
            continue
        is_hidden, is_pending = any(map(scope.is_hidden, erased)), proposal.status == "pending"
        for evidence in erased:
            erase_quote(evidence)
        has_evidence = any(evidence.quote != ERASED_TEXT for evidence in proposal.evidence)
        is_withdrawn = is_pending and (is_hidden or not has_evidence)
        if is_withdrawn or (is_hidden and not has_evidence and proposal.status in ("rejected", "reverted")):
            connection.execute(delete(proposals).filter_by(id=proposal.id))
            withdrawn.names.append(proposal.name)
            if not is_hidden:
                withdrawn.notices.append(record_withdrawal(connection, proposal.name))
            continue
        _erase_excerpts(proposal)
        values = {"body": serialize_proposal(proposal)}
        if is_pending:
            values["digest"] = proposal.digest
        elif proposal.status == "approved" and (proposal.rules or isinstance(proposal, SkillProposal)):
            values |= {"status": "reverted", "detail": "Its evidence was erased before it was built."}
            withdrawn.names.append(proposal.name)
        connection.execute(update(proposals).filter_by(id=proposal.id).values(values))
    return withdrawn


def erase_quote(evidence: Evidence) -> None:
    evidence.quote, evidence.fix = ERASED_TEXT, ""


def _erase_excerpts(proposal: Proposal) -> None:
    # A pending proposal can still be promoted, and its skill must not show the marker.
    example = "" if proposal.status == "pending" else ERASED_TEXT
    proposal.owner_edits = []
    for rule in proposal.rules:
        rule.wrong, rule.right, rule.said = rule.wrong and example, rule.right and example, rule.said and ERASED_TEXT
    if proposal.status != "pending":  # Earlier versions copied these fields from a request.
        proposal.trigger = proposal.trigger and ERASED_TEXT
        if isinstance(proposal, RuleProposal):
            proposal.subject, proposal.example = proposal.subject and ERASED_TEXT, proposal.example and ERASED_TEXT
        elif isinstance(proposal, SkillProposal):  # The model paraphrased them from the recorded requests.
            proposal.written.synthetic_requests = []


def erase_verdict_examples(connection: Connection, before: float) -> None:
    """Remove the trial's example from each verdict that was recorded before the time `before`."""
    for table, column in [(verdicts, verdicts.c.body), (changes, changes.c.verdict)]:
        for row_id, body in connection.execute(select(table.c.id, column).where(table.c.time < before)).all():
            if body and (verdict := Verdict.model_validate_json(body)).trial and verdict.trial.example:
                verdict.trial.example = None
                connection.execute(update(table).filter_by(id=row_id).values({column: verdict.model_dump_json()}))


def rewrite_journaled_file(ledger: Ledger, path: Path, rewrite: Callable[[bytes], bytes]) -> None:
    """Apply `rewrite` to each version of the file `path` that the journal holds."""
    with begin_transaction(ledger) as connection:
        for row in connection.execute(select(edits).filter_by(path=str(path))).all():
            before, after = row.before and rewrite(row.before), row.after and rewrite(row.after)
            if (before, after) != (row.before, row.after):
                statement = update(edits).filter_by(change_id=row.change_id, position=row.position)
                connection.execute(statement.values(before=before, after=after))


def list_journaled_paths(connection: Connection, name: str) -> list[tuple[Path, str]]:
    """Return the path and the change's purpose for each edit in the changes called `name`."""
    query = select(edits.c.path, changes.c.purpose).join(changes).where(changes.c.name == name)
    return [(Path(path), purpose) for path, purpose in connection.execute(query)]
