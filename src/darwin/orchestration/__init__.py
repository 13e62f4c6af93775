"""The Prefect server, the connection to it, and queries on its runs.

Prefect reads its settings on import, so only `runs` imports it at module level.
"""

import os

from filelock import Timeout

from darwin.settings import Settings

__all__ = ["connection", "disable_telemetry", "health", "is_serving", "runs", "server", "server_process"]

# Prefect and Great Expectations report usage by default, and read these variables on import.
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def disable_telemetry() -> None:
    os.environ.update(_NO_TELEMETRY)


def is_serving(settings: Settings) -> bool:
    from darwin.ledger.locks import get_lock  # Every command imports this module, and few need SQLAlchemy.

    try:
        with get_lock(settings, "serve").acquire(blocking=False):
            return False
    except Timeout:
        return True
