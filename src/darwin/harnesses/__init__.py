"""Adapters for the programs that run agents: discovery, readers, instruction files, hooks and headless commands."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Protocol

from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.transcripts.events import Conversation
from darwin.transcripts.source import Source
from darwin.utils.plugins import load_plugins

__all__ = [
    "Harness",
    "claude_code",
    "claude_code_instructions",
    "codex",
    "codex_instructions",
    "codex_tools",
    "curunir",
    "directories",
    "discovery",
    "find_existing_workspace",
    "gemini",
    "headless",
    "hermes",
    "instructions",
    "is_file_loaded",
    "list_shared_skill_directories",
    "load_harnesses",
    "load_instructions",
    "openai",
    "openclaw",
    "opencode",
    "pi",
    "select_memory_file",
    "wiring",
]


class Harness(Protocol):
    name: str
    skills_folder: str
    """The skill directory, relative to a workspace."""
    memory_file: str
    """The file in a workspace that its agents always load."""

    def homes(self) -> list[Path]:
        """Return the paths of its data on this machine. They need not exist."""

    def recognises(self, source: Source) -> bool:
        """Return whether `source` is in its format."""

    def read(self, source: Source) -> Iterator[Conversation]:
        """Yield the conversations in `source`, and report unreadable input to `source.skip`."""


@cache
def load_harnesses() -> dict[str, Harness]:
    """Return the harnesses by name. Those with `is_generic` are last, so a more specific reader takes precedence."""
    classes = sorted(load_plugins("harnesses").values(), key=lambda harness: getattr(harness, "is_generic", False))
    return {harness.name: harness() for harness in classes}


def find_existing_workspace(workspace: str) -> Path | None:
    """Return `workspace` as a path if that directory exists on this machine, otherwise None."""
    path = Path(workspace)
    try:
        return path if path.is_absolute() and path.parent != path and path.is_dir() else None
    except OSError, ValueError:
        return None


def select_memory_file(harness: Harness, workspace: Path) -> str:
    """Return the file for new rules. If a harness loads only the first of several, it is one that exists already."""
    if select := getattr(harness, "select_memory_file", None):
        return str(select(workspace))
    path = FileView().find_first(workspace, getattr(harness, "loads_first_of", ()))
    return path.name if path else harness.memory_file


def load_instructions(harness: Harness, workspace: Path, view: FileView) -> list[InstructionFile]:
    """Return the files that `harness` loads for `workspace`. By default that is its memory file, whole."""
    if load := getattr(harness, "load_instructions", None):
        return list(load(workspace, view))
    path = view.find_first(workspace, getattr(harness, "loads_first_of", [harness.memory_file]))
    return [InstructionFile(path, view.read_text(path) or "")] if path else []


def is_file_loaded(harness: Harness, workspace: Path, name: str) -> bool:
    """Return whether `harness` reads the file `name` in `workspace`, or would if it existed."""
    path = (workspace / name).resolve()
    view = FileView({path: (FileView().read_bytes(path) or b"") + b"\n- A rule.\n"})
    return any(file.path.resolve() == path for file in load_instructions(harness, workspace, view))


def list_shared_skill_directories(harness: Harness) -> list[Path]:
    """Return the skill directories that every agent of `harness` loads, in any workspace."""
    return [home for home in harness.homes() if home.name == "skills"]
