"""The whole loop on a real harness."""
