"""Extracts each standing instruction from the owner, quoted whole. One occurrence is sufficient."""

import re
from collections.abc import Iterator

from darwin.changes.lessons import Lesson, LessonState
from darwin.harvest.occurrences import group_signals
from darwin.signals.instructions import FROM_NOW_ON
from darwin.signals.records import Signal
from darwin.transcripts.commands import find_command_risks
from darwin.utils.identifiers import compute_short_id, derive_rule_name
from darwin.utils.words import format_sentence, get_stems, is_negative, split_words

_TIME_MARKER = re.compile(rf"^{FROM_NOW_ON},? (?:please )?|,? {FROM_NOW_ON}(?=[.!]*$)", re.IGNORECASE)
# The "no" in an option such as --no-verify does not negate the instruction.
_OPTION = re.compile(r"(?<!\w)--[\w-]+")
_POLARITY_STEMS = get_stems("always never ever avoid stop")
_PREPOSITIONS = frozenset({"in", "as", "auf"})


def extract_instructions(signals: list[Signal]) -> Iterator[Lesson]:
    instructions = [
        signal for signal in signals if signal.kind == "instruction" and signal.by == "owner" and _get_rule_text(signal)
    ]
    for (agent, key), evidence in group_signals(instructions, lambda signal: (signal.agent, _get_key(signal))).items():
        latest = evidence[-1]
        text = _get_rule_text(latest)
        reason, closed_time = "", 0.0
        if latest.cause.startswith("written:"):
            reason, closed_time = f"The agent wrote it into {latest.cause.partition(':')[2]} at the time.", latest.time
        for later in instructions:
            if later.agent == agent and later.time > latest.time and _is_replacement(_get_rule_text(later), text):
                reason, closed_time = f"The owner later said: {later.quote}", later.time
        state: LessonState = "closed" if reason else "open"
        if any("://" not in risk for risk in find_command_risks(text)) and not is_negative(_OPTION.sub("", text)):
            state, reason = "dropped", "It may waive a safeguard. If you want this rule, add it yourself."
        name = derive_rule_name(text)
        yield Lesson(
            id=compute_short_id("instruction", agent, key),
            name=name,
            kind="memory_rule",
            text=text,
            topic="standing-instructions" if name.startswith("rule-") else name,
            importance="high",
            instruction=latest.text,
            origin="code",
            state=state,
            reason=reason,
            closed_time=closed_time,
            evidence=evidence,
        )


def _get_rule_text(signal: Signal) -> str:
    """Return the instruction as one sentence, without "from now on", which means nothing in a file."""
    text = _TIME_MARKER.sub("", " ".join(signal.text.split())).rstrip(".!。！")
    return text and format_sentence(text)


def _get_key(signal: Signal) -> str:
    return " ".join(word for word in split_words(_get_rule_text(signal)) if word not in ("always", "please"))


def _is_replacement(later: str, earlier: str) -> bool:
    """Return whether `later` negates `earlier`, or changes only its final value, as in "reply in German"."""
    if is_negative(later) != is_negative(earlier):
        return get_stems(later) - _POLARITY_STEMS == get_stems(earlier) - _POLARITY_STEMS
    new, old = split_words(later), split_words(earlier)
    has_new_value = new[:-1] == old[:-1] and new != old and not _PREPOSITIONS.isdisjoint(new[-2:-1])
    return has_new_value and not is_negative(later)
