"""Recognises `.learnings` logs and daily notes by their paths."""

import re
from pathlib import Path

REGISTRY_FILE_NAME = "error-registry.json"
_LOG_KINDS = {"errors.md": "error", "learnings.md": "learning", "feature_requests.md": "feature_request"}


def is_daily_note(path: Path) -> bool:
    return path.parent.name.lower() == "memory" and bool(re.fullmatch(r"\d{4}-\d\d-\d\d.*\.md", path.name.lower()))


def get_log_kind(path: Path) -> str:
    """Return the kind of the entries in `path`, or an empty string if it is not a Markdown log."""
    return _LOG_KINDS.get(path.name.lower().replace("-", "_"), "")


def is_log(path: Path) -> bool:
    return bool(get_log_kind(path)) or path.name.lower() == REGISTRY_FILE_NAME
