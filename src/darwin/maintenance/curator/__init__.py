"""Finds broken, unused, duplicate and contradictory skills, and proposes cleanups. It changes no skill itself."""
