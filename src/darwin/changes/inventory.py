"""Finds the owner's skills, and determines which of them Darwin may change automatically."""

from collections.abc import Sequence
from pathlib import Path

from darwin.changes.promotion import list_live_paths
from darwin.changes.proposals import Proposal
from darwin.changes.repository import find_proposal
from darwin.changes.repository.skills import list_marked_paths, list_recorded_paths, list_recorded_workspaces
from darwin.errors import InputError
from darwin.harnesses import find_existing_workspace, load_harnesses
from darwin.harnesses.discovery import discover_files, resolve_roots
from darwin.ledger.context import Context
from darwin.skills.library import Skill, load_skill, load_skills


def list_known_skills(context: Context, paths: Sequence[str | Path] = ()) -> list[Skill]:
    """Return the skills under `paths`. With none, those of the installed harnesses and of every agent in the ledger."""
    settings = context.settings
    recorded = {} if paths else _load_recorded_skills(context)
    try:
        roots = resolve_roots(paths or ([settings.skills_dir] if settings.skills_dir else settings.paths))
    except InputError:
        if not recorded:
            raise
        roots = ()
    files = {file.resolve() if recorded else file: file for file in discover_files(roots, settings.home).skill_files}
    return [*map(load_skill, files.values()), *(skill for path, skill in recorded.items() if path not in files)]


def _load_recorded_skills(context: Context) -> dict[Path, Skill]:
    libraries = {
        workspace / harness.skills_folder
        for harness_name, path in list_recorded_workspaces(context)
        if (harness := load_harnesses().get(harness_name)) and (workspace := find_existing_workspace(path))
    }
    files = [file for file in list_recorded_paths(context) if file.name == "SKILL.md" and file.is_file()]
    return {skill.path.resolve(): skill for skill in [*map(load_skill, files), *load_skills(libraries)]}


def find_skill_files(
    context: Context, name: str, paths: Sequence[str | Path] = (), follow_links: bool = True
) -> list[Path]:
    """Return the SKILL.md of the skill `name`. One that Darwin created for several workspaces has one in each."""
    proposal = None if paths else find_proposal(context.ledger, name)
    live_paths = list_live_paths(context, proposal.name) if proposal and proposal.creates_directory else []
    if files := [path for path in live_paths if path.is_file()]:
        return files
    try:
        skills = list_known_skills(context, paths)
    except InputError:
        if paths:
            raise
        skills = []
    files = [
        skill.path.parent.resolve() / skill.path.name if follow_links else skill.path
        for skill in skills
        if name.strip().lower() in skill.aliases and not skill.is_archived
    ]
    if not files:
        raise InputError(f"There is no skill named {name!r}. Give its location with --skills PATH.")
    if len(files) > 1:
        raise InputError(f"There is a {name} in {files[0].parent} and in {files[1].parent}. Choose with --skills PATH.")
    return files


def find_origin_proposal(context: Context, file: Path) -> Proposal | None:
    """Return the proposal that created the skill whose SKILL.md is `file`, if any."""
    proposal = find_proposal(context.ledger, file.parent.name)
    is_origin = proposal and proposal.kind == "new_skill" and file in list_live_paths(context, proposal.name)
    return proposal if is_origin else None


def is_managed_skill(context: Context, file: Path) -> bool:
    """Return whether Darwin created or adopted the skill, and it is not pinned."""
    is_owned = file in list_marked_paths(context, "adopted") or find_origin_proposal(context, file) is not None
    return is_owned and file not in list_marked_paths(context, "pinned")
