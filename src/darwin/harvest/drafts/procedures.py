"""Compares recorded executions, so that routine work is skipped and a repeat joins its draft."""

import re

from darwin.harvest.drafts.repository import Execution
from darwin.models.similarity import compute_similarity
from darwin.signals.procedures import list_step_actions
from darwin.signals.tasks import Exchange
from darwin.transcripts.commands import READ_ONLY_COMMANDS, get_action, split_commands
from darwin.utils.words import compute_jaccard, summarize_request

_MIN_ACTION_OVERLAP = 0.6
_MIN_REQUEST_SIMILARITY = 0.37
_MIN_GENERIC_REQUEST_SIMILARITY = 0.8
# Commands that an agent runs after any code change, without a skill.
_ROUTINE_COMMAND = re.compile(
    r"^\s*git (?:add|commit)\b|(?<![\w/.])(?:(?:py)?tests?|vitest|jest|\w*lint|(?:go)?fmt|format|build|(?:type)?check"
    r"|vet|tsc|mypy|ruff|prettier|clippy|rspec|unittest)(?![\w/.])|getDiagnostics|^ToolSearch$"
)


def is_routine_task(task: list[Exchange]) -> bool:
    """Return whether it only read and wrote files, or edited code and ran the usual checks."""
    steps = [exchange.build_step(call) for exchange in task for call in exchange.calls]
    commands = [re.sub(r"\"[^\"]*\"|'[^']*'", "", step.text) for step in steps if step.access == "shell"]
    actions = [
        part
        for command in commands
        for part in split_commands(command)
        if get_action(part) not in {"", *READ_ONLY_COMMANDS}
    ]
    actions += [step.tool for step in steps if step.access == "other" and list_step_actions(step)]
    if not (commands or actions):
        return True
    has_changed = any(step.edits_code or (actions and step.access == "write") for step in steps)
    return has_changed and all(map(_ROUTINE_COMMAND.search, actions))


def is_same_procedure(first: Execution, second: Execution) -> bool:
    """A task with a transcript never matches a reported one, which has no `evidence`."""
    actions, other_actions = (
        {action for step in execution.steps for action in list_step_actions(step)} for execution in (first, second)
    )
    if bool(first.evidence) != bool(second.evidence):
        return False
    if actions and other_actions and compute_jaccard(actions, other_actions) < _MIN_ACTION_OVERLAP:
        return False
    # With few actions in common, the requests must be more similar.
    threshold = _MIN_REQUEST_SIMILARITY if len(actions & other_actions) >= 2 else _MIN_GENERIC_REQUEST_SIMILARITY
    return bool(
        compute_similarity([summarize_request(first.request)], [summarize_request(second.request)])[0, 0] >= threshold
    )
