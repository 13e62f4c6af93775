"""Finds references from one skill to another by name."""

import re
from collections.abc import Iterable, Sequence

from darwin.skills.library import Skill

_TOKEN = re.compile(r"[\w-]+")


def has_skill_mention(skill: Skill, name: str) -> bool:
    """Return whether `skill` refers to another skill called `name`."""
    return name != skill.name and contains_skill_name(f"{skill.description}\n{skill.body}", name)


def contains_skill_name(text: str, name: str) -> bool:
    """Return whether `text` has `name`. A one-word name, such as "pricing", counts only if it is marked as a name."""
    if name not in text:
        return False
    word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    marked = rf"(?:[`*/$:]|\b(?:[Ss]kills?|[Ss]ee|[Ll]oad) ){word}(?![ .]?\w)|{word}(?:/SKILL| skill)|\b[Ss]ee {word}"
    return re.search(word if "-" in name else marked, text) is not None


def assign_passages(names: Sequence[str], passages_by_skill: Iterable[Iterable[str]]) -> list[str]:
    """Return each skill's text. A passage such as "For ads, see paid-media" is moved to the skill that it names.

    A passage that names several other skills is dropped.
    """
    indices = {name: index for index, name in enumerate(names)}
    assigned: list[list[str]] = [[] for _ in names]
    for index, passages in enumerate(passages_by_skill):
        for passage in passages:
            candidates = (indices.keys() & _TOKEN.findall(passage)) - {names[index]}
            mentioned = [name for name in candidates if contains_skill_name(passage, name)]
            if len(mentioned) < 2:
                assigned[indices[mentioned[0]] if mentioned else index].append(passage)
    return [" ".join(passages) for passages in assigned]
