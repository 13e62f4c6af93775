"""How Claude Code loads a project's instructions. tests/real compares this with the program."""

import re
from collections.abc import Iterator
from pathlib import Path

from darwin.harnesses.instructions import FileView, InstructionFile
from darwin.transcripts.events import get_nested, get_nested_list

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_FIRST_VERSION_WITH_AGENTS_MD = (2, 1, 277)
_MAX_FILE_BYTES = 4 << 20
_MAX_IMPORT_DEPTH = 4
_CODE_OR_COMMENT = re.compile(r"(?ms)^ {0,3}(`{3,}|~{3,}).*?^ {0,3}\1|`[^`\n]*`|<!--.*?-->")
_IMPORT = re.compile(r"(?<!\S)@([^\s#]+)")
_VERSION = re.compile(rb'"version": ?"(\d+)\.(\d+)\.(\d+)')


def select_memory_file(home: Path, workspace: Path) -> str:
    """Return a shared file that is loaded already, or else a new one that shadows no other."""
    loaded_paths = [file.path for file in load_instructions(home, workspace, FileView()) if not file.limitation]
    names = ["CLAUDE.md", ".claude/CLAUDE.md", *_AGENTS_FILES]
    file_names = {path.name for path in loaded_paths}
    uses_agents_md = "AGENTS.md" in file_names and not any(name.startswith("CLAUDE.") for name in file_names)
    loaded_names = (name for name in names if workspace / name in loaded_paths)
    return next(loaded_names, "AGENTS.md" if uses_agents_md else "CLAUDE.md")


def load_instructions(home: Path, workspace: Path, view: FileView) -> list[InstructionFile]:
    """Return the CLAUDE files in and above `workspace`. By default, AGENTS.md is loaded only if there is none."""
    paths = (home / "settings.json", workspace / ".claude/settings.json", workspace / ".claude/settings.local.json")
    settings = [view.read_json(path) for path in paths]
    patterns = [str(pattern) for layer in settings for pattern in get_nested_list(layer, "claudeMdExcludes")]
    mode = get_nested(settings[0], "pluginConfigs", "agents-md@builtin", "options", "instructionFiles")

    def load_files(names: tuple[str, ...]) -> list[InstructionFile]:
        files: list[InstructionFile] = []
        for path in (directory / name for directory in (*workspace.parents[::-1], workspace) for name in names):
            if path.parent == home:  # The user's own file, which is not a project's.
                continue
            if any(path.full_match(pattern) for pattern in patterns):
                files.append(InstructionFile(path, "", "The Claude Code setting claudeMdExcludes excludes it."))
            else:
                files += _load_file_and_imports(path, view, 0)
        return files

    files = load_files(_CLAUDE_FILES)
    if mode == "managed-only":
        return [InstructionFile(file.path, "", "Claude Code's instructionFiles is managed-only.") for file in files]
    is_fallback = mode != "claude-md" and not any(file.loaded_text.strip() for file in files)
    if (is_fallback or mode == "claude-md-and-agents-md") and (agents_files := load_files(_AGENTS_FILES)):
        files += agents_files if _can_load_agents_md(home) else []
    return [file for file in files if file.loaded_text.strip() or file.limitation]


def _load_file_and_imports(path: Path, view: FileView, depth: int) -> Iterator[InstructionFile]:
    if (content := view.read_bytes(path)) is None:
        return
    if len(content) > _MAX_FILE_BYTES:
        yield InstructionFile(path, "", f"Claude Code skips a file of over {_MAX_FILE_BYTES:,} bytes. Shorten it.")
        return
    text = content.decode(errors="replace")
    yield InstructionFile(path, _CODE_OR_COMMENT.sub(_remove_block_comment, text))
    if depth < _MAX_IMPORT_DEPTH:
        for name in _IMPORT.findall(_CODE_OR_COMMENT.sub("", text)):
            yield from _load_file_and_imports(path.parent / name, view, depth + 1)


def _remove_block_comment(match: re.Match[str]) -> str:
    """Claude Code removes an HTML comment that starts a line. One in code or within a line stays."""
    indentation = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    return "" if match[0].startswith("<!--") and not indentation.strip() else match[0]


def _can_load_agents_md(home: Path) -> bool:
    """Return False if the latest transcript is from a version that predates AGENTS.md."""
    transcripts = (path for path in home.glob("projects/*/*.jsonl") if path.is_file())
    if not (latest := max(transcripts, key=lambda path: path.stat().st_mtime, default=None)):
        return True
    with latest.open("rb") as file:
        version = next(filter(None, map(_VERSION.search, file)), None)
    return not version or tuple(map(int, version.groups())) >= _FIRST_VERSION_WITH_AGENTS_MD
