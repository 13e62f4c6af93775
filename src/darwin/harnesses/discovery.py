"""Finds the files that may be transcripts, logs or skills."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from darwin.errors import InputError
from darwin.harnesses import load_harnesses
from darwin.transcripts.log_files import is_daily_note, is_log
from darwin.transcripts.source import SkippedInput
from darwin.utils.files import STAGING_DIRECTORY

_IGNORED_DIRECTORIES = frozenset({".git", "node_modules", "__pycache__", ".venv", "site-packages", STAGING_DIRECTORY})
_DATA_SUFFIXES = (".json", ".ndjson", ".sqlite", ".db", ".zst", ".log", ".txt")


@dataclass
class DiscoveredFiles:
    sources: list[Path] = field(default_factory=list)
    skill_files: list[Path] = field(default_factory=list)
    skipped: list[SkippedInput] = field(default_factory=list)


def resolve_roots(paths: Iterable[str | Path]) -> tuple[Path, ...]:
    """Return `paths` resolved or, if there are none, the data paths of every installed harness."""
    roots = [Path(os.path.realpath(os.path.expanduser(path))) for path in paths]
    for root in roots:
        if not os.path.lexists(root):
            raise InputError(f"There is no file or directory {root}.")
    if not roots:
        roots = [home.resolve() for harness in load_harnesses().values() for home in harness.homes() if home.exists()]
    if not roots:
        raise InputError("No harness was found on this machine. Pass a directory that contains transcripts.")
    return tuple(dict.fromkeys(roots))


def discover_files(roots: Iterable[Path], darwin_home: Path) -> DiscoveredFiles:
    discovered = DiscoveredFiles()
    visited: set[object] = set()
    # Symlinks are visited last, so a file that is also reachable directly gets its real path.
    pending = [str(root) for root in roots][::-1]
    links: list[str] = []
    root_paths = set(pending)
    while pending or links:
        path = pending.pop() if pending else links.pop(0)
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in visited or path == str(darwin_home):
                continue
            visited.add((status.st_dev, status.st_ino))
            if not os.path.isdir(path):
                _add_file(Path(path), discovered)
                continue
            for entry in sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True):
                if entry.name in _IGNORED_DIRECTORIES or entry.path in root_paths:
                    continue
                if entry.is_symlink():
                    links.append(entry.path)
                elif entry.is_dir() or _is_candidate(entry):
                    pending.append(entry.path)
        except OSError as error:
            discovered.skipped.append(SkippedInput(path, None, f"it cannot be opened: {error.strerror}"))
    return discovered


def _is_candidate(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if name.endswith(".md"):
        return name == "skill.md" or is_log(Path(entry.path)) or is_daily_note(Path(entry.path))
    return not name.endswith(("-wal", "-shm", "-journal")) and (
        "." not in name or any(suffix in name for suffix in _DATA_SUFFIXES)
    )


def _add_file(path: Path, discovered: DiscoveredFiles) -> None:
    # Reading a pipe or a device could block indefinitely.
    if path.is_file():
        (discovered.skill_files if path.name.lower() == "skill.md" else discovered.sources).append(path)
