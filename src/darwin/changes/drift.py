"""Compares a live proposal with the owner's files, and writes it again if it has been lost."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from darwin.changes.destinations import list_workspaces, require_destinations
from darwin.changes.files import Edit, read_optional_bytes
from darwin.changes.journal import apply_change, recover_interrupted_changes
from darwin.changes.load_check import describe_unloaded_rules, require_loaded
from darwin.changes.promotion import plan_file_edit
from darwin.changes.proposals import Proposal, RuleProposal
from darwin.changes.repository import list_proposals
from darwin.changes.repository.journal import Change, ChangeMetadata, find_proposal_change, list_changes, load_edits
from darwin.changes.rule_blocks import add_rules, format_rule, list_rule_lines, mask_code_blocks
from darwin.errors import DarwinError
from darwin.harnesses.instructions import FileView
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.utils.text import format_line

_MIN_REWORDING_SIMILARITY = 0.7


class Drift(NamedTuple):
    """How the files differ from a proposal whose status is live."""

    status: Literal["missing", "not loaded", "edited", "archived"]
    reason: str

    @property
    def needs_reinstall(self) -> bool:
        return self.status in ("missing", "not loaded")


def find_all_drift(context: Context) -> dict[str, Drift]:
    """Return the drift of each live proposal that has any, by proposal name."""
    changes, proposals = list_changes(context), list_proposals(context.ledger, "live")
    return {proposal.name: drift for proposal in proposals if (drift := find_drift(context.ledger, proposal, changes))}


def find_drift(ledger: Ledger, proposal: Proposal, changes: Sequence[Change]) -> Drift | None:
    change = find_proposal_change(changes, proposal.id)
    if not (change and change.is_active and change.is_version):
        return None
    later_files = (file for later in changes if later.is_active and later.id > change.id for file in later.files)
    if any(file.path == change.main_file and file.is_removed and not file.path.exists() for file in later_files):
        return Drift("archived", f"Darwin has since archived {change.main_file}.")
    try:
        if isinstance(proposal, RuleProposal) and not change.created_skills:
            return _find_rule_drift(ledger, proposal, change, changes)
        if lost_paths := _list_lost_paths(ledger, change):
            return Drift("missing", f"{lost_paths[0]} no longer has the change.")
    except DarwinError as error:
        return Drift("missing", f"{change.main_file} cannot be checked. {error}")
    return None


def reinstall_proposal(context: Context, proposal: Proposal) -> None:
    """Write again, from the journal, what the files have lost of a live `proposal`. Do nothing if it is intact."""
    ledger = context.ledger
    with get_lock(context.settings, "changes"):
        recover_interrupted_changes(context)
        changes = list_changes(context)
        change, drift = find_proposal_change(changes, proposal.id), find_drift(ledger, proposal, changes)
        if not (change and drift):
            return
        if not drift.needs_reinstall:
            raise DarwinError(f"Nothing was written. {drift.reason}")
        if change.created_skills:
            require_destinations(context.settings, proposal)
            edits = _plan_lost_skills(ledger, change, changes)
        elif isinstance(proposal, RuleProposal):
            lines = _list_promoted_lines(ledger, proposal, change)
            transform = partial(add_rules, rules=[line[2:].decode() for line in lines])
            destinations = require_destinations(context.settings, proposal)
            edits = [plan_file_edit(destination.path, transform) for destination in destinations]
            if proposal.kind == "memory_rule":
                require_loaded(proposal, lines, edits)
        else:
            edits = load_edits(ledger, change) if _list_lost_paths(ledger, change) else []
        apply_change(context, change.name, "reinstall", edits, ChangeMetadata(proposal.id, drift.reason))


def _list_promoted_lines(ledger: Ledger, proposal: RuleProposal, change: Change) -> list[bytes]:
    """Return the added lines, which the owner may have edited in the sandbox, or the proposal's if none was added."""
    added_lines = dict.fromkeys(line for edit in load_edits(ledger, change) for line in list_added_lines(edit))
    return list(added_lines or map(format_rule, proposal.memory_lines))


