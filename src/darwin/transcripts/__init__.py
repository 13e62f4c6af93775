"""Harness-neutral events and conversations, and the files that they are read from."""

__all__ = ["commands", "documents", "events", "log_files", "rows", "source", "window"]
