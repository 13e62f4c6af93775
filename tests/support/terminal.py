"""Runs Darwin in a pseudo-terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

from support.cli import run_in_process
from support.scratch_home import DARWIN_EXECUTABLE


def run_with_terminal_input(machine, arguments, answers):
    """Run in process, with `answers` already typed on a terminal, and return the output. No prompt may be hidden."""
    controller, terminal = pty.openpty()
    with open(controller, "w") as keyboard, open(terminal) as stdin:
        print(*answers, sep="\n", file=keyboard, flush=True)
        result = run_in_process([*map(str, arguments)], machine.environment, machine.root, stdin)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def run_in_terminal(machine, arguments, answers):
    """Run in a subprocess, type an answer at each prompt, and return the output."""
    controller, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(
        [DARWIN_EXECUTABLE, *arguments], env=machine.environment, start_new_session=True, **streams
    ) as process:
        os.close(terminal)
        output = ""
        with suppress(OSError):  # Reading fails once the program has exited.
            while chunk := os.read(controller, 4096):
                output += chunk.decode()
                if re.sub(r"\x1b\[[\d;]*m", "", output).endswith("): "):
                    os.write(controller, f"{answers.pop(0)}\n".encode())
    assert process.returncode == 0, output
    return output
