"""Replaces secrets and personal data in text, in time that is linear in its length."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain

from darwin.utils.redaction.matcher import Category, Matcher, Span
from darwin.utils.redaction.personal_data import PERSONAL_DATA_RULES
from darwin.utils.redaction.secrets import SECRET_RULES
from darwin.utils.redaction.tables import find_secret_cells
from darwin.utils.redaction.tokens import find_secret_tokens
from darwin.utils.redaction.vendors import load_vendor_rules

__all__ = ["REDACTED", "Category", "Span", "find_sensitive_spans", "redact", "redact_secrets"]

REDACTED = "[REDACTED]"


@cache
def _build_matcher() -> Matcher:
    return Matcher([*load_vendor_rules(), *SECRET_RULES, *PERSONAL_DATA_RULES])


def find_sensitive_spans(text: str) -> Iterator[Span]:
    """Yield the span of each secret and each item of personal data. Spans are unordered and can overlap."""
    return chain(_build_matcher().find_spans(text), find_secret_tokens(text), find_secret_cells(text))


# An agent repeats the same few paths and commands.
@lru_cache(maxsize=256)
def redact(text: str) -> str:
    """Return `text` without secrets and personal data."""
    return _replace_spans(text, find_sensitive_spans(text))


def redact_secrets(text: str) -> str:
    """Return `text` without secrets. Use it for the owner's own skills, in which a contact address is intended."""
    return _replace_spans(text, (span for span in find_sensitive_spans(text) if span.category != "personal_data"))


def _replace_spans(text: str, spans: Iterable[Span]) -> str:
    parts, offset = [], 0
    for start, end, _ in sorted(spans):
        if start >= offset:
            parts += [text[offset:start], REDACTED]
        offset = max(offset, end)
    return "".join([*parts, text[offset:]])
