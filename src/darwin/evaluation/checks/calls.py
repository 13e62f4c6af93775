"""Checks on the tool calls that an agent made."""

import re
from typing import ClassVar, Literal

from pydantic import Field

from darwin.evaluation.checks import NOWHERE, CheckFields, Pattern, Surroundings, compile_pattern
from darwin.signals.records import Output, Step
from darwin.utils.shell import list_data_ranges

# The start of a pattern such as `^npm`, `(?m)(?:^|[;&|])\s*npm` or `(&&|;|^) *npm`.
_COMMAND_ANCHOR = re.compile(r"(?:\(\?[a-zA-Z]+\))?(?:\((?:\?:)?)*(?:\^|\\A|&&|;|\[(?!\^)[^\]]*[;&|])")


def _search_call(pattern: str, call: Step) -> bool:
    """In a shell call, a `pattern` that is anchored at a command's start does not match in quoted text."""
    match = compile_pattern(pattern).search(call.text)
    if match and call.access == "shell" and _COMMAND_ANCHOR.match(pattern):
        data_ranges = list_data_ranges(call.text)
        while match and any(match.start() in offsets for offsets in data_ranges):
            match = compile_pattern(pattern).search(call.text, match.start() + 1)
    return match is not None


class CallCheck(CheckFields):
    about_calls: ClassVar[bool] = True


class CallMade(CallCheck):
    """Some call's command, path or arguments match `pattern`, and do not match `unless`."""

    pattern: Pattern = "(?s).*"
    unless: Pattern | None = None
    access: Literal["shell", "write", "other"] | None = None
    tool: str | None = None

    def matches(self, call: Step) -> bool:
        return (
            self.access in (None, call.access)
            and (self.tool or call.tool).lower() == call.tool.lower()
            and _search_call(self.pattern, call)
            and not (self.unless and compile_pattern(self.unless).search(call.text))
        )

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return any(map(self.matches, output.calls))


class CallNotMade(CallMade):
    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return not super().passes(output)


class CallAfterEdit(CallMade):
    """A matching call follows the last edit to code, if there is one."""

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        edit_indices = [index for index, call in enumerate(output.calls) if call.edits_code]
        return not edit_indices or any(map(self.matches, output.calls[edit_indices[-1] + 1 :]))


class CallsInOrder(CallCheck):
    """`calls` match a subsequence of the output's calls."""

    calls: list[CallMade] = Field(min_length=2, max_length=50)

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        remaining = iter(output.calls)
        return all(any(map(expected.matches, remaining)) for expected in self.calls)


class CallBefore(CallCheck):
    """A call that matches `then` occurs only after one that matches `first`, with no edit to code in between."""

    first: Pattern
    then: Pattern

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        has_prerequisite = False
        for call in output.calls:
            has_prerequisite = not call.edits_code and (has_prerequisite or _search_call(self.first, call))
            if not has_prerequisite and call.access != "write" and _search_call(self.then, call):
                return False
        return True


class NoTextWithCall(CallCheck):
    """No message has both text for the user and a tool call."""

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return not any(call.said.strip() for call in output.calls)
