"""Undoes a change. Nothing is deleted: a new skill is moved to the archive."""

from functools import partial
from pathlib import Path

from darwin.changes.archive import plan_directory_removal
from darwin.changes.drift import find_rewording, list_added_lines, load_rule_edits
from darwin.changes.files import Edit, can_replace, read_optional_bytes
from darwin.changes.journal import apply_change, recover_named_change
from darwin.changes.promotion import plan_file_edit
from darwin.changes.registration import reset_promoted_entries
from darwin.changes.repository import find_proposal
from darwin.changes.repository.journal import Change, ChangeMetadata, list_active_changes, list_changes, load_edits
from darwin.changes.rule_blocks import remove_rules
from darwin.errors import FileChangedError, InputError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.utils.text import format_line


def undo_change(context: Context, name: str, change_id: int | None = None, reason: str = "") -> Path:
    """Undo `change_id`, or the last change named `name`. Return the archived skill or the restored file."""
    ledger, settings = context.ledger, context.settings
    with get_lock(settings, "changes"):
        proposal = find_proposal(ledger, name)
        change_name = proposal.change_name if proposal else name
        recovered = recover_named_change(context, change_name, "undo")
        if recovered and change_id in (None, recovered.undoes):
            return get_undo_path(settings, recovered)
        versions = [change for change in list_active_changes(context, change_name) if change.is_version]
        if proposal and proposal.name != change_name:
            versions = [change for change in versions if change.metadata.proposal_id == proposal.id]
        if not (change := next((change for change in reversed(versions) if change_id in (None, change.id)), None)):
            raise InputError(f"Darwin has made no change named {name!r} that is still live.")
        path = change.main_file or settings.home
        if change.purpose != "promote":
            edits = [edit.reversed for edit in reversed(load_edits(ledger, change)) if edit.current != edit.before]
        elif change.created_skills:
            edits, path = _plan_skill_removal(context, change)
        else:
            rule_edits = load_rule_edits(ledger, change, list_changes(context))
            edits = [_plan_rule_removal(context, edit) for edit in rule_edits]
        apply_change(context, change.name, "undo", edits, ChangeMetadata(reason=reason), undoes=change.id)
        if undone_proposal := find_proposal(ledger, change.metadata.proposal_id):
            reset_promoted_entries(settings, undone_proposal)
    return path


def get_undo_path(settings: Settings, undo: Change) -> Path:
    return undo.main_file if undo.main_file and undo.main_file.exists() else settings.home / "archive"


def _plan_rule_removal(context: Context, edit: Edit) -> Edit:
    """Remove only the lines that `edit` added, since the owner may have edited the file."""
    removal = edit.reversed
    if read_optional_bytes(edit.path) != edit.after:
        if rewording := find_rewording(context.ledger, edit, list_changes(context)):
            raise FileChangedError(
                f"Nothing was undone: {edit.path} has {format_line(rewording, 120)!r}, which may be the rule, reworded "
                "or moved. Delete that line or, if it is another rule, move it out of Darwin's block. Then undo again."
            )
        rules = [line[2:].decode() for line in list_added_lines(edit)]
        removal = plan_file_edit(edit.path, partial(remove_rules, rules=rules))
    # Deleting the file would leave the rule under its other hard links, and bypass its write permission.
    must_remain = edit.path.exists() and (edit.before == b"" or not can_replace(edit.path))
    return removal._replace(after=removal.after or (b"" if must_remain else None))


def _plan_skill_removal(context: Context, change: Change) -> tuple[list[Edit], Path]:
    """Archive the skill that `change` created, with the owner's additions. Return the edits and the archive path."""
    directories = {path.parent: None for path in change.created_skills}.keys()
    removals = [plan_directory_removal(context.settings, change.name, path) for path in directories if path.is_dir()]
    edits = [edit for removal_edits, _ in removals for edit in removal_edits]
    for edit in load_edits(context.ledger, change):
        is_subagent = edit.path.parent.name == "agents" and directories.isdisjoint(edit.path.parents)
        if edit.before is not None:  # The skill that it was a step of.
            edits.append(_plan_rule_removal(context, edit))
        elif is_subagent and read_optional_bytes(edit.path) == edit.after:  # The archived skill has a copy.
            edits.append(edit.reversed)
    # The logs remain, since other skills and the agent use them. Only the entry that registered the skill is removed.
    later_changes = (later for later in list_active_changes(context, change.name) if later.id > change.id)
    for edit in (edit for later in later_changes for edit in load_edits(context.ledger, later)):
        if directories.isdisjoint(edit.path.parents) and (content := read_optional_bytes(edit.path)):
            entry = (edit.after or b"")[len(edit.before or b"") :]
            edits.append(Edit(edit.path, content, content.replace(entry, b"")))
    return edits, removals[0][1] if removals else context.settings.home / "archive"
