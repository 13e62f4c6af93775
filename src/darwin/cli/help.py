"""The layout of `darwin --help`."""

from typing import Any

from typer.core import TyperGroup

# Every top-level command, in the order shown.
SECTIONS = {
    "Everyday commands": ("harvest", "create", "review", "approve", "reject", "status", "undo"),
    "Setup": ("demo", "init", "connect", "serve", "doctor", "deployments"),
    "Skill maintenance": ("skills", "optimize", "watch", "curate"),
    "Testing": ("eval", "trial", "cases", "sandbox"),
    "Agent integration": ("find", "submit", "learnings", "drafts", "learn", "mcp", "hook"),
    "Stored data": ("scan", "signals", "export", "forget"),
}


class SectionedGroup(TyperGroup):
    """Lists commands under the headings in SECTIONS. A summary wraps in a narrow terminal, and is never truncated."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        name_width = max(map(len, self.commands))
        for heading, names in SECTIONS.items():
            rows = [(name.ljust(name_width), (self.commands[name].help or "").partition("\n")[0]) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)
