"""Detects the owner's reactions to an agent's work: corrections, instructions, follow-up requests and praise."""

import re
from collections.abc import Iterator

from darwin.signals.instructions import find_standing_instructions
from darwin.signals.phrases import strip_acknowledgement
from darwin.signals.records import Case, Output, Signal, SignalKind, is_prose_file, signal_at
from darwin.signals.tasks import Exchange
from darwin.transcripts.events import Conversation
from darwin.utils.words import split_words

_MEMORY_FILE = re.compile(r"(?:CLAUDE|AGENTS|SOUL|MEMORY|GEMINI)\.md$")
_MAX_CHAIN_LENGTH = 6
_MIN_STANDALONE_LENGTH = 25
_MAX_FOLLOW_UP_LENGTH = 200


def detect_reactions(conversation: Conversation, exchanges: list[Exchange]) -> Iterator[Signal]:
    for index, exchange in enumerate(exchanges):
        if not (turn := exchange.turn):
            continue
        if turn.from_agent and exchange.previous_work and exchange.is_correction:
            yield signal_at(turn, conversation, "correction", exchange.previous_work.task_id, exchange.turn_text)
        if not exchange.is_by_owner:
            continue
        has_code_edits = any(call.access == "write" and not is_prose_file(call.path) for call in exchange.calls)
        for instruction in find_standing_instructions(exchange.unquoted_text, has_code_edits):
            written_paths = (call.path for call in exchange.calls if call.access == "write")
            memory_file = next((match[0] for path in written_paths if (match := _MEMORY_FILE.search(path))), "")
            cause = memory_file and f"written:{memory_file}"
            yield signal_at(turn, conversation, "instruction", exchange.task_id, instruction, cause=cause)

        if exchange.intent == "wish":
            yield signal_at(turn, conversation, "request", exchange.task_id, exchange.turn_text, cause="wish")
        elif (work := exchange.previous_work) and (kind := _classify_reaction(exchange)):
            case = build_exchange_case(work, work.output)
            case.praised = kind == "success"
            if kind != "success":
                case.rewrite, case.praised = _find_resolution(exchanges, index)
            yield signal_at(turn, conversation, kind, work.task_id, exchange.turn_text, case, skill=work.task_skill)


def _classify_reaction(exchange: Exchange) -> SignalKind | None:
    if exchange.is_correction:
        return "correction"
    if exchange.intent == "praise":
        # Praise for a rewrite is recorded in the correction's case.
        return None if exchange.previous_work and exchange.previous_work.is_correction else "success"
    # A short turn refers to the previous work, as "now add tests" does.
    text = exchange.unquoted_text
    return "request" if len(text) <= _MAX_FOLLOW_UP_LENGTH and len(split_words(text)) >= 2 else None


def build_exchange_case(exchange: Exchange, output: Output) -> Case:
    opening = exchange.opening
    needs_context = len(opening.turn_text) < _MIN_STANDALONE_LENGTH
    earlier = opening.previous_work.text[-1000:] if opening.previous_work and needs_context else ""
    asked_by = opening.turn.speaker if opening.turn else "harness"
    return Case(request=opening.turn_text, asked_by=asked_by, earlier=earlier, output=output)


def _find_resolution(exchanges: list[Exchange], index: int) -> tuple[Output | None, bool]:
    """Return the output after the consecutive corrections from `index`, and whether the owner praised it."""
    following = exchanges[index : index + 4 * _MAX_CHAIN_LENGTH]
    chain = following[:1]
    is_praised = False
    for exchange in following[1:]:
        if exchange.is_correction and len(chain) < _MAX_CHAIN_LENGTH:
            chain.append(exchange)
        elif exchange.is_correction:
            return None, False
        elif exchange.is_by_owner or exchange.has_work:
            is_praised = exchange.intent == "praise"
            break
    if not chain[-1].has_work:
        return None, False
    calls = [step.model_copy(update={"result": ""}) for exchange in chain for step in exchange.output.calls]
    return Output(text=strip_acknowledgement(chain[-1].text), calls=calls[:60]), is_praised
