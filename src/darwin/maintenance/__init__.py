"""Upkeep after promotion: the optimizer, the monitor, the curator and data retention."""

__all__ = ["curator", "monitor", "optimizer", "retention"]
