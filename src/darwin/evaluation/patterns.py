"""RE2 patterns for checks: built from phrases and commands, and predefined for formatting features."""

import re
from itertools import pairwise
from typing import NamedTuple

from darwin.utils.words import split_words


def escape_pattern(text: str) -> str:
    """Escape only RE2's metacharacters, so that the pattern stays readable in checklist.json."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def build_phrase_pattern(phrase: str) -> str:
    """Return a pattern for `phrase` with any spacing. A single word also matches its regular inflections."""
    words = split_words(phrase)
    pattern = ""
    for previous, word in pairwise(["", *words]):
        is_spaced = previous and (len(previous) > 1 or len(word) > 1 or word.isascii())
        pattern += (r"\W+" if is_spaced else "") + escape_pattern(word).replace("'", "['’]").replace("-", "[ -]")
    if len(words) == 1 and re.fullmatch("[a-z]{5,}", pattern):
        pattern = f"{pattern}?" if pattern.endswith("s") else pattern.removesuffix("e") + "(?:e|e?s|ed|ing|e?ly)?"
    start, end = (r"\b" if character.isascii() else "" for character in (words[0][0], words[-1][-1]))
    return f"{start}{pattern}{end}"


def build_command_pattern(token: str) -> str:
    """Return a pattern for a program, subcommand or flag as a whole word of a command."""
    return rf"(?:^|[\s;&|(]){escape_pattern(token)}(?:$|[\s;&|)=])"


def build_label_pattern(label: str) -> str:
    """Return a pattern for a line or heading that starts with `label`."""
    return rf"(?im)^[ \t#*_>-]*{build_phrase_pattern(label)}"


class FormatFeature(NamedTuple):
    """A formatting feature that an owner can prohibit."""

    id: str
    noun: str
    pattern: str
    """Matches a use of the feature."""
    name_pattern: str
    """Matches the words by which an owner refers to it."""

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(self.name_pattern, text, re.IGNORECASE))


FORMAT_FEATURES = (
    FormatFeature(
        "emoji",
        "emoji",
        r"[\x{1F000}-\x{1FAFF}\x{2600}-\x{2712}\x{2714}-\x{27BF}\x{2B50}\x{2B06}\x{23F0}-\x{23FA}\x{FE0F}]",
        r"emoji|emoticon|smile(?:y|ie)|\bicons?\b|\brockets?\b|sparkles|little pictures|表情|絵文字",
    ),
    FormatFeature(
        "tables",
        "tables",
        r"(?m)^[ \t|]*:?-+:?[ \t]*\|[ \t|:-]*$",
        r"\btables?\b|tabular|\bgrids?\b|\bcolumns\b|tabelle|tableau|\btabla|表格|テーブル|表[はをに]",
    ),
    FormatFeature("bold", "bold text", r"\*\*[^*\n]+\*\*", r"\bbold|asterisks|\bfett|加粗|粗体|太字"),
    FormatFeature(
        "italics", "italics", r"(?:^|\s)(?:\*[^*\s][^*\n]*\*|_[^_\s][^_\n]*_)(?:$|[\s.,;:!?])", r"italic|kursiv|斜体"
    ),
    FormatFeature(
        "headings", "headings", r"(?m)^#{1,6} \S", r"\bheadings?\b|\bheaders?\b|subhead|überschrift|标题|見出し"
    ),
    FormatFeature(
        "bullets",
        "bullet points",
        r"(?m)^[ \t]*[-*•] +\S",
        r"bullet|\blists?\b|\bprose\b|\bparagraphs?\b|aufzählung|stichpunkt|列表|箇条書き",
    ),
    FormatFeature(
        "numbered-lists", "numbered lists", r"(?m)^[ \t]*\d+[.)] +\S", r"\bnumber(?:ed|ing| the)\b|nummerier|编号|番号"
    ),
    FormatFeature(
        "code-blocks",
        "code blocks",
        r"(?m)^[ \t]*```",
        r"code ?(?:block|fence)|backticks|\bfenced?\b|代码块|コードブロック",
    ),
    FormatFeature("em-dashes", "em dashes", r"—", r"\bdash(?:es)?\b|em-?dash|gedankenstrich|破折号|ダッシュ"),
    FormatFeature(
        "exclamation-marks", "exclamation marks", r"(?m)\pL[!！]+(?:\s|$)|！", r"exclamation|ausrufe|感叹号|感嘆符"
    ),
    FormatFeature("semicolons", "semicolons", r"\pL; \pL", r"semi-?[ck]olon"),
    FormatFeature("hashtags", "hashtags", r"(?:^|\s)#\pL\w+", r"hash ?tag|ハッシュタグ"),
    FormatFeature("links", "links", r"https?://\S", r"\blinks?\b|\burls?\b|\bcit(?:e|ations?)\b|链接|リンク"),
    FormatFeature(
        "dividers",
        "horizontal rules",
        r"(?m)^[ \t]*(?:-{3,}|\*{3,}|_{3,})[ \t]*$",
        r"horizontal (?:rule|line)|divider|separator",
    ),
    FormatFeature(
        "closing-questions",
        "closing questions",
        r"[?？]\s*$",
        r"(?:end\w*|clos\w+|finish\w*)\b.{0,30}question|question.{0,20}\bend\b|stop asking",
    ),
)
