"""Parses a log's entries, with or without ids, in any heading style. Unfilled templates are skipped."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from darwin.skills.learnings.sections import Line, Section, read_sections
from darwin.transcripts.documents import iter_documents
from darwin.transcripts.events import extract_text, parse_timestamp
from darwin.transcripts.log_files import REGISTRY_FILE_NAME, get_log_kind
from darwin.transcripts.source import Source
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text

_MAX_PART_LENGTH = 300
_ID = re.compile(r"\b(LRN|ERR|FEAT)-\d[\w-]*", re.IGNORECASE)
_KINDS = {"LRN": "learning", "ERR": "error", "FEAT": "feature_request"}
_PLACEHOLDER = re.compile(r"YYYY-?MM-?DD", re.IGNORECASE)
_DATE = re.compile(r"(20\d\d)(?:[-/.年](\d\d?)[-/.月](\d\d?)|(\d\d)(\d\d))")
_FIELD = re.compile(r"[\s>*_-]*([^\s:：*_][^:：*]{0,30}?)[*_]*\s*[:：][*_]*\s*(.*)")
_TAG = re.compile(r"\[\s*darwin\s*[:：]\s*([\w.:-]{1,64})\s*\\?\]", re.IGNORECASE)
_SUMMARY = re.compile(r"summary|requested capability|摘要|总结|概述|概要|zusammenfassung", re.IGNORECASE)
_PART_TITLE = re.compile(
    r"(?:summary|details?|errors?|context|suggested \w+|metadata|resolution|requested capability|user context"
    r"|complexity estimate|root cause|cause|fix|solution|problem|lessons?|prevention|impact|what happened"
    r"|摘要|总结|概述|详情|错误|上下文|建议\w*|元数据|问题|原因|解决\w*|教训)\W*$",
    re.IGNORECASE,
)
_DOCUMENTATION_TITLE = re.compile(
    r"(?:\w+ )?(?:definitions|extraction fields|format|template|legend|usage|categories|table of contents"
    r"|格式|模板)\W*$",
    re.IGNORECASE,
)
_ACTION = re.compile(r"suggested (?:action|fix)|fix$|solution|建议|lösung|対策|解決策", re.IGNORECASE)
_ERROR = re.compile(r"(?:errors?|错误\w*|fehler\w*|エラー)\W*$", re.IGNORECASE)
_RESOLUTION = re.compile(r"- \*\*(Status|Resolved|Commit/PR|Notes|Promoted)\*\*: (\S*)")
_CLOSED_STATUSES = ("resolved", "fixed", "promoted", "promoted_to_skill", "wont_fix", "done", "closed")
_PLACEHOLDER_NAMES = frozenset({"skill", "skill-name", "skill_name", "name"})


class Tag(NamedTuple):
    """A line marked `[DARWIN: skill]`: a correction that the named skill should have prevented."""

    skill: str
    line: int
    text: str
    time: float | None


class LogEntry(NamedTuple):
    id: str
    kind: str
    status: str
    summary: str
    path: str
    line: int
    time: float | None
    summary_line: int
    fields: Mapping[str, str] = {}
    """Its `label: value` lines, by the label in lower case."""
    action: str = ""
    level: int = 0
    """The level of its heading, or 0 for a list item."""
    status_line: int = 0
    last_line: int = 0
    error: str = ""
    """The text of its "Error" part, on one line."""
    full_action: str = ""
    """All the lines of the part whose first line is `action`, on one line."""
    action_lines: tuple[str, ...] = ()
    """The same lines, separate and not clipped."""
    summary_lines: tuple[str, ...] = ()

    @property
    def evidence_id(self) -> str:
        """The id by which a lesson or a proposal cites it."""
        return self.fields.get("event") or compute_short_id(self.path, self.id, self.summary)

    @property
    def is_open(self) -> bool:
        return self.status not in _CLOSED_STATUSES

    @property
    def recurrences(self) -> int:
        return int(match[0]) if (match := re.match(r"\d{1,6}", self.fields.get("recurrence-count", ""))) else 1


class Log(NamedTuple):
    entries: list[LogEntry]
    tags: list[Tag]


def read_log(path: Path, content: bytes | None = None) -> Log:
    """Parse `content`, or the file if it is None. Raise ValueError if it is too large or not text."""
    if path.name.lower() == REGISTRY_FILE_NAME:
        return Log(_read_registry(path), [])
    log = Log([], [])
    for group in _group_sections(read_sections(path, content)):
        head, summary = group[0], ""
        if _PLACEHOLDER.search(head.title):
            continue
        lines = [line for section in group for line in section.lines]
        time = _parse_date(_get_field(lines, "logged", "date", "时间", "日期")) or _parse_date(head.title)
        if _ID.search(head.title) or (head.level > 1 and lines and not _DOCUMENTATION_TITLE.match(head.title)):
            log.entries.append(_parse_entry(path, group, lines, time))
            summary = log.entries[-1].summary
        elif head.level <= 1:
            log.entries.extend(_parse_list_entries(path, lines, time))
        log.tags.extend(_parse_tags([(head.line, head.title), *lines], summary, time))
    return log


def _read_registry(path: Path) -> list[LogEntry]:
    """Parse a JSON list of errors, at the top level or under any key."""
    source, records = Source(path), []
    for document in iter_documents(source):
        if "title" in document.fields:
            records.append((document.line, document.decode_fields()))
        else:
            records += [item for name in document.fields for item in document.iter_objects(name)]
    if source.skipped:
        raise ValueError(source.document_error or source.skipped[0].reason)
    entries = []
    for line, error in records:
        title = redact(extract_text(error.get("title") or error.get("summary") or error.get("description")))
        entry_id = redact(str(error.get("id") or compute_short_id(title)[:8]))
        status = redact(str(error.get("status") or "unknown")).strip().lower()
        time = _parse_date(extract_text(error.get("date") or error.get("timestamp"))) or _parse_date(entry_id)
        fields = {name: redact(extract_text(error.get(name))).strip().lower() for name in ("severity", "skill")}
        action = redact(extract_text(error.get("solution")))
        entries.append(LogEntry(entry_id, "error", status, title, str(path), line, time, line, fields, action))
    return entries


def _group_sections(sections: list[Section]) -> list[list[Section]]:
    """Group each entry's heading with its parts. A heading that only contains entries, such as a date, has none."""
    groups: list[list[Section]] = []
    for section in sections:
        if groups and _is_part_of(groups[-1], section):
            groups[-1].append(section)
        else:
            groups.append([section])
    return groups


