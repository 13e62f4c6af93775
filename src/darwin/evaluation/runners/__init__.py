"""The protocol of the `darwin.runners` entry points, which run a trial's cases."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from darwin.evaluation.checklists import Checklist
from darwin.evaluation.trial import CaseKind
from darwin.harnesses import Harness
from darwin.models.budget import Budget
from darwin.signals.records import Case, Output, Signal


@dataclass(frozen=True)
class TrialCase:
    id: str
    kind: CaseKind
    case: Case
    session: str = ""
    workspace: Path | None = None
    signal: Signal | None = None
    """The signal that the case was recorded with. None for a case that the owner added."""


@dataclass(frozen=True)
class Arm:
    """One condition of a trial: with the change or without it."""

    instructions: str = ""
    """The skills and rules that the agent has, as text."""
    identity: str = ""
    """Part of the cache key: it must change with any input to the agent."""
    install: Callable[[Path, Harness], None] = lambda workspace, harness: None
    """Writes this arm's files into a copy of a workspace, where the harness loads them.

    It raises ModelError if the harness would also load the change from outside that copy.
    """
    load_context: Callable[[TrialCase], str] = lambda case: ""
    """Returns the agent's instruction files without the change, for a runner that does not load them itself."""


class Runner(Protocol):
    identity: str
    """Part of the cache key: it must change when earlier runs become invalid, such as with another model."""

    def __init__(self, budget: Budget, checklist: Checklist) -> None: ...

    def run(self, case: TrialCase, arm: Arm) -> Output:
        """Return the agent's output for `case`, or raise ModelError. It is called from several threads."""
