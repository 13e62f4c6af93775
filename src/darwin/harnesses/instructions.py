"""The instruction files that a harness loads into its prompt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from darwin.transcripts.events import decode_embedded_json


class InstructionFile(NamedTuple):
    path: Path
    loaded_text: str
    """The part that reaches the prompt."""
    limitation: str = ""
    """Why the rest is omitted, and how to fix that. Empty if the whole file is loaded."""


@dataclass(frozen=True)
class FileView:
    """The file system as it would be after writing `planned`, whose keys are resolved paths."""

    planned: Mapping[Path, bytes] = field(default_factory=dict)

    def read_bytes(self, path: Path) -> bytes | None:
        """Return None if `path` is not a readable file."""
        try:
            if (resolved := path.resolve()) in self.planned:
                return self.planned[resolved]
            return path.read_bytes() if path.is_file() else None
        except OSError, ValueError:
            return None

    def read_text(self, path: Path) -> str | None:
        content = self.read_bytes(path)
        return None if content is None else content.decode(errors="replace")

    def read_json(self, path: Path) -> object:
        """Return a value that is not a list or a dict if `path` is missing or invalid."""
        return decode_embedded_json((self.read_text(path) or "").removeprefix("\ufeff"))

    def find_first(self, directory: Path, names: Iterable[str]) -> Path | None:
        return next((directory / name for name in names if self.read_bytes(directory / name) is not None), None)


def keep_head_and_tail(text: str, head_length: int, tail_length: int) -> str:
    return f"{text[:head_length]}\n{text[len(text) - tail_length :]}"
