"""Splits a conversation into exchanges, and groups those into tasks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from darwin.signals.phrases import is_correction_text, is_feature_request, is_praise_text
from darwin.signals.records import Output, Step, is_prose_file
from darwin.transcripts.events import Conversation, Event
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text
from darwin.utils.words import compute_coverage, compute_word_overlap, get_content_words, strip_pasted_text

Intent = Literal["other", "correction", "praise", "wish"]

_SILENT_REPLIES = ("NO_REPLY", "HEARTBEAT_OK")
_MAX_ACTION_CALLS = 30
_MAX_OTHER_CALLS = 10
_MAX_DETAILED_CALLS = 5
_MAX_DETAILED_WRITES = 3
_DETAIL_LIMIT = 2000


@dataclass
class Exchange:
    """One incoming turn, and what the agent did until the next."""

    turn: Event | None
    calls: list[Event] = field(default_factory=list)
    results: dict[str, Event] = field(default_factory=dict)
    messages: list[Event] = field(default_factory=list)
    message_before_call: dict[str, Event] = field(default_factory=dict)
    """By the id of a call's event, the agent's message directly before it."""
    previous_work: Exchange | None = None
    """The latest earlier exchange with a reply or a call, which this turn may refer to."""
    task: Exchange | None = None
    """The exchange that opened the task. A correction continues a task, and any other turn opens one."""
    intent: Intent = "other"

    @property
    def is_correction(self) -> bool:
        return self.intent == "correction"

    @property
    def opening(self) -> Exchange:
        """The first exchange of its task, which may be this one."""
        return self.task or self

    @property
    def reply(self) -> Event | None:
        return self.messages[-1] if self.messages else None

    @property
    def skills(self) -> list[str]:
        """The skills that this exchange loaded."""
        return [redact(event.skill) for event in (self.turn, *self.calls) if event and event.skill]

    @property
    def task_skill(self) -> str:
        return next(iter(self.opening.skills or self.skills), "")

    @property
    def is_by_owner(self) -> bool:
        return self.turn is not None and self.turn.speaker == "owner"

    @cached_property
    def turn_text(self) -> str:
        return self.turn.excerpt(1500) if self.turn else ""

    @cached_property
    def unquoted_text(self) -> str:
        return strip_pasted_text(self.turn_text)

    @property
    def task_id(self) -> str:
        opening = self.opening
        first = opening.turn or opening.reply or opening.calls[0]
        return first.id

    @property
    def has_work(self) -> bool:
        if self.is_by_owner or not self.reply:
            return bool(self.calls or self.reply)
        return not self.reply.excerpt(100).strip().startswith(_SILENT_REPLIES)

    @property
    def output_event(self) -> Event | None:
        """The event that holds `text`: the last write to a document, or else the last reply."""
        return self._document[1] or self.reply

    @cached_property
    def text(self) -> str:
        return self._document[0] or (self.reply.excerpt() if self.reply else "")

    @cached_property
    def _document(self) -> tuple[str, Event | None]:
        writes = [call for call in self.calls if call.access == "write"]
        if writes and is_prose_file(path := writes[-1].path) and all(write.path == path for write in writes):
            document = self.previous_work.text if self.previous_work and self.is_correction else ""
            for write in writes:
                document = write.get_argument("content") or _apply_edit(document, write)
            if document:
                return document, writes[-1]
        return "", None

    @cached_property
    def output(self) -> Output:
        """The text and the latest calls. Only the last few calls and writes are detailed."""
        earlier = self.calls[:-_MAX_DETAILED_CALLS]
        action_calls = [call for call in earlier if call.access != "other"][-_MAX_ACTION_CALLS:]
        other_calls = [call for call in earlier if call.access == "other"][-_MAX_OTHER_CALLS:]
        kept_ids = set(map(id, action_calls + other_calls))
        write_ids = [id(call) for call in self.calls if call.access == "write"][-_MAX_DETAILED_WRITES:]
        kept = (call for call in earlier if id(call) in kept_ids)
        steps = [self.build_detailed_step(call) if id(call) in write_ids else self.build_step(call) for call in kept]
        steps += map(self.build_detailed_step, self.calls[-_MAX_DETAILED_CALLS:])
        return Output(text=self.text, calls=steps)

    def get_outcome(self, call: Event) -> str:
        return result.outcome if (result := self.results.get(call.call_id)) else ""

    def build_step(self, call: Event, with_result: bool = False) -> Step:
        result = self.results.get(call.call_id) if with_result else None
        result_text = result.excerpt(600) if result else ""
        return Step(tool=call.tool, access=call.access, text=call.excerpt(300), result=result_text)

    def build_detailed_step(self, call: Event) -> Step:
        """Return the step with what a replay and a judge need: its result, its written text and its parameters."""
        result = self.results.get(call.call_id)
        return Step(
            tool=call.tool,
            access=call.access,
            text=call.excerpt(_DETAIL_LIMIT),
            result=result.excerpt(_DETAIL_LIMIT) if result else "",
            content=redact(clip_text(call.get_written_text(), _DETAIL_LIMIT)),
            parameters=call.infer_parameters(),
        )


def _apply_edit(document: str, write: Event) -> str:
    old = write.get_argument("old_string", "oldText", "oldString")
    new = write.get_argument("new_string", "newText", "newString")
    return document.replace(old, new) if old and old in document else ""


def split_exchanges(conversation: Conversation) -> list[Exchange]:
    """Return the exchanges in order, each with the intent that its keywords and structure indicate."""
    exchanges = [Exchange(None)]
    previous = None
    for event in conversation.events:
        current = exchanges[-1]
        if event.kind == "call":
            current.calls.append(event)
            if previous and previous is current.reply:
                current.message_before_call[event.id] = previous
        elif event.kind == "result":
            current.results[event.call_id] = event
        elif event.speaker == "agent":
            current.messages.append(event)
        else:
            exchanges.append(Exchange(event))
        previous = event

    previous_work: Exchange | None = None
    for exchange in exchanges:
        exchange.previous_work = previous_work
        text = exchange.unquoted_text if exchange.is_by_owner else ""
        if is_feature_request(text):
            exchange.intent = "wish"
        elif previous_work and exchange.is_by_owner:
            if is_correction_text(text) or _is_refusal_reason(exchange) or _is_rewrite_request(previous_work, exchange):
                exchange.intent, exchange.task = "correction", previous_work.opening
            elif is_praise_text(text):
                exchange.intent = "praise"
        if exchange.has_work:
            previous_work = exchange
    return exchanges


def group_tasks(exchanges: list[Exchange]) -> dict[str, list[Exchange]]:
    """Return, by task id, the exchange that opened the task and the corrections that continued it."""
    tasks: dict[str, list[Exchange]] = {}
    for exchange in exchanges:
        if exchange.turn or exchange.has_work:
            tasks.setdefault(exchange.task_id, []).append(exchange)
    return tasks


def _is_refusal_reason(exchange: Exchange) -> bool:
    previous = exchange.previous_work
    result = previous.results.get(previous.calls[-1].call_id) if previous and previous.calls else None
    return bool(result and exchange.turn and result.outcome == "refused" and result.line == exchange.turn.line)


def _is_rewrite_request(previous: Exchange, exchange: Exchange) -> bool:
    """Detect a correction in any language: a short turn, unlike the request, after which the output is similar."""
    text = exchange.unquoted_text
    is_confirmation = len(text) < 6 and text.isascii()  # "yes", "do it"
    if is_confirmation or not exchange.has_work or len(text) > 400 or len(exchange.calls) > 4:
        return False
    is_new_request = compute_word_overlap(text, previous.opening.turn_text) >= 0.4
    # An agent that uses tools repeats itself in every summary, so its threshold is higher.
    is_similar = compute_word_overlap(previous.text, exchange.text) >= (0.5 if exchange.calls else 0.35)
    is_rewrite = is_similar or _is_shortened_rewrite(previous, exchange)
    return is_rewrite and not is_new_request and not is_praise_text(text)


def _is_shortened_rewrite(previous: Exchange, exchange: Exchange) -> bool:
    """Questions are excluded, because an answer is also short and also reuses the previous output's words."""
    if exchange.calls or exchange.unquoted_text.endswith(("?", "？")) or 2 * len(exchange.text) > len(previous.text):
        return False
    words = get_content_words(exchange.text[:1500])
    return len(words) >= 3 and compute_coverage(words, get_content_words(previous.text[:3000])) >= 0.8
