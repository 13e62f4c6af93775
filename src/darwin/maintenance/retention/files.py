"""Deletes the reports that may quote erased text, and lists the files that Darwin does not delete."""

from contextlib import suppress
from pathlib import Path

from darwin.changes.proposals import Proposal
from darwin.changes.repository import list_proposals
from darwin.changes.repository.erasure import ERASED_TEXT, list_journaled_paths
from darwin.changes.sandbox import list_skill_files
from darwin.changes.status_lines import record_report_decisions
from darwin.ledger import SQLITE_FILE_NAME
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.ledger.written_files import list_written_files
from darwin.transcripts.log_files import is_log


def remove_reports(context: Context, before: float) -> None:
    """Delete the reports written before the time `before`, except one from `--out` that was edited since."""
    settings = context.settings
    names = [f"{settings.report_path.stem}.{extension}" for extension in ("md", "html", "docx")]
    paths = [directory / name for directory in {settings.home, settings.report_dir or settings.home} for name in names]
    outdated = [path for path in paths if path.exists() and path.stat().st_mtime < before]
    written = list_written_files(context.ledger, before)
    unmodified = [file.path for file in written if file.kind == "report" and not file.is_modified]
    if not (outdated or unmodified):
        return
    with get_lock(settings, "report"):
        record_report_decisions(context)
        for path in outdated:
            path.unlink(missing_ok=True)
        for path in unmodified:
            with suppress(OSError):  # `list_remaining_files` then names it.
                path.unlink()


def list_remaining_files(context: Context, session: str, before: float) -> dict[str, str]:
    """Return each file that may still have text from the erased `session`, with the reason that it was kept."""
    settings, ledger = context.settings, context.ledger
    reasons = {"report": "a report that was edited or could not be deleted", "export": "an export"}
    remaining = {str(file.path): reasons[file.kind] for file in list_written_files(ledger, before)}
    if settings.prefect_api_url:
        remaining["your Prefect server"] = "the logs and events of earlier runs, which can quote an error or a name"
    citing = [proposal for proposal in list_proposals(ledger) if _has_erased_evidence(proposal, session)]
    for proposal in citing:
        reason = f"the text of {proposal.name} ({proposal.status}), which cited the conversation"
        remaining |= dict.fromkeys(map(str, _list_proposal_files(context, proposal)), reason)
    if citing:
        reason = "the text of decided proposals that cited the conversation, and their undo history"
        if (sqlite_path := settings.home / SQLITE_FILE_NAME).exists():
            remaining[str(sqlite_path)] = reason
        if settings.ledger_url:
            remaining[str(ledger.url.set(query={}))] = reason
    return remaining


def _has_erased_evidence(proposal: Proposal, session: str) -> bool:
    candidates = [evidence for evidence in proposal.evidence if evidence.session == session] + proposal.log_evidence
    return any(evidence.quote == ERASED_TEXT for evidence in candidates)


def _list_proposal_files(context: Context, proposal: Proposal) -> list[Path]:
    with context.ledger.connect() as connection:
        journaled = list_journaled_paths(connection, proposal.change_name)
    # A promotion creates empty logs, and only the registration writes to one.
    paths = [path for path, purpose in journaled if purpose == "register" or not is_log(path)]
    for parent in ("archive", "sandbox"):
        paths += list_skill_files(context.settings.home / parent / proposal.name)
    return [path for path in paths if path.is_file()]
