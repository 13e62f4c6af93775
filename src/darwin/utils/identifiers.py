"""Derives ids, and the names of skills, rules and proposals, from text."""

import re
import unicodedata

from xxhash import xxh3_64_hexdigest

from darwin.utils.words import STOP_WORDS, split_words

_UNINFORMATIVE_WORDS = (STOP_WORDS | {"always", "going", "forward", "future", "ever"}) - {"no", "not", "don't"}


def compute_short_id(first: object, *more: object) -> str:
    """Return a non-cryptographic 64-bit hash. Stored event ids depend on its exact value."""
    identity = "\0".join(map(str, (first, *more))) if more else str(first)
    return xxh3_64_hexdigest(identity.encode("utf-8", "replace"))


def slugify(text: str, max_words: int = 5) -> str:
    """Return lower-case ASCII words joined by hyphens, as skill names require."""
    decomposed = unicodedata.normalize("NFKD", " ".join(split_words(text)).replace("'", ""))
    words = re.findall("[a-z0-9]+", decomposed.encode("ascii", "ignore").decode())
    return "-".join(words[:max_words])[:48].strip("-") or f"rule-{compute_short_id(text)[:6]}"


def derive_rule_name(rule: str) -> str:
    return slugify(" ".join(word for word in split_words(rule) if word not in _UNINFORMATIVE_WORDS), 4)
