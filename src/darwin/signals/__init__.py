"""Splits conversations into tasks, detects signals in them, and stores both in the ledger.

A signal is an event of interest, such as a correction or a failed call, with a capped, redacted copy of its context.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from darwin.signals.records import Signal
    from darwin.signals.tasks import Exchange
    from darwin.transcripts.events import Conversation

__all__ = [
    "Detector",
    "detectors",
    "failures",
    "instructions",
    "loader",
    "names",
    "outcomes",
    "phrases",
    "procedures",
    "records",
    "repository",
    "tasks",
    "turns",
    "unanswered",
]


class Detector(Protocol):
    def __call__(self, conversation: Conversation, exchanges: list[Exchange]) -> Iterable[Signal]: ...
