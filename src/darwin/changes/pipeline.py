"""The one path from an approved proposal to the owner's files: prepare, stage, test, promote or revert, finalize.

`build_proposal` runs the steps in process, and the `lamarck` flow runs each as a task. Each step can be repeated.
"""

import errno
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from darwin.changes.candidates import load_candidate
from darwin.changes.cases import CaseSet, gather_cases
from darwin.changes.cleanup import CleanupEvaluation, find_cleanup_blocker
from darwin.changes.evaluation import CandidateEvaluation, Evaluation
from darwin.changes.journal import recover_interrupted_changes
from darwin.changes.promotion import apply_proposal
from darwin.changes.proposals import (
    CleanupProposal,
    PackageProposal,
    Proposal,
    RevisionProposal,
    RuleProposal,
    SkillProposal,
)
from darwin.changes.registration import mark_entries_promoted, register_skill
from darwin.changes.repository import (
    get_latest_verdict,
    get_proposal,
    list_decisions,
    list_verdicts,
    record_verdict,
    set_proposal_status,
)
from darwin.changes.repository.journal import Change, find_proposal_change, list_changes
from darwin.changes.results import ChangeResult, get_proposal_result, reset_proposal
from darwin.changes.revisions import RevisionEvaluation, find_text_blocker
from darwin.changes.sandbox import Sandbox
from darwin.changes.stage import stage_proposal
from darwin.changes.status_lines import reopen_with_status_line
from darwin.errors import DarwinError, ResourceUnavailableError
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock

log = logging.getLogger(__name__)


def build_proposal(context: Context, proposal_id: str) -> ChangeResult:
    """Run every step for the proposal, unless it is pending, rejected or live."""
    with get_lock(context.settings, "build"):
        proposal = get_proposal(context.ledger, proposal_id)
        if proposal.status not in ("pending", "rejected", "live"):
            with reset_proposal_on_failure(context, proposal):
                if prepare_build(context, proposal):
                    cases = gather_cases(context, proposal)
                    stage_proposal(context, proposal)
                    verdict = create_evaluation(context, proposal, cases, uuid4().hex).run_all()
                    promote_or_revert(context, proposal, verdict)
                finalize_proposal(context, proposal)
    return get_proposal_result(context, proposal_id)


def prepare_build(context: Context, proposal: Proposal) -> bool:
    """Recover from a crash, and return whether `proposal` remains to be staged, tested and promoted.

    If not, it was applied or it failed, and only `finalize_proposal` remains.
    """
    recover_interrupted_changes(context)
    verdict = get_latest_verdict(context.ledger, proposal)
    has_failed = proposal.status == "approved" and verdict is not None and verdict.outcome == "reverted"
    if has_failed or _find_change(context, proposal):
        return False
    if blocked_verdict := _check_preconditions(context, proposal):
        record_verdict(context.ledger, proposal, blocked_verdict)
    return blocked_verdict is None


def create_evaluation(context: Context, proposal: Proposal, cases: CaseSet, job: str) -> Evaluation:
    """Return the test steps for the staged `proposal`."""
    match proposal:
        case RuleProposal() | PackageProposal() | SkillProposal():
            sandbox = Sandbox.from_name(context.settings, proposal.name)
            sandbox.require_unchanged()
            candidate = load_candidate(sandbox.directory, proposal.name, proposal, sandbox.require_manifest().places)
            return CandidateEvaluation(context, candidate, cases, job)
        case RevisionProposal():
            return RevisionEvaluation(context, proposal)
        case CleanupProposal():
            return CleanupEvaluation(context, proposal, job)


