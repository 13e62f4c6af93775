"""Runs one trial of the best version on held-out cases, and acts on the verdict."""

from dataclasses import replace
from itertools import count

from darwin.changes.inventory import is_managed_skill
from darwin.changes.pipeline import build_proposal, finalize_proposal, promote_or_revert
from darwin.changes.promotion import list_live_paths
from darwin.changes.proposals import Evidence, Revision, RevisionProposal, Target, rank_targets
from darwin.changes.repository import (
    find_proposal,
    get_latest_verdict,
    get_proposal,
    list_proposals,
    record_decision,
    record_verdict,
    save_proposal,
)
from darwin.changes.revisions import apply_revision, compute_skill_version
from darwin.changes.sandbox import Sandbox
from darwin.changes.stage import stage_proposal
from darwin.errors import FileChangedError
from darwin.evaluation.runners import TrialCase
from darwin.evaluation.trial import MIN_CASES_FOR_PROOF
from darwin.evaluation.verdict import Verdict
from darwin.ledger.locks import get_lock
from darwin.maintenance.optimizer.descriptions import build_description_verdict
from darwin.maintenance.optimizer.edit_validation import find_untested_removals
from darwin.maintenance.optimizer.records import OptimizationResult, Version
from darwin.maintenance.optimizer.search import EditSearch
from darwin.maintenance.optimizer.target import OptimizationTarget
from darwin.skills.edits import SkillTexts, format_diff
from darwin.utils.files import read_text
from darwin.utils.identifiers import slugify
from darwin.utils.text import format_code_span, format_count

# A trial of this size cannot detect a smaller gain.
_MIN_ESTIMATED_GAIN = 0.04


