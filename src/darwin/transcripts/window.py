"""Parses the time window of `--since`."""

import re
import time
from datetime import datetime

from darwin.errors import InputError

DEFAULT_WINDOW = "30d"
_UNIT_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def parse_window_start(since: str) -> float | None:
    """Return the start of the window in seconds since the epoch, or None for `all`."""
    text = since.strip()
    if text.lower() == "all":
        return None
    if match := re.fullmatch(r"(\d{1,5}) ?(h|d|w)(?:ours?|ays?|eeks?)?", text.lower()):
        return time.time() - int(match[1]) * _UNIT_SECONDS[match[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise InputError(f"--since takes a span like 30d, a date like 2027-01-31, or all; not {since!r}.") from None
