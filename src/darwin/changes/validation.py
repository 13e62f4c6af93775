"""The checks that a candidate must pass before any run is paid for: the safety scan and the trigger test."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from darwin.changes.candidates import Candidate
from darwin.changes.cases import CaseSet
from darwin.changes.files import read_optional_bytes
from darwin.changes.proposals import RuleProposal, SkillProposal
from darwin.changes.repository.skills import list_all_manual_requests
from darwin.changes.sandbox import list_skill_files
from darwin.changes.skill_writer import LINE_LIMIT
from darwin.ledger.context import Context
from darwin.signals.records import Signal, Step
from darwin.signals.repository import load_skill_reactions
from darwin.skills.library import Skill, load_skill, load_skills
from darwin.skills.safety import describe_unsupported_terms, find_hazards, find_unsupported_tools
from darwin.skills.triggers import validate_triggers
from darwin.utils.files import read_text
from darwin.utils.text import format_code_span

_MAX_RECENT_REQUESTS = 100
_EVENT_ID = re.compile(r'"[0-9a-f]{16}"')


def validate_candidate(context: Context, candidate: Candidate, cases: CaseSet) -> list[str]:
    """Return one sentence for each problem of `candidate`."""
    hazards = dict.fromkeys(_scan_candidate(candidate, cases.evidence))
    problems = [f"It fails the safety scan: {hazard}." for hazard in hazards]
    if candidate.skill:
        problems += [f"It fails the trigger test: {error}." for error in run_trigger_test(context, candidate, cases)]
        is_generated = isinstance(candidate.proposal, RuleProposal) and candidate.proposal.kind == "new_skill"
        if is_generated and len(read_text(candidate.skill.path).splitlines()) >= LINE_LIMIT:
            problems.append(f"It must be under {LINE_LIMIT} lines.")
    return problems


def _scan_candidate(candidate: Candidate, evidence: list[Signal]) -> Iterator[str]:
    """Yield the hazards in the lines that `candidate` adds. The owner's existing text is not scanned."""
    skill, proposal = candidate.skill, candidate.proposal
    original = candidate.destinations[0]
    if proposal and proposal.skill and proposal.kind == "restore":
        original = proposal.skill.parent
    texts = {"": "\n".join(candidate.rules)}
    if skill:
        for file in list_skill_files(skill.path.parent):
            relative_path = file.relative_to(skill.path.parent)
            texts[str(relative_path)] = _read_added_lines(file, original / relative_path)
    for name, text in texts.items():
        # An event id is random, so one in thousands has the form of a card number.
        yield from find_hazards(_EVENT_ID.sub('""', text) if name == "checklist.json" else text)
    if not isinstance(proposal, RuleProposal):  # A package's external references are listed for the owner.
        return
    calls = [call for signal in evidence for call in _list_calls(signal)]
    trusted_text = _join_trusted_text(proposal, evidence, calls)
    for name, text in texts.items():
        if name != "checklist.json":
            yield from describe_unsupported_terms(text, trusted_text)
    allowed_tools = skill and skill.frontmatter.get("allowed-tools")
    if allowed_tools != load_skill(original / "SKILL.md").frontmatter.get("allowed-tools"):
        for entry in find_unsupported_tools(allowed_tools, [(call.tool, call.text) for call in calls]):
            yield f"its `allowed-tools` has {format_code_span(entry)}, which is wider than the evidence"


def _join_trusted_text(proposal: RuleProposal, evidence: list[Signal], calls: list[Step]) -> str:
    """Tool output and third parties' requests are not trusted."""
    return "\n".join(
        [
            *(signal.text for signal in evidence if signal.by == "owner"),
            *(f"{entry.quote}\n{entry.fix}" for entry in proposal.log_evidence),
            *proposal.verified_terms,
            *(signal.request for signal in evidence if signal.case and signal.case.asked_by != "sender"),
            *(call.text for call in calls),
            *(rule.said for rule in proposal.rules),
        ]
    )


def _read_added_lines(file: Path, original: Path) -> str:
    content = read_optional_bytes(file) or b""
    if b"\0" in content and file.suffix != ".md":
        return ""  # A binary file, such as an image.
    original_lines = set((read_optional_bytes(original) or b"").splitlines()) if original.is_file() else set()
    added_lines = (line for line in content.splitlines() if line not in original_lines)
    return b"\n".join(added_lines).decode("utf-8-sig", errors="replace")


def _list_calls(signal: Signal) -> list[Step]:
    case = signal.case
    return [*case.output.calls, *(case.rewrite.calls if case.rewrite else [])] if case else []


def list_sibling_skills(directories: list[Path]) -> list[Skill]:
    """Return the other loadable skills in the libraries that contain `directories`."""
    skills = load_skills({directory.parent for directory in directories})
    return [skill for skill in skills if not (skill.errors or skill.is_archived or skill.path.parent in directories)]


def run_trigger_test(context: Context, candidate: Candidate, cases: CaseSet) -> list[str]:
    """Return the problems if the skill would miss its own requests, or take those of a sibling."""
    skill = candidate.skill
    if not skill or candidate.host:  # A step is loaded by the skill that it belongs to.
        return []
    live = load_skill(candidate.destinations[0] / "SKILL.md")
    if live.path != skill.path and live.description == skill.description:
        return []
    siblings = list_sibling_skills(candidate.destinations)
    own_cases = (trial_case.case for trial_case in cases.trial_cases if trial_case.kind != "similar")
    requests = [case.request for case in own_cases if case.asked_by == "owner"]
    if isinstance(candidate.proposal, SkillProposal):  # A cited task may have needed the skill only part-way through.
        written = candidate.proposal.written
        requests = [signal.request for signal in cases.evidence if signal.task in written.trigger_tasks]
        requests += written.synthetic_requests
    return [*validate_triggers(skill, requests, siblings, list_served_requests(context, siblings))]


def list_served_requests(
    context: Context, skills: Sequence[Skill], with_descriptions: bool = True
) -> list[tuple[str, Skill]]:
    """Return the recent requests that `skills` served. `with_descriptions` adds each description as a request."""
    skills_by_name = {skill.name: skill for skill in skills}
    signals = load_skill_reactions(context.ledger, skills_by_name)[-_MAX_RECENT_REQUESTS:]
    named_requests = [(signal.skill, signal.request) for signal in signals if signal.request]
    named_requests += list_all_manual_requests(context)
    requests = [(request, skills_by_name[name]) for name, request in named_requests if name in skills_by_name]
    return requests + [(skill.description, skill) for skill in skills if with_descriptions]
