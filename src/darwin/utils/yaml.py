"""Parses YAML, and locates keys so that one value can be replaced without rewriting the others."""

from typing import Any

import yaml

from darwin.utils.redaction import redact
from darwin.utils.text import format_line

_MAX_LENGTH = 100_000
_MAX_COLLECTION_COUNT = 2000


def parse_yaml(text: str) -> Any:
    """Return the value of `text`. The message of a ValueError is a redacted predicate, such as "is not valid YAML"."""
    # Deep nesting overflows the C parser's stack, which kills the process.
    if len(text) > _MAX_LENGTH or sum(map(text.count, ("[", "{", "- ", "? "))) > _MAX_COLLECTION_COUNT:
        raise ValueError(f"has over {_MAX_LENGTH:,} characters or {_MAX_COLLECTION_COUNT:,} lists")
    try:
        return yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        reason = format_line(redact(getattr(error, "problem", None) or type(error).__name__))
        raise ValueError(f"is not valid YAML: {reason}") from None


def find_key_positions(text: str) -> dict[str, tuple[int, int]]:
    """Return the zero-based line and column of each top-level key. It is empty unless `text` is a block mapping."""
    root = yaml.compose(text, yaml.CSafeLoader)
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        return {}
    # The parser's own line numbers also count U+0085, U+2028 and U+2029 as line breaks.
    return {str(key.value): (text.count("\n", 0, key.start_mark.index), key.start_mark.column) for key, _ in root.value}
