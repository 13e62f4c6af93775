"""Signals and their cases, as stored in the ledger."""

import re
from typing import Any, Literal

from darwin.transcripts.events import Access, Conversation, Event, Note, Speaker
from darwin.utils.identifiers import compute_short_id
from darwin.utils.records import Record
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text

SignalKind = Literal[
    "correction", "instruction", "request", "tool_failure", "recovery", "success", "violation", "unanswered"
]
_MAX_QUOTE_LENGTH = 300
_MAX_WORD_LENGTH = 40
_NOT_VERBATIM = re.compile(r"\[REDACTED\]|\n\[…\]|\x1b\[[\d;]*m")


def is_prose_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".txt", ".rst"))


class Step(Record):
    """One tool call. `text` is its command, its path or its arguments."""

    tool: str
    access: Access
    text: str
    result: str = ""
    said: str = ""
    """The agent's message directly before the call."""
    content: str = ""
    """The text that a write added to its file."""
    parameters: dict[str, Any] = {}
    """The JSON schema of each argument, by name."""

    def describe(self) -> str:
        return f"{self.tool}: {self.text}\n{self.content}".rstrip()

    @property
    def edits_code(self) -> bool:
        return self.access == "write" and not is_prose_file(self.text)


class Output(Record):
    """An agent's response to one turn: its text and its tool calls."""

    text: str = ""
    calls: list[Step] = []
    is_interrupted: bool = False
    """Whether a replay stopped before the agent's reply."""
    reference_calls: list[Step] = []
    """If it is interrupted: the recorded calls that the agent's own calls replace."""


class Case(Record):
    request: str
    asked_by: Speaker = "owner"
    earlier: str = ""
    """The agent's previous reply, if `request` is too short to be understood without it."""
    before: list[Step] = []
    output: Output
    rewrite: Output | None = None
    """The resolution: the output after the last correction, or the call that succeeded."""
    praised: bool = False
    """Whether the owner praised `rewrite` or, if there is none, `output`."""


class Signal(Record):
    id: str
    kind: SignalKind
    harness: str
    agent: str
    workspace: str
    session: str
    task: str
    path: str = ""
    line: int
    time: float
    text: str
    by: Speaker = "owner"
    """The author of `text`."""
    cause: str = ""
    skill: str = ""
    """The skill that was loaded for the task or, for a violation, the skill or file that has the rule."""
    rule: str = ""
    """For a violation: the text of the violated rule."""
    case: Case | None = None

    @property
    def quote(self) -> str:
        """A substring of `text` that occurs verbatim at `path` and `line`."""
        # A log entry's text continues with lines from other parts of the entry.
        text = self.text.partition("\n")[0] if self.is_from_log else self.text
        verbatim = max(_NOT_VERBATIM.split(text[: 2 * _MAX_QUOTE_LENGTH]), key=len).strip()
        if len(verbatim) <= _MAX_QUOTE_LENGTH:
            return verbatim
        # Chinese and Japanese text may have no space near the limit.
        word_end = verbatim.rfind(" ", _MAX_QUOTE_LENGTH - _MAX_WORD_LENGTH, _MAX_QUOTE_LENGTH)
        return verbatim[: word_end if word_end > 0 else _MAX_QUOTE_LENGTH]

    @property
    def is_from_log(self) -> bool:
        """Whether it is from a workspace's log or notes, which belong to no harness."""
        return not self.harness

    @property
    def is_supporting_only(self) -> bool:
        """Whether it can only add to a lesson's evidence: a log entry, a note, or another agent's correction."""
        return self.is_from_log or (self.kind == "correction" and self.by != "owner")

    @property
    def request(self) -> str:
        return self.case.request if self.case else ""


def signal_at(
    event: Event,
    conversation: Conversation,
    kind: SignalKind,
    task: str,
    text: str,
    case: Case | None = None,
    cause: str = "",
    skill: str = "",
) -> Signal:
    # One event can hold several instructions, or break several rules.
    """Return a signal located at `event`. `text` must already be redacted, as `Event.excerpt` returns it."""
    discriminator = {"instruction": text, "violation": cause}.get(kind, "")
    return Signal(
        id=compute_short_id(event.id, kind, discriminator),
        kind=kind,
        harness=conversation.harness,
        agent=conversation.agent,
        workspace=conversation.workspace,
        session=conversation.session,
        task=task,
        path=event.file,
        line=event.line,
        time=event.time or 0,
        text=text,
        by=event.speaker,
        cause=cause,
        skill=skill,
        case=case,
    )


def build_note_signal(note: Note, conversation: Conversation, default_time: float) -> Signal:
    text = redact(clip_text(note.text, 1000))
    signal_id = note.id or compute_short_id(note.kind, text, note.time, note.cause, note.skill)
    origin = {name: getattr(conversation, name) for name in ("harness", "agent", "workspace", "session")}
    fields = {"kind": note.kind, "line": note.line, "time": note.time or default_time, "text": text}
    cause, skill = redact(note.cause), redact(note.skill)
    return Signal(id=signal_id, task=note.task or signal_id, cause=cause, skill=skill, **origin, **fields)
