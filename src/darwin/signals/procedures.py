"""Detects tasks that took several steps and succeeded."""

import re
from collections.abc import Iterator

from darwin.signals.records import Output, Signal, Step, signal_at
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case
from darwin.transcripts.commands import READ_ONLY_COMMANDS, list_actions
from darwin.transcripts.events import Conversation

PROCEDURE = "procedure"
MIN_PROCEDURE_STEPS = 3
_MAX_PROCEDURE_STEPS = 20
_BOOKKEEPING = re.compile(r"(?:read|grep|glob|ls|list_dir\w*|todo\w*|task\w*|update_plan|think|skill\w*)$", re.I)


def detect_procedures(conversation: Conversation, exchanges: list[Exchange]) -> Iterator[Signal]:
    reactions = {id(exchange.previous_work): exchange for exchange in reversed(exchanges) if exchange.is_by_owner}
    for exchange in exchanges:
        reaction = reactions.get(id(exchange))
        if not (exchange.turn and exchange.reply and len(exchange.calls) >= 2) or exchange.is_correction:
            continue
        if exchange.turn.speaker == "sender" or (reaction and reaction.is_correction):
            continue
        steps = _list_steps(exchange, "ok")
        action_count = len({action for step in steps for action in list_step_actions(step)})
        is_successful = exchange.get_outcome(exchange.calls[-1]) == "ok"
        if is_successful and MIN_PROCEDURE_STEPS <= action_count <= _MAX_PROCEDURE_STEPS:
            case = build_exchange_case(exchange, Output(calls=steps[: 2 * _MAX_PROCEDURE_STEPS]))
            case.praised = reaction is not None and reaction.intent == "praise"
            case.before = _list_steps(exchange, "failed")[:5]
            task, skill = exchange.task_id, exchange.task_skill
            yield signal_at(exchange.turn, conversation, "success", task, exchange.turn_text, case, PROCEDURE, skill)


def _list_steps(exchange: Exchange, outcome: str) -> list[Step]:
    steps = (exchange.build_step(call) for call in exchange.calls[:200] if exchange.get_outcome(call) == outcome)
    return list(filter(list_step_actions, steps))


def list_step_actions(step: Step) -> list[str]:
    """Return the programs or the tool that `step` runs, without read-only commands and file edits."""
    if step.access == "shell":
        return [name for name in list_actions(step.text) if name not in READ_ONLY_COMMANDS]
    return [] if step.access == "write" or _BOOKKEEPING.match(step.tool) else [step.tool]
