"""Reads and updates the report's status lines. Only the report under DARWIN_HOME counts: no agent works there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from darwin.changes.files import read_optional_bytes, write_file
from darwin.changes.proposals import Proposal
from darwin.changes.repository import Decision, find_proposal, record_decision
from darwin.changes.results import reset_proposal
from darwin.errors import DarwinError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings

AWAITING_APPROVAL = "AWAITING APPROVAL"
_MARKER = re.compile(r"\s*<!-- darwin (\w+) (\w+) -->")
_STATUS = re.compile(r"[\s*_]*status[\s*_]*[:：][\s*_]*(.*?)[\s*_]*$", re.IGNORECASE)
# A note may follow, but "approved?" or "approved if" is not a decision.
_DECISION = re.compile(r"(approve|reject)(?:d|ed)?[*_]*(?:\s*[,.:;!(–—-][\s-]*(.*))?$", re.IGNORECASE)


class StatusLine(NamedTuple):
    number: int
    proposal_id: str
    digest: str
    text: str


def record_report_decisions(context: Context) -> list[str]:
    """Record the decisions in the status lines, and return a message for each line that was not accepted."""
    with get_lock(context.settings, "report"):
        return _record_decisions(context)


def _record_decisions(context: Context) -> list[str]:
    ledger, problems = context.ledger, []
    try:
        lines = read_edited_status_lines(context.settings)
    except DarwinError as error:
        return [str(error)]
    for line in lines.values():
        proposal = find_proposal(ledger, line.proposal_id)
        if not proposal or proposal.status != "pending":
            continue
        if not (match := _DECISION.match(line.text)):
            problems.append(
                f"The status of {proposal.name} says {line.text!r}, which decides nothing. Write APPROVED or REJECTED."
            )
            continue
        decision: Decision = "approve" if match[1].lower() == "approve" else "reject"
        if not record_decision(ledger, proposal.id, line.digest, decision, "report", match[2] or ""):
            problems.append(
                f"{proposal.name} has changed since that report was written. Look at it again: darwin review"
            )
    return problems


def read_edited_status_lines(settings: Settings) -> dict[str, StatusLine]:
    """Return the status lines that the owner has edited, by proposal id. Raise DarwinError if they cannot be read."""
    report = read_optional_bytes(settings.report_path) or b""
    if b"\0" in report:
        raise DarwinError(
            f"{settings.report_path} is no longer UTF-8 text, so its status lines were not read. Save it as UTF-8."
        )
    lines = _iter_status_lines(report)
    return {line.proposal_id: line for line in lines if line.text.upper().split() != AWAITING_APPROVAL.split()}


def reopen_with_status_line(context: Context, proposal: Proposal, reason: str) -> bool:
    """Call `reset_proposal` and reset the status line, which would otherwise approve the proposal again."""
    with get_lock(context.settings, "report"):
        if is_reopened := reset_proposal(context, proposal, reason):
            _write_status_line(context.settings, proposal.id, AWAITING_APPROVAL)
    return is_reopened


def _write_status_line(settings: Settings, proposal_id: str, text: str) -> None:
    report = read_optional_bytes(settings.report_path) or b""
    lines = report.splitlines(keepends=True)
    for line in _iter_status_lines(report):
        if line.proposal_id == proposal_id:
            old_line = lines[line.number]
            lines[line.number] = f"Status: {text}".encode() + old_line[len(old_line.rstrip(b"\r\n")) :]
            write_file(settings.report_path, b"".join(lines))


def format_status(proposal: Proposal) -> str:
    return {
        "pending": AWAITING_APPROVAL,
        "approved": "APPROVED, but not built yet: see darwin status",
        "live": f"APPROVED, and live as {proposal.detail}",
        "reverted": "APPROVED, but it failed its tests",
        "undone": "APPROVED, then undone",
        "rejected": "REJECTED",
        "withdrawn": "WITHDRAWN, since its cause is fixed",
    }[proposal.status]


def _iter_status_lines(report: bytes) -> Iterator[StatusLine]:
    """Quoted evidence is fenced, so a status line inside a fence is untrusted text and is skipped."""
    lines = [line.decode("utf-8-sig", errors="replace").replace("\xa0", " ") for line in report.splitlines()]
    tokens = MarkdownIt().disable("inline").parse("\n".join(lines))
    fenced_line_numbers = {
        number for token in tokens if token.type == "fence" and token.map for number in range(*token.map)
    }
    marker = None
    for number, line in enumerate(lines):
        if number in fenced_line_numbers:
            continue
        if line.startswith(("## ", "### ")) or _MARKER.match(line):
            marker = _MARKER.match(line)
        elif marker and (status := _STATUS.match(line[:2000])):
            yield StatusLine(number, marker[1], marker[2], status[1])
            marker = None
