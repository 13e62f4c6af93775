"""Renders the cited tasks for the skill writer, in more detail than a digest: it needs the exact commands."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from darwin.harvest.digest import TURN_LABELS, describe_error, get_failure_label, truncate_middle
from darwin.harvest.writer.request import SkillRequest
from darwin.ledger.context import Context
from darwin.signals.loader import LoadedConversation, load_conversations
from darwin.signals.records import Signal, is_prose_file
from darwin.signals.repository import FULL_SCOPE, list_conversations
from darwin.signals.tasks import Exchange
from darwin.transcripts.commands import READ_ONLY_COMMANDS, list_actions
from darwin.transcripts.events import Event
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text
from darwin.utils.tokens import count_tokens

# The exchanges after a cited one show whether the owner accepted the work, and what else they had to ask for.
_FOLLOWING_EXCHANGE_COUNT = 3
# The order in which lines are kept when the evidence exceeds its token limit.
_ESSENTIAL, _OUTCOME, _ACTION, _INSPECTION = range(4)


class _Line(NamedTuple):
    priority: int
    text: str


class RenderedEvidence(NamedTuple):
    text: str
    tasks: dict[int, list[Signal]]
    """The signals of each task that is shown, by the number that `text` gives it."""
    trusted_text: str
    """The owner's words and logs, and the agent's own calls."""


def render_evidence(context: Context, request: SkillRequest, max_tokens: int) -> RenderedEvidence:
    """Return the tasks of `request`, without the held-out ones."""
    held_out_ids = request.held_out_ids
    shown = [signal for signal in request.evidence if signal.id not in held_out_ids]
    held_out = [signal for signal in request.evidence if signal.id in held_out_ids]
    numbers = {task: number for number, task in enumerate(dict.fromkeys(signal.task for signal in shown), 1)}
    sessions = {signal.session for signal in shown}
    stored = [stored for stored in list_conversations(context.ledger, FULL_SCOPE) if stored.session in sessions]
    blocks: list[list[_Line]] = []
    trusted_texts, located_ids = [], set()
    for batch in load_conversations(stored[::-1], context.settings.home):
        for loaded in batch:
            cited = _locate_signals(loaded, [signal for signal in shown if signal.id not in located_ids])
            located_ids |= {signal.id for signals in cited.values() for signal in signals}
            blocks += _render_conversation(loaded, cited, set(_locate_signals(loaded, held_out)), numbers)
            events = loaded.conversation.events
            trusted_texts += [
                event.excerpt(2000) for event in events if event.kind == "call" or event.speaker == "owner"
            ]
    for signal in shown:
        if signal.id not in located_ids:  # A log entry, or a task whose transcript is deleted.
            blocks.append([_Line(_ESSENTIAL, _render_signal(signal, numbers[signal.task]))])
            outputs = (signal.case.output, signal.case.rewrite) if signal.case else ()
            trusted_texts += [call.text for output in outputs if output for call in output.calls]
            trusted_texts += [signal.text] if signal.by == "owner" or signal.is_from_log else []
    tasks = {number: [signal for signal in shown if signal.task == task] for task, number in numbers.items()}
    return RenderedEvidence(_join_blocks(blocks, max_tokens), tasks, "\n".join(trusted_texts))


def _locate_signals(loaded: LoadedConversation, signals: list[Signal]) -> dict[int, list[Signal]]:
    """Return those of `signals` that are in `loaded`, by the index of their exchange."""
    indices = {
        (event.file or loaded.stored.path, event.line): index
        for index, exchange in enumerate(loaded.exchanges)
        for event in (exchange.turn, *exchange.calls, *exchange.results.values(), *exchange.messages)
        if event
    }
    located: dict[int, list[Signal]] = {}
    for signal in signals:
        if signal.session == loaded.stored.session and (signal.path, signal.line) in indices:
            located.setdefault(indices[signal.path, signal.line], []).append(signal)
    return located


def _render_conversation(
    loaded: LoadedConversation, cited: dict[int, list[Signal]], hidden: set[int], numbers: dict[str, int]
) -> Iterator[list[_Line]]:
    """Yield the lines of each cited exchange and its neighbours, except the `hidden` indices and their tasks."""
    exchanges = loaded.exchanges
    hidden_tasks = {id(exchanges[index].opening) for index in hidden}
    cited_tasks = {id(exchanges[index].opening) for index in cited}
    heading = f"\n== Conversation with {loaded.stored.agent} ({loaded.stored.harness}) in {loaded.stored.workspace}"
    for index, exchange in enumerate(exchanges):
        is_cited = id(exchange.opening) in cited_tasks
        is_near = any(-1 <= index - other <= _FOLLOWING_EXCHANGE_COUNT for other in cited)
        if index in cited or ((is_cited or is_near) and id(exchange.opening) not in hidden_tasks):
            signals = cited.get(index, [])
            labels = "".join(dict.fromkeys(f"\n[task {numbers[signal.task]}]" for signal in signals))
            lines = _render_exchange(exchange, {signal.line for signal in signals})
            yield [
                _Line(_ESSENTIAL, redact(heading) + labels),
                *(line._replace(priority=line.priority + (not is_cited)) for line in lines),
            ]
            heading = ""


def _render_exchange(exchange: Exchange, cited_lines: set[int]) -> Iterator[_Line]:
    if turn := exchange.turn:
        text = clip_text(turn.excerpt(), 3000 if turn.speaker == "owner" else 800)
        yield _Line(_ESSENTIAL, f"{TURN_LABELS.get(turn.speaker, 'AUTOMATED')}: {text}")
    follows_failure = False
    for call in exchange.calls:
        result, failure = exchange.results.get(call.call_id), get_failure_label(exchange, call)
        is_command = call.access == "shell" and not set(list_actions(call.excerpt(400))) <= READ_ONLY_COMMANDS
        priority = _OUTCOME if is_command else _ACTION if call.access == "write" else _INSPECTION
        if call.line in cited_lines or (result and result.line in cited_lines):
            priority = _ESSENTIAL
        elif failure or follows_failure:
            priority = _OUTCOME
        if remark := exchange.message_before_call.get(call.id):
            is_relevant = follows_failure or remark.line in cited_lines
            yield _Line(_OUTCOME if is_relevant else _ACTION, f"AGENT: {truncate_middle(remark.excerpt(), 300)}")
        output = result.excerpt(2000) if result else ""
        if failure:
            yield _Line(priority, f"{failure}: {_describe_call(call)}\n  => {describe_error(output)}")
        else:
            output = "" if call.access == "write" else truncate_middle(output, 300 if is_command else 160)
            yield _Line(priority, f"CALL: {_describe_call(call)}" + (output and f"\n  => {output}"))
        follows_failure = bool(failure)
    if exchange.reply:
        yield _Line(_ESSENTIAL, f"AGENT: {clip_text(exchange.reply.excerpt(), 1200)}")


def _describe_call(call: Event) -> str:
    if call.access == "shell":
        return clip_text(call.excerpt(), 900)
    content = call.get_argument("content", "new_string", "newText", "newString") if call.access == "write" else ""
    excerpt = truncate_middle(content, 700 if is_prose_file(call.path) else 160)
    return f"{redact(call.tool)} {truncate_middle(call.excerpt(), 400)}" + (excerpt and f"\n  content: {excerpt}")


def _render_signal(signal: Signal, task_number: int) -> str:
    label = "LOG" if signal.is_from_log else TURN_LABELS.get(signal.by, signal.by.upper())
    lines = [f"\n[task {task_number}]", f"{label}: {signal.text}"]
    if case := signal.case:
        lines.append(f"The request: {case.request}")
        for name, output in (("The work", case.output), ("The resolution", case.rewrite)):
            if output:
                lines += [f"{name}:", *(f"CALL: {call.text}" for call in output.calls), clip_text(output.text, 1200)]
    return "\n".join(lines)


def _join_blocks(blocks: list[list[_Line]], max_tokens: int) -> str:
    """Keep the lines that fit `max_tokens`, by priority. Within a priority, the blocks take turns."""
    order = []
    for block_index, block in enumerate(blocks):
        counts = Counter[int]()
        for line_index, line in enumerate(block):
            counts[line.priority] += 1
            order.append((line.priority, counts[line.priority], block_index, line_index))
    kept = set()
    for *_, block_index, line_index in sorted(order):
        if (token_count := count_tokens(blocks[block_index][line_index].text) + 3) <= max_tokens:
            max_tokens -= token_count
            kept.add((block_index, line_index))
    texts = (
        line.text if (block_index, line_index) in kept else "[lines omitted]"
        for block_index, block in enumerate(blocks)
        for line_index, line in enumerate(block)
        if line.text
    )
    return "\n".join(text for text, _ in groupby(texts)).strip()
