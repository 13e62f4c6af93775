"""Reads a transcript file. An invalid line is skipped and recorded, and does not affect other lines."""

import io
import re
import sqlite3
from collections.abc import Iterator
from compression import zstd
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from darwin.utils.redaction import redact

MAX_LINE_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 100 << 20
MAX_SKIPPED_LINES = 100
_PROBE_RECORD_COUNT = 40
_LARGE_VALUE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 18
_BOM = b"\xef\xbb\xbf"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# JavaScript writes a lone surrogate when it truncates a string, and strict JSON parsers reject it.
_SURROGATES = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

ANY_DECODER = msgspec.json.Decoder()
RECORD_DECODER = msgspec.json.Decoder(dict[str, Any])
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw])


class SkippedInput(msgspec.Struct):
    path: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.path}{'' if self.line is None else f', line {self.line}'}: {self.reason}"


@dataclass
class Source:
    path: Path
    skipped: list[SkippedInput] = field(default_factory=list)
    document_error: str = ""
    """Why the file, which starts as one JSON document, cannot be decoded as one."""
    sessions: frozenset[str] = frozenset()
    """If not empty, the reader of a database may skip every other session."""
    _probed: list[dict[str, Any]] = field(default_factory=list)

    def is_requested(self, session: object) -> bool:
        return not self.sessions or str(session) in self.sessions

    def skip(self, line: int | None, reason: str) -> None:
        if line is None or len(self.skipped) < MAX_SKIPPED_LINES:
            self.skipped.append(SkippedInput(str(self.path), line, redact(reason)))
        elif len(self.skipped) == MAX_SKIPPED_LINES:
            self.skipped.append(SkippedInput(str(self.path), line, "this and later bad lines are not listed"))

    @cached_property
    def modified(self) -> float:
        return self.path.stat().st_mtime

    @cached_property
    def start(self) -> bytes:
        """The first bytes of the content."""
        with self._open() as stream:
            return stream.read(8192)

    @cached_property
    def document(self) -> bytes | None:
        """The content, if the file is one JSON document and not JSON Lines."""
        head_bytes = self.start.removeprefix(_BOM).lstrip()
        if not head_bytes.startswith((b"{", b"[")):
            return None
        scratch_source = Source(self.path)
        first_line = next(self._iter_first_lines(), b"")
        if head_bytes.startswith(b"{") and scratch_source.decode(_FIELDS, first_line, 1) is not None:
            return None
        with self._open() as stream:
            data = stream.read(MAX_DOCUMENT_BYTES + 1).removeprefix(_BOM)
        if len(data) > MAX_DOCUMENT_BYTES:
            self.document_error = f"it is one JSON document, and larger than {MAX_DOCUMENT_BYTES >> 20} MB"
        elif scratch_source.decode(_FIELDS, data, None) is not None:
            return data
        else:
            self.document_error = scratch_source.skipped[-1].reason
        return None

    def head(self) -> Iterator[dict[str, Any]]:
        """Yield the first JSON objects, by which a harness recognises its files. They are read lazily."""
        yield from self._probed
        for record in self._probe:
            self._probed.append(record)
            yield record

    @cached_property
    def _probe(self) -> Iterator[dict[str, Any]]:
        if b"\0" in self.start.lstrip(b"\0")[:100] or self.start.startswith(b"SQLite"):
            return iter(())
        parts = iter([self.document]) if self.document else self._iter_first_lines()
        return (
            record for part in islice(parts, _PROBE_RECORD_COUNT) for record in _iter_truncated_objects(self.path, part)
        )

    def _iter_first_lines(self) -> Iterator[bytes]:
        """Yield the non-blank lines. The file is reopened only after those in `start` are consumed."""
        complete_lines = self.start.split(b"\n")[:-1]
        yield from filter(bytes.strip, complete_lines)
        yield from (line for number, line in Source(self.path).iter_lines() if number > len(complete_lines))

    @cached_property
    def tables(self) -> set[str]:
        if not self.start.startswith(b"SQLite format 3"):
            return set()
        with self.open_database() as database:
            return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def iter_lines(self) -> Iterator[tuple[int, bytes]]:
        with self._open() as stream:
            yield from self.iter_stream_lines(stream)

    def iter_stream_lines(self, stream: IO[bytes], first_line_number: int = 1) -> Iterator[tuple[int, bytes]]:
        read = partial(stream.readline, MAX_LINE_BYTES)
        for line_number, line in enumerate(iter(read, b""), first_line_number):
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = read()
                self.skip(line_number, f"the line is longer than {MAX_LINE_BYTES >> 20} MB")
            elif not line.isspace():
                yield line_number, line

    def records[T](self, decoder: msgspec.json.Decoder[T]) -> Iterator[tuple[int, T]]:
        """Yield each line number and record. A block of lines is decoded line by line only if it has an error."""
        with self._open() as stream:
            first_line_number = 1
            while block := stream.read(_BLOCK_BYTES):
                lines = io.BytesIO(block).readlines()
                if not block.endswith(b"\n"):
                    lines[-1] += stream.readline(MAX_LINE_BYTES)
                try:
                    records = list(map(decoder.decode, lines)) if len(lines[-1]) < MAX_LINE_BYTES else None
                except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
                    records = None
                if records:
                    yield from enumerate(records, first_line_number)
                else:
                    numbered = self.iter_stream_lines(io.BytesIO(b"".join(lines)), first_line_number)
                    decoded = ((line_number, self.decode(decoder, line, line_number)) for line_number, line in numbered)
                    yield from ((line_number, record) for line_number, record in decoded if record is not None)
                    while lines[-1] and not lines[-1].endswith(b"\n"):  # Discard the rest of an oversized line.
                        lines[-1] = stream.readline(_BLOCK_BYTES)
                first_line_number += len(lines)

    def decode[T](self, decoder: msgspec.json.Decoder[T], data: bytes, line: int | None) -> T | None:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError as error:
            reason = f"the record has an unexpected shape: {error}"
        except msgspec.DecodeError as error:
            repaired = _SURROGATES.sub(lambda match: match[1] or rb"\ufffd", data.removeprefix(_BOM))
            if repaired != data:
                return self.decode(decoder, repaired, line)
            reason = _describe_decode_error(data, error)
        except UnicodeDecodeError:
            reason = "the text is not valid UTF-8"
        except RecursionError:
            reason = "the JSON is nested too deeply"
        self.skip(line, reason)
        return None

    @contextmanager
    def open_database(self) -> Iterator[sqlite3.Connection]:
        """Open the file as a read-only SQLite database. A harness may write to it concurrently."""
        # Opening a WAL database read-only creates -wal and -shm files. If there is no -wal file, it is not in use.
        # If a harness opens it meanwhile, the file's fingerprint changes and it is read again.
        is_idle = self.start[18:19] == b"\x02" and not Path(f"{self.path}-wal").exists()
        uri = f"{self.path.as_uri()}?mode=ro{'&immutable=1' if is_idle else ''}"
        with closing(sqlite3.connect(uri, uri=True, timeout=3)) as database:
            database.text_factory = partial(str, errors="replace")
            yield database

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with io.BufferedReader(io.FileIO(self.path), 1 << 14) as file:
            yield decompress_stream(file)


