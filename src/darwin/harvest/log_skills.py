"""Has the skill writer turn a procedure that recurs in `.learnings` into a proposal."""

from pathlib import Path

from darwin.changes.destinations import infer_target
from darwin.changes.repository import list_proposals
from darwin.errors import DarwinError, ModelUnavailableError
from darwin.harvest.drafts.writing import WritingResult, get_daily_job
from darwin.harvest.log_rules import (
    PROCEDURE_KEY_PREFIX,
    build_log_evidence,
    describe_entries,
    get_procedure_text,
    is_new_evidence,
    list_recurring_groups,
)
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.harvest.writer import save_written_skill, write_skill
from darwin.harvest.writer.request import SkillRequest
from darwin.ledger.cache import CacheEntry, list_cache_keys, read_cache, write_cache
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.signals.records import Signal, build_note_signal
from darwin.skills.learnings.entries import LogEntry
from darwin.skills.learnings.notes import build_entry_note
from darwin.transcripts.events import Conversation
from darwin.utils.identifiers import compute_short_id


def propose_log_skills(context: Context) -> WritingResult:
    """Propose a skill for each new procedure in the workspaces that `propose_log_rules` recorded."""
    result, ledger, policy = WritingResult(), context.ledger, RetentionPolicy(context)
    recorded = list_cache_keys(ledger, [""], PROCEDURE_KEY_PREFIX) if context.settings.model else []
    workspaces = [Path(path) for path in recorded if not policy.is_location_excluded(path)]
    with get_lock(context.settings, "writing"):
        for workspace, group in ((path, group) for path in workspaces for group in list_recurring_groups(path)):
            entry_ids = {entry.evidence_id for entry in group}
            key = f"declined {compute_short_id(context.settings.model, *sorted(entry_ids))}"
            is_new = is_new_evidence(entry_ids, list_proposals(ledger)) and not read_cache(ledger, [key])
            if is_new and get_procedure_text(group) and (job := get_daily_job(context)):
                try:
                    result.proposals.append(_propose_skill(context, workspace, group, job))
                except DarwinError as error:
                    result.notices.append(f"{group[-1].id}: {error}")
                    if isinstance(error, ModelUnavailableError):
                        break
                    write_cache(ledger, [CacheEntry(key, "", "")])
    return result


def _propose_skill(context: Context, workspace: Path, group: list[LogEntry], job: str) -> str:
    signals = [_build_signal(workspace, entry) for entry in group]
    request = SkillRequest("lesson", get_procedure_text(group), [infer_target(context, workspace)], signals)
    proposal = write_skill(context, request, job)
    # Promotion marks the entries that a proposal cites in this form.
    proposal.evidence, proposal.value = list(map(build_log_evidence, group)), describe_entries(group)
    with get_lock(context.settings, "proposals"):
        return save_written_skill(context, request, proposal).name


def _build_signal(workspace: Path, entry: LogEntry) -> Signal:
    log = Conversation(Path(entry.path).name, "", workspace.name, str(workspace), [], [])
    return build_note_signal(build_entry_note(entry), log, 0).model_copy(update={"path": entry.path})
