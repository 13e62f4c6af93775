"""Latency of `darwin hook`, compared with starting Python.

    python -m benchmarks.hook [--json]

The commands are interleaved, and each result is a median.
"""

import json
import subprocess
import sys
import time
from statistics import median

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.integrations.hook_queue import claim_hook_events
from support.hooks import make_stop_payload
from support.scratch_home import DARWIN_EXECUTABLE, Machine
from support.transcripts import AgentTurn, UserTurn


def measure_latency(root, repeats):
    machine = Machine(root)
    transcript = machine.write_transcript(UserTurn("Hello"), AgentTurn("Hello"))
    failure = {"hook_event_name": "PostToolUseFailure", "tool_input": {"command": "make"}, "error": "Error: no rule"}
    commands = {
        "bare Python": ([sys.executable, "-c", "pass"], {}),
        "darwin hook": ([DARWIN_EXECUTABLE, "hook"], make_stop_payload(machine, transcript)),
        "as connect installs it": (
            [sys.executable, "-P", "-m", "darwin", "hook"],
            make_stop_payload(machine, transcript),
        ),
        "with text to redact": ([DARWIN_EXECUTABLE, "hook"], failure),
        "with a payload of 1 MB": (
            [DARWIN_EXECUTABLE, "hook"],
            make_stop_payload(machine, transcript, last_assistant_message="a " * 500_000),
        ),
        "with --check": ([DARWIN_EXECUTABLE, "hook", "--check"], make_stop_payload(machine, transcript)),
    }
    seconds = {name: [] for name in commands}
    for _ in range(repeats):
        for name, (command, payload) in commands.items():
            stdin, start = json.dumps(payload).encode(), time.perf_counter()
            subprocess.run(command, input=stdin, env=machine.environment, capture_output=True, check=True)
            seconds[name].append(time.perf_counter() - start)
            claim_hook_events(machine.settings)  # Waits for background redaction, which would slow the next command.
    baseline_seconds = median(seconds["bare Python"])
    return {
        name: {"ms": round(1000 * median(durations), 1), "times": round(median(durations) / baseline_seconds, 2)}
        for name, durations in seconds.items()
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=40)
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        results = measure_latency(directory, options.repeats)
    print_results(results, options.json)
