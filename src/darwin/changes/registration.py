"""Records a promotion in its workspace's learnings logs, where agents read it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from darwin.changes.destinations import list_destination_logs, require_destinations
from darwin.changes.files import Edit, read_optional_bytes
from darwin.changes.journal import apply_change
from darwin.changes.log_writer import (
    add_to_gitignore,
    encode_entry,
    escape_log_line,
    format_log_time,
    generate_entry_id,
    plan_gitignore,
    read_log_entries,
    set_entry_status,
    update_entry_status,
)
from darwin.changes.proposals import Proposal
from darwin.changes.repository.journal import list_active_changes
from darwin.errors import DarwinError
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.skills.learnings.entries import LogEntry
from darwin.utils.text import format_line

_TIME_PLACEHOLDER = "‹time›"
_ENTRY_TEMPLATE = """\
## [{id}] best_practice

**Logged**: {now}
**Priority**: medium
**Status**: promoted

### Summary
Darwin created the skill {name}. {trigger}, load it first.

### Metadata
- Source: darwin
- Harvest: {harvest}
- Agent: {agent}
- Outcome: {outcome}
- Pass rate: {rate}
"""


def register_skill(context: Context, proposal: Proposal, verdict: Verdict) -> None:
    with get_lock(context.settings, "changes"):
        if list_active_changes(context, proposal.name)[-1].purpose == "register":
            return  # A previous attempt registered it.
        logs = _list_registration_logs(context.settings, proposal, {})
        for log in logs:  # First, since a retry after the journalled change returns early.
            add_to_gitignore(log, is_new=False)
        edits = [_plan_log_entry(log, read_optional_bytes(log), proposal, verdict) for log in logs]
        apply_change(context, proposal.name, "register", edits)


def plan_log_updates(settings: Settings, proposal: Proposal, edits: Sequence[Edit]) -> list[Edit]:
    """Return what `mark_entries_promoted` and `register_skill` would write after `edits`, with placeholders."""
    contents = {edit.path: edit.after for edit in edits}
    updates: list[Edit] = []

    def read_planned_bytes(path: Path) -> bytes | None:
        return (contents | {update.path: update.after for update in updates}).get(path) or read_optional_bytes(path)

    main_file = next((path for path in contents if path.name == "SKILL.md"), next(iter(contents), Path()))
    resolution = _build_resolution(proposal, main_file) | {"Resolved": _TIME_PLACEHOLDER}
    for entry in _iter_cited_entries(proposal):
        with suppress(DarwinError):
            before = read_planned_bytes(log := Path(entry.path))
            updates.append(Edit(log, before, update_entry_status(before or b"", entry, "promoted", resolution)))
    for log in _list_registration_logs(settings, proposal, contents) if proposal.kind == "new_skill" else []:
        with suppress(DarwinError):  # The skill goes live without its entry.
            updates += plan_gitignore(log, is_new=False)
            updates.append(_plan_log_entry(log, read_planned_bytes(log), proposal, None))
    return updates


def _list_registration_logs(settings: Settings, proposal: Proposal, planned: Mapping[Path, object]) -> list[Path]:
    """Return each destination's LEARNINGS.md, which may be among the `planned` files in the workspace's root."""
    logs = {list_destination_logs(destination)[1] for destination in require_destinations(settings, proposal)}
    root_logs = {path.parent: path for path in planned if path.name.lower() == "learnings.md"}
    return sorted(log if log.exists() else root_logs.get(log.parent.parent, log) for log in logs)


def _plan_log_entry(log: Path, before: bytes | None, proposal: Proposal, verdict: Verdict | None) -> Edit:
    """Without a `verdict`, the values that only the build determines are placeholders."""
    content = before or b""
    entry_id = generate_entry_id(content, "LRN")
    entry = _ENTRY_TEMPLATE.format(
        id=entry_id,
        now=format_log_time() if verdict else _TIME_PLACEHOLDER,
        name=proposal.name,
        trigger=escape_log_line(proposal.trigger),
        harvest=proposal.harvest or "none",
        agent=format_line(proposal.agent),
        outcome=verdict.outcome if verdict else "‹outcome›",
        rate=_format_pass_rate(verdict) if verdict else "‹pass rate›",
    )
    added = encode_entry(log, content, entry_id, entry)
    return Edit(log, before, content + (added if verdict else added.replace(entry_id.encode(), "LRN-‹id›".encode())))


def _format_pass_rate(verdict: Verdict) -> str:
    method = "in a trial" if verdict.trial and not verdict.trial.is_invalid else "of its checks, in a backtest"
    return "not measured" if verdict.pass_rate is None else f"{verdict.pass_rate:.0%} ({method})"


def mark_entries_promoted(settings: Settings, proposal: Proposal, file: Path) -> None:
    """Mark the log entries that `proposal` cites as promoted. A missing or unwritable entry is skipped."""
    for entry in _iter_cited_entries(proposal):
        with suppress(DarwinError):
            set_entry_status(settings, entry, "promoted", _build_resolution(proposal, file))


def reset_promoted_entries(settings: Settings, proposal: Proposal) -> None:
    """Set to pending the entries that were marked as promoted for `proposal`, which has been undone."""
    for entry in _iter_cited_entries(proposal):
        if entry.status == "promoted":
            with suppress(DarwinError):
                set_entry_status(settings, entry, "pending", None)


def _build_resolution(proposal: Proposal, file: Path) -> dict[str, str]:
    return {"Promoted": f"{file.name}, as the rule {proposal.name}"}


def _iter_cited_entries(proposal: Proposal) -> Iterator[LogEntry]:
    for cited in proposal.log_evidence:
        with suppress(DarwinError):
            entries = read_log_entries(Path(cited.path))
            yield from (entry for entry in entries if (entry.id, entry.summary[:300]) == (cited.session, cited.quote))
