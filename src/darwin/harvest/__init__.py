"""Finds the lessons in conversations and logs: digest, extract, verify, consolidate, propose."""
