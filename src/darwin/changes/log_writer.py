"""Appends and updates entries in the learnings logs, preserving every other byte, and keeps the logs out of git.

These writes are not journalled: the journal would store a copy of the whole log for every entry.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from darwin.changes.files import Edit, read_optional_bytes, require_writable, write_file
from darwin.changes.rule_blocks import detect_newline
from darwin.errors import DarwinError, InputError
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.skills.learnings import LOG_NAMES, PRIVATE_DIRECTORY, list_log_paths
from darwin.skills.learnings.entries import LogEntry, read_log
from darwin.transcripts.log_files import REGISTRY_FILE_NAME
from darwin.utils.redaction import redact
from darwin.utils.text import format_line

_GITIGNORE_HEADER = "# Written by Darwin, because these logs quote conversations. Remove a line to commit that log.\n"
_GIT_TIMEOUT = 30


def add_to_gitignore(log: Path, is_new: bool) -> None:
    for edit in plan_gitignore(log, is_new):
        write_file(edit.path, edit.after)


def plan_gitignore(log: Path, is_new: bool) -> list[Edit]:
    """Return the edit that lists `log` in the `.gitignore` beside it, which does not affect a tracked log.

    If that file exists, it is changed only for a log that Darwin creates, so the owner can remove a line from it.
    """
    is_private = log.parent.parts[-2:] == PRIVATE_DIRECTORY.parts
    if not is_private and log.parent.name != ".learnings":
        return []
    content = read_optional_bytes(path := log.with_name(".gitignore"))
    if is_private:
        return [Edit(path, content, b"*\n")]
    if content is None:
        names = dict.fromkeys([".gitignore", *LOG_NAMES, log.name])
        return [Edit(path, None, (_GITIGNORE_HEADER + "".join(f"/{name}\n" for name in names)).encode())]
    if is_new and {f"/{log.name}".encode(), b"*"}.isdisjoint(content.splitlines()):
        newline = detect_newline(content)
        separator = newline if content and not content.endswith(b"\n") else b""
        return [Edit(path, content, content + separator + f"/{log.name}".encode() + newline)]
    return []


def is_committable(path: Path) -> bool:
    """Return whether `git add -A` would stage `path`. In a work tree, that is assumed unless git says otherwise."""
    path = path.resolve()
    if not (work_tree := next((parent for parent in path.parents if (parent / ".git").exists()), None)):
        return False
    # A tracked file does not count as ignored. core.fsmonitor could name a program for git to run.
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "--quiet", str(path)]
    try:
        return subprocess.run(command, cwd=work_tree, capture_output=True, timeout=_GIT_TIMEOUT).returncode != 0
    except OSError, subprocess.TimeoutExpired:
        return True


_STATUS = re.compile(
    rb"(?i)([\s>*_-]*(?:status|%b)[*_]*\s*(?::|%b)[*_]*[ \t]*)[^\r\n|]*?(\s*(?:\|.*)?)"
    % ("状态".encode(), "：".encode()),
    re.DOTALL,
)


def read_log_entries(log: Path, content: bytes | None = None) -> list[LogEntry]:
    try:
        return _parse_entries(log, content) if (content := content or read_optional_bytes(log)) else []
    except (OSError, ValueError) as error:
        raise InputError(f"{log} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def list_workspace_entries(workspace: Path, name: str) -> list[LogEntry]:
    """Return the entries of the usual log called `name`, then those of the private one."""
    return [entry for log in list_log_paths(workspace, name) for entry in read_log_entries(log)]


# A hook may add many entries, and each reads the log several times.
@lru_cache(maxsize=4)
def _parse_entries(log: Path, content: bytes) -> list[LogEntry]:
    return read_log(log, content).entries


def escape_log_line(text: str, limit: int = 600) -> str:
    """Return `text` as one redacted line that cannot open a heading, a code block or a comment."""
    line = format_line(redact(text), limit).replace("<!--", "<!- -")
    return f"\\{line}" if re.match(r"[#<=]|```|~~~|-{3}", line) else line


def generate_entry_id(content: bytes, prefix: str) -> str:
    id_prefix = f"{prefix}-{datetime.now(UTC):%Y%m%d}-"
    numbers = re.findall(rb"(?i)%b(\d{1,6})\b" % id_prefix.encode(), content)
    return f"{id_prefix}{max(map(int, numbers), default=0) + 1:03}"


def encode_entry(log: Path, content: bytes, entry_id: str, entry: str) -> bytes:
    """Return the bytes that append `entry` to `content`, closing any open code block or comment that would hide it."""
    title = "" if content.strip() else f"# {log.stem.replace('_', ' ').capitalize()}\n"
    opening = "\n" * (bool(content) and not content.endswith((b"\n", b"\r")))
    for closing in ("", "``````\n", "~~~~~~\n", "-->\n"):
        added = f"{opening}{title}{closing}\n{entry}".encode().replace(b"\n", detect_newline(content))
        if any(parsed.id == entry_id for parsed in read_log_entries(log, content + added)):
            return added
    raise DarwinError(f"{log} ends in an unclosed block that would hide a new entry. Close it, and try again.")


def select_uncommitted_log(log: Path, private_log: Path) -> Path:
    """Return `log` if git can be made to ignore it, and otherwise `private_log`."""
    with _wrap_write_error(log):
        add_to_gitignore(log, is_new=not log.exists())
    return private_log if is_committable(log) else log


def append_to_log(log: Path, added: bytes) -> None:
    with _wrap_write_error(log):
        log.parent.mkdir(parents=True, exist_ok=True)
        require_writable(log)
        add_to_gitignore(log, is_new=not log.exists())
        with log.open("ab", buffering=0) as file:
            size = file.tell()
            if file.write(added) != len(added):
                file.truncate(size)
                raise DarwinError(f"{log} cannot be written: the disk is full.")


def set_entry_status(settings: Settings, entry: LogEntry, status: str, resolution: dict[str, str] | None) -> None:
    """Set the status of `entry`. Unless `resolution` is None, also append a resolution with those fields."""
    log = Path(entry.path)
    with get_lock(settings, "changes"):
        content = update_entry_status(read_optional_bytes(log) or b"", entry, status, resolution)
        with _wrap_write_error(log):
            write_file(log, content)


def format_log_time() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def update_entry_status(content: bytes, entry: LogEntry, status: str, resolution: dict[str, str] | None) -> bytes:
    """Return `content`, the text of the log that has `entry`, as `set_entry_status` writes it."""
    log = Path(entry.path)
    if log.name.lower() == REGISTRY_FILE_NAME:
        raise InputError(f"{log} is your agent's own registry. Set the status of {entry.id} there.")
    entries = read_log_entries(log, content)
    matches = [other for other in entries if (other.id, other.summary) == (entry.id, entry.summary)]
    if not matches:
        raise DarwinError(f"{entry.id} has changed in the meantime, so nothing was written.")
    entry = min(matches, key=lambda other: abs(other.line - entry.line))
    if entry.status == status:
        return content
    lines, newline = content.splitlines(keepends=True), detect_newline(content)
    fields = {} if resolution is None else {"Resolved": format_log_time()} | resolution
    added = [f"- **{name}**: {escape_log_line(text)}" for name, text in fields.items() if text]
    if entry.status_line and (match := _STATUS.fullmatch(lines[entry.status_line - 1])):
        lines[entry.status_line - 1] = match[1] + status.encode() + match[2]
    else:
        added.insert(0, f"- **Status**: {status}")
    if entry.level:
        added = ["", f"{'#' * min(entry.level + 1, 6)} Resolution", *added]
    else:  # The entry is a list item, so it gets nested items.
        added = [f"  {line}" for line in added]
    opening = b"" if lines[entry.last_line - 1].endswith((b"\n", b"\r")) else newline
    if fields or not entry.status_line:
        lines.insert(entry.last_line, opening + b"".join(line.encode() + newline for line in added))
    return b"".join(lines)


@contextmanager
def _wrap_write_error(log: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DarwinError(f"{log} cannot be written: {error.strerror}.") from None
