"""Text, files, hashing, redaction, subprocesses, templates and plugins.

This module imports nothing, because the hook handler must load only the standard library.
"""

__all__ = [
    "concurrency",
    "files",
    "hashing",
    "identifiers",
    "plugins",
    "processes",
    "progress",
    "records",
    "redaction",
    "shell",
    "templates",
    "text",
    "tokens",
    "words",
    "yaml",
]
