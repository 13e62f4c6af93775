"""Proposals and their approval, and the one journalled path by which they are staged, tested, promoted and undone."""
