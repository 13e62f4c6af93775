"""Speed of `darwin scan` against SkillOpt's harvest, on a corpus generated from real Claude Code transcripts.

    python -m benchmarks.scan TRANSCRIPTS [--megabytes 1000] [--json]

Both tools run as new processes, interleaved, on files that are already in the page cache.
"""

import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from itertools import count, cycle
from pathlib import Path

import psutil

from benchmarks.command_line import create_parser, create_temporary_directory, print_results

_ID_PATTERN = re.compile(rb"(?<=[\"/])[0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?<=\"toolu_)\w{8}|(?<=\"msg_)\w{8}")
_SKILLOPT_SCRIPT = "import sys; from skillopt_sleep.harvest import harvest; print(len(harvest(sys.argv[1])))"


def replace_ids(transcript, number):
    return _ID_PATTERN.sub(lambda match: hashlib.md5(b"%d%s" % (number, match[0])).hexdigest()[:8].encode(), transcript)


def generate_corpus(originals, output_directory, megabytes, numbers):
    """Write `megabytes` of copies of `originals`, each with unique ids so that none counts as a duplicate."""
    written = 0
    for original in cycle(originals):
        number = next(numbers)
        path = output_directory / f"project-{number // 100}" / f"{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        written += path.write_bytes(replace_ids(original, number))
        if written >= megabytes * 1e6:
            return


def measure_command(command, home, cores=None):
    start = time.perf_counter()
    set_affinity = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    process = subprocess.run(
        command, env=os.environ | {"DARWIN_HOME": str(home)}, capture_output=True, check=True, preexec_fn=set_affinity
    )
    return time.perf_counter() - start, json.loads(process.stdout)


def measure_peak_memory(command, home):
    """Return the peak total RSS of `command` and its children in MB. Sampling slows it, so this run is not timed."""
    process = psutil.Popen(command, env=os.environ | {"DARWIN_HOME": str(home)}, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        except psutil.Error:
            continue
        time.sleep(0.02)
    return round(peak / 1e6)


def measure_scan(transcripts, megabytes, repeats, directory):
    originals = [path.read_bytes() for path in sorted(transcripts.rglob("*.jsonl"))]
    corpus, home, numbers = directory / "corpus", directory / "home", count()
    scan = [str(Path(sys.executable).with_name("darwin")), "scan", str(corpus), "--since", "all", "--json"]

    generate_corpus(originals, corpus, megabytes / 4, numbers)
    quarter_peak = measure_peak_memory(scan, directory / "quarter")
    generate_corpus(originals, corpus, megabytes * 3 / 4, numbers)
    os.sync()
    full_peak = measure_peak_memory(scan, directory / "whole")

    times = {"skillopt": [], "first_scan": [], "first_scan_one_core": [], "second_scan": []}
    for _ in range(repeats):
        times["skillopt"].append(measure_command([sys.executable, "-c", _SKILLOPT_SCRIPT, corpus], home)[0])
        for name, cores in (("first_scan_one_core", {min(os.sched_getaffinity(0))}), ("first_scan", None)):
            shutil.rmtree(home, ignore_errors=True)
            seconds, counts = measure_command(scan, home, cores)
            times[name].append(seconds)
        generate_corpus(originals, corpus / "new", megabytes / 100, numbers)
        seconds, updated_counts = measure_command(scan, home)
        assert updated_counts["tool_calls"] > counts["tool_calls"]
        times["second_scan"].append(seconds)
        shutil.rmtree(corpus / "new")

    median = {name: statistics.median(durations) for name, durations in times.items()}
    return {
        "megabytes": megabytes,
        "cores": os.cpu_count(),
        "sessions": counts["sessions"],
        "tool_calls": counts["tool_calls"],
        **{f"{name}_seconds": round(seconds, 2) for name, seconds in median.items()},
        "first_scan_over_skillopt": round(median["first_scan"] / median["skillopt"], 2),
        "second_scan_speedup": round(median["first_scan"] / median["second_scan"], 1),
        "peak_megabytes_at_a_quarter": quarter_peak,
        "peak_megabytes": full_peak,
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("transcripts", type=Path, help="a directory of Claude Code transcripts")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        results = measure_scan(options.transcripts, options.megabytes, options.repeats, directory)
    print_results(results, options.json)
