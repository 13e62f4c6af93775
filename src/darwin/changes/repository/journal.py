"""Stores and queries the journal of changes. Nothing here takes a file lock or accesses the owner's files."""

import stat
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import insert, select, update

from darwin.changes.files import Edit
from darwin.ledger import Ledger, begin_transaction
from darwin.ledger.context import Context
from darwin.ledger.schema import changes, edits, proposals

Purpose = Literal["promote", "edit", "register", "undo", "archive", "merge", "reinstall"]


class ChangeMetadata(NamedTuple):
    proposal_id: str = ""
    reason: str = ""
    verdict: str = ""
    """A `Verdict` as JSON."""


class ChangedFile(NamedTuple):
    """An edit without its bytes, which `load_edits` returns."""

    path: Path
    is_created: bool
    is_removed: bool
    is_symlink: bool


class Change(NamedTuple):
    id: int
    name: str
    purpose: Purpose
    time: float
    metadata: ChangeMetadata
    undoes: int | None
    is_undone: bool
    files: list[ChangedFile]

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    @property
    def main_file(self) -> Path | None:
        return next((path for path in self.paths if path.name == "SKILL.md"), next(iter(self.paths), None))

    @property
    def created_skills(self) -> list[Path]:
        """Each SKILL.md that it created."""
        return [file.path for file in self.files if file.is_created and file.path.name == "SKILL.md"]

    @property
    def removed_skills(self) -> list[Path]:
        """Each skill directory, or symlink to one, that it removed."""
        removed = {file.path: file for file in self.files if file.is_removed}
        links = [path for path, file in removed.items() if file.is_symlink and path.parent not in removed]
        return [path.parent for path in removed if path.name == "SKILL.md"] + links

    @property
    def is_version(self) -> bool:
        """False for a log entry, a reinstallation, and a promoted sandbox that had no edits."""
        return self.purpose not in ("register", "reinstall") and bool(self.files)

    @property
    def is_active(self) -> bool:
        """False for a reinstallation too, since it only repeats an active change."""
        return not (self.is_undone or self.undoes or self.purpose == "reinstall")

    def has_file_in(self, directory: Path) -> bool:
        return any(directory in path.parents for path in self.paths)


def list_changes(context: Context, name: str | None = None) -> list[Change]:
    """Return the applied changes named `name`, or all of them, oldest first."""
    return _select_changes(context.ledger, state="applied", **({} if name is None else {"name": name}))


def list_active_changes(context: Context, name: str) -> list[Change]:
    return [change for change in list_changes(context, name) if change.is_active]


def find_proposal_change(changes: Sequence[Change], proposal_id: str) -> Change | None:
    """Return the change that applied the proposal, unless it was undone."""
    applied = (change for change in reversed(changes) if not change.is_undone and change.purpose != "reinstall")
    return next((change for change in applied if change.metadata.proposal_id == proposal_id), None)


def load_edits(ledger: Ledger, change: Change) -> list[Edit]:
    with ledger.connect() as connection:
        rows = connection.execute(select(edits).filter_by(change_id=change.id).order_by(edits.c.position))
        return [Edit(Path(row.path), row.before, row.after, row.mode) for row in rows]


def list_interrupted_changes(ledger: Ledger) -> list[Change]:
    return _select_changes(ledger, state="applying")


def _select_changes(ledger: Ledger, **column_values: str) -> list[Change]:
    conditions = [changes.c[name] == value for name, value in column_values.items()]
    columns = edits.c.change_id, edits.c.path, edits.c.before.is_(None), edits.c.after.is_(None), edits.c.mode
    file_query = select(*columns).join(changes).where(*conditions).order_by(edits.c.position)
    files: dict[int, list[ChangedFile]] = defaultdict(list)
    with ledger.connect() as connection:
        rows = connection.execute(select(changes).where(*conditions).order_by(changes.c.id)).all()
        for change_id, path, is_created, is_removed, mode in connection.execute(file_query):
            files[change_id].append(ChangedFile(Path(path), is_created, is_removed, stat.S_ISLNK(mode or 0)))
    undone_ids = {row.undoes for row in rows}
    return [
        Change(
            row.id,
            row.name,
            row.purpose,
            row.time,
            ChangeMetadata(row.proposal_id, row.reason, row.verdict),
            row.undoes,
            row.id in undone_ids,
            files[row.id],
        )
        for row in rows
    ]


def insert_change(
    ledger: Ledger,
    name: str,
    purpose: Purpose,
    planned_edits: Sequence[Edit],
    metadata: ChangeMetadata,
    undoes: int | None,
) -> int:
    """Journal a change whose files are not yet written, and return its id."""
    row = {"name": name, "purpose": purpose, "state": "applying", "time": time.time(), "undoes": undoes}
    with begin_transaction(ledger) as connection:
        change_id: int = connection.execute(
            insert(changes).returning(changes.c.id), row | metadata._asdict()
        ).scalar_one()
        for position, edit in enumerate(planned_edits):
            location = {"change_id": change_id, "position": position, "path": str(edit.path)}
            connection.execute(insert(edits), edit._asdict() | location)
    return change_id


def mark_change_applied(ledger: Ledger, change_id: int) -> None:
    with begin_transaction(ledger) as connection:
        statement = update(changes).filter_by(id=change_id).values(state="applied").returning(changes)
        change = connection.execute(statement).one()
        # The status changes in the same transaction, because no recovery would set it after a crash.
        if change.undoes:
            proposal_id = select(changes.c.proposal_id).filter_by(id=change.undoes).scalar_subquery()
            undone = update(proposals).filter_by(id=proposal_id)
            connection.execute(undone.values(status="undone", detail=change.reason))
        else:
            restored = update(proposals).filter_by(id=change.proposal_id, status="undone")
            connection.execute(restored.values(status="live", detail="restored"))


def mark_change_abandoned(ledger: Ledger, change_id: int) -> None:
    with begin_transaction(ledger) as connection:
        connection.execute(update(changes).filter_by(id=change_id).values(state="abandoned"))
