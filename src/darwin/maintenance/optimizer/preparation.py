"""Starts an optimization, or resumes an interrupted one."""

import logging
from uuid import uuid4

from darwin.changes.evaluation import can_run_trials
from darwin.changes.proposals import RevisionProposal
from darwin.changes.repository import find_proposal, list_proposals
from darwin.changes.revisions import retire_if_outdated
from darwin.errors import DarwinError, InputError, ModelError, ModelUnavailableError
from darwin.evaluation.checklists import Checklist, load_skill_checklist
from darwin.evaluation.trial import MIN_CASES_FOR_PROOF
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.maintenance.optimizer.assertions import (
    Sample,
    draft_assertions,
    rewrite_inconsistent_question,
    select_valid_assertions,
)
from darwin.maintenance.optimizer.budget import allocate_runs
from darwin.maintenance.optimizer.descriptions import improve_description, needs_better_description
from darwin.maintenance.optimizer.records import OptimizationState, Version
from darwin.maintenance.optimizer.repository import list_optimizations
from darwin.maintenance.optimizer.search import EditSearch, OptimizationJob
from darwin.maintenance.optimizer.target import OptimizationTarget, split_held_out_cases
from darwin.utils.text import format_count

log = logging.getLogger(__name__)


def start_optimization(context: Context, target: OptimizationTarget) -> OptimizationJob:
    """Resume the unfinished optimization of `target`, or start one. Raise before any run if it cannot succeed."""
    if not can_run_trials(context.settings):
        raise InputError("Optimizing needs a model or a harness to run the cases. Set DARWIN_MODEL.")
    history = list_optimizations(context.ledger, target.files[0])
    last = history[-1] if history else None
    if last and not last.result and (last.base == target.base or last.proposal_id):
        log.info("Resuming %s from round %d", target.name, len(last.rounds) + 1)
        state = last
    else:
        _require_no_pending_edit(context, target)
        state = _create_state(context, target, history)
    if not state.is_prepared:
        previous = last if last and last.result and last.base == target.base else None
        _prepare_search(EditSearch(context, target, state), previous)
    log.info(
        "Optimizing %s on %s, with %d held out", target.name, format_count(len(state.seen), "case"), len(state.held_out)
    )
    return OptimizationJob(state.id, target, context.settings.optimize_runs)


def _require_no_pending_edit(context: Context, target: OptimizationTarget) -> None:
    for proposal in list_proposals(context.ledger, "pending", "approved"):
        is_same_skill = target.files[0] in proposal.skills
        if isinstance(proposal, RevisionProposal) and is_same_skill and not retire_if_outdated(context, proposal):
            raise DarwinError(f"An edit to {target.name} is pending: darwin approve {proposal.name}, or reject it.")


def _create_state(context: Context, target: OptimizationTarget, history: list[OptimizationState]) -> OptimizationState:
    cases = target.cases.trial_cases
    state = OptimizationState(id=uuid4().hex, file=target.files[0], base=target.base, evidence=target.evidence_hash)
    state.checklist = load_skill_checklist(target.skill.path)
    state.was_missed = needs_better_description(context, target)
    if len(cases) >= MIN_CASES_FOR_PROOF:
        seen, held_out = split_held_out_cases(cases)
        state.seen, state.held_out = [case.id for case in seen], [case.id for case in held_out]
    elif not (context.settings.model and state.was_missed):
        raise InputError(
            f"{target.name} has {format_count(len(cases), 'case')}, and proof needs {MIN_CASES_FOR_PROOF}. Cases come "
            f'from the conversations that `darwin harvest` has read, and from: darwin cases add {target.name} "REQUEST"'
        )
    for finished in (previous for previous in history if previous.result):
        retryable = _list_retryable_edits(context.ledger, finished) + finished.untried
        state.failed_before += [
            edit.normalized_text for index, edit in enumerate(finished.mutations) if index not in retryable
        ]
    return state


def _list_retryable_edits(ledger: Ledger, finished: OptimizationState) -> Version:
    """Return the edits that `finished` kept, unless they lost the trial, were rejected or were undone."""
    proposal = find_proposal(ledger, finished.proposal_id)
    trial = finished.result and finished.result.verdict and finished.result.verdict.trial
    has_lost = trial and not trial.is_invalid and trial.gain <= 0
    return [] if has_lost or (proposal and proposal.status in ("rejected", "undone")) else finished.kept


def _prepare_search(search: EditSearch, previous: OptimizationState | None) -> None:
    """Set the description, the checklist and the baseline. `previous` is a finished optimization of this version."""
    target, state = search.target, search.state
    if state.seen:
        allocate_runs(search.settings, len(search.cases), state.checklist)
    if search.model and state.was_missed:
        try:
            state.description, problem = improve_description(search.context, target, search.model)
        except ModelUnavailableError:
            raise
        except ModelError as error:
            problem = str(error)
        if problem:
            state.refused.append(f"A new description: {problem}")
    if target.is_draft:
        _require_fixable_draft(search)
    if state.seen:
        _prepare_checklist(search)
        if previous and previous.checklist == state.checklist:
            indexes = _list_retryable_edits(search.context.ledger, previous)
            search.enqueue_mutations([previous.mutations[index] for index in indexes])
    else:
        state.stopped = f"proof of any other edit needs {MIN_CASES_FOR_PROOF} cases"
    state.is_prepared = True
    search.save_state()


def _require_fixable_draft(search: EditSearch) -> None:
    evaluation = search.build_evaluation([])
    verdict = evaluation.run_backtest(evaluation.validate())
    if verdict.outcome == "reverted":
        raise DarwinError(f"No edit to its rules can fix {search.target.name}. {verdict.reason}")


def _prepare_checklist(search: EditSearch) -> None:
    """Draft or refine the checklist, and record the unedited skill's scores on it."""
    target, state, existing = search.target, search.state, search.state.checklist
    no_assertion_error = DarwinError(f"No rule of {target.name} gave a valid assertion. Add a checklist.json to it.")
    assertions = (
        existing.assertions if existing else draft_assertions(target.skill, target.lessons, search.seen, search.model)
    )
    if not assertions:
        raise no_assertion_error
    samples = [Sample(case, case.case.output) for case in search.seen if target.is_from_current_version(case)]
    if len(samples) < 2:
        state.checklist = Checklist(skill=target.name, assertions=assertions)
        samples += search.run_batch([])
    if not target.is_draft:  # A draft's checklist is what the owner approved.
        assertions = [rewrite_inconsistent_question(assertion, samples, search.scorer) for assertion in assertions]
    if not existing:
        if not (assertions := select_valid_assertions(assertions, samples, search.seen, search.scorer)):
            raise no_assertion_error
        log.info("Drafted a checklist of %s", format_count(len(assertions), "assertion"))
    state.checklist = Checklist(skill=existing.skill if existing else target.name, assertions=assertions)
    state.is_checklist_new = state.checklist != existing
    allocate_runs(search.settings, len(search.cases), state.checklist)
    search.record_samples([], samples)
