"""The protocol of the `darwin.checks` entry points. A check is data in checklist.json, never model-written code."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

import re2
from pydantic import AfterValidator, ConfigDict, Field

from darwin.signals.records import Output
from darwin.utils.plugins import get_entry_points, load_plugin
from darwin.utils.records import Record

CheckData = dict[str, Any]


class Surroundings(NamedTuple):
    """What a check may access besides the output."""

    folders: tuple[Path, ...] = ()
    """The base directories of relative paths."""
    check_links: bool = False
    private_hosts: tuple[str, ...] = ()


NOWHERE = Surroundings()


class Check(Protocol):
    """Its constructor takes the fields from checklist.json, and raises ValueError for invalid ones."""

    about_calls: ClassVar[bool]
    """Whether it reads the tool calls."""
    looks_around: ClassVar[bool]
    """Whether it reads the current files or the network. If so, it cannot audit past conversations."""

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool | None:
        """Return whether `output` passes, or None if that cannot be decided."""


class CheckFields(Record):
    """The base class of checks. It rejects unknown fields."""

    model_config = ConfigDict(extra="forbid")
    about_calls: ClassVar[bool] = False
    looks_around: ClassVar[bool] = False


def build_check(data: CheckData) -> Check:
    """Return the check that `data["type"]` names. Raise ValueError if `data` is invalid."""
    return _build_cached_check(json.dumps(data))


@lru_cache(maxsize=4096)
def _build_cached_check(text: str) -> Check:
    fields = json.loads(text)
    check_types = get_entry_points("checks")
    check_type = str(fields.pop("type", None))
    if check_type not in check_types:
        raise ValueError(f"the check type {check_type!r} is not one of {', '.join(check_types)}")
    check: Check = load_plugin("checks", check_type)(**fields)
    return check


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    """Compile `pattern` with RE2, which matches in linear time, so no pattern can hang a check."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"not a valid RE2 pattern, which has no look-around or back-references: {reason}") from None


def _convert_to_re2(pattern: str) -> str:
    """Translate Python's escapes for code points and for the end of the text, and validate the result."""
    converted: str = re2.sub(
        r"\\\\|\\Z|\\u([[:xdigit:]]{4})|\\U([[:xdigit:]]{8})",
        lambda match: rf"\x{{{match[1] or match[2]}}}" if match[1] or match[2] else match[0].replace("Z", "z"),
        pattern,
    )
    compile_pattern(converted)
    return converted


Pattern = Annotated[str, Field(min_length=1, max_length=5000), AfterValidator(_convert_to_re2)]
