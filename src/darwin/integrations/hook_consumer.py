"""Processes the queued hook events into log entries, drafts and proposals."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from darwin.errors import DarwinError
from darwin.harnesses import find_existing_workspace
from darwin.harnesses.directories import build_coding_conversation
from darwin.harvest.collection import collect_sources
from darwin.harvest.drafts.extraction import extract_report_draft, extract_session_drafts
from darwin.harvest.drafts.provenance import trace_submissions
from darwin.harvest.drafts.writing import list_candidates, write_candidates
from darwin.harvest.log_rules import propose_log_rules
from darwin.harvest.log_skills import propose_log_skills
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.harvest.signal_log import log_signals
from darwin.integrations.hook_queue import HookEvent, claim_hook_events
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.signals.loader import LoadedConversation, iter_conversations
from darwin.signals.repository import FULL_SCOPE, StoredConversation, list_conversations
from darwin.signals.tasks import split_exchanges
from darwin.transcripts.events import create_call_event, create_result_event, message
from darwin.utils.hashing import hash_session_id
from darwin.utils.records import Record


class LearnResult(Record, frozen=True):
    notes: int = 0
    """The number of hook events processed."""
    entries: list[str] = []
    drafts: list[str] = []
    """The names of the drafts that were created or updated."""
    candidates: list[str] = []
    """The names of the new or repeated tasks from which no skill has been written yet."""
    proposals: list[str] = []
    promoted: list[str] = []
    archived: list[str] = []
    notices: list[str] = []


def drain_hook_queue(context: Context) -> LearnResult:
    """Process and delete every queued event. Events of excluded or forgotten sessions are only deleted."""
    with get_lock(context.settings, "drafts"):
        events = claim_hook_events(context.settings)
        result = _process_events(context, _drop_excluded_events(context, events))
        for event in events:
            if event.file:
                event.file.unlink()
    return result


def write_skills(context: Context, result: LearnResult) -> LearnResult:
    """Return `result` with the skills that the model wrote from the logs and the candidates."""
    logged, written = propose_log_skills(context), write_candidates(context)
    remaining = {candidate.name for candidate in list_candidates(context)}
    update = {
        "drafts": result.drafts + written.drafts,
        "candidates": [name for name in result.candidates if name in remaining],
        "proposals": result.proposals + logged.proposals + written.proposals,
        "notices": result.notices + logged.notices + written.notices,
    }
    return result.model_copy(update=update)


def _drop_excluded_events(context: Context, events: list[HookEvent]) -> list[HookEvent]:
    policy = RetentionPolicy(context)
    for event in events:
        if event.session:
            policy.exclude_session(event.session, [event.cwd])
    return [
        event
        for event in events
        if not policy.is_location_excluded(event.cwd)
        if event.session not in policy.forgotten and not policy.is_session_excluded(event.session)
    ]


def _process_events(context: Context, events: list[HookEvent]) -> LearnResult:
    entry_ids, notices, extractions, workspaces = [], [], [], set[Path]()
    for session in filter(None, _load_sessions(context, events)):
        try:
            for loaded in session:
                entry_ids += log_signals(context, loaded)
                trace_submissions(context, loaded)
                if workspace := find_existing_workspace(loaded.conversation.workspace):
                    workspaces.add(workspace)
        except DarwinError as error:  # One unwritable workspace must not block the others.
            notices.append(str(error))
        extractions += extract_session_drafts(context, session)
    for event in events:
        if event.report and event.cwd:
            extractions.append(extract_report_draft(context, event.report, event.summary, event.session, event.cwd))
    notices += [extraction.reason for extraction in extractions if extraction.is_news]
    recorded = {item.skill_name: item.is_candidate for item in extractions if item.action != "skip"}
    return LearnResult(
        notes=len(events),
        entries=entry_ids,
        drafts=[name for name, is_candidate in recorded.items() if not is_candidate],
        candidates=[name for name, is_candidate in recorded.items() if is_candidate],
        proposals=[proposal.name for path in sorted(workspaces) for proposal in propose_log_rules(context, path)],
        notices=list(dict.fromkeys(notices)),
    )


def _load_sessions(context: Context, events: list[HookEvent]) -> Iterator[list[LoadedConversation]]:
    """Yield the conversations of one session at a time, because a subagent's work belongs to its parent's task."""
    home = context.settings.home
    paths = {path for event in events for path in (event.transcript_path, event.agent_transcript_path)}
    if files := sorted(path for path in paths if Path(path).is_file()):
        collect_sources(context, files, "all")
        session_hashes = {event.session for event in events}
        # An event covers its whole transcript, unless it names one session in a database.
        whole_files = {
            str(Path(event.transcript_path).resolve())
            for event in events
            if event.transcript_path and (not event.session or event.transcript_path.endswith(".jsonl"))
        }
        by_session = defaultdict(list)
        for stored in list_conversations(context.ledger, FULL_SCOPE):
            if stored.present and (hash_session_id(stored.session) in session_hashes or stored.path in whole_files):
                by_session[stored.session].append(stored)
        for session in by_session.values():
            yield list(iter_conversations(session, home))
    for event in events:
        if (event.prompt or event.error) and event.cwd and home not in Path(event.cwd).parents:
            yield [_build_conversation(event)]


def _build_conversation(event: HookEvent) -> LoadedConversation:
    """Return a conversation for an event without a transcript: a placeholder reply, then the prompt or failed call."""
    events = [message(event.session or event.file, 0, None, "agent", "…")]
    if event.error:
        arguments = {"command": event.command} if event.command else {}
        events.append(create_call_event(event.file, 0, event.time, event.tool or "tool", "1", arguments))
        events.append(create_result_event(event.file, 0, event.time, "1", event.error, "failed"))
    else:
        events.append(message(event.file, 0, event.time, "owner", event.prompt))
    conversation = build_coding_conversation(event.harness or "claude-code", event.session, event.cwd, events)
    identity = conversation.harness, conversation.agent, conversation.workspace
    stored = StoredConversation(0, "", event.session, "", *identity, event.time, "", False, "", "")
    return LoadedConversation(stored, conversation, split_exchanges(conversation))
