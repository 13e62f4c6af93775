"""The prompts of `darwin review`."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from darwin.cli.console import print_markdown, print_text, resolve_directory
from darwin.errors import DarwinError, InputError

if TYPE_CHECKING:
    from darwin.changes.proposals import Proposal
    from darwin.ledger.context import Context

log = logging.getLogger(__name__)


def print_proposal(context: Context, proposal: Proposal, max_quotes: int = 5, position: str = "") -> None:
    from darwin.changes.preview import preview_proposal
    from darwin.reports.renderer import render_proposal

    preview = preview_proposal(context, proposal)
    # A terminal shows the end of the output, so the diff goes next to the prompt.
    body = render_proposal(context.settings, proposal, max_quotes, preview=preview, evidence_first=True)
    (print_markdown if sys.stdout.isatty() else print_text)(f"## {proposal.name}{position}\n\n{body}")


def prompt_for_decision(context: Context, proposal: Proposal, position: str) -> bool:
    """Show `proposal`, again after each change to it, until the owner decides. Return False if they quit."""
    from rich.prompt import Prompt

    from darwin.changes.editing import list_droppable_rules, redirect_proposal
    from darwin.changes.preview import is_workspace_missing
    from darwin.changes.repository import record_decision
    from darwin.cli.approval import record_approval

    shown_digest = ""
    while True:
        if proposal.digest != shown_digest:
            print_proposal(context, proposal, 3, position)
            shown_digest = proposal.digest
        choices = ["approve", "edit", *(["drop"] if list_droppable_rules(proposal) else []), "reject", "defer", "quit"]
        answer = Prompt.ask(proposal.name, choices=choices, default="defer", case_sensitive=False)
        try:
            if answer == "edit":
                proposal = edit_in_editor(context, proposal)
            elif answer == "drop":
                proposal = _prompt_to_drop_rules(context, proposal)
            elif answer == "approve" and is_workspace_missing(context, proposal):
                if directory := Prompt.ask("Its workspace does not exist. Directory to use instead", default=""):
                    proposal = redirect_proposal(context, proposal, resolve_directory(Path(directory)))
            else:
                if answer == "approve":
                    record_approval(context, proposal)
                elif answer == "reject":
                    reason = Prompt.ask("Reason, for later harvests", default="")
                    record_decision(context.ledger, proposal.id, proposal.digest, "reject", "command", reason)
                return answer != "quit"
        except DarwinError as error:
            log.warning("%s", error)


def _prompt_to_drop_rules(context: Context, proposal: Proposal) -> Proposal:
    from rich.prompt import Prompt

    from darwin.changes.editing import drop_rules

    rules = {str(number): rule for number, rule in enumerate(proposal.rules, 1)}
    for number, rule in rules.items():
        print_text(f"  {number}. {rule.text}")
    numbers = Prompt.ask("Numbers of the rules to drop", default="").replace(",", " ").split()
    if unknown := [number for number in numbers if number not in rules]:
        raise InputError(f"There is no rule {unknown[0]}.")
    return drop_rules(context, proposal, {rules[number].id for number in numbers}) if numbers else proposal


def edit_in_editor(context: Context, proposal: Proposal) -> Proposal:
    """Open the text in $VISUAL or $EDITOR, and save the edit. On a terminal, an invalid edit can be opened again."""
    import os
    import shlex
    import subprocess
    from tempfile import TemporaryDirectory

    from rich.console import Console
    from rich.prompt import Confirm

    from darwin.changes.editing import edit_proposal, require_editable_text
    from darwin.utils.files import read_text

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory(dir=context.settings.home, prefix=".edit-") as directory:
        (file := Path(directory, f"{proposal.name}.md")).write_bytes(require_editable_text(context, proposal).encode())
        while True:
            # As in git, the variable may hold arguments. Standard output is reserved for results.
            if subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True, stdout=2).returncode:
                raise InputError(f"The editor {editor} failed, so the edit was not saved. Set EDITOR to another.")
            try:
                return edit_proposal(context, proposal, read_text(file))
            except InputError as error:
                if not (sys.stdin.isatty() and sys.stderr.isatty()):
                    raise
                log.warning("%s", error)
                if not Confirm.ask("Edit it again?", default=True, console=Console(stderr=True)):
                    raise InputError(f"{proposal.name} is unchanged.") from None
