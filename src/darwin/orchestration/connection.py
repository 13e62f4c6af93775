"""Selects the Prefect server that flows report to. Ambient Prefect profiles and keys are ignored."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module

import httpx

from darwin.errors import DarwinError, ResourceUnavailableError
from darwin.orchestration import disable_telemetry
from darwin.orchestration.server import ensure_server_login, find_free_port, is_server_responding, run_server
from darwin.settings import Settings

log = logging.getLogger(__name__)


def get_served_url(settings: Settings) -> str | None:
    """Return the URL of `darwin serve` if it is running for this home."""
    url_file = settings.home / "server-url"
    url = url_file.read_text() if url_file.exists() else None
    return url if url and is_server_responding(f"{url}/api", ensure_server_login(settings)) else None


def _get_persistent_api_url(settings: Settings) -> str | None:
    """Return the API URL of the configured server, or else of `darwin serve`."""
    return settings.prefect_api_url or ((url := get_served_url(settings)) and f"{url}/api")


def request_prefect_api(settings: Settings, path: str) -> httpx.Response | None:
    """GET `path` from the persistent server without importing Prefect. Return None if there is no response."""
    if not (api_url := _get_persistent_api_url(settings)):
        return None
    credentials = _get_credentials(settings)
    user, _, password = credentials.get("PREFECT_API_AUTH_STRING", "").partition(":")
    headers = {"Authorization": f"Bearer {key}"} if (key := credentials.get("PREFECT_API_KEY")) else {}
    auth, is_local = (user, password) if user else None, "//127.0.0.1:" in api_url
    try:
        return httpx.get(
            f"{api_url.rstrip('/')}/{path}", auth=auth, headers=headers, timeout=20, trust_env=not is_local
        )
    except httpx.HTTPError, httpx.InvalidURL:
        return None


def require_configured_server(settings: Settings) -> None:
    response = request_prefect_api(settings, "admin/version")
    if response is None:
        raise ResourceUnavailableError("The Prefect server in DARWIN_PREFECT_API_URL does not respond. Check the URL.")
    if response.status_code in (401, 403):
        advice = "Set DARWIN_PREFECT_AUTH to its user:password, or DARWIN_PREFECT_API_KEY."
        raise DarwinError(f"The Prefect server in DARWIN_PREFECT_API_URL rejected the credentials. {advice}")
    if "json" not in response.headers.get("content-type", "") or not response.is_success:
        message = f"DARWIN_PREFECT_API_URL is not a Prefect API (status {response.status_code})"
        raise DarwinError(f"{message}. The URL usually ends in /api.")


def _get_credentials(settings: Settings) -> dict[str, str]:
    if not settings.prefect_api_url:
        return {"PREFECT_API_AUTH_STRING": ensure_server_login(settings)}
    if settings.prefect_auth:
        return {"PREFECT_API_AUTH_STRING": settings.prefect_auth.get_secret_value()}
    return {"PREFECT_API_KEY": settings.prefect_api_key.get_secret_value()} if settings.prefect_api_key else {}


def configure_prefect(settings: Settings, api_url: str) -> None:
    """Set Prefect's environment variables, which override profiles and .env files, and which flow runs inherit."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    disable_telemetry()
    home = settings.make_home() / "prefect"
    os.environ.update(
        DARWIN_HOME=str(settings.home),
        PREFECT_HOME=str(home),
        PREFECT_PROFILES_PATH=str(home / "profiles.toml"),
        PREFECT_API_URL=api_url,
        PREFECT_SERVER_ALLOW_EPHEMERAL_MODE="false",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        PREFECT_LOGGING_EXTRA_LOGGERS="darwin",
        PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW="ignore",
        NO_PROXY=",".join(filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), "127.0.0.1"])),
    )
    os.environ["no_proxy"] = os.environ["NO_PROXY"]
    os.environ.update(_get_credentials(settings))


@contextmanager
def connect(settings: Settings) -> Iterator[None]:
    """Connect to the configured server, `darwin serve`, or a temporary server. Enter before importing a flow."""
    if settings.prefect_api_url:
        require_configured_server(settings)
    with ExitStack() as stack:
        if api_url := _get_persistent_api_url(settings):
            configure_prefect(settings, api_url)
        else:
            log.info("Starting a temporary Prefect server (`darwin serve` saves this wait)")
            port = find_free_port()
            configure_prefect(settings, f"http://127.0.0.1:{port}/api")
            # Importing Prefect takes seconds, so it overlaps the server's start. It must be on this thread:
            # concurrent imports of modules that import each other raise _DeadlockError.
            import_prefect = partial(import_module, "prefect.main")
            stack.enter_context(run_server(settings, port, temporary=True, while_starting=import_prefect))
        yield
