"""Runs a subprocess with a timeout and an output limit, and then kills its process group."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from darwin.errors import ModelError
from darwin.utils.redaction import redact
from darwin.utils.text import format_line

MAX_OUTPUT_BYTES = 20 << 20

_running_groups: set[int] = set()


class ProgramError(ModelError):
    """The program started, and then failed or timed out. `output` is its standard output if it exited."""

    def __init__(self, message: str, output: str = "", timed_out: bool = False) -> None:
        super().__init__(message)
        self.output, self.timed_out = output, timed_out


def kill_running_programs() -> None:
    """Kill every running program. Each has its own session, so it does not receive Ctrl-C."""
    for group in list(_running_groups):
        _kill_process_group(group)


def _kill_process_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    _running_groups.discard(group)


def run_program(
    command: Sequence[str], input_text: str, directory: Path, timeout: float, variables: Mapping[str, str] | None = None
) -> str:
    """Return the standard output of `command`. `variables` are added to its environment."""
    name, deadline = Path(command[0]).name, time.monotonic() + timeout
    # A pipe would stay open until every orphaned child process exits, so these are files.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(input_text.encode(errors="replace"))
        stdin.seek(0)
        environment = {**os.environ, "PWD": str(directory), **(variables or {})}
        try:
            process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=directory,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"`{name}` cannot be run: {error.strerror}.") from None
        _running_groups.add(process.pid)
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                if stdout.tell() + stderr.tell() > MAX_OUTPUT_BYTES:
                    raise ProgramError(f"`{name}` printed over {MAX_OUTPUT_BYTES >> 20} MB, and was stopped.")
                if process.returncode is None and time.monotonic() > deadline:
                    message = f"`{name}` did not finish in {timeout:g} seconds. Increase DARWIN_RUN_TIMEOUT."
                    raise ProgramError(message, timed_out=True)
        finally:
            _kill_process_group(process.pid)
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        output, error_output = (file.read().decode(errors="replace") for file in (stdout, stderr))
    if process.returncode:
        detail = format_line(redact(error_output.strip() or output)[-300:], 300)
        raise ProgramError(f"`{name}` failed with exit code {process.returncode}. {detail}".strip(), output)
    return output
