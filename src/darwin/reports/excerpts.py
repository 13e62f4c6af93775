"""Selects the quotes and conversation excerpts that the report shows as evidence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from darwin.changes.lessons import Lesson
from darwin.harvest.findings import get_error_message
from darwin.signals.records import Output, Signal
from darwin.utils.text import format_code_span, format_line
from darwin.utils.words import get_stems

_SPEAKER_LABELS = {"owner": "You", "agent": "Agent", "tool": "Error", "sender": "Other person"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。!?])|\n+")
_MAX_TURN_LENGTH = 260
_MAX_QUOTE_LENGTH = 150
_MAX_EXCERPTS = 3


class Turn(NamedTuple):
    speaker: str
    text: str
    is_cited: bool = False


class Excerpt(NamedTuple):
    signal: Signal
    turns: list[Turn]


class Symptom(NamedTuple):
    description: str
    quotes: Sequence[str] = ()


def select_excerpts(evidence: Sequence[Signal]) -> list[Excerpt]:
    """Return one excerpt for each of a few tasks: instructions first, then the latest that have a case."""
    by_task: dict[str, Signal] = {}
    for signal in sorted(evidence, key=lambda signal: (signal.kind != "instruction", not signal.case, -signal.time)):
        by_task.setdefault(signal.task, signal)
    return [Excerpt(signal, _list_turns(signal)) for signal in list(by_task.values())[:_MAX_EXCERPTS]]


def _get_speaker(signal: Signal) -> str:
    """A provider's or a job's error is a note, which has the default speaker."""
    return "tool" if signal.kind == "tool_failure" and not signal.is_from_log else signal.by


def _list_turns(signal: Signal) -> list[Turn]:
    speaker = _get_speaker(signal)
    label = "Log" if signal.is_from_log else _SPEAKER_LABELS.get(speaker, "Automation")
    turns = [Turn(label, signal.text, is_cited=True)]
    if case := signal.case:
        request = Turn(_SPEAKER_LABELS.get(case.asked_by, "Automation"), case.request)
        if speaker == "agent":
            turns = [request, *turns]
        elif speaker == "tool":
            turns = [request, _summarize_output("Call", case.output), *turns]
        elif signal.text == case.request:
            turns.append(_summarize_output("Agent", case.output))
        else:
            turns = [request, _summarize_output("Agent", case.output), *turns]
        if case.rewrite:
            turns.append(_summarize_output("Then", case.rewrite))
    return [turn._replace(text=format_line(turn.text, _MAX_TURN_LENGTH)) for turn in turns if turn.text.strip()]


def _summarize_output(speaker: str, output: Output) -> Turn:
    return Turn(speaker, output.text or "; ".join(call.text for call in output.calls))


def describe_symptom(lesson: Lesson) -> Symptom:
    """Say what happened, and quote the evidence that has the most words in common with `lesson`."""
    stems = get_stems(f"{lesson.name.replace('-', ' ')} {lesson.full_text}")

    def score_quote(text: str) -> float:
        return len(get_stems(text) & stems) / math.sqrt(max(len(text), _MAX_QUOTE_LENGTH / 2))

    # The agent's own lines are often cited only as the fix, so they count half.
    weights = Counter[str]()
    for speaker, _ in sorted({(_get_speaker(signal), signal.task) for signal in lesson.evidence}):
        weights[speaker] += 1 if speaker == "agent" else 2
    signals = [signal for signal in lesson.evidence if _get_speaker(signal) == weights.most_common(1)[0][0]]
    quotes_by_task: dict[str, str] = {}
    for signal in signals:
        quotes = [format_line(quote, _MAX_QUOTE_LENGTH) for quote in _list_quotes(lesson, signal)]
        quotes_by_task[signal.task] = max([*quotes, quotes_by_task.get(signal.task, "")], key=score_quote)
    first, *others = sorted(quotes_by_task.values(), key=score_quote, reverse=True)
    distinct = [quote for quote in others if score_quote(quote) and quote[:20] != first[:20]]
    is_short = distinct and len(first + distinct[0]) <= 1.5 * _MAX_QUOTE_LENGTH
    if lesson.problem:
        return Symptom(lesson.problem, [first])
    return Symptom(_describe_signals(lesson, signals), [first, distinct[0]] if is_short else [first])


def _list_quotes(lesson: Lesson, signal: Signal) -> list[str]:
    """Return the passages of `signal` that can stand for it."""
    if _get_speaker(signal) == "tool":
        message = get_error_message(signal.text)
        # A long error often ends with its cause.
        tails = (f"… {message[match.end() :]}" for match in re.finditer(": ", message[:1000]))
        return [message, *tails] if len(message) > _MAX_QUOTE_LENGTH else [message]
    # A request for a job names it at the start.
    return _SENTENCE_END.split(signal.text.strip())[: 1 if lesson.kind == "new_skill" else None]


def _describe_signals(lesson: Lesson, signals: list[Signal]) -> str:
    if all(signal.is_from_log for signal in signals):
        return "The agent's logs record it:"
    match _get_speaker(signals[0]):
        case "tool":
            tools = Counter(call.tool for signal in signals if signal.case for call in signal.case.output.calls[:1])
            return f"Calls of {format_code_span(tools.most_common(1)[0][0])} failed:" if tools else "It failed with:"
        case "agent" if all(signal.kind == "success" for signal in signals):
            return "The agent ran:"
        case "agent":
            return "The agent wrote:"
        case "owner" if lesson.task_count == 1:
            return "You gave a standing instruction:"
        case "owner" if lesson.kind == "new_skill":
            return "You keep requesting this job:"
        case "owner":
            return "You had to tell the agent repeatedly:"
    return "The agent received:"
