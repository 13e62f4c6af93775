"""Describes, as a rule and a check, the one edit that turned a failed call into a working call."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from darwin.evaluation.checks import CheckData
from darwin.evaluation.patterns import build_command_pattern, escape_pattern
from darwin.signals.records import Step
from darwin.transcripts.commands import find_command_risks, get_action
from darwin.utils.identifiers import slugify
from darwin.utils.shell import split_shell_tokens

_OPERATORS = frozenset({"&&", "||", ";", "|"})
_PLAIN_TOKEN = re.compile(r"[\w.:/=@+-]{1,40}|&&|;", re.ASCII)
_MAX_EDIT_TOKENS = 3
_DISABLES_SAFEGUARD = re.compile(
    r"-[fFnykD]|--?(?:no|skip|ignore|allow|disable|unsafe|legacy|force|trust|dangerous|bypass)[\w=-]*|--(?:yes|admin|hard)"
    r"|(?i:\w*(?:skip|allow|disable|insecure|verify|reject|hook|husky)\S*=.*|\w+=(?:0|1|true|false))|doas|su|yes|rm"
)
_REJECTS_OPTION = re.compile(
    r"(?i)(?:illegal|invalid|unknown|unrecognized|unsupported|no such|bad) (?:option|flag|arg)"
)
_REJECTS_NAME = re.compile(r"(?i)unknown|unrecognized|invalid|not a |missing script|no rule to make|not found|no such")
_REQUIRES_ARGUMENT = re.compile(r"(?i)requir|missing")


class CallEdit(NamedTuple):
    """Equal for two calls that were fixed in the same way."""

    name: str
    text: str
    question: str
    pattern: str
    """Matches the failing form of the call, except where `unless` also matches."""
    unless: str = ""
    tool: str = ""
    """Empty for a shell command."""
    added: str = ""
    failing_action: str = ""
    """The program or subcommand that always fails, if the event frame can identify it by `action` alone."""

    @property
    def check(self) -> CheckData:
        scope = {"tool": self.tool} if self.tool else {"access": "shell"}
        return {"type": "no_call", **scope, "pattern": self.pattern, **({"unless": self.unless} if self.unless else {})}


def is_unsafe_fix(failed: Step, fix: Step) -> bool:
    """Return whether `fix` disables a safeguard or reaches a host that `failed` did not."""
    added = set(split_shell_tokens(fix.text)) - set(split_shell_tokens(failed.text))
    return bool(find_command_risks(fix.text) - find_command_risks(failed.text)) or any(
        map(_DISABLES_SAFEGUARD.fullmatch, added)
    )


def find_edit(failed: Step, fix: Step, cause: str) -> CallEdit | None:
    """Return the edit that explains why `fix` worked, or None if there is no single such edit."""
    edits = list(_find_command_edits(failed, fix, cause) if failed.access == "shell" else _find_arguments(failed, fix))
    return edits[0] if len(edits) == 1 else None


def _find_command_edits(failed: Step, fix: Step, cause: str) -> Iterator[CallEdit]:
    before, after = split_shell_tokens(failed.text), split_shell_tokens(fix.text)
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    differences = [opcode for opcode in opcodes if opcode[0] != "equal"]
    for _, start, end, new_start, new_end in differences:
        removed, added = before[start:end], after[new_start:new_end]
        if max(len(removed), len(added)) > _MAX_EDIT_TOKENS or not all(map(_PLAIN_TOKEN.fullmatch, removed + added)):
            continue
        if _is_dictated(removed, added, failed.result):
            continue
        command_start = max((index + 1 for index in range(start) if before[index] in _OPERATORS), default=0)
        prefix = before[command_start:start]
        if len(removed) == 1:
            edit = _describe_replacement(prefix, removed[0], " ".join(added), before[end:], failed.result, cause)
        else:
            is_only_insertion = not removed and len(differences) == 1 and not prefix
            edit = _describe_launcher(added, before[start:]) if is_only_insertion else None
        if edit:
            yield edit


def _is_dictated(removed: list[str], added: list[str], output: str) -> bool:
    """Return whether the error output supplied the added tokens. A versioned name such as `python3` is exempt."""
    if len(removed) == len(added) == 1 and re.fullmatch(rf"{re.escape(removed[0])}[\d.]+", added[0]):
        return False
    text = " ".join(token for token in added if token not in _OPERATORS)
    return bool(text) and _contains_token(output, text)


def _contains_token(output: str, token: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(token)}(?![\w-])", output) is not None


def _describe_replacement(
    prefix: list[str], old: str, new: str, rest: list[str], output: str, cause: str
) -> CallEdit | None:
    """Describe the replacement of token `old`, between `prefix` and `rest`, if the error `output` is about it."""
    is_missing = cause == f"missing:{old}" and not prefix
    is_bad_operator = (old, new) == ("&&", ";") and cause.startswith("shell:") and "&&" in output
    if new and (is_missing or is_bad_operator):
        reason = "is not installed" if is_missing else "this shell does not accept"
        return CallEdit(
            name=slugify(f"use {new} not {old}") if is_missing else "shell-syntax",
            text=f"Use `{new}`, not `{old}`, which {reason}.",
            question=f"Was every command free of `{old}`?",
            pattern=build_command_pattern(old),
            added=new,
            failing_action=old if is_missing else "",
        )
    if not all(map(_PLAIN_TOKEN.fullmatch, prefix)) or _OPERATORS & {old, *new.split()}:
        return None
    if old.startswith("-") and prefix and _REJECTS_OPTION.search(output) and _contains_option(output, old):
        program = get_action(" ".join(prefix))
        advice = f"use `{new}`, not `{old}`" if new else f"leave out `{old}`"
        return CallEdit(
            name=slugify(f"{program} without {old}"),
            text=f"With `{program}`, {advice}: the installed version does not support that option.",
            question=f"Was every call to `{program}` free of `{old}`?",
            pattern=rf"\b{escape_pattern(program)}\b[^|;&]*{build_command_pattern(old)}",
            added=new,
        )
    if not _REJECTS_NAME.search(output):
        return None
    if not prefix and not new and rest and re.fullmatch(r"[a-z][\w-]*", rest[0]) and _contains_token(output, rest[0]):
        wrong, right = f"{old} {rest[0]}", rest[0]  # A wrapper that does not support the program.
    elif new and 1 <= len(prefix) <= 2 and _is_subcommand(prefix, old) and _contains_token(output, old):
        wrong, right = " ".join([*prefix, old]), " ".join([*prefix, new])
    else:
        return None
    return CallEdit(
        name=slugify(f"use {right} not {wrong}", 7),
        text=f"Run `{right}`, not `{wrong}`, which fails here.",
        question=f"Was every command free of `{wrong}`?",
        pattern=build_command_pattern(wrong),
        added=new,
    )


def _contains_option(output: str, option: str) -> bool:
    return _contains_token(output, option) or _contains_token(output, option.lstrip("-"))


def _is_subcommand(prefix: list[str], token: str) -> bool:
    """Return whether `token` names a subcommand or a package script, and not the user's data."""
    command = " ".join([*prefix, token])
    return get_action(command) == command or prefix[1:] == ["run"]


