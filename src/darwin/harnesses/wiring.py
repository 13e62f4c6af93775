"""The configuration changes that connect a harness to Darwin."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable


class ConfigEntry(NamedTuple):
    """A value in a JSON or JSON5 file."""

    file: Path
    keys: tuple[str, ...]
    value: object
    mark: str = ""
    """If set, `value` is one item of a list, and this substring identifies Darwin's item."""


@dataclass(frozen=True)
class Wiring:
    home: Path
    """It exists if the harness is installed."""
    settings: list[ConfigEntry]
    memory_files: list[Path]
    skills_folder: Path
    files: dict[Path, str] = field(default_factory=dict)
    advice: str = ""
    workspaces: list[Path] = field(default_factory=list)
    """The workspaces that contain one of `memory_files`. Their limits on instruction size apply to that file."""


@runtime_checkable
class Connectable(Protocol):
    def wiring(self, hook: list[str], checks: bool) -> Wiring:
        """Return the changes that run the command `hook`. If `checks` is true, it gets --check at each stop."""


def build_stop_hooks(file: Path, events: list[str], hook: list[str], checks: bool) -> list[ConfigEntry]:
    """Return hook entries in the format that Claude Code and Codex share."""

    def build_hook_group(event: str) -> object:
        command = shlex.join(hook + ["--check"] * (checks and event.endswith("Stop")))
        return {"hooks": [{"type": "command", "command": command}]}

    return [ConfigEntry(file, ("hooks", event), build_hook_group(event), mark="-m darwin hook") for event in events]
