"""Extracts a lesson from a `.learnings` entry that recurs and that states an action."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from darwin.changes.lessons import MIN_TASK_COUNT, Lesson, count_tasks
from darwin.harvest.code_extractors.evidence import REQUIRED_TASK_COUNT
from darwin.harvest.occurrences import group_signals
from darwin.signals.records import Signal
from darwin.skills.learnings.entries import strip_tags
from darwin.skills.learnings.notes import get_suggested_action
from darwin.transcripts.commands import find_command_risks
from darwin.transcripts.log_files import get_log_kind
from darwin.utils.identifiers import compute_short_id, derive_rule_name
from darwin.utils.words import compute_jaccard, get_stems, is_negative

_MAX_RULE_LENGTH = 240
_MIN_WORD_OVERLAP = 0.6
# A practice to follow. "Install X" and "Investigate Y" are one-off repairs.
_STATES_PRACTICE = re.compile(
    r"(?:(?:when(?:ever)?|before|after|if|for|in) [^,]+, )?"
    r"(?:always|never|don['’]t|do not|avoid|prefer|use|run|pass|quote|check|verify|read|ask|keep|confirm|call) \S"
    r"|(?:immer|nie|niemals|verwende|nutze|benutze|prüfe) |.*\b(?:immer|niemals|verwenden|nutzen|benutzen|prüfen)\b"
    r"|.*(?:必ず|常に|使う|使用する|使わない|確認する|务必|必须|不要|优先|先用|使用|改用)",
    re.IGNORECASE,
)
_WEAKENS_SAFEGUARD = re.compile(r"(?i)escalat|elevated|bypass|disabl|sandbox|绕过|禁用")


def extract_log_entries(signals: list[Signal]) -> Iterator[Lesson]:
    entries = (
        signal
        for signal in signals
        if signal.is_from_log and signal.kind != "violation" and _is_lesson_log(signal.path)
    )
    for workspace, own_entries in group_signals(entries, lambda signal: signal.workspace).items():
        for evidence in _group_repeats(own_entries):
            if len(evidence) < REQUIRED_TASK_COUNT or count_tasks(evidence) < MIN_TASK_COUNT:
                continue
            if not (actions := Counter(filter(None, map(_get_action, reversed(evidence))))):
                continue
            text = actions.most_common(1)[0][0]
            name = derive_rule_name(text)
            yield Lesson(
                id=compute_short_id("log-entry", workspace, evidence[0].cause or _get_summary(evidence[0])),
                name=name,
                kind="memory_rule",
                text=text,
                topic="logged-lessons" if name.startswith("rule-") else name,
                origin="code",
                evidence=evidence,
            )


def _is_lesson_log(path: str) -> bool:
    return get_log_kind(Path(path)) in ("error", "learning")


def _get_summary(entry: Signal) -> str:
    return strip_tags(entry.text.partition("\n")[0])


def _get_action(entry: Signal) -> str:
    """Return the suggested action, or else the summary, if it can be a rule as it is written."""
    text = strip_tags(get_suggested_action(entry.text)) or _get_summary(entry)
    is_complete = len(text) <= _MAX_RULE_LENGTH and not text.endswith((":", "：", "?", "？")) and "[…]" not in text
    is_unsafe = (find_command_risks(text) or _WEAKENS_SAFEGUARD.search(text)) and not re.match(
        "(?i)never|do not|don't|avoid", text
    )
    return text if is_complete and _STATES_PRACTICE.match(text) and not is_unsafe else ""


def _group_repeats(entries: list[Signal]) -> list[list[Signal]]:
    """Group by `Pattern-Key` where both entries have one, and otherwise by the words of the summary."""
    summary_stems = {entry.id: get_stems(_get_summary(entry)) for entry in entries}

    def is_repeat(first: Signal, entry: Signal) -> bool:
        if first.cause and entry.cause:
            return first.cause == entry.cause
        one, other = summary_stems[first.id], summary_stems[entry.id]
        is_similar = len(one & other) >= 2 and compute_jaccard(one, other) >= _MIN_WORD_OVERLAP
        return is_similar and is_negative(_get_summary(first)) == is_negative(_get_summary(entry))

    groups: list[list[Signal]] = []
    for entry in entries:
        if group := next((group for group in groups if is_repeat(group[0], entry)), None):
            group.append(entry)
        else:
            groups.append([entry])
    return groups