def _find_rule_drift(ledger: Ledger, proposal: RuleProposal, change: Change, changes: Sequence[Change]) -> Drift | None:
    lines = _list_promoted_lines(ledger, proposal, change)
    lost_edits = [
        edit
        for edit in load_rule_edits(ledger, change, changes)
        if not set(lines) <= set(mask_code_blocks(read_optional_bytes(edit.path) or b"").splitlines())
    ]
    load_problem = ""
    if proposal.kind == "memory_rule" and list_workspaces(proposal):
        if not (load_problem := describe_unloaded_rules(proposal, lines, FileView())):
            return None
    elif not lost_edits:
        return None
    for edit in lost_edits:
        if rewording := find_rewording(ledger, edit, changes):
            return Drift("edited", f"{edit.path} has {format_line(rewording, 120)!r} instead of the approved rule.")
    if lost_edits:
        return Drift("missing", f"{lost_edits[0].path} no longer has the rule.")
    return Drift("not loaded", load_problem)


def _list_lost_paths(ledger: Ledger, change: Change) -> list[Path]:
    """A new skill is lost if its SKILL.md is missing. Any other change is lost if every file is as it was before."""
    if change.created_skills:
        return [path for path in change.created_skills if not path.exists()]
    return change.paths if all(edit.current == edit.before for edit in load_edits(ledger, change)) else []


def _plan_lost_skills(ledger: Ledger, change: Change, changes: Sequence[Change]) -> list[Edit]:
    """Return edits that create each lost file of the skill in its latest version, SKILL.md last."""
    directories = {path.parent for path in _list_lost_paths(ledger, change)}
    versions = (version for version in changes if version.is_active and version.id >= change.id)
    edits = (edit for version in versions for edit in load_edits(ledger, version))
    latest_edits = {edit.path: edit for edit in edits if directories & set(edit.path.parents)}.values()
    lost_edits = (
        edit._replace(before=None) for edit in latest_edits if edit.after is not None and edit.current is None
    )
    return sorted(lost_edits, key=lambda edit: edit.path.name == "SKILL.md")


def list_added_lines(edit: Edit) -> list[bytes]:
    lines_before = set(mask_code_blocks(edit.before or b"").splitlines())
    return [line for line in list_rule_lines(edit.after or b"") if line not in lines_before]


def load_rule_edits(ledger: Ledger, change: Change, changes: Sequence[Change]) -> list[Edit]:
    """Return one edit per file: those of `change`, and of its reinstallation in another file."""
    edits = {edit.path: edit for edit in load_edits(ledger, change)}
    for later in changes:
        is_reinstall = later.purpose == "reinstall" and later.id > change.id
        if is_reinstall and later.metadata.proposal_id == change.metadata.proposal_id:
            edits = {edit.path: edit for edit in load_edits(ledger, later)} | edits
    return list(edits.values())


def find_rewording(ledger: Ledger, edit: Edit, changes: Sequence[Change]) -> str:
    """Return a line of the file that may be a rule of `edit`, reworded or moved out of the block; or "".

    If a rule has left the block, that is a new line in the block, or a similar new line anywhere in the file.
    """
    content = read_optional_bytes(edit.path) or b""
    block_lines = list_rule_lines(content)
    if not (absent_lines := [line for line in list_added_lines(edit) if line not in block_lines]):
        return ""
    promotions = (
        change for change in changes if change.purpose in ("promote", "reinstall") and edit.path in change.paths
    )
    file_edits = (other for change in promotions for other in load_edits(ledger, change) if other.path == edit.path)
    known_lines = {line for other in file_edits for line in list_added_lines(other)} - set(absent_lines)
    known_lines |= {line.rstrip() for line in (edit.before or b"").splitlines()}
    new_lines = [line.decode(errors="replace") for line in content.splitlines() if line.rstrip() not in known_lines]
    candidates = [line.decode(errors="replace") for line in block_lines if line not in known_lines]
    for line in absent_lines:
        candidates += get_close_matches(line.decode(errors="replace"), new_lines, 1, _MIN_REWORDING_SIMILARITY)
    return next(iter(candidates), "")
