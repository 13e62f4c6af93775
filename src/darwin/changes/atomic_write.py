"""Writes a change so that an agent sees either the old or the new version of each skill, even after a crash."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from darwin.changes.files import Edit, needs_write_in_place, replace_file, require_writable, write_file
from darwin.utils.files import STAGING_DIRECTORY

# From a network file system, a mount point, or a directory whose parent is not writable.
_SWAP_UNSUPPORTED_ERRNOS = {
    errno.EINVAL,
    errno.ENOSYS,
    errno.ENOTSUP,
    errno.EBUSY,
    errno.EXDEV,
    errno.EPERM,
    errno.EACCES,
    errno.EROFS,
}
_RENAME_EXCHANGE, _AT_FDCWD = 2, -100


def write_edits(edits: Sequence[Edit]) -> None:
    """Write `edits` idempotently. If a directory cannot be swapped, its files are written singly, in order."""
    for edit in edits:
        if edit.after is not None and not edit.is_symlink and edit.current != edit.after:
            require_writable(edit.path)
    skills = {edit.path.parent for edit in edits if edit.path.name in ("SKILL.md", "checklist.json")}
    groups: dict[Path, list[Edit]] = {}
    for edit in edits:
        ancestors = (path for path in (edit.path, *edit.path.parents) if path in skills or _is_library_skill(path))
        groups.setdefault(next(ancestors, edit.path), []).append(edit)
    for directory, group_edits in groups.items():
        # The hard links of an interrupted swap would count as the owner's.
        shutil.rmtree(directory.resolve().parent / STAGING_DIRECTORY, ignore_errors=True)
        if not (_can_swap(directory, group_edits) and _swap_directory(directory, group_edits)):
            for edit in group_edits:
                write_file(edit.path, edit.after, edit.mode)


def _is_library_skill(directory: Path) -> bool:
    """A stray SKILL.md must not make a workspace or a home directory count as a skill."""
    return "skills" in directory.parts[-3:-1] and (directory / "SKILL.md").is_file()


def _can_swap(directory: Path, edits: list[Edit]) -> bool:
    """One file needs no swap. A repository may be a working directory, and a symlink may lead out of the copy."""
    written_paths = (edit.path for edit in edits if not edit.is_symlink)
    has_symlink = any(path.resolve() != directory.resolve() / path.relative_to(directory) for path in written_paths)
    is_in_place = any(edit.after is not None and needs_write_in_place(edit.path) for edit in edits)
    return len(edits) > 1 and not (has_symlink or is_in_place or (directory / ".git").exists())


def _swap_directory(directory: Path, edits: list[Edit]) -> bool:
    live = directory.resolve()
    new = live.parent / STAGING_DIRECTORY / live.name
    try:
        new.parent.mkdir(parents=True)
        if live.exists():
            _link_tree(live, new)
        for edit in edits:
            replace_file(new / edit.path.relative_to(directory), edit.after, edit.mode)
        if new.exists() and live.exists():
            _swap_paths(new, live)
        elif new.exists():
            new.rename(live)
        elif live.exists():
            live.rename(new)
    except OSError as error:
        if error.errno in _SWAP_UNSUPPORTED_ERRNOS:
            return False
        raise
    finally:
        shutil.rmtree(new.parent, ignore_errors=True)
    return True


def _link_tree(directory: Path, copy: Path) -> None:
    """Copy `directory` with hard links, so that a file which is not edited keeps its inode."""
    copy.mkdir()
    for path in directory.iterdir():
        if path.is_dir() and not path.is_symlink():
            _link_tree(path, copy / path.name)
        else:
            os.link(path, copy / path.name, follow_symlinks=False)
    shutil.copystat(directory, copy)
    os.chown(copy, directory.stat().st_uid, directory.stat().st_gid)


def _swap_paths(first: Path, second: Path) -> None:
    """Exchange two paths atomically. The standard library has no wrapper for this system call."""
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        status = libc.renamex_np(bytes(first), bytes(second), _RENAME_EXCHANGE)
    elif hasattr(libc, "renameat2"):
        status = libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE)
    else:
        raise OSError(errno.ENOSYS, "Directories cannot be swapped on this platform")
    if status:
        raise OSError(code := ctypes.get_errno(), os.strerror(code), str(second))
