"""Runs one turn of a harness from the command line."""

from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from darwin.transcripts.events import Conversation
from darwin.utils.processes import ProgramError, run_program
from darwin.utils.redaction import redact
from darwin.utils.text import format_line


class TurnLimits(NamedTuple):
    """A harness applies only the limits that it has an option for."""

    max_dollars: float | None = None
    reply_tokens: int | None = None
    max_weighted_tokens: int | None = None
    """`max_dollars` in input tokens, for a harness that knows no prices."""
    output_token_weight: float = 1


NO_LIMITS = TurnLimits()


class HeadlessTurn(NamedTuple):
    conversation: Conversation
    tokens: int = 0
    dollars: float = 0
    output_tokens: int = 0
    """The part of `tokens` that the model wrote."""
    error: str = ""
    """Why the turn failed. A failed turn may still have a cost."""
    timed_out: bool = False
    reached_budget: bool = False
    """The harness stopped at `max_weighted_tokens`, and reported no usage."""


@runtime_checkable
class HeadlessHarness(Protocol):
    login_command: tuple[str, ...]
    """Exits with 0 if the harness has credentials. It calls no model."""

    def build_command(self, prompt: str, scratch: Path, tools: bool, limits: TurnLimits = NO_LIMITS) -> list[str]:
        """Return a command that saves no transcript among the owner's. `prompt` is also on standard input."""

    def parse_turn(self, output: str, scratch: Path) -> HeadlessTurn: ...


def run_headless_turn(
    harness: HeadlessHarness, prompt: str, workspace: Path, timeout: float, tools: bool, limits: TurnLimits
) -> HeadlessTurn:
    """Run one turn in `workspace`, whose parent must be a scratch directory. The caller must check `error`."""
    command = harness.build_command(prompt, workspace.parent, tools, limits)
    try:
        turn = harness.parse_turn(run_program(command, prompt, workspace, timeout), workspace.parent)
    except ProgramError as error:
        if error.timed_out or not error.output.strip():
            return HeadlessTurn(Conversation("", "", "", "", []), error=str(error), timed_out=error.timed_out)
        turn = harness.parse_turn(error.output, workspace.parent)
        if not turn.error:
            return turn._replace(error=str(error))
    return turn._replace(error=turn.error and f"`{command[0]}` failed: {format_line(redact(turn.error), 300)}")
