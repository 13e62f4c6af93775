"""Converts a log or a daily note to `Note` records, which are evidence for lessons."""

import re
from pathlib import Path

from darwin.skills.learnings import REGISTRY_CAUSE_PREFIX, get_log_workspace
from darwin.skills.learnings.entries import LogEntry, read_log
from darwin.skills.learnings.sections import read_sections
from darwin.transcripts.events import Conversation, Note, parse_timestamp
from darwin.transcripts.log_files import REGISTRY_FILE_NAME, is_daily_note
from darwin.utils.identifiers import compute_short_id

_KINDS = {"learning": "correction", "error": "tool_failure", "feature_request": "request"}
_ACTION_LABEL = "\nSuggested action: "
_LESSON = re.compile(
    r"\b(?:correct(?:ed|ion)|mistake|lesson|should have|forgot|told me|complained|from now on|next time|wrong)\b"
    r"|教训|纠正|错误|korrigiert|fehler",
    re.IGNORECASE,
)


def read_notes(path: Path) -> Conversation:
    """Return a conversation that has no events, and a note for each tag and lesson in the file."""
    log = read_log(path)
    day = parse_timestamp(path.name[:10])
    notes = [Note("violation", tag.line, tag.time or day, tag.text, skill=tag.skill) for tag in log.tags]
    if is_daily_note(path):
        lines = (line for section in read_sections(path) for line in section.lines)
        lesson_notes = [Note("correction", number, day, text) for number, text in lines if _LESSON.search(text)]
    else:
        # An entry that a hook wrote only repeats a signal from the transcript.
        entries = [entry for entry in log.entries if entry.is_open and "event" not in entry.fields]
        lesson_notes = [build_entry_note(entry) for entry in entries]
    tagged_lines = {note.line for note in notes}
    notes += [note for note in lesson_notes if note.line not in tagged_lines]
    for error in (entry for entry in log.entries if entry.is_open and path.name.lower() == REGISTRY_FILE_NAME):
        cause, text = REGISTRY_CAUSE_PREFIX + error.fields["severity"], f"{error.summary} {error.action}".strip()
        notes.append(Note("violation", error.line, error.time, text, cause, error.fields["skill"]))
    workspace = get_log_workspace(path)
    return Conversation(path.name, "", workspace.name, str(workspace), [], notes)


def build_entry_note(entry: LogEntry) -> Note:
    """The text is the summary, then the error and the suggested action, each on a labelled line."""
    parts = {"": entry.summary, "\nError: ": entry.error, _ACTION_LABEL: entry.full_action or entry.action}
    text = "".join(label + part for label, part in parts.items() if part)
    cause = f"pattern:{key}" if (key := entry.fields.get("pattern-key")) else ""
    task = compute_short_id(entry.path, entry.fields.get("task", entry.id))
    return Note(_KINDS[entry.kind], entry.summary_line, entry.time, text, cause, id=entry.evidence_id, task=task)


def get_suggested_action(note_text: str) -> str:
    return note_text.partition(_ACTION_LABEL)[2]
