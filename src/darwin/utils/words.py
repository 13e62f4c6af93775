"""Splits text into words, stems and sentences, and compares texts by their words."""

import re
from collections import Counter
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_CJK = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese have no spaces, so each of their characters is a word.
WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+(?:['’-][^\W_{_CJK}]+)*")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:['-][a-z0-9]+)*")  # Equivalent for ASCII, and 3 times faster.
_STEMMER = SnowballStemmer("english")
# Truncation also conflates derived words, and the inflections of other languages.
_MAX_STEM_LENGTH = 7
_CHARACTER_PAIR = re.compile("(?=([\u30a1-\u30ff\u3400-\u9fff]{2}))")
_HAS_CJK = re.compile(f"[{_CJK}]")
_LETTERS_ONLY = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(256)
)
_NEGATION = re.compile(r"\b(?:not|no|never|avoid|stop|without|instead|leave out)\b|n['’]t\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_PASTED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^ {0,3}>[^\n]*")

_FOREIGN_WORDS = frozenset(
    "der die das und ein eine ich nicht mit le la les une des pour el los una para que il di".split()
)
STOP_WORDS = frozenset(
    """a about after again all also an and any are as at be because been before but by can could did do does
    don't for from get had has have he her here here's him his how i i'd i'm if in into is it it's its just let's
    like me more my need new no not now of off ok okay on one or our out please she should so some than thanks that
    that's the their them then there these they this those to too up us use very want was we we're were what when
    where which who why will with would yes you your der die das den ein eine und ist nicht bitte für zu mit""".split()
)


def split_words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else WORD).findall(text.lower().replace("’", "'"))


def get_content_words(text: str) -> set[str]:
    return set(split_words(text)) - STOP_WORDS


def get_word_ngrams(text: str, length: int) -> set[str]:
    """Return each sequence of `length` words, which identify a copied passage."""
    words = split_words(text)
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


def get_stems(text: str) -> set[str]:
    """Return the stems of the content words. For Chinese and Japanese, return character bigrams."""
    return set(count_stems(text))


def count_stems(text: str) -> Counter[str]:
    counts = Counter(filter(None, map(_stem_word, split_words(text))))
    counts.update(() if text.isascii() else _CHARACTER_PAIR.findall(text))
    return counts


@lru_cache(maxsize=100_000)
def _stem_word(word: str) -> str:
    return "" if len(word) < 2 or word in STOP_WORDS else _STEMMER.stem_word(word)[:_MAX_STEM_LENGTH]


def get_index_terms(text: str) -> set[str]:
    """Approximate `get_stems` for a whole skill library. It uses no regular expression, so it is much faster."""
    terms = set(map(_stem_word, text.encode(errors="replace").translate(_LETTERS_ONLY).decode().split()))
    return terms | set(_CHARACTER_PAIR.findall(text)) if not text.isascii() and _HAS_CJK.search(text[:500]) else terms


def compute_jaccard(terms: set[str], other_terms: set[str]) -> float:
    """Return the share of all terms that both sets have, or 0 if both are empty."""
    return len(terms & other_terms) / (len(terms | other_terms) or 1)


def compute_dice(terms: set[str], other_terms: set[str]) -> float:
    """Return the number of shared terms over the mean size of the sets, or 0 if both are empty."""
    return 2 * len(terms & other_terms) / (len(terms) + len(other_terms) or 1)


def compute_word_overlap(text: str, other: str) -> float:
    """Return the shared content words of the first 1,500 characters, over the larger word count or 3."""
    words, other_words = get_content_words(text[:1500]), get_content_words(other[:1500])
    return len(words & other_words) / max(len(words), len(other_words), 3)


def compute_coverage(terms: set[str], other_terms: set[str]) -> float:
    """Return the share of `terms` that are in `other_terms`, or 1 if `terms` is empty."""
    return len(terms & other_terms) / len(terms) if terms else 1


def format_sentence(clause: str) -> str:
    is_code = re.match(r"\w+[._(]\w", clause)
    return (clause if is_code else clause[0].upper() + clause[1:]) + ("。" if re.search(f"[{_CJK}]", clause) else ".")


def is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))


@lru_cache(maxsize=10_000)
def is_english_text(text: str) -> bool:
    """Return whether at most 10% of the words are non-ASCII or are function words of another language."""
    words = split_words(text)
    return sum(not word.isascii() or word in _FOREIGN_WORDS for word in words) <= 0.1 * len(words)


def summarize_request(request: str) -> str:
    """Return the first clause of `request`, without the material that follows it."""
    opening = re.sub(r"^\s*\[[^\]]*\]\s*", "", request).strip()
    first, *rest = re.split(r"\n|[:.?!](?:\s|$)|\s[-–—]\s|[。：]", opening)
    is_greeting = len(first.split()) < 3 and first.isascii()
    return (" ".join([first, *rest[:1]]) if is_greeting else first).strip()[:200]


def is_similar_request(request: str, other: str) -> bool:
    """Return whether the summaries have equal stems, or share at least 2 stems and half of the shorter one's."""
    terms, other_terms = get_stems(summarize_request(request)), get_stems(summarize_request(other))
    shared_count = len(terms & other_terms)
    return (bool(terms) and terms == other_terms) or shared_count >= max(2, min(len(terms), len(other_terms)) / 2)


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def strip_pasted_text(text: str) -> str:
    """Return `text` without its code blocks and block quotes."""
    return _PASTED.sub("", text).strip()


@lru_cache(maxsize=4096)
def is_revision(before: str, after: str) -> bool:
    """Return whether `after` is a rewrite of `before`, and not a new answer."""
    old, new = get_content_words(before), get_content_words(after)
    shared_count = len(old & new)
    is_shortened = shared_count >= max(3, 0.8 * len(new))
    return is_shortened or shared_count >= max(2, 0.5 * min(len(old), len(new)), 0.15 * max(len(old), len(new)))
