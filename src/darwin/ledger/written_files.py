"""Records the reports and exports that Darwin wrote, so that `forget` can delete or name them."""

from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import select

from darwin.ledger import Ledger, upsert_rows
from darwin.ledger.schema import written_files

type FileKind = Literal["report", "export"]


class WrittenFile(NamedTuple):
    path: Path
    kind: FileKind
    time: float
    """The file's mtime when Darwin wrote it."""

    @property
    def is_modified(self) -> bool:
        return self.path.stat().st_mtime != self.time


def record_written_file(ledger: Ledger, path: Path, kind: FileKind) -> None:
    upsert_rows(ledger, written_files, [{"path": str(path.resolve()), "kind": kind, "time": path.stat().st_mtime}])


def list_written_files(ledger: Ledger, before: float) -> list[WrittenFile]:
    """Return the files that were written before the time `before` and still exist."""
    with ledger.connect() as connection:
        rows = connection.execute(select(written_files).where(written_files.c.time < before)).all()
    return [WrittenFile(Path(row.path), row.kind, row.time) for row in rows if Path(row.path).is_file()]
