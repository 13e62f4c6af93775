"""Duration of every command, flow and Python interface on a small input, a typical one and ten times that.

    python -m benchmarks.commands TRANSCRIPTS SKILLS [--bin DIRECTORY] [--json]

Conversations are generated from real Claude Code transcripts, and libraries from real skills. A few synthetic
conversations provide proposals to approve and a skill to optimize. The model is scripted, and has no latency.
A Prefect server is running, as under `darwin serve`.
"""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import venv
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.command_line import create_parser, create_temporary_directory
from benchmarks.scan import replace_ids
from darwin.orchestration import disable_telemetry
from darwin.orchestration.server import ensure_server_login, find_free_port, run_server
from darwin.settings import Settings
from darwin.transcripts.events import decode_embedded_json, get_nested, parse_timestamp
from support import briefing_skill
from support.model_server import ModelServer, serve_in_thread
from support.scratch_home import Machine
from support.transcripts import get_time_days_ago, write_jsonl

SIZES = {"small": (5, 5), "usual": (100, 30), "ten times": (1000, 300)}
WEEKLY_CONVERSATION_COUNT = 500
AGENT_COUNT = 5

LIBRARY_SCRIPT = Path(__file__).with_name("library_harvest.py")
FLOW_SCRIPT = """
from darwin.orchestration.connection import connect
from darwin.settings import load_settings
with connect(load_settings()):
    from darwin.flows.{0} import {0}
    {0}(["transcripts"])
"""
PYTHON_SCRIPTS = {
    "Python: collect flow": FLOW_SCRIPT.format("collect"),
    "Python: harvest flow": FLOW_SCRIPT.format("harvest"),
    "Python: frames()": "from darwin.export import frames; frames()",
}
# Ordered so that each command has work to do. A trailing * configures the model.
COMMANDS = """
scan transcripts
signals transcripts
harvest transcripts --dry-run
harvest transcripts
init transcripts --yes
review
sandbox create release-notes
sandbox revert release-notes
approve release-notes
reject sign-commits
status
eval project/.claude/skills/release-notes/checklist.json notes.md --threshold 0
watch transcripts
cases add briefing "Write a briefing on rent."
trial briefing --skills project *
optimize --queue
optimize briefing --skills project --budget 40 *
skills list project
skills lint project
skills show briefing
skills history release-notes
skills adopt briefing
skills pin briefing
find write a cold email --skills project
curate project
skills archive skill-1 --skills project
skills restore skill-1
skills rollback release-notes
submit digest --workspace project
drafts list
drafts process
learnings add "Prices are in euros" --workspace project
learnings list project
connect claude-code --yes
learn
doctor
deployments
export
Python: collect flow
Python: harvest flow
Python: frames()
forget session-1
"""


