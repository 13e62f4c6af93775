"""Moves a skill directory to the archive, and restores it exactly: bytes, modes, symlinks and empty directories."""

import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from darwin.changes.files import Edit, read_path_state
from darwin.changes.journal import apply_change, recover_named_change
from darwin.changes.repository.journal import Change, ChangeMetadata, Purpose, list_changes, load_edits
from darwin.changes.sandbox import generate_archive_path
from darwin.errors import DarwinError, InputError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.utils.files import STAGING_DIRECTORY
from darwin.utils.identifiers import slugify

ARCHIVE_LIMIT = 100 << 20
_SUPPORTED_FILE_TYPES = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


def plan_directory_removal(settings: Settings, name: str, directory: Path) -> tuple[list[Edit], Path]:
    """Copy `directory` to the archive. Return the edits that remove it, and the copy's path."""
    return list_removal_edits(name, directory), copy_to_archive(settings, name, directory)


def copy_to_archive(settings: Settings, name: str, directory: Path) -> Path:
    archive_path = generate_archive_path(settings, slugify(name, 12))
    # The copy is renamed once it is complete, so that the archive never holds a partial skill.
    temporary_path = archive_path.with_name(STAGING_DIRECTORY)
    shutil.rmtree(temporary_path, ignore_errors=True)
    return shutil.copytree(directory, temporary_path, symlinks=True).rename(archive_path)


def list_removal_edits(name: str, directory: Path) -> list[Edit]:
    """Return the edits that remove `directory`, or only its symlink."""
    descendants = [] if directory.is_symlink() else list(directory.rglob("*"))
    modes = {path: path.lstat().st_mode for path in [*descendants, directory]}
    if sum(path.lstat().st_size for path in descendants) > ARCHIVE_LIMIT:
        raise DarwinError(f"{directory} holds over {ARCHIVE_LIMIT >> 20} MB, too much to archive. Move it yourself.")
    for path, mode in modes.items():
        if stat.S_IFMT(mode) not in _SUPPORTED_FILE_TYPES:
            raise DarwinError(f"{path} is not a file, so {name} cannot be archived.")
        if path.name == "SKILL.md" and path.parent != directory:
            raise DarwinError(f"{directory} also holds the skill {path.parent.name}, so it was not archived.")
    # SKILL.md is removed first and restored last, so that no harness loads a partial skill.
    paths = sorted(modes, key=lambda path: (path != directory / "SKILL.md", -len(path.parts), path))
    return [Edit(path, read_path_state(path, modes[path]), None, modes[path]) for path in paths]


def archive_directories(context: Context, name: str, directories: list[Path], metadata: ChangeMetadata) -> Path:
    """Archive `directories` as one change, and return the archive path of the first."""
    with get_lock(context.settings, "changes"):
        removals = [plan_directory_removal(context.settings, name, directory) for directory in directories]
        apply_change(context, name, "archive", [edit for edits, _ in removals for edit in edits], metadata)
    return removals[0][1]


def restore_skill(context: Context, name: str, metadata: ChangeMetadata) -> Path:
    """Reverse the last archive, merge or undo that removed the skill `name`, and return its SKILL.md."""
    with get_lock(context.settings, "changes"):
        recovered = recover_named_change(context, name, "undo")
        if recovered and recovered.main_file and recovered.main_file.exists():
            return recovered.main_file
        edits, removal, undone, directories = plan_restoration(context, name)
        if undone:
            purpose: Purpose = "promote" if undone.purpose == "promote" else "edit"
            apply_change(context, removal.name, purpose, edits, undone.metadata)
        else:
            apply_change(context, removal.name, "undo", edits, metadata, undoes=removal.id)
    return directories[0] / "SKILL.md"


class Restoration(NamedTuple):
    edits: list[Edit]
    removal: Change
    undone: Change | None
    """The change that `removal` undid, if it is an undo."""
    directories: list[Path]


def plan_restoration(context: Context, name: str) -> Restoration:
    changes = list_changes(context)
    removal, directories = _find_removal(changes, name)
    for directory in directories:
        if (directory / "SKILL.md").exists():
            raise DarwinError(f"There is a skill in {directory} now, so nothing was restored.")
    edits = [edit.reversed for edit in reversed(load_edits(context.ledger, removal))]
    if undone := next((change for change in changes if change.id == removal.undoes), None):
        # LEARNINGS.md is skipped if entries have been appended to it.
        edits = [edit for edit in edits if edit.before is None or edit.current == edit.before]
    elif any(edit.current != edit.before for edit in edits):
        # The merged skill has been edited since, so only this parent is restored.
        edits = [edit for edit in edits if any(map(edit.path.is_relative_to, directories))]
    return Restoration(edits, removal, undone, directories)


def _find_removal(changes: list[Change], name: str) -> tuple[Change, list[Path]]:
    """Return the last change that removed the skill `name`, and the skill's directories."""
    key = name.strip().lower()
    for change in reversed(changes):
        matches_name = change.name.lower() == key and change.purpose != "merge"
        directories = [path for path in change.removed_skills if matches_name or path.name.lower() == key]
        if directories and not change.is_undone:
            return change, directories
    raise InputError(f"Darwin has archived no skill named {name!r}.")
