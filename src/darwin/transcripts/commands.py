"""Classifies shell commands by their action: the program, with its subcommand if it has one."""

import re
from collections.abc import Iterator
from itertools import islice

from darwin.utils.shell import iter_shell_commands

_MAX_COMMAND_COUNT = 8
_PREFIX = r"""\s*(?:(?:\w+=(?:"[^"]*"|'[^']*'|\S*)|sudo|time|env|timeout \d+\w?)\s+)*+"""
_PROGRAM = re.compile(_PREFIX + r"(?:\S*/)?([A-Za-z][\w.+-]{0,23})(?:\s+([a-z][a-z-]{1,15})(?!\S)|(?!\S))")
# The first two words of most commands determine the action. Lexing each one is 10 times slower.
_PLAIN_START = re.compile(
    r"(?:cd [\w/.~@-]+ && )?(?:[A-Z_]+=[\w/.:-]* )?((?!sudo|time|env)[a-z][\w.+-]* (?:[^\s;&|<]+(?!\S)|<<))"
)
_SETUP_COMMANDS = frozenset({"cd", "export", "source", "set", "pushd"})
# For other programs the second word is the user's data, not a subcommand.
_WITH_SUBCOMMANDS = re.compile(
    r"git|gh|npm|pnpm|yarn|bun|npx|pip3?|uv|poetry|conda|cargo|go|make|mise|just|docker|docker-compose|podman"
    r"|kubectl|helm|terraform|aws|gcloud|az|brew|apt|apt-get|systemctl|dotnet|mvn|gradle|bundle|openclaw"
)
# For these, a non-zero exit code is an answer, not a failure.
PROBE_COMMANDS = frozenset("which command type whereis where test grep rg pgrep diff cmp ls stat find".split())
READ_ONLY_COMMANDS = (
    PROBE_COMMANDS
    | {*"cat head tail less wc pwd echo tree sed awk sort uniq cut sleep true date".split()}
    | {f"git {subcommand}" for subcommand in ("status", "diff", "log", "show", "branch")}
)
_UNSAFE = re.compile(
    r"--no-verify|--force\b|--insecure|--no-check-certificate|--break-system-packages|\bsudo\b|chmod (?:-R )?777"
    r"|\bcurl\b.* -k\b|\| *(?:ba|z)?sh\b|rm -rf|://[^/\s]+|\b(?:nc|scp|ssh|eval|base64)\b|\$\(|\w@\w+\.\w+"
)


def is_known_program(command: str) -> bool:
    """Return whether the first word of `command` is a common developer tool, even when it occurs in prose."""
    return bool(_WITH_SUBCOMMANDS.fullmatch(command.partition(" ")[0]))


def find_command_risks(command: str) -> set[str]:
    """Return the substrings that disable a safeguard or contact another host. Quoted ones count, as in `sh -c`."""
    return set(_UNSAFE.findall(command))


def split_commands(command: str) -> list[str]:
    """Return the first 8 simple commands in `command`."""
    return list(islice(iter_shell_commands(command), _MAX_COMMAND_COUNT))


def list_actions(command: str) -> Iterator[str]:
    """Yield the action of each simple command: `cd web && npm test` gives `npm test`."""
    return filter(None, map(_parse_action, islice(iter_shell_commands(command), _MAX_COMMAND_COUNT)))


def get_action(command: str) -> str:
    """Return the first action of `command`, or an empty string."""
    match = _PLAIN_START.match(command)
    return (match and _parse_action(match[1])) or next(list_actions(command), "")


def _parse_action(simple_command: str) -> str:
    match = _PROGRAM.match(simple_command)
    if not match or match[1] in _SETUP_COMMANDS:
        return ""
    return f"{match[1]} {match[2]}" if match[2] and _WITH_SUBCOMMANDS.fullmatch(match[1]) else match[1]
