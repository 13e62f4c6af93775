"""Reads the hook queue and the hooks' error files. An event stays queued until processed, so a crash loses none."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from darwin.harvest.drafts.complexity import TaskComplexity
from darwin.integrations.hook_handler import MAX_PAYLOAD_BYTES, MAX_QUEUE_LENGTH
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.utils.hashing import hash_session_id
from darwin.utils.records import Record
from darwin.utils.text import format_count

_ERROR_MESSAGES = {
    "unreadable": "A hook received input that is not a hook's JSON payload",
    "too-large": f"A hook received a payload of over {MAX_PAYLOAD_BYTES >> 20} MB",
    "too-slow": "A hook timed out on its payload or its checks",
    "unwritable": "A hook could not write its event, as when the disk is full",
    "queue-full": f"A hook found {MAX_QUEUE_LENGTH:,} events already queued",
    "failed": "A hook failed on an error in Darwin or in its settings",
}
_MAX_ERROR_AGE_SECONDS = 7 * 86400
_MAX_PARTIAL_FILE_AGE_SECONDS = 60


class HookEvent(Record):
    file: Path | None = None
    time: float
    harness: str = ""
    session: str = ""
    """The hashed session id."""
    cwd: str = ""
    transcript_path: str = ""
    agent_transcript_path: str = ""
    # The remaining fields are set only if the payload had no transcript.
    prompt: str = ""
    tool: str = ""
    command: str = ""
    error: str = ""
    summary: str = ""
    report: TaskComplexity | None = None


def list_queued_files(settings: Settings) -> list[Path]:
    return sorted(settings.home.glob("hooks/queue/*.json"))


def claim_hook_events(settings: Settings) -> list[HookEvent]:
    """Return the queued events, oldest first. Delete abandoned and invalid files; the caller deletes the others."""
    for partial_path in settings.home.glob("hooks/queue/*.part"):
        with suppress(FileNotFoundError), partial_path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)  # Wait until its hook has finished redacting.
            if time.time() - partial_path.stat().st_mtime > _MAX_PARTIAL_FILE_AGE_SECONDS:
                partial_path.unlink()
    events = []
    for path in list_queued_files(settings):
        try:
            events.append(HookEvent.model_validate_json(path.read_bytes()).model_copy(update={"file": path}))
        except ValidationError:
            path.unlink()
            (settings.home / "hooks/unreadable.trouble").touch()
    return events


def erase_hook_events(settings: Settings, session: str) -> None:
    with get_lock(settings, "drafts"):
        for event in claim_hook_events(settings):
            if event.file and event.session == hash_session_id(session):
                event.file.unlink()


def list_hook_errors(settings: Settings) -> Iterator[str]:
    """Yield a message for each kind of hook error that occurred in the last 7 days."""
    for kind, message in _ERROR_MESSAGES.items():
        path = settings.home / "hooks" / f"{kind}.trouble"
        if path.exists() and time.time() - (stat := path.stat()).st_mtime < _MAX_ERROR_AGE_SECONDS:
            last_time = time.strftime("%Y-%m-%d %H:%M", time.localtime(stat.st_mtime))
            yield f"{message}: at least {format_count(max(stat.st_size, 1), 'time')}, the last at {last_time}."


def clear_hook_errors(settings: Settings) -> None:
    for path in settings.home.glob("hooks/*.trouble"):
        path.unlink()
