"""The content of the report, in every format: the last harvest's snapshot and the current state of the ledger."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from darwin.changes.lessons import Lesson
from darwin.changes.preview import preview_proposal
from darwin.changes.proposals import Proposal
from darwin.changes.repository import get_last_harvest_time, list_decisions, list_lessons, list_proposals
from darwin.changes.results import get_proposal_result
from darwin.changes.status_lines import format_status
from darwin.harvest.ranking import rank_lessons
from darwin.harvest.records import Finding
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.maintenance.curator.analysis import LibrarySummary, load_library_summary
from darwin.maintenance.monitor.records import Watch
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.optimizer.queue import QueueEntry, build_optimization_queue
from darwin.reports.failure_cases import attach_cases
from darwin.reports.problems import Problem, rank_problems
from darwin.reports.renderer import render_proposal
from darwin.reports.snapshot import HarvestSnapshot
from darwin.settings import Settings
from darwin.signals.repository import load_signals_by_id
from darwin.utils.text import escape_markdown, format_code_span

_TOP_PROBLEM_COUNT = 3
_MAX_FINDINGS = 20


class ProposalEntry(NamedTuple):
    proposal: Proposal
    status: str
    details: str
    """Markdown: the change if the proposal is pending, and otherwise what became of it."""


@dataclass(frozen=True)
class Report:
    settings: Settings
    harvest: HarvestSnapshot
    top_problems: list[Problem]
    other_problems: list[Problem]
    omitted_finding_count: int
    unproposed: list[Lesson]
    """The lessons that were seen once, closed or dropped."""
    proposals: list[ProposalEntry]
    """The pending proposals, then those that were decided since the harvest."""
    queue: list[QueueEntry]
    watches: list[Watch]
    library: LibrarySummary | None

    @property
    def pending_count(self) -> int:
        return sum(entry.proposal.status == "pending" for entry in self.proposals)

    @property
    def sections(self) -> dict[str, str]:
        """The title of each section that has content, by its anchor, in the order of the report."""
        harvest = self.harvest
        sections = [
            ("Top problems", True),
            ("Other lessons", self.other_problems or self.unproposed),
            ("Proposals", self.proposals),
            ("Rule violations", harvest.trends.starts or self.queue),
            ("Blind spots", harvest.unloaded_skills or harvest.unexercised),
            ("Earlier changes", self.watches),
            ("Skill library", self.library),
            ("Trends", harvest.trends.starts),
            ("Coverage and cost", harvest.time),
        ]
        return {title.lower().replace(" ", "-"): title for title, content in sections if content}


def load_report(context: Context, harvest: HarvestSnapshot) -> Report:
    ledger, proposals = context.ledger, list_proposals(context.ledger)
    lessons = [lesson for lesson in rank_lessons(list_lessons(ledger)) if _is_in_harvest(lesson, harvest)]
    established = [lesson for lesson in lessons if lesson.state == "open" and lesson.is_established and lesson.evidence]
    problems = rank_problems(established, _load_findings(ledger, harvest), proposals)
    top_count = min(_TOP_PROBLEM_COUNT, sum(not problem.is_decided for problem in problems))
    established_ids = {lesson.id for lesson in established}
    return Report(
        settings=context.settings,
        harvest=harvest,
        top_problems=problems[:top_count],
        other_problems=problems[top_count:],
        omitted_finding_count=len(harvest.findings[_MAX_FINDINGS:]),
        unproposed=[lesson for lesson in lessons if lesson.id not in established_ids and lesson.state != "candidate"],
        proposals=_list_proposal_entries(context, proposals, problems, harvest.time),
        queue=build_optimization_queue(context, load_signals_by_id(ledger, harvest.violation_ids)),
        watches=list_watches(ledger),
        library=load_library_summary(context),
    )


def _is_in_harvest(lesson: Lesson, harvest: HarvestSnapshot) -> bool:
    if lesson.state == "closed" and lesson.last_time < harvest.start:
        return False
    # A lesson whose citations were all invalid has no path, and must still be listed.
    return not (lesson.evidence and harvest.roots) or any(
        Path(signal.path).is_relative_to(root) for signal in lesson.evidence for root in harvest.roots
    )


def _load_findings(ledger: Ledger, harvest: HarvestSnapshot) -> list[Finding]:
    """Omit a finding that has lost any evidence, since its summary may quote that."""
    findings = []
    for stored in harvest.findings[:_MAX_FINDINGS]:
        signals = attach_cases(ledger, load_signals_by_id(ledger, stored.tasks))
        if len(signals) == len(stored.tasks):
            evidence = [signal.model_copy(update={"task": stored.tasks[signal.id]}) for signal in signals]
            findings.append(stored.finding.model_copy(update={"evidence": evidence}))
    return findings


def _list_proposal_entries(
    context: Context, proposals: list[Proposal], problems: list[Problem], harvest_time: float
) -> list[ProposalEntry]:
    since = harvest_time or get_last_harvest_time(context) or 0
    notes = {row["proposal_id"]: row["note"] for row in list_decisions(context.ledger) if row["time"] >= since}
    ranked_ids = [problem.proposal.id for problem in problems if problem.proposal] + [other.id for other in proposals]
    entries = []
    for proposal in sorted(proposals, key=lambda other: (other.status != "pending", ranked_ids.index(other.id))):
        if proposal.status == "pending":
            details = render_proposal(context.settings, proposal, preview=preview_proposal(context, proposal))
        elif proposal.status == "approved" or proposal.id in notes:
            details = _describe_outcome(context, proposal, notes.get(proposal.id, ""))
        else:
            continue
        entries.append(ProposalEntry(proposal, format_status(proposal), details))
    return entries


def _describe_outcome(context: Context, proposal: Proposal, note: str) -> str:
    result, is_live = get_proposal_result(context, proposal.id), proposal.status == "live"
    lines = [
        note and f"Your note: {escape_markdown(note)}",
        proposal.status != "undone" and escape_markdown(result.reason),
        is_live and result.path and f"Written to {format_code_span(result.path)}",
        is_live and f"To undo: `darwin undo {proposal.name}`",
    ]
    return "".join(f"- {line}\n" for line in lines if line)
