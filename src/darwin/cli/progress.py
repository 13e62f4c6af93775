"""The progress bar of long commands."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from darwin.utils.progress import progress_listeners
from darwin.utils.text import format_count

if TYPE_CHECKING:
    from darwin.ledger.context import Context


@contextmanager
def show_progress(context: Context, first_step: str) -> Iterator[None]:
    """If standard error is a terminal, show the current step and the model's cost so far. Print results afterwards."""
    if not sys.stderr.isatty() or progress_listeners:
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from darwin.models.repository import get_usage_since

    def update_bar(step: str, completed: int, total: int | None) -> None:
        usage = get_usage_since(context.ledger, start_time)
        cost = f"${usage.dollars:.2f}" if usage.dollars else format_count(usage.tokens, "token")
        cost = f"{format_count(usage.calls, 'call')}, {cost}" if usage.calls else "no cost"
        task.total = total  # `update` cannot set it back to None, which makes the bar pulse.
        progress.update(
            task.id, description=f"{completed} of {total} {step}" if total else step, completed=completed, cost=cost
        )
        task.finished_time = None

    start_time = time.time()
    columns = TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn(), "{task.fields[cost]}"
    with Progress(
        *columns,
        console=Console(stderr=True, soft_wrap=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as progress:
        progress.add_task(first_step, total=None, cost="")
        [task] = progress.tasks
        progress_listeners.append(update_bar)
        try:
            yield
        finally:
            progress_listeners.remove(update_bar)
