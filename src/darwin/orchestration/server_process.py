"""The entry point of the process that `run_server` starts. Arguments: the port, and `temporary` or `persistent`."""

import gc
import os
import signal
import sys
import threading
import time

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from darwin.orchestration import disable_telemetry

_SHUTDOWN_TIMEOUT = 5


def _exit_with_parent() -> None:
    """Terminate this process when standard input closes, which happens however the parent exits."""
    sys.stdin.read()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SHUTDOWN_TIMEOUT)
    os._exit(0)


def _require_same_origin(app: ASGIApp) -> ASGIApp:
    """Reject cross-origin requests with 403. CORS alone would execute them, and only hide the response."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        origin = headers.get("origin")
        is_same_origin = (
            not origin
            or origin.partition("://")[2] == headers.get("host")
            or headers.get("sec-fetch-site") == "same-origin"  # Behind a proxy, Host differs from Origin.
        )
        await (app if is_same_origin else Response(status_code=403))(scope, receive, send)

    return handle_request


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # The imports allocate many objects and no garbage, so collections only cost time.
    disable_telemetry()
    from prefect.server.api.server import create_app

    app = _require_same_origin(create_app(ephemeral=sys.argv[2] == "temporary", final=True))
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", timeout_graceful_shutdown=2)
