"""Extracts the imperative sentences from a Markdown document."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from darwin.signals.phrases import is_directive
from darwin.utils.words import split_sentences

_BANNED_WORDS_TITLE = re.compile(r"banned|kill.?list|forbidden|(?:words|phrases) to avoid|never (?:say|write)", re.I)
_EMPHASIS = re.compile(r"(`[^`]*`)|\*\*|__")
_MAX_SENTENCE_LENGTH = 400


class RuleSentence(NamedTuple):
    text: str
    context: str
    """Its heading, or the line that introduces its list. This may limit the rule's scope."""


def iter_rule_sentences(markdown: str) -> Iterator[RuleSentence]:
    tokens = MarkdownIt().disable("inline").parse(markdown)
    heading = context = ""
    for opening, token in pairwise(tokens):
        if token.type != "inline":
            continue
        text = " ".join(_EMPHASIS.sub(lambda match: match[1] or "", token.content[:5000]).split())
        if opening.type == "heading_open":
            # A document's title does not limit a rule's scope.
            heading = context = "" if opening.tag == "h1" else text
        elif opening.level == 0 and text.endswith(":"):
            context = text
        elif opening.level and _BANNED_WORDS_TITLE.search(context) and re.fullmatch(r"[\"“][^\"”]+[\"”]\W*", text):
            yield RuleSentence(f"Never write {text}", "")
        else:
            context = context if opening.level else heading
            for sentence in split_sentences(re.sub(r"^\[[ x]\] ", "", text)):
                if len(sentence) <= _MAX_SENTENCE_LENGTH and is_directive(sentence):
                    yield RuleSentence(sentence, context)
