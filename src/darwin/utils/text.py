"""Shortens and escapes untrusted text for Markdown and terminals."""

import re
import time

_ANSI_COLOR = re.compile(r"\x1b\[[\d;]*m")
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u2028\u2029\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


def strip_ansi_colors(text: str) -> str:
    return _ANSI_COLOR.sub("", text)


def strip_control_characters(text: str) -> str:
    """Remove terminal escapes, direction overrides and invisible tag characters."""
    return _CONTROL.sub("", text)


def format_line(text: str, limit: int = 200) -> str:
    """Return `text` on one line, truncated at a word boundary after `limit` characters."""
    line = " ".join(strip_control_characters(text).split())
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0] + " …"


def _build_fence(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in `text`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])


def format_code_block(text: str, language: str = "text") -> str:
    text = strip_control_characters(text)
    fence = _build_fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def format_code_span(text: object) -> str:
    line = format_line(str(text), 1000)
    ticks = _build_fence(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def escape_markdown(text: str) -> str:
    """Return one line in which only simple code spans are interpreted as Markdown."""
    segments = re.split(r"((?<![`\\])`[^`]+`(?!`))", format_line(text, 2000))
    segments[::2] = [re.sub(r"[\\`*\[\]<>|&]|\b_|_\b|^#", r"\\\g<0>", segment) for segment in segments[::2]]
    return "".join(segments)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_date(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(timestamp))


def clip_text(text: str, limit: int) -> str:
    """Return the head and the tail of a long `text`. It is cut between words or lines, so no secret is split."""
    if len(text) <= limit:
        return text
    head = text[: limit * 2 // 3]
    tail = text[-(limit // 3) :].partition("\n")[2]
    cut_index = max(head.rfind(" "), head.rfind("\n"), head.rfind("。"), head.rfind(","), 0)
    return f"{head[:cut_index]}\n[…]\n{tail}".rstrip()
