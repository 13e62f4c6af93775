"""How OpenClaw loads a workspace's bootstrap files. It follows buildBootstrapContextFiles in OpenClaw 2026.9."""

from pathlib import Path

from darwin.harnesses.instructions import FileView, InstructionFile, keep_head_and_tail
from darwin.harnesses.openclaw.layout import find_agent_layout

# In prompt order. They share one budget, so an earlier file can displace a later one.
_BOOTSTRAP_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_DEFAULT_LIMITS = {"bootstrapMaxChars": 20_000, "bootstrapTotalMaxChars": 60_000}
_MAX_USER_CHARACTERS = 4000
_TRUNCATION_NOTICE_LENGTH = 120


def load_instructions(workspace: Path, view: FileView) -> list[InstructionFile]:
    layout = find_agent_layout(workspace)
    file_limit, total_limit = (
        int(limit) if isinstance(limit := layout.get_setting(name), int | float) and limit > 0 else default
        for name, default in _DEFAULT_LIMITS.items()
    )
    limitation = (
        f"OpenClaw loads up to {file_limit:,} characters of a file, and {total_limit:,} of all its files. "
        "Shorten them, or raise agents.defaults.bootstrapMaxChars and bootstrapTotalMaxChars."
    )
    files, remaining = [], total_limit
    for path in (workspace / name for name in _BOOTSTRAP_FILES):
        if (text := view.read_text(path)) is None:
            continue
        text = text.rstrip()
        length = len(text.encode("utf-16-le")) // 2  # As JavaScript counts.
        limit = min(file_limit, remaining, _MAX_USER_CHARACTERS if path.name == "USER.md" else file_limit)
        if layout.get_setting("contextInjection") == "never":
            files.append(InstructionFile(path, "", "OpenClaw's contextInjection is `never`, so it loads no file."))
        elif path.is_symlink() or (path.exists() and path.stat().st_nlink > 1):
            files.append(InstructionFile(path, "", "OpenClaw does not load a link. Make it a regular file."))
        elif length <= limit:
            files.append(InstructionFile(path, text))
            remaining -= length
        else:
            files.append(InstructionFile(path, _truncate_file(path.name, text, limit), limitation))
            remaining -= limit
    return files


def _truncate_file(name: str, text: str, limit: int) -> str:
    """Return the part that is certain to be loaded. For AGENTS.md, OpenClaw adds a digest of some omitted lines."""
    if name == "AGENTS.md":
        return keep_head_and_tail(text, int(0.45 * limit), int(0.15 * limit))
    budget = max(0, limit - _TRUNCATION_NOTICE_LENGTH)
    return keep_head_and_tail(text, int(0.75 * budget), int(0.25 * budget))