def run_confirmation_trial(search: EditSearch) -> Verdict | None:
    """Return the verdict on the kept edits, or None if there is nothing to confirm."""
    state, target, ledger = search.state, search.target, search.context.ledger
    if state.proposal_id:
        return get_latest_verdict(ledger, get_proposal(ledger, state.proposal_id))
    if state.kept:
        effects = search.fit_effects()
        if effects.estimate_score(state.kept) - effects.estimate_score([]) < _MIN_ESTIMATED_GAIN:
            state.kept = []
            search.save_state()
    if not (state.kept or (target.is_draft and state.description)):
        return None
    run_count = min(search.settings.trial_runs, search.run_budget.total - state.spent)
    evaluation = search.build_evaluation(state.kept, trial_runs=run_count)
    verdict = evaluation.validate()
    if target.is_draft:
        verdict = evaluation.run_backtest(verdict)
    evaluation.cases = replace(evaluation.cases, trial_cases=_select_trial_cases(search)[: run_count // 2])
    verdict = evaluation.run_trial(verdict)
    if verdict.outcome != "proven":
        verdict.outcome = "reverted"  # An edit has no approval or backtest to fall back on.
    return verdict


def _select_trial_cases(search: EditSearch) -> list[TrialCase]:
    """Return the held-out cases, padded with seen cases to the number that proof needs. All are run again."""
    held_out = [case if case.kind == "went well" else replace(case, kind="held out") for case in search.held_out]
    padding = search.seen[: max(0, MIN_CASES_FOR_PROOF - len(held_out))]
    return held_out + [replace(case, kind="seen") for case in padding]


def finish_optimization(search: EditSearch, verdict: Verdict | None) -> OptimizationResult:
    """Promote, propose or discard the kept edits according to `verdict`, and store the result."""
    state, target = search.state, search.target
    result = OptimizationResult(
        name=target.name,
        outcome="no change",
        reason=verdict.reason if verdict else f"The search stopped because {state.stopped}.",
        verdict=verdict,
        stopped=state.stopped,
        rounds=len(state.rounds),
        runs=state.spent,
        confirmation_runs=verdict.trial.cost.runs if verdict and verdict.trial else 0,
        score=search.fit_effects().estimate_score([]) if state.runs else None,
        refused=state.refused,
        checklist=state.checklist if state.is_checklist_new else None,
    )
    proof = verdict if verdict and verdict.outcome == "proven" else None
    if verdict and not proof:
        result.outcome, result.diff = "not confirmed", format_diff(target.texts, search.apply_version(state.kept))
    if proof and target.is_draft:
        _promote_draft(search, proof)
        result.outcome, result.path, result.score = "proven", target.files[0], proof.pass_rate
        result.diff = format_diff(target.texts, apply_revision(target.texts, search.build_revision(state.kept)))
    elif state.proposal_id or proof or (state.description and not target.is_draft):
        _propose_edit(search, proof, result)
    target.get_sandbox(search.settings).discard()
    state.result = result
    search.save_state()
    return result


def _promote_draft(search: EditSearch, verdict: Verdict) -> None:
    context, draft = search.context, search.target.origin
    assert draft
    files = apply_revision(_read_texts_with_checklist(search.target), search.build_revision(search.state.kept))
    with get_lock(context.settings, "build"):
        if not list_live_paths(context, draft.name):
            if (sandbox := Sandbox.from_name(context.settings, draft.name)).directory.exists():
                sandbox.archive(context.settings)
            stage_proposal(context, draft, files)
            promote_or_revert(context, draft, verdict)
        finalize_proposal(context, draft)


def _read_texts_with_checklist(target: OptimizationTarget) -> SkillTexts:
    path = target.skill.path.with_name("checklist.json")
    return target.texts | ({path.name: read_text(path)} if path.exists() else {})


def _propose_edit(search: EditSearch, proof: Verdict | None, result: OptimizationResult) -> None:
    """File the proposal and update `result`. A proven edit to a managed skill is promoted without approval."""
    state, skill_file, context, ledger = search.state, search.target.files[0], search.context, search.context.ledger
    verdict = proof or build_description_verdict()
    if not (proposal := find_proposal(ledger, state.id)):
        proposal = _create_proposal(search, _build_revision(search, state.kept if proof else []), verdict)
        save_proposal(ledger, proposal)
    if not get_latest_verdict(ledger, proposal):
        record_verdict(ledger, proposal, verdict)
    state.proposal_id = proposal.id
    search.save_state()
    assert isinstance(proposal, RevisionProposal)
    if proof and not proposal.revision.untested and is_managed_skill(context, skill_file):
        record_decision(ledger, proposal.id, proposal.digest, "approve", "unasked")
    if get_proposal(ledger, proposal.id).status == "approved":
        build_proposal(context, proposal.id)
    current = get_proposal(ledger, proposal.id)
    result.outcome = {"live": "proven", "pending": "proposed"}.get(current.status, "not confirmed")
    result.reason = current.detail if current.status == "reverted" else proposal.value
    result.proposal, result.diff = proposal.name, proposal.revision.diff
    if current.status == "live" and proof:
        result.path, result.score = skill_file, proof.pass_rate


def _build_revision(search: EditSearch, version: Version) -> Revision:
    target, revision = search.target, search.build_revision(version)
    if compute_skill_version(target.files[0]) != target.base:
        raise FileChangedError(f"{target.files[0]} changed while it was being optimized, so no file was written.")
    mutations = [search.state.mutations[index] for index in version]
    revision.files, revision.base = target.files, target.base
    causes = dict.fromkeys(mutation.cause for mutation in mutations)
    revision.cause = " ".join(causes) or "It was not loaded for requests that it covers."
    if mutations:
        assertion_ids = {mutation.assertion for mutation in mutations}
        revision.aims = [assertion for assertion in search.checklist.assertions if assertion.id in assertion_ids]
        revision.untested = find_untested_removals(target.texts, search.apply_version(version), search.checklist)
    else:
        revision.checklist = None
    texts = _read_texts_with_checklist(target)
    revision.diff = format_diff(texts, apply_revision(texts, revision))
    return revision


def _create_proposal(search: EditSearch, revision: Revision, verdict: Verdict) -> RevisionProposal:
    target, state = search.target, search.state
    cited_ids = {case_id for index in state.kept for case_id in state.mutations[index].cases}
    cases = [case for case in search.cases.values() if case.id in cited_ids or not revision.edits]
    signals = [case.signal for case in cases if case.signal] + target.tags[-3:]
    agents = rank_targets(signal for signal in target.cases.evidence if signal.harness)
    used_names = {proposal.name for proposal in list_proposals(search.context.ledger)}
    value = verdict.reason
    if rules := revision.untested:
        value += f" It removes {format_count(len(rules), 'rule')} that no assertion tests: {format_code_span(rules[0])}"
    return RevisionProposal(
        id=state.id,
        name=next(name for number in count(2) if (name := f"{slugify(target.name, 8)}-v{number}") not in used_names),
        kind="edit_skill",
        targets=agents or [Target(harness="", agent="any agent", workspace="")],
        skill=target.files[0],
        skill_name=target.name,
        trigger=f"When the skill {target.name} is loaded",
        evidence=[Evidence.from_signal(signal) for signal in sorted(signals, key=lambda signal: signal.time)],
        value=value,
        cost_per_week=0,
        revision=revision,
    )
