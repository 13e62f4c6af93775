"""The commands that run the pipeline's steps one at a time, for a proposal or for the owner's edit of a live skill."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from darwin.changes.archive import archive_directories
from darwin.changes.candidates import Candidate, load_candidate
from darwin.changes.cases import gather_cases, gather_skill_cases
from darwin.changes.destinations import require_destinations
from darwin.changes.evaluation import CandidateEvaluation, can_run_trials
from darwin.changes.inventory import find_skill_files
from darwin.changes.journal import recover_interrupted_changes, recover_named_change
from darwin.changes.pipeline import build_proposal, finalize_proposal, prepare_build, promote_or_revert
from darwin.changes.promotion import apply_sandbox, list_live_paths
from darwin.changes.proposals import Proposal, RuleProposal
from darwin.changes.repository import Route, find_proposal, record_decision, record_verdict, set_proposal_status
from darwin.changes.repository.journal import ChangeMetadata, list_active_changes
from darwin.changes.repository.skills import list_marked_paths
from darwin.changes.results import ChangeResult, get_proposal_result
from darwin.changes.sandbox import Sandbox
from darwin.changes.stage import stage_copy, stage_proposal
from darwin.errors import DarwinError, InputError
from darwin.evaluation.verdict import Verdict, classify_trial
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings


def approve_and_build(context: Context, proposal: Proposal, route: Route) -> ChangeResult:
    """Approve `proposal` and build it in process, without a flow."""
    require_destinations(context.settings, proposal)
    record_decision(context.ledger, proposal.id, proposal.digest, "approve", route)
    result = build_proposal(context, proposal.id)
    _require_approval(result.name, result.outcome)
    return result


def create_sandbox(context: Context, name: str, paths: Sequence[Path] = ()) -> ChangeResult:
    """Stage the proposal `name`, or a copy of the live skill `name`."""
    recover_interrupted_changes(context)
    proposal, sandbox = _resolve_sandbox(context, name)
    if proposal and proposal.status != "live":
        stage_proposal(context, proposal)
    elif proposal and not proposal.creates_directory:
        raise InputError(f"{proposal.name} is a live rule. Edit it in {list_live_paths(context, proposal.name)[0]}.")
    elif not sandbox.manifest:
        stage_copy(context.settings, sandbox.name, _find_skill_directories(context, sandbox.name, proposal, paths))
    return ChangeResult(name=sandbox.name, outcome="staged", path=sandbox.directory)


def promote_sandbox(context: Context, name: str) -> ChangeResult:
    """Test the sandbox `name` and promote it if it passes. A failed sandbox is kept, so that the owner can fix it."""
    with get_lock(context.settings, "build"):
        recover_interrupted_changes(context)
        proposal, sandbox = _resolve_sandbox(context, name)
        if proposal is None or proposal.status == "live":
            return _promote_edit(context, sandbox, proposal)
        if prepare_build(context, proposal):
            sandbox.require_manifest()
            _require_approval(proposal.name, proposal.status)
            verdict = _evaluate_sandbox(context, sandbox, proposal)
            if verdict.outcome == "reverted":
                return _build_result(sandbox.name, "reverted", sandbox.directory, verdict)
            promote_or_revert(context, proposal, verdict)
        finalize_proposal(context, proposal)
    return get_proposal_result(context, proposal.name)


def _promote_edit(context: Context, sandbox: Sandbox, proposal: Proposal | None) -> ChangeResult:
    """Promote the owner's edit of a live skill. `proposal` is the one that created the skill, if any."""
    changes = list_active_changes(context, sandbox.name)
    if sandbox.is_promoted and changes and changes[-1].metadata.verdict:  # A previous attempt was interrupted.
        verdict = Verdict.model_validate_json(changes[-1].metadata.verdict)
    else:
        verdict = _evaluate_sandbox(context, sandbox, proposal)
        if verdict.outcome in ("reverted", "improved"):
            return _build_result(sandbox.name, "reverted", sandbox.directory, verdict)
        verdict.reason = verdict.reason if verdict.trial or proposal else "No trial was run."
        apply_sandbox(context, sandbox, verdict)
    if proposal:
        _update_outcome(context, proposal, verdict)
    path = sandbox.require_manifest().places[0] / "SKILL.md"
    sandbox.discard()
    outcome = verdict.outcome if proposal or verdict.outcome == "proven" else "edited"
    return _build_result(sandbox.name, outcome, path, verdict)


def revert_sandbox(settings: Settings, name: str) -> ChangeResult:
    sandbox = Sandbox.from_name(settings, name)
    sandbox.require_manifest()
    return ChangeResult(name=name, outcome="discarded", path=sandbox.archive(settings))


