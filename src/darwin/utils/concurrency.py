"""Runs slow calls concurrently, such as model requests and trial runs."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, ThreadPoolExecutor, wait
from contextvars import ContextVar

from darwin.utils.processes import kill_running_programs
from darwin.utils.progress import progress_listeners, report_progress

_PROGRESS_INTERVAL = 1
_LOG_INTERVAL = 15
_CLEANUP_TIMEOUT = 1

log = logging.getLogger(__name__)

current_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)
"""Set by `darwin.tasks.dask`. A submitted call must be picklable, and runs again if its worker dies."""


def map_concurrently[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], max_workers: int, progress_label: str
) -> list[Result]:
    """Apply `function` to `items` on `max_workers` threads, and return the results in input order.

    Progress is reported, or else logged. The first exception cancels the pending calls. KeyboardInterrupt also kills
    running subprocesses, and does not wait for model replies. `Executor.map` can do none of these.
    """
    pool, log_time = ThreadPoolExecutor(max_workers), time.monotonic()
    futures = [pool.submit(function, item) for item in items]
    try:
        while True:
            done, pending = wait(futures, _PROGRESS_INTERVAL, FIRST_EXCEPTION)
            report_progress(progress_label, len(done), len(futures))
            if not pending or any(future.exception() for future in done):
                break
            if time.monotonic() > log_time + _LOG_INTERVAL and not progress_listeners:
                log_time = time.monotonic()
                log.info("  %d of %d %s", len(done), len(futures), progress_label)
        pool.shutdown(cancel_futures=True)
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        kill_running_programs()
        wait([future for future in futures if future.running()], _CLEANUP_TIMEOUT)
        raise
    return [future.result() for future in futures]