# A child's peak memory starts from its parent's, so a small intermediate process starts the command.
TIMER_SCRIPT = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss // 1024, os.waitstatus_to_exitcode(status))
"""


def measure_command(command, machine):
    """Return the duration of `command` in seconds, and the peak memory of its largest process in MB."""
    wrapped = [sys.executable, "-S", "-c", TIMER_SCRIPT, *command]
    process = subprocess.run(
        wrapped, env=machine.environment, cwd=machine.root, input="", capture_output=True, text=True
    )
    seconds, peak, exit_code = process.stdout.split()[-3:]
    # These two exit 1 by design: a real skill has a lint error, and the briefing skill is not yet optimized.
    assert exit_code == "0" or command[1:3] in (["skills", "lint"], ["trial", "briefing"]), process
    assert "Traceback" not in process.stderr, process
    return float(seconds), int(peak)


def generate_conversations(originals, machine, conversation_count):
    """Write copies of the transcripts in `originals` with new ids, dates and text, so that no cache has them."""
    generator = random.Random(0)
    for number, original in zip(range(conversation_count), cycle(originals), strict=False):
        lines = replace_ids(original, number).decode().split("\n")
        records = [record for record in map(decode_embedded_json, lines) if isinstance(record, dict)]
        times = [parse_timestamp(record.get("timestamp")) or 0 for record in records]
        offset = get_time_days_ago(generator.uniform(0.1, 6)).timestamp() - max(times, default=0)
        agent_name = f"agent-{number % AGENT_COUNT}"
        for record, time in zip(records, times, strict=True):
            record["cwd"] = str(machine.root / agent_name)
            record["timestamp"] = datetime.fromtimestamp(time + offset, UTC).isoformat() if time else None
            if record.get("type") == "user" and isinstance(get_nested(record, "message", "content"), str):
                record["message"]["content"] += f" ({number})"
        write_jsonl(machine.transcripts / agent_name / f"{number}.jsonl", records)


def prepare_home(options, root, conversation_count, skill_count, server_variables):
    machine = Machine(root)
    machine.variables |= server_variables
    # Filed first: the factory scans, and the timed scan must be the first to read the generated conversations.
    machine.propose_skill()
    machine.propose_rule("Always sign commits.")
    originals = [path.read_bytes() for path in sorted(options.transcripts.rglob("*.jsonl"))]
    generate_conversations(originals, machine, conversation_count)
    for number, original in zip(range(skill_count), cycle(sorted(options.skills.rglob("SKILL.md"))), strict=False):
        (file := machine.project / f".claude/skills/skill-{number}/SKILL.md").parent.mkdir(parents=True)
        file.write_text(original.read_text().replace(f"name: {original.parent.name}", f"name: skill-{number}", 1))
    briefing_skill.install_briefing_skill(machine, should_scan=False)
    (root / ".claude").mkdir()
    (root / "notes.md").write_text("Version 2 is out.\n" * conversation_count)
    (root / "digest").mkdir()
    (root / "digest/SKILL.md").write_text("---\nname: digest\ndescription: Waters the ferns.\n---\nWater them.\n")
    return machine


def measure_commands(options, machine, model_url):
    results, base_variables = {}, dict(machine.variables)
    for line in COMMANDS.strip().splitlines():
        arguments = shlex.split(line.removesuffix(" *"))
        command = (
            [options.bin / "python", "-c", PYTHON_SCRIPTS[line]]
            if line in PYTHON_SCRIPTS
            else [options.bin / "darwin", *arguments]
        )
        machine.variables = base_variables | (
            {"DARWIN_MODEL": "openai/m", "DARWIN_API_BASE": model_url} if "*" in line else {}
        )
        seconds, peak = measure_command(command, machine)
        results[line] = {"seconds": round(seconds, 2), "megabytes": peak}
        print(f"{seconds:7.2f} s {peak:5} MB  {line}", file=sys.stderr)
    return results


def measure_startup(options, machine):
    """The baseline is Python in an empty virtual environment, since an editable install slows every start."""
    venv.create(machine.root / "empty")
    commands = {"bare": [machine.root / "empty/bin/python", "-c", "pass"]}
    for line in ("--help", "status", next(line for line in COMMANDS.splitlines() if line.startswith("eval"))):
        commands[line.split()[0]] = [options.bin / "darwin", *line.split()]
    machine.run("skills", "restore", "release-notes")
    rounds = [{name: measure_command(command, machine)[0] for name, command in commands.items()} for _ in range(21)]
    seconds = {name: median(durations[name] for durations in rounds) for name in commands}
    return {
        name: {"ms": round(1000 * value), "times": round(value / seconds["bare"], 1)} for name, value in seconds.items()
    }


def measure_orchestration(options, machine):
    commands = {
        "library": [options.bin / "python", "-P", LIBRARY_SCRIPT, "transcripts"],
        "command": [options.bin / "darwin", "harvest", "transcripts"],
    }
    times = {name: [] for name in commands}
    for name in [*commands] * 3:
        shutil.rmtree(machine.settings.home, ignore_errors=True)
        times[name].append(measure_command(commands[name], machine)[0])
    seconds = {name: round(median(durations), 1) for name, durations in times.items()}
    return seconds | {"added": round(seconds["command"] / seconds["library"] - 1, 3)}


def measure_sizes(options, root):
    disable_telemetry()
    settings, results = Settings(home=root / "server"), {}
    os.environ["PREFECT_HOME"] = str(settings.home / "prefect")
    with (
        run_server(settings, find_free_port(), temporary=False) as prefect_url,
        serve_in_thread(ModelServer(briefing_skill.make_optimizer_script(briefing_skill.GOOD_EDITS))) as model,
    ):
        server_variables = {
            "DARWIN_PREFECT_API_URL": f"{prefect_url}/api",
            "DARWIN_PREFECT_AUTH": ensure_server_login(settings),
        }
        for size in options.sizes:
            machine = prepare_home(options, root / size.replace(" ", "-"), *SIZES[size], server_variables)
            results[size] = measure_commands(options, machine, model.url)
            if size == "usual":
                results["start-up"] = measure_startup(options, machine)
                results["orchestration"] = measure_orchestration(
                    options, prepare_home(options, root / "week", WEEKLY_CONVERSATION_COUNT, 0, server_variables)
                )
    return results


def format_table(results, sizes):
    rows = [f"| | {' | '.join(sizes)} |"]
    for line in results[sizes[0]]:
        cells = ("{seconds} s, {megabytes} MB".format(**results[size][line]) for size in sizes)
        rows.append(f"| {line} | {' | '.join(cells)} |")
    return "\n".join([*rows, *(f"{name}: {value}" for name, value in results.items() if name not in sizes)])


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("transcripts", type=Path, help="a directory of Claude Code transcripts")
    parser.add_argument("skills", type=Path, help="a directory of skills")
    parser.add_argument(
        "--bin", type=Path, default=Path(sys.executable).parent, help="the bin directory of another installation"
    )
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=[*SIZES])
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        results = measure_sizes(options, directory)
    print(json.dumps(results, indent=2) if options.json else format_table(results, options.sizes))
