"""Applies the owner's edit to a pending proposal. The result is validated, and has a new digest."""

import os
import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from darwin.changes.candidates import load_candidate
from darwin.changes.cases import gather_cases
from darwin.changes.cleanup import validate_merge
from darwin.changes.preview import preview_proposal, stage_temporarily
from darwin.changes.promotion import plan_proposal
from darwin.changes.proposals import (
    CleanupProposal,
    PackageProposal,
    Proposal,
    RevisionProposal,
    Rule,
    RuleProposal,
    SkillProposal,
)
from darwin.changes.repository import find_unique_name, list_proposals, replace_proposal, set_proposal_workspace
from darwin.changes.validation import validate_candidate
from darwin.errors import DarwinError, InputError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.models.embedding_cache import use_embedding_cache
from darwin.skills.edits import MAIN_FILE
from darwin.skills.library import Skill, parse_skill
from darwin.skills.lint import validate_skill_format
from darwin.skills.safety import find_hazards, find_unrestricted_tools, find_unsupported_terms
from darwin.utils.files import normalize_text
from darwin.utils.identifiers import compute_short_id, derive_rule_name
from darwin.utils.text import format_code_span, strip_control_characters

_MAX_TEXT_LENGTH = 100_000
# The share of words that an edited line must have in common with a rule, for the rule's check to still apply.
_MIN_REWORDING_SIMILARITY = 0.5
_LIST_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
# A nested list item, heading, code fence, comment, table row or thematic break. Each would become a rule of its own.
_BLOCK_MARKUP = re.compile(r"\s+(?:[-*+]|\d+[.)])\s|\s*(?:#+\s|```|~~~|<!--|\||[-*_=]{3,}\s*$)")


def edit_proposal(context: Context, proposal: Proposal, text: str) -> Proposal:
    """Store and return `proposal` with `text` as its rules or SKILL.md. Raise InputError if `text` is invalid."""
    current_text = require_editable_text(context, proposal)
    old_text, text = (normalize_text(value).strip() + "\n" for value in (current_text, text))
    if text == old_text:
        return proposal
    if not text.strip():
        raise InputError(f"The text is empty. To discard the proposal: darwin reject {proposal.name}")
    if len(text) > _MAX_TEXT_LENGTH:
        raise InputError(f"The text has over {_MAX_TEXT_LENGTH:,} characters.")
    if strip_control_characters(text) != text:
        raise InputError("The text has control characters.")
    old_lines, lines = old_text.splitlines(), text.splitlines()
    added_lines = [line for line in lines if line not in old_lines and line.strip()]
    removed_lines = [line for line in old_lines if line not in lines and line.strip()]
    edited = proposal.model_copy(deep=True)
    edited.owner_edits += [f"- {line}" for line in removed_lines] + [f"+ {line}" for line in added_lines]
    # A browser submits LF line endings, whichever the file has.
    file_text = "\ufeff" * current_text.startswith("\ufeff") + text.replace(
        "\n", "\r\n" if "\r\n" in current_text else "\n"
    )
    _set_text(edited, file_text, sorted(find_unsupported_terms("\n".join(added_lines), "")))
    problems = [f"It fails the safety scan: {hazard}." for hazard in find_hazards("\n".join(added_lines))]
    if proposal.kind == "new_skill" or proposal.skills:
        path = proposal.skills[0] if proposal.skills else context.settings.home / proposal.name / MAIN_FILE
        problems += _lint_edited_skill(parse_skill(path, old_text), parse_skill(path, text))
    if problems := problems or _validate_proposal(context, edited):
        raise InputError(" ".join(["The edit was not saved.", *dict.fromkeys(problems)]))
    return _save_edit(context, proposal, edited)


def require_editable_text(context: Context, proposal: Proposal) -> str:
    if proposal.status != "pending":
        raise InputError(f"{proposal.name} is {proposal.status}. Only a pending proposal can be edited.")
    preview = preview_proposal(context, proposal)
    if not preview.text:
        raise InputError(preview.problem or f"{proposal.name} has no text to edit. Approve or reject it.")
    return preview.text


