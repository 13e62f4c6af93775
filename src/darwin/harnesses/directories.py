"""Resolves the data directories of harnesses, and the repositories that coding agents work in."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from darwin.transcripts.events import Conversation, Event, Note

COMMON_SKILLS_DIRECTORY = "~/.agents/skills"
_WORKTREE = re.compile(r"[/\\](?:\.worktrees|\.claude[/\\]worktrees)[/\\].*")


def get_env_directory(variable: str, default: str | Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def add_shared_directories(own_paths: list[Path], *shared_paths: str) -> list[Path]:
    """Append `shared_paths` only if one of `own_paths` exists, since other harnesses create them too."""
    is_installed = any(map(Path.exists, own_paths))
    return own_paths + [Path(path).expanduser() for path in shared_paths if is_installed]


@lru_cache(maxsize=4096)
def find_repository_root(directory: str) -> str:
    """Return the main checkout that contains `directory`, or `directory` if none is found on this machine."""
    directory = _WORKTREE.sub("", directory)
    start = Path(directory)
    try:
        if not (start.is_absolute() and start.is_dir()):
            return directory
        for candidate in (start, *start.parents):
            marker = candidate / ".git"
            # A repository in the home directory tracks dotfiles, not the projects below it.
            if marker.exists() and candidate != Path.home():
                link = marker.read_text(errors="replace") if marker.is_file() else ""
                main = re.match(r"gitdir: (.+)/\.git/worktrees/", link)
                return str((candidate / main[1]).resolve() if main else candidate)
    except OSError, ValueError:
        pass
    return directory


def build_coding_conversation(
    harness: str,
    session: str,
    directory: str,
    events: list[Event],
    notes: Iterable[Note] = (),
    directories: Iterable[str] = (),
) -> Conversation:
    """Return a conversation whose agent is `harness` in one repository, including its worktrees."""
    workspace = find_repository_root(directory)
    name = PureWindowsPath(workspace).name  # It splits on both `/` and `\`.
    agent = f"{harness}:{name}" if name else harness
    all_directories = sorted({directory, *directories} - {""})
    return Conversation(session, harness, agent, workspace, events, list(notes), directories=all_directories)
