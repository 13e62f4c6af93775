"""Determines which harness and agent load a skill, and which copy of a name takes precedence."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from darwin.harnesses import Harness, load_harnesses
from darwin.skills.library import Skill

_HOME_MARKERS = (".claude/projects", ".openclaw/agents", ".codex/sessions")


class SkillLocation(NamedTuple):
    harness: Harness | None = None
    """None for a standalone directory, and for one that several harnesses read."""
    workspace: Path | None = None
    """None if every agent of the harness loads it."""
    rank: int | None = None
    """The copy with the lower rank takes precedence. None if the harness lists every copy."""
    is_standalone: bool = False


def get_skill_location(skill: Skill) -> SkillLocation:
    # This runs for every pair of skills, and Path.parents is slow.
    return _classify_directory(str(skill.path).rsplit(os.sep, 2)[0])


@lru_cache(maxsize=1024)
def _classify_directory(directory: str) -> SkillLocation:
    """Classify by the directory layout, so that a copy of a home directory is also recognized."""
    path = Path(directory)
    skills_root = next((ancestor for ancestor in (path, *path.parents[:2]) if ancestor.name == "skills"), None)
    if skills_root is None:
        return SkillLocation(is_standalone=True)
    parent, grandparent, harnesses = skills_root.parent, skills_root.parent.parent, load_harnesses()
    is_home = grandparent == Path.home() or any((grandparent / marker).exists() for marker in _HOME_MARKERS)
    workspace = None if is_home else grandparent
    if parent.name == ".claude":
        return SkillLocation(harnesses["claude-code"], workspace, rank=0 if is_home else 1)
    if parent.name == ".gemini":
        return SkillLocation(harnesses["gemini-cli"], workspace, rank=1 if is_home else 0)
    if parent.name == ".agents":
        return SkillLocation(None, workspace, rank=2 if is_home else 1)
    if parent.name.startswith(".openclaw") or (parent / "openclaw.json").exists():
        return SkillLocation(harnesses["openclaw"], rank=3)
    for harness in harnesses.values():
        if skills_root in harness.homes():
            return SkillLocation(harness)
    for harness in harnesses.values():
        if harness.skills_folder == f"{parent.name}/skills":
            return SkillLocation(harness, workspace)
    if (parent / "SOUL.md").exists() or grandparent.name.startswith(".openclaw"):
        return SkillLocation(harnesses["openclaw"], parent, rank=0)
    return SkillLocation(is_standalone=True)


def has_common_agent(skill: Skill, other: Skill) -> bool:
    """Return whether some agent has both skills."""
    locations = get_skill_location(skill), get_skill_location(other)
    if locations[0] is locations[1]:
        return True
    if len({location.workspace for location in locations} - {None}) > 1:
        return False
    names = {location.harness.name for location in locations if location.harness}
    # Claude Code does not read the shared `.agents` directory.
    is_shared = any(not (location.harness or location.is_standalone) for location in locations)
    return len(names) < 2 and not (is_shared and "claude-code" in names)


def find_shadowed_skills(skills: Sequence[Skill]) -> dict[Path, Skill]:
    """Map the path of each copy that some agent never loads to the copy that it loads instead."""
    copies_by_name: dict[str, list[tuple[int, Skill]]] = defaultdict(list)
    for skill in skills:
        if (rank := get_skill_location(skill).rank) is not None and not (skill.errors or skill.is_archived):
            copies_by_name[skill.name].append((rank, skill))
    return {
        shadowed.path: loaded
        for copies in copies_by_name.values()
        for loaded_rank, loaded in sorted(copies, key=lambda copy: -copy[0])
        for shadowed_rank, shadowed in copies
        if loaded_rank < shadowed_rank
        and has_common_agent(loaded, shadowed)
        and (get_skill_location(loaded).harness or get_skill_location(shadowed).harness)
    }
