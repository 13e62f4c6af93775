"""The result of reading a file: event rows and signals, never the transcript's text."""

from msgspec import Struct

from darwin.transcripts.source import SkippedInput

# position, id, kind, speaker, line, time, tool, action, outcome, skill
EventRow = tuple[int, str, str, str, int, float, str, str, str, str]
# id, kind, time, the signal as JSON
SignalRow = tuple[str, str, float, str]


class ParsedConversation(Struct):
    session: str
    harness: str
    agent: str
    workspace: str
    first_event: str
    last_event: str
    ended: float
    digest: str
    """A hash that changes when the conversation does. Empty for a log."""
    events: list[EventRow]
    signals: list[SignalRow]
    directories: list[str] = []
    """Its working directories and, if a call named an excluded path, that path."""


class ParsedSource(Struct):
    path: str
    fingerprint: str
    conversations: list[ParsedConversation]
    skipped: list[SkippedInput]
    excluded: list[ParsedConversation] = []
    """The conversations that must not be stored, and whose earlier rows must be erased."""
