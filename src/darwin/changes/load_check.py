"""Checks that a rule reaches its agent's prompt, and displaces none of the owner's instructions."""

from collections.abc import Sequence
from pathlib import Path

from darwin.changes.destinations import list_workspaces, select_rule_file
from darwin.changes.files import Edit
from darwin.changes.proposals import Proposal
from darwin.errors import DarwinError
from darwin.harnesses import Harness, load_instructions
from darwin.harnesses.instructions import FileView, InstructionFile


def describe_unloaded_rules(proposal: Proposal, rule_lines: Sequence[bytes], view: FileView) -> str:
    """Return why an agent of `proposal` would not get all of `rule_lines`, or "" if every agent would."""
    for harness, workspace in list_workspaces(proposal):
        files = load_instructions(harness, workspace, view)
        if not {line.decode(errors="replace") for line in rule_lines} <= _collect_lines(files):
            path = workspace / select_rule_file(proposal, harness, workspace)
            limitation = _find_limitation(files, path) or f"It loads {path}."
            return f"{harness.name} does not load the rule in {workspace}. {limitation}"
    return ""


def require_loaded(proposal: Proposal, rule_lines: Sequence[bytes], edits: Sequence[Edit]) -> None:
    """Raise DarwinError if, after `edits`, an agent would lack one of `rule_lines` or text that it loads now."""
    view = FileView({edit.path.resolve(): edit.after or b"" for edit in edits})
    displacements = (describe_displacement(*target, FileView(), view) for target in list_workspaces(proposal))
    if problem := describe_unloaded_rules(proposal, rule_lines, view) or next(filter(None, displacements), ""):
        raise DarwinError(f"Nothing was written. {problem}")


def describe_displacement(harness: Harness, workspace: Path, before: FileView, after: FileView) -> str:
    """Return why `harness` loads text with the files `before` that it does not load `after`, or "" if it loses none."""
    files_after = load_instructions(harness, workspace, after)
    lines_after = _collect_lines(files_after)
    for file in load_instructions(harness, workspace, before):
        if _collect_lines([file]) - lines_after:
            limitation = _find_limitation(files_after, file.path) or "The changed file would take precedence."
            return f"With this change, {harness.name} would no longer load some of {file.path}. {limitation}"
    return ""


def _collect_lines(files: Sequence[InstructionFile]) -> set[str]:
    return {line.strip() for file in files for line in file.loaded_text.split("\n")} - {""}


def _find_limitation(files: Sequence[InstructionFile], path: Path) -> str:
    return next((file.limitation for file in files if file.path == path), "")
