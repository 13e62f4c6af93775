"""Parses the owner's written rules from skills and memory files, and audits conversations against them."""

__all__ = ["audit", "compiler", "parser", "repository", "rulebooks"]
