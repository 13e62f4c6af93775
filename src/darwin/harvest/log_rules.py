"""Turns `.learnings` entries into rules: proposes the recurring ones, and promotes one that the owner names."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from darwin.changes.destinations import infer_target, list_workspaces, select_rule_file
from darwin.changes.drift import find_drift, reinstall_proposal
from darwin.changes.duplicates import is_same_rule
from darwin.changes.log_entry_writer import find_repeated_entries
from darwin.changes.log_writer import list_workspace_entries
from darwin.changes.manual import approve_and_build
from darwin.changes.proposals import LOG_ENTRY_KIND, Evidence, Proposal, Rule, RuleProposal
from darwin.changes.repository import list_proposals, save_with_unique_name
from darwin.changes.repository.journal import list_changes
from darwin.changes.results import ChangeResult, get_proposal_result
from darwin.errors import DarwinError, InputError
from darwin.ledger.cache import CacheEntry, write_cache
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.rules.parser import iter_rule_sentences
from darwin.signals.procedures import MIN_PROCEDURE_STEPS
from darwin.skills.learnings import get_log_workspace
from darwin.skills.learnings.entries import LogEntry, strip_tags
from darwin.skills.safety import find_hazards
from darwin.utils.files import read_text
from darwin.utils.identifiers import compute_short_id, derive_rule_name
from darwin.utils.text import format_count, format_line

_MEMORY_FILES = ("SOUL.md", "AGENTS.md", "CLAUDE.md", "TOOLS.md")
_MIN_ENTRY_COUNT = 3
_MIN_TASK_COUNT = 2
_WINDOW_DAYS = 30
_MAX_RULE_LENGTH = 240
_MAX_PROMOTED_RULE_LENGTH = 1000
_METADATA_LINE = re.compile(r"(?i)\s*-{3,}\s*$|[-*\s]*(?:logged|priority|status|area|source|tags|see also)\**:")
PROCEDURE_KEY_PREFIX = "logged procedure in "
_STEP_NUMBER = re.compile(r"(?<!\S)\d\d?[.)] ")
_TONE_WORD = re.compile(
    r"\b(?:tone|voice|polite\w*|apolog\w*|concise|brief\w*|terse|verbose|emoji|jokes?|flatter\w*|honest\w*|hedg\w*"
    r"|friendly|formal|chatty|sycophan\w*|filler|disclaimers?)\b",
    re.IGNORECASE,
)


def propose_log_rules(context: Context, workspace: Path) -> list[Proposal]:
    """File a proposal for each group of repeated entries in the workspace's logs, and return the new proposals.

    With a model, a procedure is left to `propose_log_skills`, which takes too long for an agent's command.
    """
    proposals = []
    for group in list_recurring_groups(workspace):
        if context.settings.model and get_procedure_text(group):
            write_cache(context.ledger, [CacheEntry(f"{PROCEDURE_KEY_PREFIX}{workspace}", "", "")])
        else:
            proposals += _file_new_proposal(context, workspace, group)
    return proposals


def list_recurring_groups(workspace: Path) -> Iterator[list[LogEntry]]:
    start_time = time.time() - _WINDOW_DAYS * 86400
    for name in ("LEARNINGS.md", "ERRORS.md"):
        try:
            entries = list_workspace_entries(workspace, name)
        except InputError:
            continue  # A scan reports the error.
        recent = [entry for entry in entries if entry.is_open and entry.time and entry.time >= start_time]
        while len(recent) >= _MIN_ENTRY_COUNT:
            last = recent.pop()
            group = [*find_repeated_entries(last.summary, last.fields.get("pattern-key", ""), recent), last]
            recent = [entry for entry in recent if entry not in group]
            if len(group) >= _MIN_ENTRY_COUNT and _count_tasks(group) >= _MIN_TASK_COUNT:
                yield group


def _count_tasks(group: list[LogEntry]) -> int:
    return len({entry.fields.get("task", entry.id) for entry in group})


def get_procedure_text(group: list[LogEntry]) -> str:
    """Return the latest action that lists several steps or is too long for a rule, or an empty string."""
    for entry in (entry for entry in reversed(group) if not entry.fields.get("event")):
        text = _get_rule_text(entry)
        if len(text) > _MAX_RULE_LENGTH or len(_STEP_NUMBER.findall(text)) >= MIN_PROCEDURE_STEPS:
            return text if text == _join_summary(entry) else f"{_join_summary(entry)}\n{text}"
    return ""


def _get_rule_text(entry: LogEntry) -> str:
    """Return the suggested action or else the summary, unless a hook wrote that: it then only describes an event."""
    return _join_lines(entry.action_lines) or ("" if entry.fields.get("event") else _join_summary(entry))


def _join_summary(entry: LogEntry) -> str:
    return _join_lines(entry.summary_lines or (entry.summary,))


def _join_lines(lines: tuple[str, ...]) -> str:
    """Return `lines` as one line. List items are separated by semicolons, unless they end in punctuation."""
    text = "\n".join(line.strip() for line in lines if not _METADATA_LINE.match(line))
    text = re.sub(r"(?<![.;:!?,])\n(?=[-*+] |\d+[.)] )", ";\n", text)
    return " ".join(strip_tags(re.sub(r"(?m)^[-*+] ", "", text)).split())


def _file_new_proposal(context: Context, workspace: Path, group: list[LogEntry]) -> list[Proposal]:
    texts = filter(None, map(_get_rule_text, reversed(group)))
    text_counts = Counter(text for text in texts if len(text) <= _MAX_RULE_LENGTH and not any(find_hazards(text)))
    if not text_counts:
        return []
    [(text, _)] = text_counts.most_common(1)
    files = [file for name in _MEMORY_FILES if (file := workspace / name).is_file()]
    if any(is_same_rule(rule.text, text) for file in files for rule in iter_rule_sentences(read_text(file))):
        return []
    proposal = _build_proposal(context, workspace, group, text)
    with get_lock(context.settings, "proposals"):
        is_new = is_new_evidence({entry.evidence_id for entry in group}, list_proposals(context.ledger))
        return [save_with_unique_name(context.ledger, proposal)] if is_new else []


def is_new_evidence(entry_ids: set[str], others: list[Proposal]) -> bool:
    """A rejected rule is proposed again only if the entries that no proposal has cited are sufficient alone."""
    uncited_ids = entry_ids
    for other in others:
        cited_ids = {evidence.id for evidence in other.evidence}
        if other.status in ("pending", "approved", "live") and cited_ids & entry_ids:
            return False
        uncited_ids = uncited_ids - cited_ids
    return len(uncited_ids) >= _MIN_ENTRY_COUNT


def _build_proposal(
    context: Context, workspace: Path, group: list[LogEntry], text: str, file: str = ""
) -> RuleProposal:
    target, evidence = infer_target(context, workspace, memory_file=file), [*map(build_log_evidence, group)]
    is_owner_stated = all(entry.fields.get("event") and entry.kind == "learning" for entry in group)
    statement = format_line(group[-1].summary) if is_owner_stated else ""
    rule = Rule(id=derive_rule_name(text), text=text, said=statement, evidence=[item.id for item in evidence])
    return RuleProposal(
        id=compute_short_id(workspace, text, *rule.evidence),
        name=rule.id,
        kind="memory_rule",
        targets=[target],
        memory_file=file or ("SOUL.md" if _TONE_WORD.search(text) and (workspace / "SOUL.md").is_file() else ""),
        trigger="In every conversation",
        rules=[rule],
        evidence=evidence,
        value=describe_entries(group),
        cost_per_week=len(group) * 7 / _WINDOW_DAYS,
    )


def describe_entries(group: list[LogEntry]) -> str:
    return f"Logged {format_count(len(group), 'time')}, in {format_count(_count_tasks(group), 'task')}."


def build_log_evidence(entry: LogEntry) -> Evidence:
    return Evidence(
        id=entry.evidence_id,
        kind=LOG_ENTRY_KIND,
        path=entry.path,
        line=entry.summary_line,
        session=entry.id,
        task=entry.fields.get("task", entry.id),
        time=entry.time or time.time(),
        quote=entry.summary[:300],
        fix=entry.action,
    )


def promote_log_entry(context: Context, entry: LogEntry, text: str = "", file: str = "") -> ChangeResult:
    """Make `entry` a rule, approved by this call and validated like any other. `text` and `file` are overrides."""
    workspace = get_log_workspace(Path(entry.path))
    file = _resolve_memory_file(file) if file else ""
    ledger = context.ledger
    earlier = [
        proposal
        for proposal in list_proposals(ledger)
        if any(evidence.id == entry.evidence_id for evidence in proposal.log_evidence)
    ]
    if entry.status.startswith("promoted"):
        live = next((other for other in earlier if other.status == "live"), None)
        if live and find_drift(context.ledger, live, list_changes(context)):
            reinstall_proposal(context, live)
            return get_proposal_result(context, live.name)
        if live or not any(other.status == "undone" for other in earlier):
            raise DarwinError(f"{entry.id} is already promoted.")
    rule = text.strip() or _get_rule_text(entry) or _join_summary(entry)
    if not rule:
        raise InputError(f'{entry.id} has no text for a rule. Specify it with --rule "…"')
    if len(rule) > _MAX_PROMOTED_RULE_LENGTH:
        raise InputError(f'{entry.id} exceeds {_MAX_PROMOTED_RULE_LENGTH:,} characters. Shorten it with --rule "…"')
    proposal = _build_proposal(context, workspace, [entry], rule, file)
    for harness, _ in list_workspaces(proposal):
        if file and (loaded_file := select_rule_file(proposal, harness, workspace)) != file:
            raise InputError(
                f"{harness.name} does not load {workspace / file}. Without --to, it goes to {loaded_file}."
            )
    # An earlier attempt that could not be built is replaced.
    failed_ids = (
        other.id for other in earlier if other.status == "pending" and other.detail and len(other.evidence) == 1
    )
    proposal.id = next(failed_ids, compute_short_id(proposal.id, time.time()))
    proposal.rules[0].said = rule  # Promoting it makes it owner-stated.
    with get_lock(context.settings, "proposals"):
        saved = save_with_unique_name(ledger, proposal)
    return approve_and_build(context, saved, "command")


def _resolve_memory_file(name: str) -> str:
    """Match `name` case-insensitively, with or without its extension."""
    for file in _MEMORY_FILES:
        if name.lower().removesuffix(".md") == file.lower().removesuffix(".md"):
            return file
    raise InputError(f"--to must be one of {', '.join(_MEMORY_FILES)}.")
