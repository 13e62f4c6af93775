"""Finds the existing rules and archived skills that a new proposal would duplicate."""

from darwin.changes.proposals import Proposal, Rule
from darwin.rules.parser import iter_rule_sentences
from darwin.rules.rulebooks import RulebookIndex
from darwin.settings import Settings
from darwin.skills.library import Skill, load_skill
from darwin.utils.identifiers import slugify
from darwin.utils.words import get_stems, is_negative

_MIN_SHARED_STEM_RATIO = 2 / 3


def is_same_rule(rule: str, other_rule: str) -> bool:
    # The clause after a semicolon gives the alternative, and not the subject of the rule.
    first, second = (text.partition(";")[0].partition(" For example")[0] for text in (rule, other_rule))
    if is_negative(first) != is_negative(second) or first.count("`") != second.count("`"):
        return False
    if "`" in first:
        return first.split("`")[1::2] == second.split("`")[1::2]
    stop_words = get_stems("always never use please write now")
    smaller, larger = sorted((get_stems(text) - stop_words for text in (first, second)), key=len)
    return bool(smaller) and smaller <= larger and len(smaller) >= _MIN_SHARED_STEM_RATIO * len(larger)


def find_missing_rules(skill: Skill, rules: list[Rule]) -> list[Rule]:
    sentences = [sentence.text for sentence in iter_rule_sentences(skill.body)]
    return [rule for rule in rules if not any(is_same_rule(sentence, rule.text) for sentence in sentences)]


def find_archived_skill(settings: Settings, directory_name: str) -> Skill | None:
    """Return the latest copy in Darwin's archive."""
    files = sorted(settings.home.glob(f"archive/{directory_name}/*/SKILL.md"))
    return load_skill(files[-1]) if files else None


def list_archived_skills(settings: Settings, index: RulebookIndex, proposals: list[Proposal]) -> list[Skill]:
    """Return the skills in the harnesses' archives, and those that Darwin archived or undid. Omit reverted ones."""
    archived = [
        skill
        for proposal in proposals
        if proposal.status == ("live" if proposal.kind == "archive" else "undone")
        and (skill := find_archived_skill(settings, slugify(proposal.change_name, 12)))
    ]
    archived += [skill for skill in index.skills.values() if skill.is_archived]
    live_names = {skill.name for skill in index.skills.values() if not skill.is_archived}
    return [skill for skill in archived if not skill.errors and skill.name not in live_names]
