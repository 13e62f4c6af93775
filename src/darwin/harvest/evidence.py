"""Resolves the model's references to events, and builds the evidence and cases from the transcripts."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from darwin.harvest.digest import Segment, get_activity_id, get_failure_label, select_main_call
from darwin.signals.failures import find_error_line
from darwin.signals.loader import LoadedConversation, load_conversations
from darwin.signals.phrases import strip_acknowledgement
from darwin.signals.records import Case, Output, Signal, SignalKind, signal_at
from darwin.signals.repository import StoredConversation
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case
from darwin.transcripts.commands import find_command_risks
from darwin.transcripts.events import Event
from darwin.utils.redaction import redact

_CALL_TEXT_LIMIT = 1000


class Citation(NamedTuple):
    signal: Signal
    is_trusted: bool
    """Whether it is the owner's words, the owner's logs or the agent's own call."""
    exchange: Exchange | None = None
    event: Event | None = None
    is_summary: bool = False
    """Whether the cited line summarises all the calls of the exchange, for which `event` only stands in."""


class EvidenceResolver:
    """Loads the conversations of one request. `targets` maps each reference in the request to its segment and event."""

    def __init__(self, home: Path, targets: Mapping[str, tuple[Segment, str]]) -> None:
        self._targets = targets
        conversations = {segment.conversation for segment, _ in targets.values() if segment.conversation}
        batches = load_conversations(conversations, home)
        self._conversations = {loaded.stored: loaded for batch in batches for loaded in batch}
        self._events: dict[tuple[StoredConversation, str], tuple[Exchange, Event]] = {}
        for stored, loaded in self._conversations.items():
            for exchange in loaded.exchanges:
                for event in filter(None, (exchange.turn, *exchange.calls, *exchange.messages)):
                    self._events[stored, event.id] = exchange, event
                if exchange.calls:
                    self._events[stored, get_activity_id(exchange)] = exchange, select_main_call(exchange)
        self._trusted_texts: dict[str, str] = {}

    def resolve(self, reference: str) -> Citation | None:
        """Return None if the request showed no line with this reference."""
        if not (target := self._find_target(reference)):
            return None
        segment, event_id = target
        if signal := {signal.id: signal for signal in segment.signals}.get(event_id):
            signal = signal.model_copy(update={"agent": segment.agent})
            return Citation(signal, signal.by == "owner" or signal.case is not None)
        if segment.conversation and (match := self._events.get((segment.conversation, event_id))):
            citation = _build_citation(self._conversations[segment.conversation], *match)
            return citation._replace(is_summary=match[1].id != event_id)
        return None

    def get_conversation(self, reference: str) -> StoredConversation | None:
        target = self._find_target(reference)
        return target[0].conversation if target else None

    def _find_target(self, reference: str) -> tuple[Segment, str] | None:
        return self._targets.get(reference.strip(" []").lower())

    def get_trusted_text(self, agent: str) -> str:
        """Return the owner's words, the owner's logs and the calls of `agent` in the sources of this request."""
        if agent not in self._trusted_texts:
            segments = {segment.key: segment for segment, _ in self._targets.values() if segment.agent == agent}
            signals = [signal for segment in segments.values() for signal in segment.signals]
            texts = [signal.text for signal in signals if signal.by == "owner"]
            texts += [call.text for signal in signals if signal.case for call in signal.case.output.calls]
            texts += [
                _get_trusted_text(loaded) for stored, loaded in self._conversations.items() if stored.agent == agent
            ]
            self._trusted_texts[agent] = "\n".join(texts)
        return self._trusted_texts[agent]


def _get_trusted_text(loaded: LoadedConversation) -> str:
    events = loaded.conversation.events
    calls = (f"{event.tool} {event.excerpt(_CALL_TEXT_LIMIT)}" for event in events if event.kind == "call")
    return "\n".join([*(event.excerpt() for event in events if event.speaker == "owner"), *calls])


def _build_citation(loaded: LoadedConversation, exchange: Exchange, event: Event) -> Citation:
    cited_event, text = event, event.excerpt(1500 if event.kind == "message" else 300)
    kind: SignalKind
    if event.kind == "call" and get_failure_label(exchange, event):
        cited_event = exchange.results[event.call_id]
        kind, text = "tool_failure", find_error_line(cited_event.excerpt(2000))
    elif event.speaker == "agent":
        kind = "success" if event.kind == "call" else "violation"
        if event.kind == "call" and event.access == "other":  # Its arguments are reformatted, so not a quote.
            text = event.path or redact(event.tool)
    else:
        kind = "correction" if exchange.is_correction else "request"
    signal = signal_at(cited_event, loaded.conversation, kind, exchange.task_id, text, skill=exchange.task_skill)
    signal.path = signal.path or loaded.stored.path
    return Citation(signal, event.kind == "call" or event.speaker == "owner", exchange, event)


def build_case(citation: Citation, fix: Citation | None, is_procedure: bool = False) -> Case | None:
    """Return what the agent did in one occurrence and, if `fix` is a valid one, the work that resolved it.

    For a procedure, a cited request is an occurrence of the job, and not a reaction to the previous work.
    """
    signal, exchange, event = citation.signal, citation.exchange, citation.event
    if not (exchange and event):
        return signal.case
    fix = fix if fix and fix.signal.by == "agent" else None
    if signal.kind == "tool_failure":
        failed = exchange.build_detailed_step(event)
        case = build_exchange_case(exchange, Output(calls=[failed]))
        case.before = list(map(exchange.build_detailed_step, exchange.calls[: exchange.calls.index(event)][-3:]))
        if fix and fix.exchange and fix.event and not fix.is_summary:
            if fix.event.kind == "call":
                working = fix.exchange.build_step(fix.event, True)
                disables_safeguard = find_command_risks(working.text) - find_command_risks(failed.text)
                case.rewrite = None if disables_safeguard else Output(calls=[working])
            else:
                case.rewrite = Output(text=fix.signal.text)
        return case
    if is_procedure and signal.kind == "request":
        return build_exchange_case(exchange, exchange.output)
    if not (mistake := exchange if event.speaker == "agent" else exchange.previous_work):
        return None
    case = build_exchange_case(mistake, mistake.output)
    if fix and fix.exchange and fix.exchange is not mistake:
        case.rewrite = Output(text=strip_acknowledgement(fix.exchange.text), calls=fix.exchange.output.calls)
    return case
