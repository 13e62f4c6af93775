"""Runs Darwin's hook as a harness does."""

import json
import subprocess

from darwin.harvest.drafts import lifecycle
from darwin.integrations.hook_consumer import drain_hook_queue, write_skills
from support.scratch_home import DARWIN_EXECUTABLE


def run_hook(machine, payload, *options, wrapper=()):
    stdin = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [*wrapper, DARWIN_EXECUTABLE, "hook", *options]
    result = subprocess.run(command, input=stdin, env=machine.environment, cwd=machine.project, capture_output=True)
    assert result.returncode == 0
    assert result.stderr == b""
    return result.stdout.decode()


def make_stop_payload(machine, transcript, **fields):
    session_fields = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(machine.project)}
    return {"hook_event_name": "Stop"} | session_fields | fields


def run_learning(machine, *transcripts):
    for transcript in transcripts:
        run_hook(machine, make_stop_payload(machine, transcript))
    result = write_skills(machine.context, drain_hook_queue(machine.context))
    lifecycle.process_drafts(machine.context)
    return result


def read_learnings_log(machine, name):
    return (machine.project / ".learnings" / name).read_text()
