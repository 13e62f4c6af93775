"""Checks on an output's text."""

import re
from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from darwin.evaluation.checks import NOWHERE, CheckFields, Pattern, Surroundings, compile_pattern
from darwin.evaluation.patterns import escape_pattern
from darwin.signals.records import Output
from darwin.utils.words import split_words

# A period after a title, an initial or a list number does not end a sentence.
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Inc|vs|e\.g|i\.e|[A-Z])\.|(?m:^[ \t]*\d+\.)")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)*]*(?:\s+|$)|[。！？]")
_COUNTERS: dict[str, Callable[[str], int]] = {
    "words": lambda text: len(split_words(text)),
    "characters": len,
    "lines": lambda text: sum(bool(line.strip()) for line in text.split("\n")),
    "paragraphs": lambda text: sum(bool(part.strip()) for part in re.split(r"\n[ \t]*\n", text)),
    "sentences": lambda text: sum(bool(split_words(part)) for part in _SENTENCE_END.split(_ABBREVIATION.sub("", text))),
}


class Regex(CheckFields):
    pattern: Pattern

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return compile_pattern(self.pattern).search(output.text) is not None


class NotRegex(Regex):
    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return not super().passes(output)


class Phrases(CheckFields):
    """The text has all, any or none of `phrases`, as whole words in any letter case and spacing."""

    phrases: list[Annotated[str, Field(pattern=r"\S", max_length=500)]] = Field(min_length=1, max_length=2000)
    has: Literal["all", "any", "none"]

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        matches = (compile_pattern(_build_whole_word_pattern(phrase)).search(output.text) for phrase in self.phrases)
        return all(matches) if self.has == "all" else any(matches) == (self.has == "any")


def _build_whole_word_pattern(phrase: str) -> str:
    body = r"[\s\pZ]+".join(re.sub("['’]", "['’]", escape_pattern(word)) for word in phrase.split())
    # RE2's \b is ASCII-only. Chinese and Japanese have no word boundaries.
    starts_word, ends_word = (char.isalnum() and char < "\u3040" for char in (phrase.strip()[0], phrase.strip()[-1]))
    start = r"(?:^|[^\pL\pN])" if starts_word else ""
    end = r"(?:$|[^\pL\pN])" if ends_word else ""
    return f"(?i){start}{body}{end}"


class BoundedCheck(CheckFields):
    """The base class of checks that compare a count with `min` and `max`."""

    min: int = Field(0, ge=0)
    max: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if self.max is None and not self.min:
            raise ValueError("it needs a `min` above 0 or a `max`, or it could not fail")
        if self.max is not None and self.max < self.min:
            raise ValueError("`max` is below `min`, so it could not pass")
        return self

    def is_within_bounds(self, count: int) -> bool:
        return self.min <= count and (self.max is None or count <= self.max)


class Count(BoundedCheck):
    of: Literal["words", "characters", "lines", "paragraphs", "sentences"] | None = None
    pattern: Pattern | None = None

    @model_validator(mode="after")
    def _require_unit_or_pattern(self) -> Self:
        if (self.of is None) == (self.pattern is None):
            raise ValueError("it needs either `of` or `pattern`")
        return self

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        if self.of:
            return self.is_within_bounds(_COUNTERS[self.of](output.text))
        return self.is_within_bounds(sum(1 for _ in compile_pattern(self.pattern).finditer(output.text)))
