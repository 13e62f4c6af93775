"""Skips a test on a machine that lacks a system dependency. With CI set, the test runs and fails instead."""

import os
import shutil
import subprocess

import pytest


def skip_unless(is_available, dependency):
    if not is_available and not os.environ.get("CI"):
        pytest.skip(f"needs {dependency}")


def require_program(*names):
    """Return the path of the first of `names` that is on PATH."""
    path = next(filter(None, map(shutil.which, names)), None)
    skip_unless(path, f"{names[0]} on PATH")
    return path


def require_namespaces():
    result = subprocess.run("unshare -rmn true", shell=True, capture_output=True)
    skip_unless(result.returncode == 0, "Linux user namespaces")