def promote_or_revert(context: Context, proposal: Proposal, verdict: Verdict) -> Verdict:
    """Record the final verdict and return it. Apply the staged `proposal` unless that verdict is `reverted`.

    An `improved` proposal is applied only if the owner approved it again after the same figures were recorded.
    """
    with get_lock(context.settings, "changes"):
        recover_interrupted_changes(context)
        if _find_change(context, proposal):
            return verdict
        verdict = _check_preconditions(context, proposal) or verdict  # A skill may have changed during the trial.
        is_withheld = verdict.outcome == "improved" and not _is_approved_after(context, proposal, verdict)
        if verdict != get_latest_verdict(context.ledger, proposal):
            record_verdict(context.ledger, proposal, verdict)
        if verdict.outcome != "reverted" and not is_withheld:
            apply_proposal(context, proposal, verdict)
    return verdict


def finalize_proposal(context: Context, proposal: Proposal) -> None:
    """Register an applied `proposal` or archive the sandbox of a failed one, then set its status."""
    sandbox = Sandbox.from_name(context.settings, proposal.name)
    verdict = get_latest_verdict(context.ledger, proposal)
    if change := _find_change(context, proposal):
        verdict = verdict or Verdict.model_validate_json(change.metadata.verdict)
        if change.main_file:
            mark_entries_promoted(context.settings, proposal, change.main_file)
        if proposal.kind == "new_skill":
            try:
                register_skill(context, proposal, verdict)
            except ResourceUnavailableError:
                raise
            except DarwinError as error:
                log.warning("%s is live, but was not recorded in the learnings log. %s", proposal.name, error)
        sandbox.discard()
        set_proposal_status(context.ledger, proposal.id, "live", verdict.outcome)
    elif verdict and verdict.outcome == "reverted":
        if sandbox.directory.exists():
            sandbox.archive(context.settings)
        set_proposal_status(context.ledger, proposal.id, "reverted", verdict.reason)
    elif verdict and verdict.outcome == "improved":
        if sandbox.directory.exists():
            sandbox.archive(context.settings)  # The optimizer starts from the archived draft.
        advice = f"To accept that: darwin approve {proposal.name}"
        if proposal.kind != "memory_rule":  # The optimizer edits only skills.
            advice += f". To improve it: darwin optimize {proposal.name}"
        reopen_with_status_line(context, proposal, f"{verdict.reason} Nothing was promoted. {advice}")


def _is_approved_after(context: Context, proposal: Proposal, verdict: Verdict) -> bool:
    decision_times = (row["time"] for row in list_decisions(context.ledger) if row["proposal_id"] == proposal.id)
    approval_time = max(decision_times, default=0)
    return any(
        (name, earlier.reason) == (proposal.name, verdict.reason) and time < approval_time
        for _, name, time, earlier in list_verdicts(context.ledger)
    )


def _find_change(context: Context, proposal: Proposal) -> Change | None:
    return find_proposal_change(list_changes(context), proposal.id)


def _check_preconditions(context: Context, proposal: Proposal) -> Verdict | None:
    """Return a `reverted` verdict if a skill that `proposal` rewrites or moves has changed, or is protected."""
    reason = (
        find_cleanup_blocker(context, proposal)
        if isinstance(proposal, CleanupProposal)
        else find_text_blocker(proposal)
    )
    return Verdict(outcome="reverted", reason=reason) if reason else None


@contextmanager
def reset_proposal_on_failure(
    context: Context, proposal: Proposal, reset: Callable[[Context, Proposal, str], bool] = reset_proposal
) -> Iterator[None]:
    """Call `reset`, so that the owner can decide again, if the body raises an error that a retry would not clear."""
    sandbox = Sandbox.from_name(context.settings, proposal.name)
    may_have_owner_edits = sandbox.manifest is not None
    try:
        yield
    except Exception as error:
        if not _is_transient(error):
            reason = str(error) if isinstance(error, DarwinError) else f"The build failed with {type(error).__name__}."
            # The owner is about to fix the destination, which would make the sandbox stale.
            if reset(context, proposal, reason) and not may_have_owner_edits:
                sandbox.discard()
        raise


def _is_transient(error: Exception) -> bool:
    is_disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return is_disk_full or isinstance(error, ResourceUnavailableError | ConnectionError | TimeoutError)
