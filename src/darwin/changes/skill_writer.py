"""Renders the text of a proposal. It lays out the approved rules, and adds none."""

import re
import time
from pathlib import Path
from textwrap import indent

from darwin.changes.destinations import (
    LOG_NAMES,
    Destination,
    list_destination_logs,
    list_destinations,
)
from darwin.changes.proposals import PackageProposal, Proposal, Rule, RuleProposal, SkillProposal
from darwin.settings import Settings
from darwin.skills.edits import quote_yaml_string
from darwin.skills.learnings import PRIVATE_DIRECTORY
from darwin.utils.templates import load_templates
from darwin.utils.text import format_code_block, format_code_span, format_count, format_line

LINE_LIMIT = 200
_MAX_DESCRIPTION_LENGTH = 1000
_MAX_EXAMPLE_LINES = 5


def render_proposal_text(settings: Settings, proposal: Proposal) -> str:
    """Return the SKILL.md of a new skill, the lines that rules add, or "" for a revision or a cleanup."""
    match proposal:
        case PackageProposal():
            return proposal.package.files["SKILL.md"]
        case SkillProposal():
            return proposal.written.files["SKILL.md"]
        case RuleProposal(kind="new_skill"):
            return render_skill(settings, proposal)
        case RuleProposal():
            return "".join(f"- {line}\n" for line in proposal.memory_lines)
    return ""


def render_skill(settings: Settings, proposal: RuleProposal) -> str:
    """Lay out a skill that an earlier version proposed as rules. The skill writer writes every new one."""
    if proposal.edited_skill:
        return proposal.edited_skill
    # If the workspace is missing, the text is rendered as it would be in an empty one.
    placeholder = Destination(settings.home / "workspace" / proposal.name, settings.home / "workspace")
    destination = next(iter(list_destinations(settings, proposal)), placeholder)
    # Skill directories get published, so paths are relative where possible.
    workspace = destination.workspace if destination.workspace in destination.path.parents else None
    private_logs = [workspace / PRIVATE_DIRECTORY / name for name in LOG_NAMES] if workspace else []
    logs = [*list_destination_logs(destination), *filter(Path.exists, private_logs)]
    environment = load_templates(__package__, quoted=quote_yaml_string, example=_format_example)
    return environment.get_template("SKILL.md.j2").render(
        proposal=proposal,
        title=proposal.name.replace("-", " ").capitalize(),
        description=_build_description(proposal),
        logs=[(log.relative_to(workspace) if workspace else log).as_posix() for log in logs],
        logs_are_relative=workspace is not None,
        latest=_format_date(max(evidence.time for evidence in proposal.evidence)),
        layout=_build_layout(proposal.rules),
        evidence={rule.id: _summarize_evidence(proposal, rule) for rule in proposal.rules if rule.right},
    )


def _build_description(proposal: RuleProposal) -> str:
    """The trigger comes first, since agents select by it. The rules follow, for an agent that does not load it."""
    if proposal.description:
        return format_line(f"{proposal.trigger}: {proposal.description}", _MAX_DESCRIPTION_LENGTH)
    clauses = (re.split(r"; | Do not wait to be asked| The owner said", rule.text)[0] for rule in proposal.rules)
    summary = "; ".join(_lowercase_initial(clause.rstrip(".")) for clause in clauses)
    description = f"Use {_lowercase_initial(proposal.trigger)}. The owner's rules for it, in short: {summary}."
    return format_line(description, _MAX_DESCRIPTION_LENGTH)


def _lowercase_initial(sentence: str) -> str:
    return re.sub(r"^[A-Z](?=[a-z]+\b)", lambda match: match[0].lower(), sentence)


def _build_layout(rules: list[Rule]) -> list[str]:
    """Return the required lines as a template, if there are several."""
    lines = [rule.right for rule in rules if rule.place is not None]
    return [line.replace("…", "<what belongs here>") for line in lines] if len(lines) > 1 else []


def _format_example(text: str) -> str:
    if text.startswith("("):
        return f" {text[1:-1]}"
    excerpt = "\n".join(text.split("\n")[:_MAX_EXAMPLE_LINES])
    return f"\n{indent(format_code_block(excerpt), ' ' * 5)}" if "\n" in excerpt else f" {format_code_span(excerpt)}"


def _summarize_evidence(proposal: Proposal, rule: Rule) -> str:
    """The error text of a failed call is untrusted tool output, so only the event id is cited."""
    cited = [evidence for evidence in proposal.evidence if evidence.id in rule.evidence]
    return f"went wrong {format_count(len(cited), 'time')} since {_format_date(cited[0].time)} (event {cited[0].id})."


def _format_date(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(timestamp))