def redirect_proposal(context: Context, proposal: Proposal, workspace: Path) -> Proposal:
    """Store and return `proposal` with `workspace` instead of its agent's own."""
    if not (workspace := Path(os.path.expanduser(workspace))).is_absolute() or not workspace.is_dir():
        raise InputError(f"{workspace} is not the absolute path of a directory.")
    set_proposal_workspace(context.ledger, proposal.id, str(workspace.resolve()))
    return proposal.model_copy(update={"into": str(workspace.resolve())})


def list_droppable_rules(proposal: Proposal) -> list[Rule]:
    """Return the rules that `drop_rules` can remove. A procedure's steps, and an edited skill, have none."""
    is_list = isinstance(proposal, RuleProposal) and not (proposal.description or proposal.edited_skill)
    return proposal.rules if is_list and len(proposal.rules) > 1 else []


def drop_rules(context: Context, proposal: Proposal, rule_ids: Collection[str]) -> Proposal:
    """Store and return `proposal` without the rules `rule_ids`, which are rejected."""
    edited = proposal.model_copy(deep=True)
    edited.rules = [rule for rule in edited.rules if rule.id not in rule_ids]
    if not edited.rules:
        raise InputError("That would drop every rule. Reject the proposal instead.")
    return _save_edit(context, proposal, edited)


def _set_text(proposal: Proposal, text: str, added_terms: list[str]) -> None:
    """`added_terms` are the programs and addresses in the owner's own lines, which need no other evidence."""
    match proposal:
        case RuleProposal(kind="new_skill"):
            proposal.edited_skill = text
            proposal.verified_terms += added_terms
            lines = [_LIST_MARKER.sub("", line, count=1) for line in text.splitlines()]
            kept = [rule for rule in proposal.rules if any(_is_rewording(rule.text, line) for line in lines)]
            proposal.rules = kept or [_remove_check(rule) for rule in proposal.rules]
        case RuleProposal():
            proposal.rules = _match_rules(proposal, _parse_rule_lines(text))
        case PackageProposal():
            proposal.package.files[MAIN_FILE] = text
        case SkillProposal():
            proposal.written.files[MAIN_FILE] = text
        case RevisionProposal():
            proposal.revision.edited_skill = text
        case CleanupProposal():
            proposal.tidying.texts[MAIN_FILE] = text
            proposal.tidying.is_edited = True


def _parse_rule_lines(text: str) -> list[str]:
    """Return one rule per line, without its list marker. An indented line without a marker continues a rule."""
    rules: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        if _BLOCK_MARKUP.match(line):
            raise InputError(
                f"The line {format_code_span(line)} is not a rule. Write one rule per line, without headings,"
                " comments, code blocks, tables or nested lists."
            )
        if rules and line[0].isspace() and not _LIST_MARKER.match(line):
            rules[-1] += f" {line}"
        else:
            rules.append(line[marker.end() :] if (marker := _LIST_MARKER.match(line)) else line)
    if not (rules := [" ".join(rule.split()) for rule in rules if rule.strip()]):
        raise InputError("The text has no rule. Write one per line.")
    return list(dict.fromkeys(rules))


def _compute_similarity(rule_text: str, line: str) -> float:
    """Return the share of the shorter text's words that the other has too, in the same order."""
    first, second = (re.findall(r"[a-z0-9]+|\w", text.lower()) for text in (rule_text, line))
    match_count = sum(block.size for block in SequenceMatcher(None, first, second, False).get_matching_blocks())
    return match_count / max(1, min(len(first), len(second)))


def _is_rewording(rule_text: str, line: str) -> bool:
    return SequenceMatcher(None, rule_text, line, False).ratio() > 0.75 or rule_text in line


