"""How Codex loads a project's instructions. It follows codex-rs/core/src/agents_md.rs."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.transcripts.events import get_nested, get_nested_list

_DEFAULT_MAX_BYTES = 32_768


def list_candidate_names(home: Path, workspace: Path) -> list[str]:
    """Return the file names in order of precedence. Codex loads the first that exists in each directory."""
    fallbacks = get_nested_list(_load_config(home, workspace), "project_doc_fallback_filenames")
    names = [name for name in fallbacks if isinstance(name, str)]
    return ["AGENTS.override.md", "AGENTS.md", *(name for name in names if name and "/" not in name)]


def load_instructions(home: Path, workspace: Path, view: FileView) -> list[InstructionFile]:
    """The files from the project root down to `workspace` share one byte budget."""
    config, names = _load_config(home, workspace), list_candidate_names(home, workspace)
    max_bytes = limit if isinstance(limit := config.get("project_doc_max_bytes"), int) else _DEFAULT_MAX_BYTES
    limitation = (
        f"Codex loads only the first {max_bytes:,} bytes of a project's instructions. "
        f"Shorten them, or raise project_doc_max_bytes in {home / 'config.toml'}."
    )
    if _get_trust_level(config, workspace) == "untrusted":
        max_bytes, limitation = 0, f"Codex loads no instructions there: {home / 'config.toml'} marks it as untrusted."
    files, remaining_bytes = [], max_bytes
    for directory in _list_directories(config, workspace):
        if path := view.find_first(directory, names):
            content = view.read_bytes(path) or b""
            loaded = content[:remaining_bytes]
            files.append(InstructionFile(path, loaded.decode(errors="replace"), limitation * (loaded != content)))
            remaining_bytes -= len(loaded) if loaded.strip() else 0
    return files


def _list_directories(config: dict[str, Any], workspace: Path) -> list[Path]:
    markers = configured if isinstance(configured := config.get("project_root_markers"), list) else [".git"]
    ancestors = [workspace, *workspace.parents]
    root = next((path for path in ancestors if any((path / str(marker)).exists() for marker in markers)), workspace)
    return ancestors[ancestors.index(root) :: -1]


def _get_trust_level(config: dict[str, Any], workspace: Path) -> object:
    directories = _list_directories(config, workspace)
    levels = (get_nested(config, "projects", str(path), "trust_level") for path in (workspace, directories[0]))
    return next(filter(None, levels), None)


def _load_config(home: Path, workspace: Path) -> dict[str, Any]:
    """A project's own config.toml applies only if the project is trusted."""
    config = _read_toml(home / "config.toml")
    if _get_trust_level(config, workspace) == "trusted":
        for directory in _list_directories(config, workspace):
            project_config = _read_toml(directory / ".codex/config.toml")
            config |= {key: value for key, value in project_config.items() if key.startswith("project_doc_")}
    return config


def _read_toml(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads(path.read_text("utf-8-sig"))
    return {}
