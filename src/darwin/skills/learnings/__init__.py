"""Locates and parses the `.learnings` logs: ERRORS.md, LEARNINGS.md and FEATURE_REQUESTS.md."""

from pathlib import Path

LOG_NAMES = ("ERRORS.md", "LEARNINGS.md", "FEATURE_REQUESTS.md")
# The cause of an open entry in the error registry, before the severity.
REGISTRY_CAUSE_PREFIX = "registry:"
# Hooks write here if git would commit the workspace's default log.
PRIVATE_DIRECTORY = Path(".learnings/private")


def get_log_workspace(log: Path) -> Path:
    if log.parent.parts[-2:] == PRIVATE_DIRECTORY.parts:
        return log.parents[2]
    return log.parent.parent if log.parent.name.lower() in (".learnings", "learnings", "memory") else log.parent


def resolve_log_path(workspace: Path, name: str) -> Path:
    """Return the existing log called `name`, in any letter case, or else its default path."""
    for directory in (workspace / ".learnings", workspace):
        for path in sorted(directory.glob("*.[mM][dD]")):
            if path.name.lower() == name.lower():
                return path
    return workspace / ".learnings" / name


def list_log_paths(workspace: Path, name: str) -> tuple[Path, Path]:
    """Return the default and the private log called `name`. Neither has to exist."""
    return resolve_log_path(workspace, name), workspace / PRIVATE_DIRECTORY / name


def find_enclosing_workspace(directory: Path) -> Path:
    """Return the nearest directory, from `directory` up to but excluding home, that has logs or is a repository."""
    excluded = {Path.home(), *Path.home().parents}
    candidates = (directory, *(parent for parent in directory.parents if parent not in excluded))
    return next((path for path in candidates if (path / ".learnings").is_dir() or (path / ".git").exists()), directory)
