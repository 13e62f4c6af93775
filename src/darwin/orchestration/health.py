"""Health checks of the configured servers. Each yields a message per passed check, and raises on a failure."""

from collections.abc import Iterator

from darwin.errors import DarwinError
from darwin.orchestration.connection import request_prefect_api, require_configured_server
from darwin.settings import Settings
from darwin.utils.plugins import require_extra
from darwin.utils.text import format_count


def check_prefect(settings: Settings) -> Iterator[str]:
    if settings.prefect_api_url:
        require_configured_server(settings)
        yield "Your Prefect server responds."
        yield from _check_deployments(settings)
    yield from _check_notification_blocks(settings)


def _check_deployments(settings: Settings) -> Iterator[str]:
    if not ((response := request_prefect_api(settings, "deployments/name/review/darwin")) and response.is_success):
        yield "It has no Darwin deployments. Run `darwin serve`, or see `darwin deployments --help`."
    elif response.json()["status"] != "READY":
        raise DarwinError(
            "No worker polls for Darwin's runs. Start `darwin serve`, or: prefect worker start --pool darwin"
        )


def _check_notification_blocks(settings: Settings) -> Iterator[str]:
    for slug in settings.notify:
        kind, name = slug.split("/")
        response = request_prefect_api(settings, f"block_types/slug/{kind}/block_documents/name/{name}")
        if response is not None and response.status_code == 404:
            raise DarwinError(
                f"There is no block {slug}. Create it under Blocks in the Prefect UI, or change `notify`."
            )
        caveat = "" if response and response.is_success else ", which only a running server can check"
        yield f"Notifications go to {slug}{caveat}."


def check_dask_scheduler(settings: Settings) -> Iterator[str]:
    if not (address := settings.dask_scheduler):
        return
    require_extra("prefect_dask", "dask", "DARWIN_DASK_SCHEDULER")
    from distributed import Client

    try:
        with Client(address, timeout=5) as client:  # type: ignore[no-untyped-call]
            has_home_by_worker = client.run(settings.home.is_dir)
    except (OSError, ValueError) as error:
        raise DarwinError(f"The Dask scheduler cannot be used: {error}. Check DARWIN_DASK_SCHEDULER.") from None
    if not has_home_by_worker:
        raise DarwinError(f"The Dask scheduler has no worker. Start one: dask worker {address}")
    if unmounted_workers := [worker for worker, has_home in has_home_by_worker.items() if not has_home]:
        raise DarwinError(
            f"The Dask worker {unmounted_workers[0]} cannot access {settings.home}. Mount it there at the same path."
        )
    yield f"The Dask scheduler has {format_count(len(has_home_by_worker), 'worker')}."
