"""Reads and writes one file, symlink or directory."""

import errno
import os
import shutil
import stat
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from darwin.errors import DarwinError


class Edit(NamedTuple):
    """A content of None means no file. `mode` may denote a directory, or a symlink, whose content is its target."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int | None = None

    @property
    def current(self) -> bytes | None:
        return read_path_state(self.path, self.mode)

    @property
    def is_partially_written(self) -> bool:
        """Whether an interrupted in-place write left the file with each byte from either `before` or `after`."""
        if self.before is None or self.after is None or not needs_write_in_place(self.path):
            return False
        current, versions = self.path.read_bytes(), (self.before, self.after)
        return len(current) >= min(map(len, versions)) and all(
            any(byte in version[index : index + 1] for version in versions) for index, byte in enumerate(current)
        )

    @property
    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self.mode or 0)

    @property
    def reversed(self) -> Edit:
        return self._replace(before=self.after, after=self.before)


def read_optional_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DarwinError(f"{path} cannot be read: {error.strerror}.") from None


def read_path_state(path: Path, mode: int | None) -> bytes | None:
    """Return the content of `path` as an `Edit` with this `mode` represents it."""
    if path.is_symlink() and stat.S_ISLNK(mode or 0):
        return os.fsencode(os.readlink(path))
    return b"" if path.is_dir() and stat.S_ISDIR(mode or 0) else read_optional_bytes(path)


def _write_directory(path: Path, exists: bool, mode: int) -> None:
    if exists:
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(mode)
    elif path.exists():
        path.rmdir()


def require_writable(path: Path) -> None:
    """Raise PermissionError if `path` is a read-only file. A rename would replace it, and root could write to it."""
    if _is_read_only(path):
        raise PermissionError(errno.EACCES, "it is read-only", str(path))


def _is_read_only(path: Path) -> bool:
    return path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def can_replace(path: Path) -> bool:
    return not (_is_read_only(path) or needs_write_in_place(path))


def needs_write_in_place(path: Path) -> bool:
    """Return whether replacing the file at `path` would split a hard link, or change its owner or group."""
    if not path.is_file():
        return False
    status = path.stat()
    can_keep_owner = os.geteuid() == 0 or (
        status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())
    )
    return status.st_nlink > 1 or not can_keep_owner


def write_file(path: Path, data: bytes | None, mode: int | None = None) -> None:
    """Write `data`, and keep the file's mode, owner and links. Raise PermissionError if it is read-only."""
    if data is not None and not stat.S_ISLNK(mode or 0):
        if path.is_file() and path.read_bytes() == data and mode in (None, path.stat().st_mode):
            return
        require_writable(path)
        if needs_write_in_place(path):
            _write_file_in_place(path, data)
            return
    replace_file(path, data, mode)


def _write_file_in_place(path: Path, data: bytes) -> None:
    """The file grows first, so a full disk leaves it unchanged. See `Edit.is_partially_written` for a crash."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            _write_all(file, data[size:])
        except OSError:
            file.truncate(size)
            raise
        file.seek(0)
        _write_all(file, data[:size])
        file.truncate(len(data))
        os.fsync(file.fileno())


def _write_all(file: FileIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]


def replace_file(path: Path, data: bytes | None, mode: int | None = None) -> None:
    """Replace `path` by a rename, so that a reader sees the old file or the new one."""
    if stat.S_ISDIR(mode or 0):
        _write_directory(path, data is not None, mode or 0)
        return
    if data is None or stat.S_ISLNK(mode or 0):
        path.unlink(missing_ok=True)
        if data is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.fsdecode(data))
        return
    path = path.resolve()  # CLAUDE.md is often a symlink to AGENTS.md, and must remain one.
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.darwin")
    try:
        with temporary.open("wb") as file:
            if path.exists():
                os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
                shutil.copystat(path, temporary)  # The mode, extended attributes and ACL.
                os.utime(temporary)
            if mode:
                temporary.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
