"""The `darwin doctor` checks of the hooks and the servers, whose packages `darwin.reports` cannot import."""

import time
from collections.abc import Iterator

from darwin.errors import DarwinError
from darwin.integrations.hook_queue import list_hook_errors, list_queued_files
from darwin.integrations.installer import is_connected, list_connectable_harnesses
from darwin.ledger.context import Context
from darwin.orchestration import is_serving
from darwin.orchestration.health import check_dask_scheduler, check_prefect
from darwin.reports.doctor import Diagnostic, list_installed_harnesses
from darwin.utils.text import format_count

_MAX_QUEUE_AGE_SECONDS = 86400


def _check_hooks(context: Context) -> Iterator[Diagnostic]:
    settings = context.settings
    for name in list_connectable_harnesses():
        try:
            if is_connected(settings, name):
                yield Diagnostic(True, f"{name} is connected.")
            elif name in list_installed_harnesses():
                yield Diagnostic(True, f"{name} has no hooks. To install them: darwin connect {name}")
        except DarwinError as error:
            yield Diagnostic(False, f"The settings of {name} cannot be read. {error}")
    for message in list_hook_errors(settings):
        yield Diagnostic(False, f"{message} No agent was blocked. To clear this: darwin doctor --clear")
    if paths := list_queued_files(settings):
        message = f"Queued: {format_count(len(paths), 'hook event')}. `darwin learn` or `darwin serve` processes them."
        yield Diagnostic(time.time() - paths[0].stat().st_mtime < _MAX_QUEUE_AGE_SECONDS, message)


def _check_prefect(context: Context) -> Iterator[Diagnostic]:
    if not context.settings.prefect_api_url:
        state = "is running" if is_serving(context.settings) else "is not running, so no schedule runs"
        yield Diagnostic(True, f"`darwin serve` {state}.")
    yield from (Diagnostic(True, message) for message in check_prefect(context.settings))


def _check_dask(context: Context) -> Iterator[Diagnostic]:
    yield from (Diagnostic(True, message) for message in check_dask_scheduler(context.settings))


SERVICE_CHECKS = (_check_hooks, _check_prefect, _check_dask)
