"""Improves a skill by small edits: searches on seen cases, then confirms the best version on held-out cases."""