def _is_part_of(group: list[Section], section: Section) -> bool:
    head, *parts = group
    if section.level <= head.level or _ID.search(section.title) or _PLACEHOLDER.search(section.title):
        return False
    if _ID.search(head.title):
        return True
    return head.level > 1 and bool(head.lines or parts or _PART_TITLE.match(section.title))


def _get_first_line(parts: list[Section], title: re.Pattern[str]) -> str:
    """Return the first line of the first part whose title matches `title`."""
    return next((part.lines[0][1] for part in parts if title.match(part.title) and part.lines), "")


def _join_part(parts: list[Section], title: re.Pattern[str]) -> str:
    """Return the redacted text and code of the first part whose title matches `title`, on one line."""
    lines = next((part.lines + part.code_lines for part in parts if title.match(part.title)), [])
    return " ".join(redact(clip_text("\n".join(line for _, line in sorted(lines)), _MAX_PART_LENGTH)).split())


def _list_part_lines(parts: list[Section], title: re.Pattern[str], include_code: bool) -> tuple[str, ...]:
    """Return the redacted lines of the first part whose title matches `title`. Code is put in backticks."""
    if not (part := next((part for part in parts if title.match(part.title) and part.lines), None)):
        return ()
    code_lines = [(number, f"`{line}`") for number, line in part.code_lines if include_code]
    return tuple(redact("\n".join(line for _, line in sorted(part.lines + code_lines))).splitlines())


