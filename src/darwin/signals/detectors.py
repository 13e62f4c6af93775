"""Runs the detectors."""

from collections.abc import Iterable

from darwin.signals import Detector
from darwin.signals.failures import detect_failures
from darwin.signals.records import Signal, build_note_signal
from darwin.signals.tasks import Exchange, split_exchanges
from darwin.signals.turns import detect_reactions
from darwin.transcripts.events import Conversation
from darwin.utils.plugins import load_plugins


def detect_signals(conversation: Conversation, exchanges: list[Exchange]) -> list[Signal]:
    """Return the signals of every registered detector, and one for each of `conversation.notes`."""
    detectors: Iterable[Detector] = load_plugins("detectors").values()
    detected = [signal for detector in detectors for signal in detector(conversation, exchanges)]
    end_time = max((event.time or 0 for event in conversation.events), default=0)
    return detected + [build_note_signal(note, conversation, end_time) for note in conversation.notes]


def detect_scan_signals(conversation: Conversation) -> list[Signal]:
    """Return the signals that a scan stores, in case the transcript is deleted before the next harvest."""
    exchanges = split_exchanges(conversation)
    return [*detect_failures(conversation, exchanges), *detect_reactions(conversation, exchanges)]
