"""The named file locks in DARWIN_HOME, and the order in which they are acquired."""

from typing import Literal

from filelock import BaseFileLock, FileLock

from darwin.settings import Settings

# The lock order. Code that holds a lock may wait only for a later one, and for a ledger transaction after all of them.
type LockName = Literal[
    "serve",  # Held by `darwin serve` until it exits.
    "login",  # Creating the Prefect server's password.
    "server-start",  # Two servers that start together would both migrate Prefect's database.
    "schedule",  # One per scheduled job, so that its runs never overlap.
    "weekly",  # The weekly flows run one after another.
    "optimize",
    "watch",
    "detection",
    "extraction",
    "writing",  # Two runs would each pay to write the same candidate.
    "drafts",  # The drafts and the hook queue.
    "proposals",  # Two flows at once would each file the same proposals.
    "build",  # A double approval builds once, and two rules do not race for one file.
    "report",  # The status lines of HARVEST-REPORT.md.
    "changes",  # Held while the owner's files are read in order to change them.
]

_REENTRANT_LOCKS = ("drafts", "report", "changes")


def get_lock(settings: Settings, name: LockName, key: str = "") -> BaseFileLock:
    """Return the lock `name`, not yet acquired. Each `key` has a separate lock."""
    path = settings.make_home() / (f"{name}-{key}.lock" if key else f"{name}.lock")
    return FileLock(path, is_singleton=name in _REENTRANT_LOCKS)
