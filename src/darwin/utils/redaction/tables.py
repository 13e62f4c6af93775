"""Finds the cells of a column whose header names a secret: in Markdown, CSV, TSV and the output of SQL clients."""

import re
from collections.abc import Iterator

from darwin.utils.redaction.matcher import Candidate, Span, has_match
from darwin.utils.redaction.values import PASSWORD, SECRET, is_literal, is_opaque

_NAMES = r"""[\pL\d_ "*|│,;\t-]*"""
_HEADER = rf"""(?im)^{_NAMES}(?:[|│,;\t]|\S  )[ "*]*(?:\w+[ _])?{SECRET}{_NAMES}\r?\n"""
_DELIMITER = re.compile(r"[|│,;\t]")
_SECRET_NAME = re.compile(rf"(?i)(?:\w+[ _])?(?:({PASSWORD}|pwd)|{SECRET})")
_PADDING = " \r\n\"'`*"


def _split_cells(line: str, delimiter: str) -> list[re.Match[str]]:
    """An empty `delimiter` stands for two or more spaces."""
    pattern = rf"(?:^|(?<=[{delimiter}]))[^{delimiter}]*" if delimiter else r"\S+(?: \S+)*"
    return list(re.finditer(pattern, line))


def find_secret_cells(text: str) -> Iterator[Span]:
    """Each line that follows a header, and has as many cells as it, is a row."""
    if not has_match(_HEADER, text):
        return
    columns: dict[int, bool] = {}  # Whether the column at each index holds passwords, which can be plain words.
    offset, delimiter, cell_count = 0, "", 0
    for line in text.splitlines(keepends=True):
        cells = _split_cells(line, delimiter) if columns else []
        if columns and len(cells) == cell_count:
            for index, is_password in columns.items():
                value = cells[index][0].strip(_PADDING)
                is_sensitive = is_literal if is_password else is_opaque
                if " " not in value and value.strip("-:=─") and is_sensitive(Candidate(value, "", "", "")):
                    start = offset + cells[index].start() + cells[index][0].index(value)
                    yield Span(start, start + len(value), "secret")
        elif has_match(_HEADER, line):
            delimiter = match[0] if (match := _DELIMITER.search(line)) else ""
            names = [_SECRET_NAME.fullmatch(cell[0].strip(_PADDING)) for cell in _split_cells(line, delimiter)]
            columns, cell_count = {index: bool(name[1]) for index, name in enumerate(names) if name}, len(names)
        elif not line.strip() or any(map(str.isalnum, line)):  # A horizontal rule does not end the table.
            columns = {}
        offset += len(line)
