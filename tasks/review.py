"""The form, states and artifacts of a `review` run. A task cannot suspend its flow, so these are plain functions."""

import logging
from pathlib import Path
from typing import Any, Literal, NoReturn

from prefect import get_client
from prefect.artifacts import create_markdown_artifact
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.exceptions import Pause
from prefect.input import RunInput, keyset_from_paused_state, read_flow_run_input
from prefect.runtime import flow_run
from prefect.states import Completed, Paused
from prefect.utilities.engine import propose_state_sync
from pydantic import BaseModel, Field, create_model

from darwin.changes.editing import edit_proposal, redirect_proposal
from darwin.changes.preview import Preview, preview_proposal
from darwin.changes.proposals import Proposal
from darwin.changes.repository import get_proposal, list_decisions, matches_digest, record_decision
from darwin.changes.results import get_proposal_result
from darwin.errors import DarwinError, ResourceUnavailableError
from darwin.ledger.context import Context
from darwin.reports.renderer import render_proposal, render_report_template
from darwin.reports.writer import refresh_report
from darwin.tasks.notifications import send_notification
from darwin.utils.redaction import redact, redact_secrets
from darwin.utils.text import escape_markdown, format_line

# Prefect's code blocks do not wrap.
_ARTIFACT_WIDTH = 68

log = logging.getLogger(__name__)


class Answer(BaseModel):
    """A submitted form. Runs that earlier versions suspended submit only `decision` and `note`."""

    decision: Literal["approve", "reject", "defer"] = "defer"
    note: str = ""
    destination: str = ""
    text: str | None = None
    """None means unchanged. The UI omits an empty field."""


def wait_for_decision(context: Context, proposal_id: str, digest: str) -> None:
    """Apply the answer that resumed this run, if any. Then suspend the run if the proposal is still pending.

    Return without either if the proposal is decided, or is no longer the version that `digest` identifies.
    """
    proposal = get_proposal(context.ledger, proposal_id)
    if proposal.status != "pending" or not matches_digest(context.ledger, proposal, digest):
        return
    with get_client(sync_client=True) as client:
        # A resumed run restarts from the beginning. Every answer but the last has been applied.
        pauses = [state for state in client.read_flow_run_states(flow_run.id) if state.state_details.run_input_keyset]
        pauses = sorted((state for state in pauses if state.is_paused()), key=lambda state: state.timestamp)
        answer, error = _read_answer(pauses[-1], digest) if pauses else None, ""
        if answer:
            error = _apply_answer(context, proposal, answer)
            proposal = get_proposal(context.ledger, proposal_id)
            if proposal.status != "pending":
                return
            refresh_report(context)  # The answer may have saved an edit.
            # `sync_reviews` cancels a suspended run whose digest is outdated.
            digest = proposal.digest
            client.update_flow_run(flow_run.id, parameters={"proposal_id": proposal_id, "digest": digest})
        elif not pauses:
            send_notification(f"a proposal ({proposal.kind.replace('_', ' ')}) awaits approval")
        _suspend_with_form(context, client, proposal, f"{digest}-{len(pauses)}", answer, error)


def _read_answer(pause: State[Any], digest: str) -> Answer | None:
    details = pause.state_details
    if not (details.run_input_keyset and (details.pause_key or "").startswith(digest)):
        return None
    return Answer.model_validate(read_flow_run_input(details.run_input_keyset["response"]) or {})


def _apply_answer(context: Context, proposal: Proposal, answer: Answer) -> str:
    """Save the destination and the edit, then the decision. Return why `answer` was not accepted, or ""."""
    try:
        if answer.decision != "reject":
            if directory := answer.destination.strip():
                proposal = redirect_proposal(context, proposal, Path(directory))
            if answer.text is not None:
                proposal = edit_proposal(context, proposal, answer.text)
        if answer.decision == "approve" and preview_proposal(context, proposal).needs_workspace:
            return "Its workspace is not on this machine. Enter another as the destination."
    except ResourceUnavailableError:
        raise
    except DarwinError as error:
        return redact_secrets(str(error))
    if answer.decision != "defer":
        record_decision(context.ledger, proposal.id, proposal.digest, answer.decision, "ui", answer.note)
    return ""


