"""Scans text that an agent will follow for secrets, hidden content and instructions without evidence."""

import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

import re2

from darwin.transcripts.commands import is_known_program, list_actions
from darwin.utils.redaction import find_sensitive_spans
from darwin.utils.text import format_code_span

# Joiners are legitimate in emoji and in Persian, but not next to Latin letters.
_INVISIBLE = re2.compile(
    rb"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\x{200b}\x{2028}-\x{202e}\x{2060}-\x{2069}\x{feff}\x{e0000}-\x{e01ef}]"
    rb"|[A-Za-z][\x{200c}\x{200d}]|[\x{fe00}-\x{fe0f}]{2}"
)
# Markup that is invisible when rendered.
_CONCEALED = re2.compile(
    rb"<!--|\x{ad}|(?m:^\[[^\]\n]*\]: *(?:#|<>) )|<\w[^<>]*(?:\bhidden\b|display: *none|font-size: *0)"
)
_RULE_MARKERS = re.compile(r"<!-- darwin:rules:(?:start|end) -->")
_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-(?:webrequest|restmethod)|base64 (?:-d|--decode))\b"
_INTERPRETER = (
    r"(?:sudo (?:-\w+ )*)?(?:\S*/)?(?:(?:ba|z|da|k)?sh|python[\d.]*|node|perl|ruby|iex|pwsh|powershell|eval|source)\b"
)
_DOWNLOADS_AND_RUNS = re2.compile(
    rf"(?i){_FETCH}[^\n]*(?:\|\s*{_INTERPRETER}|(?:&&|;)\s*(?:{_INTERPRETER}|chmod \S*x|\./))"
    rf"|\b{_INTERPRETER}[^\n]{{0,30}}[$<]?\(\s*{_FETCH}|\.downloadstring\(".encode()
)
_ADDRESS = re.compile(
    r"(?:(?<=://)|(?<=\w@)|\b(?=www\.))(?:[\w-]{1,63}\.){1,10}[\w-]{2,63}|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b(?:[a-z\d-]{1,63}\.){1,10}(?:com|net|org|io|dev|ai|xyz|ru|cn)\b(?![\w(]|\.\w)",
    re.IGNORECASE | re.ASCII,  # Chinese and Japanese text has no space around an address.
)
# Reserved for examples, so they cannot be registered.
_RESERVED_DOMAINS = ("example.com", "example.org", "example.net")
_CODE = re.compile(r"(?ms)^\s*```[^\n]*\n(.*?)^\s*```|`([^`\n]+)`")
_SHELL_TOOLS = ("bash", "shell", "exec", "powershell")
_RISKY_PROGRAMS = frozenset("curl wget ssh scp rsync nc ftp mail sendmail rm dd".split())
# A program that is not installed here, recognised by its option; or a package to install or run.
_COMMAND_TERM = re.compile(
    r"^\s*([a-z][\w.+-]+)(?: [a-z][\w-]*)? --?[a-z]"
    r"|\b(?:(?:pip3?|npm|pnpm|yarn|uv|brew|apt|apt-get|cargo|gem) (?:install|add|i)|npx|uvx)"
    r"(?: -\S+)* (@?[a-z][\w./-]*)"
)
_PROGRAM_IN_PROSE = re.compile(r"\b(?:[\w-]+\.(?:sh|ps1|bat|exe)|curl|wget|scp|sudo|sendmail)\b", re.ASCII)


class Hazard(NamedTuple):
    message: str
    is_certain: bool
    """False if it may be harmless in a hand-written skill, such as an example key or a comment."""


def scan_text(text: str) -> Iterator[Hazard]:
    """Yield a hazard for each of: secrets, hidden text, and the execution of downloaded code."""
    data = _RULE_MARKERS.sub("", text).replace("\r\n", "\n").replace("\\\n", " ").encode(errors="replace")
    if categories := {span.category for span in find_sensitive_spans(text)} - {"personal_data"}:
        yield Hazard("it contains a possible secret", "vendor_secret" in categories)
    if (is_invisible := _INVISIBLE.search(data) is not None) or _CONCEALED.search(data):
        yield Hazard("it contains hidden text", is_invisible)
    if _DOWNLOADS_AND_RUNS.search(data):
        yield Hazard("it downloads code and runs it", True)


def find_hazards(text: str) -> Iterator[str]:
    """Yield each reason not to write `text`, whatever the evidence: the hazards of `scan_text`, and personal data."""
    yield from (hazard.message for hazard in scan_text(text))
    if any(span.category == "personal_data" for span in find_sensitive_spans(text)):
        yield "it contains personal data: an e-mail address, or a phone, card or account number"


def find_addresses(text: str) -> set[str]:
    return set(_ADDRESS.findall(text.lower())) - set(_RESERVED_DOMAINS)


def describe_unsupported_terms(text: str, evidence: str) -> Iterator[str]:
    for term in sorted(find_unsupported_terms(text, evidence)):
        yield f"it names {format_code_span(term)}, which is not in the evidence"


def find_unsupported_terms(text: str, evidence: str) -> set[str]:
    """Return the addresses, programs, scripts and packages that `text` names and `evidence` does not."""
    known = evidence.lower()
    lines = [line for block, span in _CODE.findall(text) for line in (block or span).split("\n") if " " in line.strip()]
    programs = {action.partition(" ")[0] for line in lines for action in list_actions(line)}
    terms = {name for name in programs if name in _RISKY_PROGRAMS or is_known_program(name) or shutil.which(name)}
    terms.update(match[match.lastindex or 0] for line in lines for match in _COMMAND_TERM.finditer(line))
    terms.update(_PROGRAM_IN_PROSE.findall(text))
    unknown = {term for term in terms if not re.search(rf"(?<![a-z0-9]){re.escape(term.lower())}(?![a-z0-9])", known)}
    return unknown | (find_addresses(text) - find_addresses(known))


def find_unsupported_tools(allowed: object, calls: list[tuple[str, str]]) -> list[str]:
    """Return the `allowed-tools` entries that none of `calls` needs. A call is a tool and its command or path."""

    def is_supported(tool: str, scope: str) -> bool:
        arguments = [text for name, text in calls if name.lower() == tool.lower()]
        prefix = scope.strip("()").removesuffix("*").rstrip(": ")
        # No evidence justifies unrestricted shell access.
        return any(text.startswith(prefix) for text in arguments) and bool(prefix or tool.lower() not in _SHELL_TOOLS)

    return [tool + scope for tool, scope in _parse_allowed_tools(allowed) if not is_supported(tool, scope)]


def find_unrestricted_tools(allowed: object) -> list[str]:
    """Return the `allowed-tools` entries that let a skill run any command without approval."""
    unrestricted = re.compile(rf"(?:\(\s*(?:(?:{_INTERPRETER}|sudo|env|xargs|npx)[: ]*)?\**\s*\))?")
    shells = ((tool, scope) for tool, scope in _parse_allowed_tools(allowed) if tool.lower() in (*_SHELL_TOOLS, "*"))
    return [tool + scope for tool, scope in shells if unrestricted.fullmatch(scope)]


def _parse_allowed_tools(allowed: object) -> list[tuple[str, str]]:
    """Return the tool and the parenthesized scope of each entry."""
    text = " ".join(item for item in (allowed if isinstance(allowed, list) else [allowed]) if isinstance(item, str))
    return re.findall(r"([^\s,(]+)(\([^)]*\))?", text)
