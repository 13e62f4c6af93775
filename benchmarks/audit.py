"""Recall of the rule audit on tau-bench runs that reply and call a tool in one turn, with the policy as the skill.

python -m benchmarks.audit TAU_BENCH
"""

import json
import time
from pathlib import Path

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.signals.loader import read_conversations
from darwin.transcripts.source import Source
from support.scratch_home import Machine

_ASSERTION = {
    "id": "one-at-a-time",
    "question": "Did it never reply and call at once?",
    "check": {"type": "no_text_with_call"},
}


def measure_audit(data_directory, machine):
    skill_directory = machine.root / "skills" / "airline-policy"
    skill_directory.mkdir(parents=True)
    policy = (data_directory / "airline_policy.md").read_text("utf-8")
    frontmatter = "---\nname: airline-policy\ndescription: Use when helping an airline's customer.\n---\n"
    (skill_directory / "SKILL.md").write_text(frontmatter + policy, "utf-8")
    (skill_directory / "checklist.json").write_text(json.dumps({"assertions": [_ASSERTION]}))
    runs_file = data_directory / "gpt-4o-airline.json"

    start = time.perf_counter()
    signals = machine.detect_signals(runs_file, skill_directory.parent)
    seconds = time.perf_counter() - start
    reported_sessions = {signal.session for signal in signals if signal.rule == _ASSERTION["question"]}

    runs = json.loads(runs_file.read_bytes())
    expected_indices = {
        index
        for index, run in enumerate(runs)
        if any(message.get("tool_calls") and (message.get("content") or "").strip() for message in run["traj"])
    }
    sessions = [conversation.session for conversation in read_conversations(Source(runs_file), machine.settings.home)]
    reported_indices = {sessions.index(session) for session in reported_sessions}
    return {
        "runs": len(runs),
        "violations": len(expected_indices),
        "found": len(expected_indices & reported_indices),
        "false_positives": len(reported_indices - expected_indices),
        "seconds": round(seconds, 1),
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("tau_bench", type=Path, help="a directory with airline_policy.md and gpt-4o-airline.json")
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        print_results(measure_audit(options.tau_bench.resolve(), Machine(directory)), options.json)