def _parse_entry(path: Path, group: list[Section], lines: list[Line], time: float | None) -> LogEntry:
    head, *parts = group
    id_match = _ID.search(head.title)
    title = re.sub(r"^\[[^\]]*\]\s*", "", head.title) if id_match else head.title
    if lines and not re.search(r"[^\W\d]{2}", title):
        title = lines[0][1].lstrip("-* ")
    summary = _get_first_line(parts, _SUMMARY) or _get_field(lines, "summary", "摘要") or title
    status = re.match(r"[\W_]*(\w[\w' -]*)", _get_field(lines, "status", "状态"))
    return LogEntry(
        id=id_match[0].upper() if id_match else compute_short_id(head.title, *(line for _, line in lines[:1]))[:8],
        kind=_KINDS[id_match[1].upper()] if id_match else get_log_kind(path) or "learning",
        status=redact(status[1]).strip().lower().replace(" ", "_") if status else "unknown",
        summary=redact(summary),
        path=str(path),
        line=head.line,
        time=time,
        summary_line=next((number for number, line in [(head.line, head.title), *lines] if summary in line), head.line),
        fields={field[1].lower(): redact(field[2].strip()) for _, line in lines if (field := _FIELD.match(line[:500]))},
        action=redact(_get_first_line(parts, _ACTION).lstrip("-* ")),
        level=head.level,
        status_line=next((number for number, line in lines if _get_field([(number, line)], "status", "状态")), 0),
        last_line=group[-1].last_line,
        error=_join_part(parts, _ERROR),
        action_lines=_list_part_lines(parts, _ACTION, include_code=True),
        summary_lines=_list_part_lines(parts, _SUMMARY, include_code=False),
        full_action=_join_part(parts, _ACTION).removeprefix("- "),
    )


def _parse_list_entries(path: Path, lines: list[Line], time: float | None) -> list[LogEntry]:
    """Return one entry for each item of a plain list."""
    kind = get_log_kind(path) or "learning"
    entries: list[LogEntry] = []
    for number, line in lines:
        item = re.match(r"(?:[-*+]|\d+[.)])\s+(.{12,})", line)
        if entries and (field := _RESOLUTION.match(line)):
            last = entries[-1]._replace(last_line=number)
            entries[-1] = last._replace(status=field[2], status_line=number) if field[1] == "Status" else last
        elif item and not re.match(r"\W*[\w -]{1,20}\W*:.* \| |`?\w+`?(?::| -) ", item[1]):
            values = redact(item[1]), str(path), number, _parse_date(item[1]) or time, number
            entries.append(LogEntry(compute_short_id(item[1])[:8], kind, "unknown", *values, last_line=number))
    return entries


def strip_tags(text: str) -> str:
    return _TAG.sub("", text).strip()


def _parse_tags(lines: list[Line], summary: str, time: float | None) -> Iterator[Tag]:
    for number, text in lines:
        for name in map(str.lower, _TAG.findall(text)):
            if name not in _PLACEHOLDER_NAMES:
                # A quote must occur at the cited line, so a tag without text cites the summary's line.
                is_bare = len(_ID.sub("", _TAG.sub("", text)).split()) < 4
                cited = next((line for line in lines if is_bare and summary and summary in line[1]), (number, text))
                yield Tag(name, cited[0], redact(cited[1][:1000]), _parse_date(text) or time)


def _get_field(lines: list[Line], *labels: str) -> str:
    fields = (_FIELD.match(line[:500]) for _, line in lines)
    return next((field[2].strip() for field in fields if field and field[1].lower() in labels), "")


def _parse_date(text: str) -> float | None:
    """Parse only a date that starts with its year, because 01/02/2027 is ambiguous."""
    if exact := parse_timestamp(text):
        return exact
    if not (match := _DATE.search(text)):
        return None
    year, month, day = filter(None, match.groups())
    return parse_timestamp(f"{year}-{month:0>2}-{day:0>2}")
