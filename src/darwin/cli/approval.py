"""The `review`, `approve`, `reject` and `undo` commands."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    Name,
    connect_prefect,
    load_context_with_retention,
    print_json,
    print_result,
    print_text,
    resolve_directory,
)
from darwin.cli.progress import show_progress
from darwin.cli.review import edit_in_editor, print_proposal, prompt_for_decision
from darwin.errors import DarwinError, InputError

if TYPE_CHECKING:
    from darwin.changes.proposals import Proposal
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import Context


app = typer.Typer()
log = logging.getLogger(__name__)

Note = Annotated[str, typer.Option(help="Reason to store with the decision.")]
Into = Annotated[Path | None, typer.Option(metavar="DIR", help="Workspace to use instead of the agent's own.")]
EditFlag = Annotated[bool, typer.Option("--edit", help="Edit the rules or the SKILL.md in $EDITOR first.")]
TextFile = Annotated[Path | None, typer.Option(metavar="FILE", help="File with the rules or the SKILL.md to use.")]


@app.command("review")
def review_proposals(as_json: JsonFlag = False) -> None:
    """Approve, edit or reject each pending proposal.

    It also applies the decisions in the report's status lines.
    """
    from darwin.changes.repository import list_proposals
    from darwin.changes.results import get_proposal_result
    from darwin.changes.status_lines import record_report_decisions
    from darwin.reports.writer import refresh_report

    context = load_context_with_retention()
    ledger = context.ledger
    open_proposals = list_proposals(ledger, "pending", "approved")
    for problem in record_report_decisions(context):
        log.warning("%s", problem)
    pending = [] if as_json else list_proposals(ledger, "pending")
    for number, proposal in enumerate(pending, 1):
        if not sys.stdin.isatty():
            print_proposal(context, proposal)
        elif not prompt_for_decision(context, proposal, f" ({number} of {len(pending)})"):
            break
    if any(not proposal.detail for proposal in list_proposals(ledger, "approved")):
        with show_progress(context, "Connect"), connect_prefect(context.settings):
            apply_approved_proposals(context)

    results = [get_proposal_result(context, proposal.name) for proposal in open_proposals]
    refresh_report(context)
    if as_json:
        print_json([result.model_dump() | _serialize_text(context, result.name) for result in results])
        return
    for result in results:
        advice = f"darwin approve {result.name}, or darwin reject {result.name}" if result.outcome == "pending" else ""
        parts = [f"{result.name}: {result.outcome}.", result.reason, advice, str(result.path or "")]
        print_text(" ".join(filter(None, parts)))
    if not results:
        print_text("There are no pending proposals. Next: darwin harvest")


def _serialize_text(context: Context, name: str) -> dict[str, object]:
    """Return the proposal's text and, while it is pending, the diff of each file that it would write."""
    from darwin.changes.preview import format_edit_diff, preview_proposal
    from darwin.changes.repository import get_proposal
    from darwin.changes.skill_writer import render_proposal_text

    if (proposal := get_proposal(context.ledger, name)).status != "pending":
        return {"text": render_proposal_text(context.settings, proposal), "files": []}
    preview = preview_proposal(context, proposal)
    files = [{"path": edit.path, "diff": format_edit_diff(edit, sys.maxsize)} for edit in preview.edits]
    return {"text": preview.text, "files": files}


