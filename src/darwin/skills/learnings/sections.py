"""Splits a log or a daily note into sections at its headings."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

MAX_LOG_BYTES = 20 << 20

type Line = tuple[int, str]
"""A 1-based line number and the stripped text."""


@dataclass
class Section:
    level: int
    title: str
    line: int
    lines: list[Line]
    last_line: int = 0
    """The number of its last line, including code blocks."""
    code_lines: list[Line] = field(default_factory=list)
    """The lines inside its code blocks."""


def read_sections(path: Path, content: bytes | None = None) -> list[Section]:
    """Return the sections of `content`, or of the file if it is None. HTML comments are omitted."""
    if (len(content) if content else path.stat().st_size) > MAX_LOG_BYTES:
        raise ValueError(f"it is larger than {MAX_LOG_BYTES >> 20} MB")
    text = re.sub(r"\r\n?", "\n", (content or path.read_bytes()).decode("utf-8-sig", errors="replace"))
    if "\0" in text[:100]:
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    # A pasted `---` directly under a line would otherwise make that line a heading.
    tokens = MarkdownIt().disable(["lheading", "inline", "code"]).parse(text)
    lines = text.split("\n")
    fences = {number for token in tokens if token.map and token.type == "fence" for number in range(*token.map)}
    comments = (token for token in tokens if token.type == "html_block" and "<!--" in token.content[:10])
    hidden = {number for token in comments if token.map for number in range(*token.map)}
    sections = [Section(0, "", 1, [])]
    for number, line in enumerate(lines):
        if number in hidden or not line.strip(" \t-=_*\u00a0"):
            continue
        if number not in fences:
            if heading := re.match(r"\s{0,3}(#{1,6})(?:\s+|(?=\[))(.*)", line):
                sections.append(Section(len(heading[1]), heading[2].strip(" #"), number + 1, []))
            else:
                sections[-1].lines.append((number + 1, line.strip()))
        elif not line.lstrip().startswith(("```", "~~~")):
            sections[-1].code_lines.append((number + 1, line.strip()))
        sections[-1].last_line = number + 1
    return sections
