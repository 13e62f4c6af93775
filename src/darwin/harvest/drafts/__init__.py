"""Draft skills, which are extracted from an agent's work or submitted by it, until they are live or archived."""
