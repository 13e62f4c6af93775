"""Computes what an approval would write, by staging the proposal in a temporary sandbox and planning its promotion."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import NamedTuple

from darwin.changes.destinations import list_destinations
from darwin.changes.files import Edit
from darwin.changes.promotion import plan_proposal
from darwin.changes.proposals import Proposal
from darwin.changes.registration import plan_log_updates
from darwin.changes.revisions import find_text_blocker
from darwin.changes.sandbox import RULES_FILE, Sandbox
from darwin.changes.skill_writer import render_proposal_text
from darwin.changes.stage import is_staged, stage_proposal
from darwin.errors import DarwinError
from darwin.ledger.context import Context
from darwin.skills.edits import MAIN_FILE
from darwin.utils.redaction import redact_secrets

_WORKSPACE_PLACEHOLDER = "WORKSPACE"


class Preview(NamedTuple):
    text: str
    """The text that the owner can edit: the rules, or the whole SKILL.md. Empty if a skill is only moved."""
    edits: list[Edit]
    """One for each file that would change. Values that only the build determines are in ‹angle quotes›."""
    problem: str = ""
    """Why the proposal cannot be applied as the files are now."""
    needs_workspace: bool = False
    """Whether its workspace is missing. `edits` are then those for an empty one."""


def preview_proposal(context: Context, proposal: Proposal) -> Preview:
    """Return every write that approving `proposal` now would make outside DARWIN_HOME."""
    text, needs_workspace = "", is_workspace_missing(context, proposal)
    try:
        with stage_temporarily(context, proposal) as (staged, sandbox):
            files = [] if proposal.kind == "restore" else [sandbox.directory / name for name in (MAIN_FILE, RULES_FILE)]
            text = next((file.read_bytes().decode(errors="replace") for file in files if file.exists()), "")
            edits = plan_proposal(context, staged, sandbox)
            edits = _merge_edits(edits + plan_log_updates(context.settings, staged, edits))
            if needs_workspace and staged.into:
                edits = [edit._replace(path=edit.path.relative_to(Path(staged.into).parent)) for edit in edits]
        problem = ""
    except DarwinError as error:
        edits, problem = [], str(error)
    return Preview(text or render_proposal_text(context.settings, proposal), edits, problem, needs_workspace)


def is_workspace_missing(context: Context, proposal: Proposal) -> bool:
    return proposal.kind != "edit_skill" and not list_destinations(context.settings, proposal)


@contextmanager
def stage_temporarily(context: Context, proposal: Proposal) -> Iterator[tuple[Proposal, Sandbox]]:
    """Yield `proposal`, with an empty workspace if its own is missing, and a sandbox in which it is staged."""
    if reason := find_text_blocker(proposal):
        raise DarwinError(reason)
    if is_staged(context, proposal, sandbox := Sandbox.from_name(context.settings, proposal.name)):
        yield proposal, sandbox  # It may have the owner's edits.
        return
    with TemporaryDirectory(dir=context.settings.make_home(), prefix=".preview-") as directory:
        root = Path(directory).resolve()
        if is_workspace_missing(context, proposal):
            (workspace := root / _WORKSPACE_PLACEHOLDER).mkdir()
            proposal = proposal.model_copy(update={"into": str(workspace)})
        try:
            yield (
                proposal,
                stage_proposal(context, proposal, sandbox=Sandbox(proposal.name, root / "sandbox" / proposal.name)),
            )
        except shutil.Error as error:
            raise DarwinError(f"The skill cannot be copied: {error}") from None


def _merge_edits(edits: list[Edit]) -> list[Edit]:
    """Return one edit per changed file, the rules or SKILL.md first and the logs last."""
    merged: dict[Path, Edit] = {}
    for edit in edits:
        merged[edit.path] = edit._replace(before=merged.get(edit.path, edit).before)
    changed = (edit for edit in merged.values() if edit.before != edit.after and not stat.S_ISDIR(edit.mode or 0))
    return sorted(changed, key=lambda edit: (".learnings" in edit.path.parts, edit.path.name != MAIN_FILE))


def describe_edit(edit: Edit) -> str:
    action = "New" if edit.before is None else "Archived" if edit.after is None else "Changed"
    is_executable = edit.before is None and (edit.mode or 0) & stat.S_IXUSR
    return f"{action} {'symlink' if edit.is_symlink else 'executable file' if is_executable else 'file'}"


def format_edit_diff(edit: Edit, width: int) -> str:
    """Return the hunks of the unified diff of `edit`, with secrets redacted and lines wrapped at `width`."""
    contents = edit.before or b"", edit.after or b""
    if any(b"\0" in content for content in contents):
        return f"Binary content: {len(contents[0]):,} bytes before, {len(contents[1]):,} after."
    before, after = (redact_secrets(content.decode(errors="replace")).splitlines() for content in contents)
    lines = list(unified_diff(before, after, n=2, lineterm=""))[2:]
    return "\n".join(
        fill(
            line,
            width,
            subsequent_indent=f"{line[0]}  ↪ ",
            expand_tabs=False,
            drop_whitespace=False,
            replace_whitespace=False,
            break_on_hyphens=False,
        )
        for line in lines
    )
