"""Finds the names of people and companies that a request brought into a tool call."""

import re

from darwin.signals.phrases import VERBS
from darwin.transcripts.commands import is_known_program, list_actions
from darwin.utils.words import STOP_WORDS, get_stems, split_sentences, split_words

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_FULL_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b")
_ARGUMENT = re.compile(r"""(?<=[\s"'=])[^\W\d_]{2,}(?![^\s"'])""")
_VERB_STEMS = get_stems(" ".join(VERBS))


def find_names(call_text: str, request: str) -> list[str]:
    """Return the substrings of `call_text` that may be names, erring towards too many."""
    program_words = set(split_words(" ".join(list_actions(call_text))))
    proper_nouns = {noun.lower() for noun in find_proper_nouns(request)} - program_words
    names = _FULL_NAME.findall(call_text)
    names += [word for word in _LETTERS.findall(call_text) if word.lower() in proper_nouns]
    # A name in lower case, or in a script without case, is known only as an argument that the request also has.
    arguments = _ARGUMENT.findall(call_text)
    names += [argument for argument in arguments if not argument.isascii() and argument in request]
    if not is_known_program(next(list_actions(call_text), "")):
        request_words = set(_LETTERS.findall(request.lower())) - STOP_WORDS - VERBS - program_words
        names += [argument for argument in arguments if argument.lower() in request_words]
    return names


def mask_names(call_text: str, request: str) -> str:
    for name in sorted(set(find_names(call_text, request)), key=len, reverse=True):
        call_text = re.sub(rf"(?<![^\W_]|<){re.escape(name)}(?![^\W_])", "<name>", call_text)
    return call_text


def find_proper_nouns(text: str) -> list[str]:
    """Return the capitalised words, except a sentence's first word if that is a verb."""
    candidates = []
    for sentence in split_sentences(text):
        candidates += _LETTERS.findall(sentence)[has_leading_verb(sentence) :]
    return [word for word in candidates if word[0].isupper() and not word.isupper() and word.lower() not in STOP_WORDS]


def has_leading_verb(sentence: str) -> bool:
    first, second, *_ = [*_LETTERS.findall(sentence), "", ""]
    if first == "Mark" and second.istitle():
        return False
    return first.lower() in VERBS or (first.endswith("ed") and bool(get_stems(first) & _VERB_STEMS))