def run_manual_trial(
    context: Context, name: str, paths: Sequence[Path], reuse: bool, into: Path | None = None
) -> ChangeResult:
    """Test the sandbox, proposal or live skill `name`, without changing the owner's files.

    `into` replaces the workspace of its cases.
    """
    if not can_run_trials(context.settings):
        raise InputError("A trial needs a model or a harness to run it. Set DARWIN_MODEL, or choose with --runner.")
    proposal, sandbox = _resolve_sandbox(context, name)
    if proposal and into:
        proposal.into = str(into)
    if sandbox.manifest:
        return _run_trial(context, _load_staged_candidate(sandbox, proposal), reuse, into)
    if proposal and proposal.status != "live":
        try:
            return _run_trial(context, _load_staged_candidate(stage_proposal(context, proposal), proposal), reuse, into)
        finally:
            sandbox.discard()  # A stale sandbox would block a later approval if the owner's files changed.
    if isinstance(proposal, RuleProposal) and not proposal.creates_directory:
        live_paths = list_live_paths(context, proposal.name)
        candidate = Candidate(proposal.name, proposal, None, proposal.memory_lines, proposal.checklist, live_paths)
    else:
        directories = _find_skill_directories(context, sandbox.name, proposal, paths)
        candidate = load_candidate(directories[0], sandbox.name, proposal, directories)
    result = _run_trial(context, candidate, reuse, into)
    if proposal and result.verdict and result.verdict.outcome == "proven":
        _update_outcome(context, proposal, result.verdict)
    return result


def _run_trial(context: Context, candidate: Candidate, reuse: bool, into: Path | None) -> ChangeResult:
    name, evaluation = candidate.name, _create_evaluation(context, candidate, reuse)
    candidate.checklist = candidate.checklist or evaluation.build_judged_checklist()
    if not candidate.checklist:
        raise InputError(f"{name} has no checklist.json, so there is nothing to score its runs by.")
    if into:
        cases = [replace(case, workspace=into) for case in evaluation.cases.trial_cases]
        evaluation.cases = replace(evaluation.cases, trial_cases=cases)
    if not evaluation.cases.trial_cases:
        raise InputError(f'{name} has no cases. Add six or more: darwin cases add {name} "A request" …')
    verdict = evaluation.run_all()
    return _build_result(name, classify_trial(verdict.trial)[0] if verdict.trial else "falls short", None, verdict)


def archive_skill(context: Context, name: str, paths: Sequence[Path] = ()) -> ChangeResult:
    if recovered := recover_named_change(context, name, "archive"):
        directory_name, archive_path = recovered.name, context.settings.home / "archive"
    else:
        directories = [file.parent for file in find_skill_files(context, name, paths, follow_links=False)]
        if directories[0].resolve() / "SKILL.md" in list_marked_paths(context, "pinned"):
            raise InputError(f"{name} is pinned. First: darwin skills pin {name} --undo")
        directory_name = directories[0].name
        archive_path = archive_directories(context, directory_name, directories, ChangeMetadata())
    reason = f"To put it back: darwin skills restore {directory_name}"
    return ChangeResult(name=name, outcome="archived", path=archive_path, reason=reason)


def _resolve_sandbox(context: Context, name: str) -> tuple[Proposal | None, Sandbox]:
    proposal = find_proposal(context.ledger, name)
    if proposal and proposal.skills:
        raise InputError(f"{proposal.name} cannot be built manually. Its skill is {proposal.skill_name}.")
    return proposal, Sandbox.from_name(context.settings, proposal.name if proposal else name)


def _require_approval(name: str, status: str) -> None:
    if status in ("pending", "rejected"):
        raise DarwinError(f"{name} is {status}. Only what is approved goes live: darwin approve {name}")


def _find_skill_directories(
    context: Context, name: str, proposal: Proposal | None, paths: Sequence[Path]
) -> list[Path]:
    return [file.parent for file in find_skill_files(context, name, () if proposal else paths)]


def _load_staged_candidate(sandbox: Sandbox, proposal: Proposal | None) -> Candidate:
    return load_candidate(sandbox.directory, sandbox.name, proposal, sandbox.require_manifest().places)


def _evaluate_sandbox(context: Context, sandbox: Sandbox, proposal: Proposal | None) -> Verdict:
    sandbox.require_unchanged()
    return _create_evaluation(context, _load_staged_candidate(sandbox, proposal)).run_all()


def _create_evaluation(context: Context, candidate: Candidate, reuse: bool = True) -> CandidateEvaluation:
    if candidate.proposal:
        cases = gather_cases(context, candidate.proposal)
    else:
        cases = gather_skill_cases(context, candidate.name, candidate.destinations[0])
    return CandidateEvaluation(context, candidate, cases, uuid4().hex, reuse)


def _update_outcome(context: Context, proposal: Proposal, verdict: Verdict) -> None:
    record_verdict(context.ledger, proposal, verdict)
    set_proposal_status(context.ledger, proposal.id, "live", verdict.outcome)


def _build_result(name: str, outcome: str, path: Path | None, verdict: Verdict) -> ChangeResult:
    return ChangeResult(name=name, outcome=outcome, path=path, reason=verdict.reason, verdict=verdict)