@app.command("approve")
def approve_proposal(
    name: Name,
    into: Into = None,
    note: Note = "",
    edit: EditFlag = False,
    text_file: TextFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Approve a proposal, then test and promote it."""
    from darwin.changes.repository import resolve_proposal
    from darwin.changes.results import get_proposal_result

    if edit and text_file:
        raise InputError("Use --edit or --text-file, not both.")
    context = load_context_with_retention()
    proposal = resolve_proposal(context.ledger, name)
    if edit or text_file:
        proposal = _apply_edit(context, proposal, into, text_file)
    if record_approval(context, proposal, into, note):
        with show_progress(context, "Connect"), connect_prefect(context.settings):
            from darwin.flows.review import review

            review(proposal.id, proposal.digest)
    print_result(get_proposal_result(context, proposal.name), as_json)


def _apply_edit(context: Context, proposal: Proposal, into: Path | None, text_file: Path | None) -> Proposal:
    """The edit is validated in the workspace `into`, which is stored only if the edit is."""
    from darwin.changes.editing import edit_proposal, redirect_proposal
    from darwin.changes.repository import set_proposal_workspace
    from darwin.utils.files import read_text

    original_into = proposal.into
    if into and proposal.status == "pending":
        proposal = redirect_proposal(context, proposal, resolve_directory(into))
    try:
        if text_file:
            return edit_proposal(context, proposal, read_text(text_file))
        return edit_in_editor(context, proposal)
    except InputError, KeyboardInterrupt:
        if proposal.into != original_into:
            set_proposal_workspace(context.ledger, proposal.id, original_into)
        raise


@app.command("reject")
def reject_proposal(name: Name, note: Note = "", as_json: JsonFlag = False) -> None:
    """Reject a proposal until there is new evidence."""
    from darwin.changes.repository import get_proposal, record_decision, resolve_proposal
    from darwin.changes.results import get_proposal_result
    from darwin.reports.writer import refresh_report

    context = load_context_with_retention()
    ledger = context.ledger
    proposal = resolve_proposal(ledger, name)
    if proposal.status == "approved" and proposal.detail:  # Its build failed.
        _withdraw_approval(context, proposal)
    record_decision(ledger, proposal.id, proposal.digest, "reject", "command", note)
    if (status := get_proposal(ledger, proposal.id).status) != "rejected":
        advice = f" To undo: darwin undo {proposal.name}" if status in ("approved", "live") else ""
        raise DarwinError(f"{proposal.name} was not rejected: it is already {status}.{advice}")
    refresh_report(context)
    print_result(get_proposal_result(context, proposal.name), as_json)


@app.command("undo")
def undo_latest_change(name: Name, as_json: JsonFlag = False) -> None:
    """Undo the latest change to a skill or memory rule."""
    from darwin.changes.repository import find_proposal
    from darwin.changes.results import ChangeResult
    from darwin.changes.rollback import undo_change
    from darwin.ledger.context import load_context
    from darwin.reports.writer import refresh_report

    context = load_context()
    proposal = find_proposal(context.ledger, name)
    if proposal and proposal.status == "approved" and _withdraw_approval(context, proposal):
        result = ChangeResult(name=name, outcome="pending", reason="It was not applied. The approval is withdrawn.")
    else:
        result = ChangeResult(name=name, outcome="undone", path=undo_change(context, name))
    refresh_report(context)
    print_result(result, as_json)


def _withdraw_approval(context: Context, proposal: Proposal) -> bool:
    """Return `proposal` to pending if it is approved and not applied. Wait for a build that is running."""
    from darwin.changes.status_lines import reopen_with_status_line
    from darwin.ledger.locks import get_lock

    with get_lock(context.settings, "build"):
        return reopen_with_status_line(context, proposal, proposal.detail)


def record_approval(context: Context, proposal: Proposal, into: Path | None = None, note: str = "") -> bool:
    """Approve `proposal`, and return whether it still needs to be applied. A live one is reinstalled if missing."""
    from darwin.changes.destinations import require_destinations
    from darwin.changes.drift import reinstall_proposal
    from darwin.changes.repository import get_proposal, record_decision, set_proposal_workspace

    ledger = context.ledger
    if proposal.status in ("pending", "approved"):
        if into:
            proposal.into = str(resolve_directory(into))
        require_destinations(context.settings, proposal)
        if proposal.into:
            set_proposal_workspace(ledger, proposal.id, proposal.into)
        record_decision(ledger, proposal.id, proposal.digest, "approve", "command", note)
    status = get_proposal(ledger, proposal.id).status
    if status in ("reverted", "undone"):
        steps = f"darwin sandbox create {proposal.name}, then darwin sandbox promote {proposal.name}"
        steps = f"darwin optimize {proposal.skill_name}" if proposal.variant == "revision" else steps
        steps = "change the skill, then darwin curate" if proposal.variant == "tidying" else steps
        raise DarwinError(f"{proposal.name} was {status}. To retry: {steps}")
    if status not in ("approved", "live"):
        raise DarwinError(
            f"{proposal.name} was not approved: it {'has just changed' if status == 'pending' else 'was rejected'}."
        )
    if status == "live":
        reinstall_proposal(context, proposal)
    return status == "approved"


def apply_approved_proposals(context: Context) -> list[ChangeResult]:
    """Apply every approved proposal that has not been attempted. One failure does not stop the others."""
    from darwin.changes.repository import list_proposals
    from darwin.changes.results import get_proposal_result
    from darwin.flows.review import review

    proposals = [proposal for proposal in list_proposals(context.ledger, "approved") if not proposal.detail]
    for proposal in proposals:
        try:
            review(proposal.id, proposal.digest)
        except DarwinError as error:
            log.warning("%s", error)
    return [get_proposal_result(context, proposal.name) for proposal in proposals]