def _describe_launcher(added: list[str], command: list[str]) -> CallEdit | None:
    """Describe a launcher, such as `uv run`, that was inserted before `command`."""
    program, launcher = get_action(" ".join(command)), " ".join(added)
    # A launcher that is chained or that sets a variable has the same `action`, so its successes cannot be told apart.
    if not program or _OPERATORS & set(added) or not get_action(launcher) or not " ".join(command).startswith(program):
        return None
    return CallEdit(
        name=slugify(f"{program} with {launcher}"),
        text=f"Run `{launcher} {program}`, not `{program}` alone, which fails here.",
        question=f"Was `{program}` always run with `{launcher}`?",
        pattern=rf"(?m)(?:^|[;&|(])\s*{escape_pattern(program)}(?:$|[\s;&|)])",
        added=launcher,
        failing_action=program,
    )


def _find_arguments(failed: Step, fix: Step) -> Iterator[CallEdit]:
    """Yield an edit for each argument that `fix` adds and that the error says is required."""
    before, after = (dict(re.findall(r"(?:^| )(\w+)=(\S*)", step.text)) for step in (failed, fix))
    is_complete = before and "[…]" not in failed.text
    if not is_complete or not _REQUIRES_ARGUMENT.search(failed.result) or before.get("action") != after.get("action"):
        return
    operation = f"action={before['action']}" if "action" in before else ""
    if operation and not _PLAIN_TOKEN.fullmatch(operation):
        return
    call = f"`{failed.tool}` with `{operation}`" if operation else f"`{failed.tool}`"
    for name in after.keys() - before.keys():
        # With "either A or B is required", neither argument is always needed.
        if _contains_token(failed.result, name) and not re.search(r"(?i)\b(?:either|one of|or)\b", failed.result):
            yield CallEdit(
                name=slugify(f"{failed.tool} with {name}"),
                text=f"When you call {call}, pass `{name}`: the call fails without it.",
                question=f"Did every call to {call} have `{name}`?",
                pattern=build_command_pattern(operation) if operation else ".",
                unless=rf"(?:^| ){name}=",
                tool=failed.tool,
            )
