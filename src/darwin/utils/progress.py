"""Reports the current step of a long command to whichever display is listening."""

from collections.abc import Callable

progress_listeners: list[Callable[[str, int, int | None], None]] = []


def report_progress(step: str, completed: int = 0, total: int | None = None) -> None:
    for listener in progress_listeners:
        listener(step, completed, total)
