"""Distributes reading, extraction and trial runs on the cluster in the `dask_scheduler` setting."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import Task, task, unmapped
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from darwin.errors import DarwinError, ResourceUnavailableError
from darwin.settings import Settings
from darwin.utils.concurrency import current_cluster, map_concurrently
from darwin.utils.plugins import require_extra

if TYPE_CHECKING:
    from prefect_dask.task_runners import DaskTaskRunner


_WORKER_TIMEOUT = 120
_POLL_SECONDS = 10


@contextmanager
def use_dask_cluster(settings: Settings) -> Iterator[None]:
    """Set `current_cluster` for the block. Do nothing if no scheduler is configured."""
    if not settings.dask_scheduler or current_cluster.get():
        yield
        return
    require_extra("prefect_dask", "dask", "DARWIN_DASK_SCHEDULER")
    from prefect_dask.task_runners import DaskTaskRunner

    with DaskTaskRunner(address=settings.dask_scheduler, client_kwargs={"timeout": 15}) as runner:
        token = current_cluster.set(_DaskCluster(runner, settings.make_home()))
        try:
            yield
        finally:
            current_cluster.reset(token)


def map_task[Result](
    settings: Settings, item_task: Task[..., Result], items: Sequence[object], **shared: object
) -> list[Result]:
    """Run `item_task(item, settings, **shared)` per item: on Dask within `use_dask_cluster`, else on threads."""
    parameters = {"item": items} | {name: unmapped(value) for name, value in (shared | {"settings": settings}).items()}
    with ExitStack() as stack:
        if isinstance(cluster := current_cluster.get(), _DaskCluster):
            futures: Sequence[Any] = [
                _DaskFuture(cluster, future) for future in cluster.runner.map(item_task, parameters)
            ]
        else:
            futures = stack.enter_context(ThreadPoolTaskRunner[Any](settings.workers)).map(item_task, parameters)
        try:
            return map_concurrently(lambda future: future.result(), futures, len(futures), "requests answered")
        except KeyboardInterrupt:
            stack.pop_all()  # Closing the runner would wait for the model's outstanding replies.
            raise


# No retries: the model client retries its requests, and Dask resubmits the jobs of a dead worker.
@task(cache_policy=NO_CACHE, persist_result=False)
def run_job(function: Callable[[], Any], home: Path) -> Any:
    if not home.is_dir():
        raise DarwinError(f"A Dask worker cannot access {home}. Mount it and the transcripts at the same paths.")
    return function()


class _DaskCluster(Executor):
    def __init__(self, runner: DaskTaskRunner, home: Path) -> None:
        self.runner, self.home, self.context = runner, home, copy_context()
        self.require_worker()

    def require_worker(self) -> None:
        """Raise if no worker joins within _WORKER_TIMEOUT. Dask itself has no timeout."""
        try:
            self.runner.client.wait_for_workers(1, timeout=_WORKER_TIMEOUT)
        except (OSError, ValueError) as error:
            raise ResourceUnavailableError(
                f"The Dask scheduler {self.runner.address} cannot be used: {error}"
            ) from None

    def submit[Result](self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        parameters = {"function": partial(function, *args, **kwargs), "home": self.home}
        # A trial submits from threads, which do not inherit the flow run's context variables.
        return _DaskFuture(self, self.context.copy().run(self.runner.submit, run_job, parameters))


class _DaskFuture(Future[Any]):
    def __init__(self, cluster: _DaskCluster, future: Any) -> None:
        super().__init__()
        self.cluster, self.future = cluster, future

    def result(self, timeout: float | None = None) -> Any:
        while not self.future.wrapped_future.done():
            self.future.wait(_POLL_SECONDS)
            self.cluster.require_worker()
        return self.future.result()
