"""The retry and caching policy of Darwin's tasks."""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any, cast

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.utilities.annotations import quote

from darwin.errors import DarwinError
from darwin.utils.progress import report_progress


def _should_retry(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """Do not retry a DarwinError: it needs the user's action, and a retry would only delay the message."""
    return not isinstance(state.data, DarwinError)


def _report_step(task: Task[..., Any], run: TaskRun, state: State[Any]) -> None:
    report_progress(task.name.replace("_", " ").capitalize())


# Nothing is cached or persisted: the ledger holds the state, and Prefect's result files would hold transcript text.
step = task(
    retries=2,
    retry_delay_seconds=[1, 5],
    retry_condition_fn=_should_retry,
    cache_policy=NO_CACHE,
    persist_result=False,
    on_running=[_report_step],
)


def bind_step_to_run() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that runs a library function as a `step` of the current run, from any thread."""
    run_context = copy_context()
    return lambda function: (
        lambda *arguments: run_context.copy().run(step(function), *map(skip_introspection, arguments))
    )


def skip_introspection[T](value: T) -> T:
    """Mark a large task argument, so that Prefect does not search it for futures. The task receives `value` itself."""
    return cast(T, quote(value))
