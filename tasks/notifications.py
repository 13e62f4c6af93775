"""Sends notifications through the Prefect blocks in the `notify` setting.

A notification has a link and no names, since even a proposal's name is derived from transcript text.
"""

import logging
from typing import Any

from prefect import Flow
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.settings import get_current_settings
from tenacity import retry, stop_after_attempt, wait_exponential

from darwin.settings import load_settings

log = logging.getLogger(__name__)


def send_notification(message: str, run: FlowRun | None = None) -> None:
    """Send `message` if `run` (default: the current run) belongs to a deployment. Delivery errors are only logged."""
    settings, context = load_settings(), FlowRunContext.get()
    run = run or (context.flow_run if context else None)
    if not (run and run.deployment_id):
        return
    link = f"{(settings.prefect_ui_url or get_current_settings().ui_url or '').rstrip('/')}/runs/flow-run/{run.id}"
    for slug in settings.notify:
        try:
            _send_with_retry(slug, f"Darwin: {message}", f"Darwin: {message}.\n{link}")
        except Exception as error:  # Its message may hold the webhook's secret address.
            log.warning("Failed to notify %s (%s). Run: darwin doctor", slug, type(error).__name__)


@retry(stop=stop_after_attempt(3), wait=wait_exponential(), reraise=True)
def _send_with_retry(slug: str, subject: str, body: str) -> None:
    import prefect.blocks.notifications  # noqa: F401  A block can be loaded only once its class is known.

    block: Any = Block.load(slug, _sync=True)  # type: ignore[call-arg]
    with block.raise_on_failure():
        block.notify(body=body, subject=subject, _sync=True)


def notify_run_failure(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    send_notification(f"a {flow.name} run {'crashed' if state.is_crashed() else 'failed'}", flow_run)
