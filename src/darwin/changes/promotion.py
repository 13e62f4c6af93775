"""Writes a tested proposal or sandbox to the owner's files, as one change."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from darwin.changes.archive import copy_to_archive, list_removal_edits, plan_restoration, restore_skill
from darwin.changes.candidates import load_candidate
from darwin.changes.destinations import LOG_NAMES, Destination, list_destination_logs, require_destinations
from darwin.changes.files import Edit, read_optional_bytes
from darwin.changes.journal import apply_change
from darwin.changes.load_check import require_loaded
from darwin.changes.proposals import (
    CleanupProposal,
    PackageProposal,
    Proposal,
    RevisionProposal,
    SkillProposal,
)
from darwin.changes.repository.journal import ChangeMetadata, list_active_changes
from darwin.changes.rule_blocks import add_rules, format_rule
from darwin.changes.sandbox import Sandbox, list_skill_files
from darwin.errors import DarwinError
from darwin.evaluation.verdict import Verdict
from darwin.harnesses import load_harnesses
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings


def list_live_paths(context: Context, name: str) -> list[Path]:
    """Return the SKILL.md files, or else the rule files, that the active promotion named `name` wrote."""
    promotions = [change for change in list_active_changes(context, name) if change.purpose == "promote"]
    skill_paths = [path for change in promotions for path in change.created_skills]
    return skill_paths or [path for change in promotions for path in change.paths]


def apply_proposal(context: Context, proposal: Proposal, verdict: Verdict) -> None:
    """Apply the staged `proposal`. The caller holds the change lock."""
    settings, name = context.settings, proposal.change_name
    sandbox = Sandbox.from_name(settings, proposal.name)
    metadata = ChangeMetadata(proposal.id, proposal.value, verdict.model_dump_json())
    if isinstance(proposal, CleanupProposal) and proposal.kind == "restore":
        restore_skill(context, name, metadata)
        return
    edits = plan_proposal(context, proposal, sandbox)
    match proposal:
        case CleanupProposal():
            directory = proposal.skills[-1].parent
            copy_to_archive(settings, directory.name if proposal.kind == "merge" else name, directory)
            apply_change(context, name, "merge" if proposal.kind == "merge" else "archive", edits, metadata)
        case RevisionProposal():
            apply_change(context, name, "edit", edits, metadata._replace(reason=proposal.revision.cause))
        case SkillProposal(kind="edit_skill"):
            apply_change(context, name, "edit", edits, metadata)
        case _:
            apply_change(context, name, "promote", edits, metadata._replace(reason=""))


def plan_proposal(context: Context, proposal: Proposal, sandbox: Sandbox) -> list[Edit]:
    """Return the edits that apply `proposal`, which is staged in `sandbox`. Nothing is written."""
    match proposal:
        case CleanupProposal(kind="restore"):
            return plan_restoration(context, proposal.change_name).edits
        case CleanupProposal():
            edits = _plan_sandbox_edits(sandbox) if proposal.kind == "merge" else []
            directory = proposal.skills[-1].parent
            return [edit for edit in edits if edit.after is not None] + list_removal_edits(directory.name, directory)
    return _plan_promotion(context.settings, proposal, sandbox)


def apply_sandbox(context: Context, sandbox: Sandbox, verdict: Verdict) -> None:
    """Apply the owner's own edits to a live skill, which have no proposal."""
    with get_lock(context.settings, "changes"):
        metadata = ChangeMetadata(verdict=verdict.model_dump_json())
        apply_change(context, sandbox.name, "edit", _plan_sandbox_edits(sandbox), metadata)


def plan_file_edit(path: Path, transform: Callable[[bytes], bytes]) -> Edit:
    before = read_optional_bytes(path)
    try:
        return Edit(path, before, transform(before or b""))
    except DarwinError as error:
        raise DarwinError(f"{path} was not changed. {error}") from None


def _plan_promotion(settings: Settings, proposal: Proposal, sandbox: Sandbox) -> list[Edit]:
    edits = _plan_sandbox_edits(sandbox)
    if proposal.kind == "memory_rule":
        rules = load_candidate(sandbox.directory, sandbox.name, None, []).rules
        require_loaded(proposal, [format_rule(rule) for rule in rules], edits)
    elif proposal.kind == "new_skill":
        destinations = require_destinations(settings, proposal)
        edits = _plan_missing_logs(destinations) + _plan_subagents(proposal, destinations[0].workspace) + edits
        if proposal.skill and proposal.skill.is_file():
            edits.append(plan_file_edit(proposal.skill, partial(add_rules, rules=[proposal.step_rule])))
    return edits


def _plan_sandbox_edits(sandbox: Sandbox) -> list[Edit]:
    """Return the edits that write the sandbox's rules or skill to each of its destinations."""
    sandbox.require_unchanged()
    destinations = sandbox.require_manifest().places
    candidate = load_candidate(sandbox.directory, sandbox.name, None, destinations)
    if not candidate.skill:
        return [plan_file_edit(path, partial(add_rules, rules=candidate.rules)) for path in destinations]
    first, *others = destinations
    edits = _plan_directory_sync(sandbox.directory, first)
    # In the other copies, a file that the sandbox did not change keeps its local differences.
    changed_names = {edit.path.relative_to(first) for edit in edits}
    for directory in others:
        copy_edits = _plan_directory_sync(sandbox.directory, directory)
        edits += [edit for edit in copy_edits if edit.path.relative_to(directory) in changed_names]
    return edits


def _plan_missing_logs(destinations: list[Destination]) -> list[Edit]:
    """The skill tells its agent to read the logs, so they must exist at the same relative path in each workspace."""
    roots = [destination.workspace or destination.path for destination in destinations]
    relative_paths = [log.relative_to(roots[0]) for log in list_destination_logs(destinations[0])]
    logs = {root / path: name for root in roots for path, name in zip(relative_paths, LOG_NAMES, strict=True)}
    return [Edit(log, None, f"# {name[:-3].capitalize()}\n".encode()) for log, name in logs.items() if not log.exists()]


def _plan_subagents(proposal: Proposal, workspace: Path | None) -> list[Edit]:
    """Copy a package's subagents to the harness's directory for them, if it has one."""
    directory = getattr(load_harnesses().get(proposal.targets[0].harness), "agents_folder", None)
    if not (isinstance(proposal, PackageProposal) and directory and workspace):
        return []
    subagents = proposal.package.subagents
    edits = [Edit(workspace / directory / name, None, text.encode()) for name, text in subagents.items()]
    if existing_paths := [edit.path for edit in edits if edit.path.exists()]:
        raise DarwinError(f"There is already a subagent in {existing_paths[0]}. Move it, or reject {proposal.name}.")
    return edits


def _plan_directory_sync(source: Path, destination: Path) -> list[Edit]:
    sources = {destination / file.relative_to(source): file for file in list_skill_files(source)}
    removals = [
        Edit(path, read_optional_bytes(path), None, path.stat().st_mode)
        for path in list_skill_files(destination)
        if path not in sources
    ]
    writes = (
        Edit(path, read_optional_bytes(path), read_optional_bytes(file), _select_mode(file, path))
        for path, file in sources.items()
    )
    return removals + [edit for edit in writes if edit.before != edit.after]


def _select_mode(staged_file: Path, live_file: Path) -> int:
    """An existing `live_file` keeps its mode, and gains only the execute permission of `staged_file`."""
    mode = staged_file.stat().st_mode
    return live_file.stat().st_mode | mode & 0o100 if live_file.is_file() else mode