def _suspend_with_form(
    context: Context, client: SyncPrefectClient, proposal: Proposal, key: str, answer: Answer | None, error: str
) -> NoReturn:
    """`suspend_flow_run` can neither name the state nor give it a message."""
    preview = preview_proposal(context, proposal)
    note = redact(answer.note.strip()) if answer else ""
    if error:
        name, message = "Suspended", f"Not accepted: {error}"
    elif answer:
        name, message = "Deferred", f"Deferred: {note}" if note else "Deferred."
    else:
        name, message = "Suspended", ""
    body = render_proposal(context.settings, proposal, 5, _ARTIFACT_WIDTH, preview)
    values = {"proposal": proposal, "preview": preview, "message": message}
    markdown = render_report_template("review.md.j2", body=body, **values)
    summary = escape_markdown(message) or "The diff of every file, the checks and the evidence."
    artifact_id = create_markdown_artifact(markdown, f"review-{proposal.name}", summary)
    log.info("%s awaits your decision. Read it under Artifacts, then choose Resume in the menu.", proposal.name)

    state: State[Any] = Paused(
        name=name, message=message or "Choose Resume in the menu to decide.", reschedule=True, pause_key=key
    )
    keyset = keyset_from_paused_state(state)
    state.state_details.run_input_keyset = {str(kind): input_key for kind, input_key in keyset.items()}
    description = render_report_template("review_form.md.j2", artifact_id=artifact_id, **values)
    form = _build_form(preview, answer if error else None).with_initial_data(description=description)
    state = propose_state_sync(client, state, flow_run_id=flow_run.id)
    form.save(keyset)  # The server deletes the inputs of `keyset` when it accepts the state.
    raise Pause(state=state)


def _build_form(preview: Preview, refused: Answer | None) -> type[RunInput]:
    """Return the form, filled in with the `refused` answer if there is one. The decision has no default."""
    defaults = refused or Answer()
    fields: dict[str, Any] = {"decision": (Answer.model_fields["decision"].annotation, Field(title="Decision"))}
    if preview.needs_workspace:
        description = "The directory to use instead of the missing workspace. Required to approve."
        fields["destination"] = (str, Field(defaults.destination, title="Destination", description=description))
    fields["note"] = (str, Field(defaults.note, title="Note", description="Later harvests see why you rejected it."))
    # Prefect stores the form unencrypted, so an existing skill that holds a secret is edited in the terminal.
    if preview.text and redact_secrets(preview.text) == preview.text:
        text = redact_secrets(defaults.text or preview.text)
        description = "This goes live, with your edits. A rule that you delete is rejected. Empty means unchanged."
        fields["text"] = (str, Field(text, title="Text", description=description))
    return create_model("Review", __base__=RunInput, **fields)


def publish_outcome(context: Context, proposal_id: str) -> State[Any]:
    """Create the artifact that says what became of the proposal, and return the run's final state."""
    proposal, result = get_proposal(context.ledger, proposal_id), get_proposal_result(context, proposal_id)
    notes = [decision["note"] for decision in list_decisions(context.ledger) if decision["proposal_id"] == proposal_id]
    name, note = proposal.status.capitalize(), "".join(notes[-1:])
    if proposal.status == "live":
        location = f", in {result.path}" if result.path else ""
        message = f"{result.outcome}{location}. To undo: darwin undo {proposal.name}"
    elif proposal.status == "pending":
        name, message = "Withheld" if result.reason else "Superseded", f"{result.reason} A new run asks you again."
    else:
        message = result.reason or note or "No reason was given."
    markdown = render_report_template("review_outcome.md.j2", proposal=proposal, state=name, result=result, note=note)
    message = format_line(f"{name}: {message}", 1000)
    # The run's page shows only an artifact's description.
    create_markdown_artifact(markdown, f"review-{proposal.name}", escape_markdown(message))
    return Completed(name=name, message=message)
