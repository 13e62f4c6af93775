"""One task per step of `darwin.changes.pipeline`. `job` names the model budget, which a retry shares."""

import logging

from prefect.artifacts import create_markdown_artifact

from darwin.changes import pipeline
from darwin.changes.cases import CaseSet, gather_cases
from darwin.changes.proposals import Proposal
from darwin.changes.repository import get_proposal
from darwin.changes.stage import render_checklist_file, render_proposal_files, stage_proposal
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context, load_context
from darwin.reports.renderer import render_verdict
from darwin.tasks.dask import use_dask_cluster
from darwin.tasks.policy import step
from darwin.utils.text import format_count

log = logging.getLogger(__name__)


def _load_proposal(proposal_id: str) -> tuple[Context, Proposal]:
    context = load_context()
    return context, get_proposal(context.ledger, proposal_id)


@step
def prepare_build(proposal_id: str) -> bool:
    return pipeline.prepare_build(*_load_proposal(proposal_id))


@step
def write_text(proposal_id: str) -> dict[str, str]:
    context, proposal = _load_proposal(proposal_id)
    log.info("Building %s", proposal.name)
    return render_proposal_files(context.settings, proposal)


@step
def write_checklist(proposal_id: str) -> dict[str, str]:
    return render_checklist_file(_load_proposal(proposal_id)[1])


@step
def load_cases(proposal_id: str) -> CaseSet:
    return gather_cases(*_load_proposal(proposal_id))


@step
def stage_files(proposal_id: str, files: dict[str, str]) -> None:
    stage_proposal(*_load_proposal(proposal_id), files)


@step
def validate_sandbox(proposal_id: str, cases: CaseSet, job: str) -> Verdict:
    return pipeline.create_evaluation(*_load_proposal(proposal_id), cases, job).validate()


@step
def run_backtest(proposal_id: str, cases: CaseSet, job: str, verdict: Verdict) -> Verdict:
    context, proposal = _load_proposal(proposal_id)
    if proposal.checklist:
        log.info("Backtesting in the sandbox on %s", format_count(len(cases.held_out), "held-out case"))
    return pipeline.create_evaluation(context, proposal, cases, job).run_backtest(verdict)


@step
def run_trial(proposal_id: str, cases: CaseSet, job: str, verdict: Verdict) -> Verdict:
    context, proposal = _load_proposal(proposal_id)
    with use_dask_cluster(context.settings):
        return pipeline.create_evaluation(context, proposal, cases, job).run_trial(verdict)


@step
def promote_or_revert(proposal_id: str, verdict: Verdict) -> None:
    context, proposal = _load_proposal(proposal_id)
    verdict = pipeline.promote_or_revert(context, proposal, verdict)
    create_markdown_artifact(render_verdict(proposal.name, verdict.outcome, verdict), key=f"verdict-{proposal.name}")


@step
def register_result(proposal_id: str) -> None:
    pipeline.finalize_proposal(*_load_proposal(proposal_id))
