"""Runs the harness pi on tasks, each in its own worktree of the project."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.end_to_end.project import run_git, score_task, write_correction

_TURN_TIMEOUT_SECONDS = 1800


def run_tasks(options, phase, tasks, with_corrections=False):
    """Return each task's score before any correction. The transcripts go to the HOME of `phase`."""
    home = options.directory / phase / "home"
    provider = {"baseUrl": options.agent_api_base, "api": "openai-completions", "models": [{"id": options.agent_model}]}
    provider["apiKey"] = os.environ.get("DARWIN_TRIAL_API_KEY", "none")
    (home / ".pi/agent").mkdir(parents=True)
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"agent": provider}}))
    worktrees = [options.directory / phase / task.name for task in tasks]
    for worktree in worktrees:
        run_git(options.directory / "project", "worktree", "add", "-b", f"{phase}-{worktree.name}", worktree, "main")

    def run_task(index):
        worktree = worktrees[index]
        _run_turn(options, home, worktree, "-p", tasks[index].request)
        transcript = "".join(path.read_text() for path in home.glob(f".pi/agent/sessions/*-{worktree.name}--/*.jsonl"))
        score = score_task(tasks[index], worktree, transcript)
        if with_corrections and (correction := write_correction(score["broken"], index)):
            _run_turn(options, home, worktree, "-c", "-p", correction)
        return tasks[index].name, score

    with ThreadPoolExecutor(len(tasks)) as pool:
        return dict(pool.map(run_task, range(len(tasks))))


def _run_turn(options, home, worktree, *arguments):
    variables = {"HOME": str(home), "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin", "PI_OFFLINE": "1"}
    command = [options.pi, "--provider", "agent", "--model", options.agent_model, *arguments]
    subprocess.run(
        command,
        cwd=worktree,
        env=variables,
        input=b"",
        stdout=subprocess.DEVNULL,
        timeout=_TURN_TIMEOUT_SECONDS,
        check=True,
    )
