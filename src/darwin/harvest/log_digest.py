"""Turns logs, daily notes and the signals of deleted transcripts into segments."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from darwin.harvest.digest import Entry, Line, Segment, describe_error, get_error_signature, truncate_middle
from darwin.signals.records import Signal, build_note_signal
from darwin.skills.learnings import get_log_workspace
from darwin.skills.learnings.sections import read_sections
from darwin.transcripts.events import Conversation, Note, parse_timestamp
from darwin.transcripts.log_files import is_daily_note
from darwin.utils.identifiers import compute_short_id

_TEXT_LIMIT = 600
_DAY = 86400


def build_signal_segment(signal: Signal, model_name: str) -> Segment:
    """Return the segment for a signal that has no transcript to read."""
    signature = ""
    if signal.is_from_log:
        title = "Daily note" if is_daily_note(Path(signal.path)) else f"Learnings log {Path(signal.path).name}"
        label, text = "LOG", truncate_middle(signal.text, _TEXT_LIMIT)
    elif signal.case or signal.kind in ("correction", "instruction", "request"):
        title, label, text = "Excerpts of a deleted conversation", "OWNER", truncate_middle(signal.text, _TEXT_LIMIT)
        if signal.by != "owner":
            calls = signal.case.output.calls if signal.case else []
            label, text = "RECORD", " => ".join([*(truncate_middle(call.text, 200) for call in calls[-1:]), text])
    else:
        title = "Records without a transcript"
        label = "JOB FAILED" if signal.cause.startswith("cron:") else signal.kind.replace("_", " ").upper()
        text = describe_error(f"{signal.cause} {signal.text}")
        signature = f"{signal.cause} {get_error_signature(signal.text)}"
        signal = signal.model_copy(update={"by": "harness"})
    return Segment(
        key=compute_short_id(model_name, signal.workspace, signal.id),
        session=signal.session,
        agent=signal.agent,
        harness=signal.harness,
        workspace=signal.workspace,
        title=title,
        time=signal.time,
        entries=(Entry((Line(signal.id, label, text),), signature),),
        signals=(signal,),
    )


def read_daily_note(path: Path, start_time: float) -> Iterator[Signal]:
    """Yield each line of a daily note as a signal, unless its day ended before `start_time`."""
    day, workspace = parse_timestamp(path.name[:10]) or 0, get_log_workspace(path)
    if day + _DAY < start_time:
        return
    conversation = Conversation(path.name, "", workspace.name, str(workspace), [])
    with suppress(OSError, ValueError):  # The scan lists an unreadable file as skipped.
        for section in read_sections(path):
            for number, text in section.lines:
                signal = build_note_signal(Note("correction", number, day, text), conversation, day)
                # The lines of one section describe one occurrence.
                yield signal.model_copy(update={"path": str(path), "task": compute_short_id(path, section.title)})