def _match_rules(proposal: RuleProposal, lines: list[str]) -> list[Rule]:
    """Return a rule for each of `lines`: the one that it keeps or rewords, or else a new one."""
    unmatched = dict(zip(proposal.memory_lines, proposal.rules, strict=True))
    rules = {line: unmatched.pop(line) for line in lines if line in unmatched}
    pairs = [(_compute_similarity(old, line), old, line) for old in unmatched for line in lines if line not in rules]
    # If as many lines are new as are gone, each replaces one, however little they have in common.
    is_one_to_one = len(unmatched) == len(lines) - len(rules)
    for similarity, old_line, line in sorted(pairs, reverse=True):
        is_similar = similarity >= _MIN_REWORDING_SIMILARITY
        if old_line in unmatched and line not in rules and (is_similar or is_one_to_one):
            rule = unmatched.pop(old_line).model_copy(update={"text": line, "said": line, "is_edited": True})
            rules[line] = rule if is_similar else _remove_check(rule)
    for line in lines:
        if line not in rules:
            name = find_unique_name(derive_rule_name(line), {rule.id for rule in [*proposal.rules, *rules.values()]})
            rules[line] = Rule(id=name, text=line, said=line, is_edited=True)
    return [rules[line] for line in lines]


def _remove_check(rule: Rule) -> Rule:
    return rule.model_copy(update={"question": "", "check": None, "is_judged": False})


def _lint_edited_skill(original: Skill, edited: Skill) -> Iterator[str]:
    """Yield the problems that the edit introduces."""
    if edited.errors:
        yield f"SKILL.md cannot be loaded: {edited.errors[0]}."
        return
    if edited.name != original.name:
        yield f"Its `name` must remain {original.name}."
    if not edited.body.strip():
        yield "It has no instructions."
    for problem in sorted(set(validate_skill_format(edited)) - set(validate_skill_format(original))):
        yield f"It fails the lint: {problem}."
    old_tools, tools = (
        set(find_unrestricted_tools(skill.frontmatter.get("allowed-tools"))) for skill in (original, edited)
    )
    for tool in sorted(tools - old_tools):
        yield f"Its `allowed-tools` has {format_code_span(tool)}, which lets it run anything without approval."


def _validate_proposal(context: Context, proposal: Proposal) -> list[str]:
    """Return the problems that the build would find before its backtest."""
    try:
        with stage_temporarily(context, proposal) as (staged, sandbox), use_embedding_cache(context):
            plan_proposal(context, staged, sandbox)
            if isinstance(staged, CleanupProposal):
                return validate_merge(context, staged.tidying)
            candidate = load_candidate(sandbox.directory, staged.name, staged, sandbox.require_manifest().places)
            return validate_candidate(context, candidate, gather_cases(context, staged))
    except DarwinError as error:
        return [str(error)]


def _save_edit(context: Context, original: Proposal, edited: Proposal) -> Proposal:
    """The rules of the lessons that `edited` lacks become a rejected proposal, so no harvest proposes them again."""
    with get_lock(context.settings, "proposals"):
        rejected = None
        if removed := [rule for rule in original.rules if rule.pattern and rule.pattern not in edited.lesson_ids]:
            removed_ids = {signal_id for rule in removed for signal_id in rule.evidence}
            used_names = {other.name for other in list_proposals(context.ledger)}
            fields = {
                "id": compute_short_id(original.id, original.digest),
                "name": find_unique_name(f"{original.name}-dropped", used_names),
                "rules": removed,
                "evidence": [evidence for evidence in original.evidence if evidence.id in removed_ids],
                "edited_skill": "",
                "owner_edits": [],
            }
            rejected = original.model_copy(update=fields)
            # Only `rejected` keeps their text, so that it is erased with their evidence. A scope lowercases text[0].
            edited.owner_edits = [
                line for line in edited.owner_edits if not any(rule.text[1:] in line for rule in removed)
            ]
            removed_ids -= {signal_id for rule in edited.rules for signal_id in rule.evidence}
            edited.evidence = [item for item in edited.evidence if item.id not in removed_ids] or edited.evidence
        if not replace_proposal(context.ledger, original, edited, rejected):
            raise DarwinError(f"{original.name} has just been changed or decided, so the edit was not saved.")
    return edited
