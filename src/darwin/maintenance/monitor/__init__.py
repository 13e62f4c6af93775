"""Measures in real use whether each change reduced the failure that it was promoted for."""
