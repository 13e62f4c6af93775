"""Reads the owner's text files."""

import re
from pathlib import Path

from darwin.errors import InputError

MAX_FILE_BYTES = 10 << 20
# A sibling of a skill's directory. It holds the next version until the atomic swap.
STAGING_DIRECTORY = ".darwin-staging"


def read_text(path: Path) -> str:
    """Return the UTF-8 text of `path`, or raise InputError."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def normalize_text(text: str) -> str:
    """Return `text` as `read_text` would: without a byte-order mark, and with LF line endings."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
