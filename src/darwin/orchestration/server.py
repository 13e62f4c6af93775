"""Darwin's own Prefect server: it listens on loopback, requires a password, and exits with its parent."""

import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime

import httpx

from darwin.errors import DarwinError
from darwin.ledger.locks import get_lock
from darwin.settings import Settings

_START_TIMEOUT = 180


def ensure_server_login(settings: Settings) -> str:
    """Return `darwin:PASSWORD`, as the UI's login takes it. Generate and store a password if there is none."""
    if settings.server_password:
        return f"darwin:{settings.server_password.get_secret_value()}"
    file = settings.make_home() / "server-login"
    with get_lock(settings, "login"):
        if not file.exists() or not file.read_text().strip():
            file.touch(mode=0o600)
            file.write_text(f"darwin:{secrets.token_urlsafe(18)}\n")
    return file.read_text().strip()


def compact_database(settings: Settings, before: datetime) -> None:
    """Purge text older than `before` from the local server's messages, events, free pages and log file."""
    if (file := settings.home / "prefect/prefect.db").exists():
        with closing(sqlite3.connect(file, timeout=60)) as database:
            # These copy an artifact's text and a run's messages, and no API deletes them.
            timestamp = f"{before:%Y-%m-%d %H:%M:%S.%f}"
            for table in ("flow_run_state", "task_run_state"):
                database.execute(f"UPDATE {table} SET message = NULL WHERE timestamp < ?", [timestamp])
            for table, column in [("log", "timestamp"), ("events", "occurred"), ("event_resources", "occurred")]:
                database.execute(f"DELETE FROM {table} WHERE {column} < ?", [timestamp])
            database.execute("DELETE FROM events WHERE event LIKE 'prefect.artifact-collection.%'")
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        file.with_name("server.log").write_bytes(b"")


def is_server_responding(api_url: str, auth: str) -> bool:
    user, _, password = auth.partition(":")
    try:
        return httpx.get(f"{api_url}/admin/version", auth=(user, password), timeout=5, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def find_free_port(port: int = 0, timeout: float = 0) -> int:
    """Return `port`, or an ephemeral port if it is 0. Retry for `timeout` seconds, while an old server exits."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            with socket.create_server(("127.0.0.1", port)) as probe:
                return int(probe.getsockname()[1])
        except OSError:
            if time.monotonic() > deadline:
                raise DarwinError(f"Port {port} is in use. Choose another with --port.") from None
            time.sleep(0.3)


@contextmanager
def run_server(
    settings: Settings, port: int, temporary: bool, while_starting: Callable[[], object] = lambda: None
) -> Iterator[str]:
    """Start a server, call `while_starting`, and yield the server's URL once it responds."""
    url, auth, home = f"http://127.0.0.1:{port}", ensure_server_login(settings), settings.home / "prefect"
    home.mkdir(exist_ok=True)
    variables = {
        "PREFECT_SERVER_API_AUTH_STRING": auth,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_ENABLED": str(not temporary),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    mode = "temporary" if temporary else "persistent"
    command = [sys.executable, "-P", "-m", "darwin.orchestration.server_process", str(port), mode]
    log_path = home / "server.log"
    with get_lock(settings, "server-start"), log_path.open("wb" if temporary else "ab") as output:
        # Its own session, so that Ctrl-C reaches only Darwin, which can then finish its runs.
        process = subprocess.Popen(
            command,
            env=os.environ | variables,
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        while_starting()
        deadline = time.monotonic() + _START_TIMEOUT
        while not is_server_responding(f"{url}/api", auth):
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                raise DarwinError(f"The Prefect server did not start. Its log is {log_path}.")
            time.sleep(0.2)
    try:
        yield url
    finally:
        process.communicate()
