"""Presents lessons and findings in one form: what happened, how often, and what to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from darwin.changes.lessons import Lesson, count_tasks
from darwin.changes.proposals import Proposal
from darwin.harvest.ranking import score_lesson, score_task_count
from darwin.harvest.records import Finding
from darwin.harvest.selection import is_covered_by, select_lessons
from darwin.reports.excerpts import Symptom, describe_symptom
from darwin.signals.records import Signal
from darwin.utils.text import format_count, format_date

_KIND_LABELS = {"memory_rule": "Rule", "new_skill": "New skill", "edit_skill": "Skill edit", "setup_fix": "Setup error"}
# A lesson's text addresses the agent, so its label tells the owner what to do with it.
_ACTIONS = {
    "memory_rule": "give the agent this rule",
    "new_skill": "give the agent this skill",
    "edit_skill": "add this to the skill",
    "setup_fix": "repair the setup",
}
_DIAGNOSIS_ACTIONS = {
    "ignored": "enforce this existing rule",
    "harmful": "correct an existing rule",
    "not_triggered": "make the skill load",
}


@dataclass(frozen=True)
class Problem:
    title: str
    kind: str
    symptom: Symptom
    advice: str
    evidence: Sequence[Signal]
    score: float
    advice_label: str = "What to do"
    steps: Sequence[str] = ()
    status: str = ""
    """The proposal that has it, or why none does."""
    proposal: Proposal | None = None

    @property
    def is_decided(self) -> bool:
        return self.proposal is not None and self.proposal.status not in ("pending", "reverted")

    @property
    def preview(self) -> str:
        """A lesson's text. A finding has no status, and its summary says more than its advice."""
        return self.advice if self.status else self.symptom.description

    @property
    def task_count(self) -> int:
        return count_tasks(self.evidence)

    @property
    def agents(self) -> str:
        names = list(dict.fromkeys(signal.agent for signal in self.evidence))
        return ", ".join(names) if len(names) <= 2 else format_count(len(names), "agent")

    @property
    def extent(self) -> str:
        """The conversations and the last date of the evidence."""
        # One occurrence can cite several conversations, and counts for one of them.
        sessions = set({signal.task: signal.session for signal in self.evidence if not signal.is_from_log}.values())
        last_time = max(signal.time for signal in self.evidence)
        source = format_count(len(sessions), "conversation") if sessions else "the logs"
        return f"in {source}, last on {format_date(last_time)}" if last_time else f"in {source}"


def rank_problems(lessons: list[Lesson], findings: list[Finding], proposals: list[Proposal]) -> list[Problem]:
    """Return the undecided problems by descending score, then the decided ones. `lessons` are established."""
    reasons = select_lessons(lessons, proposals).reasons
    problems = [_convert_lesson(lesson, reasons.get(lesson.id), proposals) for lesson in lessons]
    problems += map(_convert_finding, findings)
    return sorted(problems, key=lambda problem: (problem.is_decided, -problem.score))


def _convert_lesson(lesson: Lesson, reason: str | None, proposals: list[Proposal]) -> Problem:
    covering = [other for other in proposals if other.status != "withdrawn" and is_covered_by(lesson, other)]
    # A lesson that is live for one agent can be pending for another.
    proposal = min(covering, key=lambda other: other.status != "pending", default=None)
    action = _ACTIONS[lesson.kind]
    if not proposal and lesson.kind != "setup_fix":
        action = _DIAGNOSIS_ACTIONS.get(lesson.diagnosis, action)
    return Problem(
        title=_format_title(lesson),
        kind=_KIND_LABELS[lesson.kind],
        symptom=describe_symptom(lesson),
        advice=lesson.text,
        advice_label=f"What to do: {action}",
        steps=lesson.steps,
        evidence=lesson.evidence,
        score=score_lesson(lesson),
        status=reason or "The next harvest will propose it.",
        proposal=proposal if reason else None,
    )


def _format_title(lesson: Lesson) -> str:
    """Return the lesson's lower-case name as a phrase, with the acronyms that its text has."""
    acronyms = {word.lower(): word for word in re.findall(r"\b[A-Z]{2,4}\b(?!\.\w)", lesson.text)}
    return " ".join(acronyms.get(word.lower(), word) for word in lesson.name.capitalize().split("-"))


def _convert_finding(finding: Finding) -> Problem:
    return Problem(
        title=finding.title,
        kind=_KIND_LABELS["setup_fix"] if finding.is_setup_error else "Finding",
        symptom=Symptom(finding.summary),
        advice=finding.advice,
        evidence=finding.evidence,
        score=score_task_count(finding.task_count, "medium" if finding.is_setup_error else "low"),
    )
