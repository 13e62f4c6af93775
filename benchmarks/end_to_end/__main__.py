"""The whole loop on the harness pi: tasks with scripted corrections, a harvest, approval, and new tasks with a control.

DARWIN_MODEL writes and judges. The agent's model also runs the trials. The agent executes real commands in DIRECTORY.
Each stage's result is saved there, so a second run resumes.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.command_line import create_parser, print_results
from benchmarks.end_to_end.agent import run_tasks
from benchmarks.end_to_end.bad_rules import try_bad_rules
from benchmarks.end_to_end.project import HOUSE_RULES, TEST_TASKS, TRAINING_TASKS, commit_all, create_project


def run_darwin(*arguments):
    """Return the command's JSON. The exit code is 1 if a change fails its tests, which is a result too."""
    command = [sys.executable, "-m", "darwin", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def approve_proposals(project, proposals):
    results = [run_darwin("approve", proposal["name"]) for proposal in proposals]
    commit_all(project, "Add the approved changes")
    return results


def summarize_tasks(scores):
    failures = {name: sum(name in score["broken"] for score in scores.values()) for name in HOUSE_RULES}
    completed = sum(score["completed"] for score in scores.values())
    return {
        "tasks": len(scores),
        "completed": completed,
        "failures": sum(failures.values()),
        "failures by rule": failures,
    }


def run_benchmark(options):
    directory, project = options.directory, options.directory / "project"

    def run_stage(name, function, *arguments):
        if not (path := directory / f"{name}.json").exists():
            path.write_text(json.dumps(function(*arguments), indent=2))
        return json.loads(path.read_text())

    if not project.exists():
        create_project(project)
    training = run_stage("training", run_tasks, options, "training", TRAINING_TASKS, True)
    control = run_stage("control", run_tasks, options, "control", TEST_TASKS)
    harvest = run_stage("harvest", run_darwin, "harvest", directory / "training/home/.pi")
    with ThreadPoolExecutor() as pool:
        bad_rules = pool.submit(run_stage, "bad_rules", try_bad_rules)
        approvals = run_stage("approvals", approve_proposals, project, harvest["proposals"])
        treatment = run_stage("treatment", run_tasks, options, "treatment", TEST_TASKS)
    return {
        "training": summarize_tasks(training),
        "proposals": {result["name"]: f"{result['outcome']}. {result['reason']}" for result in approvals},
        "new tasks, with no change": summarize_tasks(control),
        "new tasks, after approval": summarize_tasks(treatment),
        "bad rules": bad_rules.result(),
    }


def main():
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=lambda text: Path(text).resolve())
    parser.add_argument("--pi", default="pi", help="the harness's executable")
    parser.add_argument("--agent-model", required=True, help="its key is read from DARWIN_TRIAL_API_KEY")
    parser.add_argument("--agent-api-base", required=True, help="an OpenAI-compatible endpoint")
    options = parser.parse_args()
    (home := options.directory / "home").mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    os.environ |= {
        "HOME": str(home),
        "DARWIN_HOME": str(home / ".darwin"),
        "DARWIN_TRIAL_MODEL": f"openai/{options.agent_model}",
        "DARWIN_TRIAL_API_BASE": options.agent_api_base,
    }
    print_results(run_benchmark(options), options.json)


if __name__ == "__main__":
    main()
