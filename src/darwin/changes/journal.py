"""Applies a set of edits as one change. The journal is written first, so an interrupted change can be recovered."""

import errno
import logging
import os
from collections.abc import Sequence

from darwin.changes.atomic_write import write_edits
from darwin.changes.files import Edit
from darwin.changes.repository.journal import (
    Change,
    ChangeMetadata,
    Purpose,
    insert_change,
    list_interrupted_changes,
    load_edits,
    mark_change_abandoned,
    mark_change_applied,
)
from darwin.errors import DarwinError, FileChangedError, ResourceUnavailableError
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock

log = logging.getLogger(__name__)


_NO_METADATA = ChangeMetadata()


def apply_change(
    context: Context,
    name: str,
    purpose: Purpose,
    planned_edits: Sequence[Edit],
    metadata: ChangeMetadata = _NO_METADATA,
    undoes: int | None = None,
) -> None:
    """Journal and write `planned_edits`. Raise FileChangedError if a file differs from its edit's `before`."""
    with get_lock(context.settings, "changes"):
        recover_interrupted_changes(context)
        for edit in planned_edits:
            if edit.current != edit.before:
                raise FileChangedError(f"{edit.path} has changed in the meantime, so nothing was written.")
        change_id = insert_change(context.ledger, name, purpose, planned_edits, metadata, undoes)
        _write_change(context.ledger, change_id, planned_edits)


def recover_interrupted_changes(context: Context) -> list[Change]:
    """Complete each interrupted change and return them. Revert one whose files were modified after the interruption.

    Every operation that writes the owner's files calls this before it plans its edits. Queries never do.
    """
    ledger, completed = context.ledger, []
    with get_lock(context.settings, "changes"):
        for change in list_interrupted_changes(ledger):
            planned_edits = load_edits(ledger, change)
            if all(edit.current in (edit.before, edit.after) or edit.is_partially_written for edit in planned_edits):
                _write_change(ledger, change.id, planned_edits)
                completed.append(change)
                log.warning("Completed an interrupted change to %s.", change.name)
            else:
                _revert_partial_change(ledger, change.id, planned_edits)
    return completed


def recover_named_change(context: Context, name: str, purpose: Purpose) -> Change | None:
    """Recover interrupted changes, and return the one with `name` and `purpose`, which the caller must not repeat."""
    for change in recover_interrupted_changes(context):
        names = {change.name, *(path.parent.name for path in change.paths)}
        if change.purpose == purpose and name.strip().lower() in map(str.lower, names):
            return change
    return None


def _write_change(ledger: Ledger, change_id: int, planned_edits: Sequence[Edit]) -> None:
    try:
        write_edits(planned_edits)
    except OSError as error:
        _revert_partial_change(ledger, change_id, planned_edits)
        error_type = ResourceUnavailableError if error.errno in (errno.ENOSPC, errno.EDQUOT) else DarwinError
        path = error.filename or planned_edits[-1].path
        raise error_type(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from None
    mark_change_applied(ledger, change_id)


def _revert_partial_change(ledger: Ledger, change_id: int, planned_edits: Sequence[Edit]) -> None:
    written = [
        edit
        for edit in planned_edits
        if os.path.lexists(edit.path) == (edit.after is not None) and edit.current == edit.after != edit.before
    ]
    write_edits([edit.reversed for edit in reversed(written)])
    mark_change_abandoned(ledger, change_id)
