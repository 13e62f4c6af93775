"""The `serve` and `deployments` commands."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import Paths, Since, connect_prefect, print_text
from darwin.errors import DarwinError
from darwin.transcripts.window import DEFAULT_WINDOW, parse_window_start
from darwin.utils.text import format_count

if TYPE_CHECKING:
    from darwin.ledger.context import Context
    from darwin.settings import Settings

app = typer.Typer()

# Without a filter, the UI lists only the runs of the past week.
PENDING_REVIEWS_PATH = "/v2/runs?state=Suspended,Deferred"


@app.command("serve")
def serve_flows(
    paths: Paths = None,
    since: Since = DEFAULT_WINDOW,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Port of the Prefect UI. Default: 4200.")] = None,
) -> None:
    """Run the schedules and the Prefect UI until stopped."""
    import asyncio

    from filelock import Timeout

    from darwin.harnesses.discovery import resolve_roots
    from darwin.ledger.context import load_context
    from darwin.ledger.locks import get_lock

    context = load_context()
    settings = context.settings
    parameters = {"paths": [str(root) for root in resolve_roots(paths)] if paths else None, "since": since}
    parse_window_start(since)  # Reject invalid input before starting a server.
    with ExitStack() as stack:
        try:
            stack.enter_context(get_lock(settings, "serve").acquire(timeout=2))
        except Timeout:
            raise DarwinError(f"darwin serve is already running for {settings.home}.") from None
        if settings.prefect_api_url:
            message = "Serving the deployments on your Prefect server."
        else:
            url = stack.enter_context(_run_local_server(settings, port or settings.port))
            message = f"Darwin is serving at {url}{PENDING_REVIEWS_PATH}\nPassword: {_format_login(settings)}"
        stack.enter_context(connect_prefect(settings))
        from darwin.flows.runner import serve_deployments

        with suppress(KeyboardInterrupt):
            asyncio.run(
                serve_deployments(context, parameters, lambda: print_text(f"{message}\n{_describe_next_step(context)}"))
            )


def _describe_next_step(context: Context) -> str:
    from darwin.changes.repository import list_proposals

    if pending := list_proposals(context.ledger, "pending"):
        step = f"{format_count(len(pending), 'pending review')}: open a run, read its artifact, and choose Resume."
    else:
        step = "No review is pending. To start a harvest: `darwin harvest`, or Deployments > harvest > Run in the UI."
    return f"{step}\n`darwin status` lists the schedules."


@contextmanager
def _run_local_server(settings: Settings, port: int) -> Iterator[str]:
    """Start the persistent server, and yield its URL. Other commands find it through the `server-url` file."""
    from darwin.orchestration.connection import configure_prefect
    from darwin.orchestration.server import find_free_port, run_server

    port = find_free_port(port, timeout=8)
    print_text("Starting the Prefect server")
    configure_prefect(settings, f"http://127.0.0.1:{port}/api")
    url_file = settings.home / "server-url"
    with run_server(settings, port, temporary=False) as url:
        url_file.write_text(url)
        try:
            yield url
        finally:
            url_file.unlink(missing_ok=True)


def _format_login(settings: Settings) -> str:
    """Return the login for a terminal. Other output is probably a log file, so it gets only the login's location."""
    from darwin.orchestration.server import ensure_server_login

    if sys.stdout.isatty():
        return ensure_server_login(settings)
    return "darwin:<DARWIN_SERVER_PASSWORD>" if settings.server_password else f"see {settings.home / 'server-login'}"


@app.command("deployments")
def print_deployments() -> None:
    """Print a prefect.yaml for your own Prefect server.

    Use it with `prefect deploy --all` and workers on a process pool named darwin.
    """
    from darwin.flows.deployments import write_prefect_yaml

    write_prefect_yaml()
