"""Applies redaction rules with RE2, which runs in linear time on any input."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import re2

# `vendor_secret`: it has a vendor's own format. `secret`: it is known only by its context, and may be an example.
Category = Literal["vendor_secret", "secret", "personal_data"]
_CONTEXT_LENGTH = 160
_MAX_RESCAN_LENGTH = 200


class Span(NamedTuple):
    start: int
    end: int
    category: Category


class Candidate(NamedTuple):
    """A matched value, and the text on each side of it. RE2 has no lookaround, so predicates test the context."""

    value: str
    label: str
    """The part of the match that precedes `value`."""
    before: str
    after: str


class Rule(NamedTuple):
    pattern: str
    """The value is the last group that matched, or the whole match if there is no group."""
    is_sensitive: Callable[[Candidate], bool] | None = None
    category: Category = "secret"
    guard: str = ""
    """A pattern that every text with a match contains. One search for it skips all the rules that share it."""


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        guards = dict.fromkeys(rule.guard for rule in rules)
        self._groups = {guard: tuple(rule for rule in rules if rule.guard == guard) for guard in guards}
        self._prefilters: dict[str, Any] = {}

    def find_spans(self, text: str) -> Iterator[Span]:
        data = text.encode(errors="replace")  # A lone surrogate becomes one "?", so offsets do not change.
        for guard, rules in self._groups.items():
            if guard and not has_match(guard, data):
                continue
            if guard not in self._prefilters:
                self._prefilters[guard] = _build_prefilter(rules)
            for index in self._prefilters[guard].Match(data) or ():
                yield from _apply_rule(rules[index], data.decode())


def has_match(pattern: str, text: str | bytes) -> bool:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return _compile_set(pattern).Match(data) is not None


@cache
def _compile_set(pattern: str) -> Any:
    """Compile a set of one pattern. It computes no offsets, so it is several times faster than `search`."""
    pattern_set = re2.Set.SearchSet()
    pattern_set.Add(pattern)
    pattern_set.Compile()
    return pattern_set


def _build_prefilter(rules: Sequence[Rule]) -> Any:
    """Return a filter that selects rules by their literals first. One `re2.Set` of them is 20 times slower."""
    prefilter = re2.Filter()
    for rule in rules:
        prefilter.Add(rule.pattern)
    prefilter.Compile()
    return prefilter


def _apply_rule(rule: Rule, text: str) -> Iterator[Span]:
    ranges = [(0, len(text))]
    while ranges:
        offset, limit = ranges.pop()
        for match in _compile_pattern(rule.pattern).finditer(text[offset:limit]):
            start, end = (offset + index for index in match.span(match.lastindex or 0))
            label, before = text[offset + match.start() : start], text[max(start - _CONTEXT_LENGTH, 0) : start]
            candidate = Candidate(text[start:end], label, before, text[end : end + _CONTEXT_LENGTH])
            if rule.is_sensitive is None or rule.is_sensitive(candidate):
                yield Span(start, end, rule.category)
            elif label and end - start <= _MAX_RESCAN_LENGTH:
                ranges.append((start, end))  # In `token=$A;pass=b`, a rejected value contains another match.


@cache
def _compile_pattern(pattern: str) -> Any:
    return re2.compile(pattern)
