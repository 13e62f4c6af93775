"""Writes a proposal, or a copy of a live skill, to its sandbox."""

import shutil
from pathlib import Path

from darwin.changes.destinations import require_destinations
from darwin.changes.duplicates import find_missing_rules
from darwin.changes.files import replace_file
from darwin.changes.proposals import (
    CleanupProposal,
    PackageProposal,
    Proposal,
    RevisionProposal,
    RuleProposal,
    SkillProposal,
)
from darwin.changes.repository import matches_digest
from darwin.changes.revisions import apply_revision
from darwin.changes.rule_blocks import add_rules
from darwin.changes.sandbox import RULES_FILE, Sandbox, list_skill_files
from darwin.changes.skill_writer import render_proposal_text, render_skill
from darwin.errors import DarwinError
from darwin.ledger.context import Context
from darwin.settings import Settings
from darwin.skills.edits import read_skill_texts
from darwin.skills.library import load_skill


def render_proposal_files(settings: Settings, proposal: Proposal) -> dict[str, str]:
    """Return the text of each file that `proposal` writes to its sandbox, by name."""
    match proposal:
        case RuleProposal(kind="new_skill"):
            return {"SKILL.md": render_skill(settings, proposal)}
        case RuleProposal(kind="restore"):
            return {}
        case RuleProposal():
            return {RULES_FILE: render_proposal_text(settings, proposal)}
        case PackageProposal():
            return proposal.package.files
        case SkillProposal():
            return proposal.written.files
        case RevisionProposal():
            return apply_revision(read_skill_texts(proposal.skills[0]), proposal.revision)
        case CleanupProposal():
            return proposal.tidying.texts


def render_checklist_file(proposal: Proposal) -> dict[str, str]:
    """Return the checklist.json of the proposal's rules. A restored skill keeps its own checklist."""
    checklist = proposal.checklist
    return {"checklist.json": checklist.dump_json()} if checklist and proposal.kind != "restore" else {}


def stage_proposal(
    context: Context, proposal: Proposal, files: dict[str, str] | None = None, sandbox: Sandbox | None = None
) -> Sandbox:
    """Write `files`, by default those of `proposal`, to its sandbox, on top of any skill that it starts from.

    A sandbox that already holds this proposal is kept, with the owner's edits.
    """
    settings = context.settings
    sandbox = sandbox or Sandbox.from_name(settings, proposal.name)
    match proposal:
        case CleanupProposal(kind="archive" | "restore"):
            return sandbox  # These move a skill unchanged, so there is nothing to stage.
        case CleanupProposal():
            kept_directory, archived_directory = (path.parent for path in proposal.skills)
            destinations = [kept_directory]
            _copy_directory(kept_directory, sandbox)
            for new_name, old_name in proposal.tidying.copies.items():
                (sandbox.directory / new_name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(archived_directory / old_name, sandbox.directory / new_name)
        case RevisionProposal():
            destinations = [path.parent for path in proposal.skills]
            _copy_directory(destinations[0], sandbox)
        case RuleProposal() | PackageProposal() | SkillProposal():
            if is_staged(context, proposal, sandbox):
                return sandbox
            destinations = _list_staging_destinations(settings, proposal)
            _reset_sandbox(settings, proposal, sandbox, destinations)
    if files is None:
        files = render_proposal_files(settings, proposal) | render_checklist_file(proposal)
    for name, text in files.items():
        sandbox.write(name, text)
    sandbox.stage(destinations, proposal.digest)
    return sandbox


def is_staged(context: Context, proposal: Proposal, sandbox: Sandbox) -> bool:
    """Return whether `sandbox` holds the current version of `proposal`. A revision or cleanup is never kept."""
    if isinstance(proposal, RevisionProposal | CleanupProposal) or not (manifest := sandbox.manifest):
        return False
    is_same_destination = manifest.places == _list_staging_destinations(context.settings, proposal)
    return is_same_destination and matches_digest(context.ledger, proposal, manifest.digest)


def _list_staging_destinations(settings: Settings, proposal: Proposal) -> list[Path]:
    destinations = [destination.path for destination in require_destinations(settings, proposal)]
    return [path.parent for path in proposal.skills] or destinations


def stage_copy(settings: Settings, name: str, directories: list[Path]) -> Sandbox:
    """Copy the skill that is live in `directories` to the sandbox `name`, unless that sandbox is already staged."""
    sandbox = Sandbox.from_name(settings, name)
    if not sandbox.manifest:
        _copy_directory(directories[0], sandbox)
        sandbox.stage(directories)
    return sandbox


def _reset_sandbox(settings: Settings, proposal: Proposal, sandbox: Sandbox, destinations: list[Path]) -> None:
    """Archive the previous content of `sandbox`. For a restore, copy in the archived skill with its missing rules."""
    for path in destinations:
        if proposal.creates_directory and list_skill_files(path):
            raise DarwinError(f"There is already a skill in {path}. Move it, or choose another workspace with --into.")
    if sandbox.directory.exists():
        sandbox.archive(settings)
    sandbox.discard()
    if proposal.skills:
        _copy_directory(proposal.skills[0].parent, sandbox)
    elif proposal.kind == "restore":
        if not (proposal.skill and proposal.skill.is_file()):
            raise DarwinError(f"The archived skill {proposal.skill} is missing. Restore it, or reject {proposal.name}.")
        _copy_directory(proposal.skill.parent, sandbox)
        file = sandbox.directory / "SKILL.md"
        if missing_rules := find_missing_rules(load_skill(file), proposal.rules):
            replace_file(file, add_rules(file.read_bytes(), [rule.text for rule in missing_rules]))


def _copy_directory(directory: Path, sandbox: Sandbox) -> None:
    sandbox.discard()  # A crash may have left a partial copy.
    shutil.copytree(directory, sandbox.directory, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
