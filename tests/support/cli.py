"""Runs the `darwin` command in the test's process, which saves importing its dependencies for every command."""

import gc
import io
import logging
import os
import sys
import threading
from contextlib import chdir, contextmanager
from subprocess import CompletedProcess

import pytest

from darwin import cli

# Darwin sets these once per process, when it imports a library that goes on reading them.
_LIBRARY_VARIABLE_PREFIXES = ("LITELLM_", "TIKTOKEN_", "HF_HUB_DISABLE_")


@contextmanager
def use_environment(environment):
    """Replace `os.environ` with `environment`, and restore it on exit."""
    original = dict(os.environ)
    _replace_environment(environment)
    try:
        yield
    finally:
        _replace_environment(original)


def _replace_environment(environment):
    retained = {name: value for name, value in os.environ.items() if name.startswith(_LIBRARY_VARIABLE_PREFIXES)}
    os.environ.clear()
    os.environ.update(retained | environment)


@contextmanager
def isolate_command(environment, working_directory):
    """Give the block its own environment, working directory and log handlers."""
    assert threading.current_thread() is threading.main_thread(), "Concurrent commands need run_process."
    logger = logging.getLogger("darwin")
    with pytest.MonkeyPatch.context() as patch, use_environment(environment), chdir(working_directory):
        patch.setattr("tempfile.tempdir", None)  # It caches TMPDIR.
        patch.setattr(logger, "handlers", list(logger.handlers))
        yield


def run_in_process(arguments, environment, working_directory, stdin=None):
    """Return the result as `subprocess.run` does. An exception that would print a traceback propagates."""
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for name in ("stdout", "stderr")}
    streams["stdin"] = stdin or io.TextIOWrapper(io.BytesIO(), "utf-8")
    with pytest.MonkeyPatch.context() as patch, isolate_command(environment, working_directory):
        for name, value in (streams | {"argv": ["darwin", *arguments]}).items():
            patch.setattr(sys, name, value)
        with pytest.raises(SystemExit) as exit_info:
            cli.main()
    gc.unfreeze()  # `main` freezes the heap for a quick exit.
    stdout, stderr = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    return CompletedProcess(arguments, exit_info.value.code or 0, stdout, stderr)