def _iter_truncated_objects(path: Path, data: bytes) -> Iterator[dict[str, Any]]:
    """Yield the object in `data`, or the first 5 in its array. Large arrays are truncated to 5 items."""
    scratch_source = Source(path)

    def truncate_lists(raw: bytes) -> Any:
        if len(raw) < _LARGE_VALUE_BYTES:
            return scratch_source.decode(ANY_DECODER, raw, None)
        parts = scratch_source.decode(_FIELDS, raw, None)
        if isinstance(parts, dict):
            return {name: truncate_lists(bytes(part)) for name, part in parts.items()}
        return parts and [truncate_lists(bytes(part)) for part in parts[:5]]

    value = truncate_lists(data)
    yield from (item for item in (value[:5] if isinstance(value, list) else [value]) if isinstance(item, dict))


def get_column_names(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _describe_decode_error(data: bytes, error: msgspec.DecodeError) -> str:
    if not data.lstrip().startswith((b"{", b"[")):
        return "it is not JSON"
    if "truncated" in str(error) or (data.startswith(b"{") and not data.rstrip().endswith(b"}")):
        return "the JSON is cut off"
    return str(error) if data.decode(errors="ignore").encode() == data else "the text is not valid UTF-8"


def decompress_stream(stream: io.BufferedReader[Any]) -> IO[bytes]:
    """Return `stream`, decompressed if it is Zstandard data."""
    if not stream.peek(4).startswith(_ZSTD_MAGIC):
        return stream
    return io.BufferedReader(_ZstdReader(stream))


class _ZstdReader(io.RawIOBase):
    """Truncated data ends the stream, so the lines before it are kept. Corrupt data raises OSError."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._file = zstd.ZstdFile(stream)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except EOFError:
            return 0
        except zstd.ZstdError as error:
            raise OSError(str(error)) from None
