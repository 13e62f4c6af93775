"""Measures the skill writer against one plain request to the same model."""
