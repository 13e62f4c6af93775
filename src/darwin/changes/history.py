"""The versions of a skill or a rule, read from the journal."""

from collections.abc import Sequence
from pathlib import Path

from darwin.changes.inventory import find_skill_files
from darwin.changes.journal import recover_named_change
from darwin.changes.proposals import Evidence
from darwin.changes.repository import find_proposal
from darwin.changes.repository.journal import Change, list_changes, load_edits
from darwin.changes.rollback import get_undo_path, undo_change
from darwin.evaluation.verdict import Verdict
from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.skills.edits import format_diff
from darwin.utils.records import Record


class Version(Record):
    number: int
    time: float
    name: str
    """The name of its proposal, or of the change if it had none."""
    action: str
    is_undone: bool
    reason: str
    outcome: str = ""
    result: str = ""
    score: float | None = None
    baseline: float | None = None
    evidence: list[Evidence] = []
    diff: str


def list_versions(context: Context, name: str, paths: Sequence[Path] = ()) -> list[Version]:
    changes, directories = _list_skill_changes(context, name, paths)
    return [_build_version(context.ledger, number, change, directories) for number, change in enumerate(changes, 1)]


def roll_back_skill(context: Context, name: str, paths: Sequence[Path] = ()) -> Path:
    """Undo the latest version of the skill, whatever the name of that change."""
    if recovered := recover_named_change(context, name, "undo"):
        return get_undo_path(context.settings, recovered)
    active = [change for change in _list_skill_changes(context, name, paths)[0] if change.is_active]
    return undo_change(context, active[-1].name, active[-1].id) if active else undo_change(context, name)


def _list_skill_changes(context: Context, name: str, paths: Sequence[Path]) -> tuple[list[Change], set[Path]]:
    """Return the changes named `name` or made in the skill's directories, and those directories."""
    changes = [change for change in list_changes(context) if change.is_version]
    proposal = find_proposal(context.ledger, name)
    name = proposal.change_name if proposal else name
    named = [] if paths else [change for change in changes if change.name.lower() == name.lower()]
    files = [path for change in named for path in change.paths] or find_skill_files(context, name, paths)
    is_rule = proposal and proposal.rules and not proposal.creates_directory
    directories = {file.parent for file in files if file.name == "SKILL.md" and not is_rule}
    if proposal and proposal.kind == "new_skill" and proposal.skill:
        directories.discard(proposal.skill.parent)  # It only added one line to the skill that it is a step of.
    return [change for change in changes if change in named or any(map(change.has_file_in, directories))], directories


def _build_version(ledger: Ledger, number: int, change: Change, directories: set[Path]) -> Version:
    proposal = find_proposal(ledger, change.metadata.proposal_id)
    edits = load_edits(ledger, change)
    edits = [edit for edit in edits if directories & set(edit.path.parents)] or edits
    # Keyed by file name, so that copies in other workspaces appear once.
    before = {edit.path.name: _decode_content(edit.before) for edit in edits}
    after = {edit.path.name: _decode_content(edit.after) for edit in edits}
    action = proposal.kind.replace("_", " ") if proposal else f"your {change.purpose}"
    version = Version(
        number=number,
        time=change.time,
        name=proposal.name if proposal else change.name,
        action="rolled back" if change.undoes else action,
        is_undone=change.is_undone,
        reason=change.metadata.reason or (proposal.value if proposal else ""),
        evidence=proposal.evidence if proposal else [],
        diff=format_diff(before, after),
    )
    if change.metadata.verdict:
        verdict = Verdict.model_validate_json(change.metadata.verdict)
        version.outcome, version.result, version.score = verdict.outcome, verdict.reason, verdict.pass_rate
        if verdict.trial and not verdict.trial.is_invalid:
            version.baseline = verdict.trial.compute_pass_rate("baseline")
    return version


def _decode_content(content: bytes | None) -> str:
    return f"({len(content)} bytes)" if content and b"\0" in content else (content or b"").decode(errors="replace")
