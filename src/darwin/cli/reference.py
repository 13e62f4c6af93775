"""Writes docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from darwin.cli import app

_HEADER = """# Commands

Written by `make generated` from each command's `--help`. `--json` prints one document on standard output, and progress
goes to standard error. Exit codes: 0 done, 1 a check failed or the work could not be done, 2 wrong usage or input.
"""


def _iter_sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    context = command.context_class(command, parent, name, terminal_width=110, max_content_width=110)
    inner = getattr(command, "commands", {})
    if not (inner and parent):
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for each in inner:
        yield from _iter_sections(inner[each], each, context)


if __name__ == "__main__":
    print("\n".join([_HEADER, *_iter_sections(get_command(app), "darwin")]), end="")
