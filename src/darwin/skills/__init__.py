"""Skill files and `.learnings` logs: parsing, linting, safety scans, edits, search and overlap detection."""

__all__ = ["edits", "learnings", "library", "lint", "locations", "mentions", "overlap", "safety", "search", "triggers"]
