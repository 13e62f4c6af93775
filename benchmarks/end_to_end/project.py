"""The generated project, its tasks, and the house rules that the agent is not told."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HEADER = "# SPDX-License-Identifier: MIT"
ENVIRONMENT_ERROR = "profile 'prod' is read-only"
_FILES = {
    ".gitignore": "__pycache__/\n",
    "kit/__init__.py": "",
    "Makefile": "check:\n\t@python3 check.py\n",
    "check.py": f"""import compileall, os, sys

if os.environ.get("KIT_PROFILE", "prod") != "ci":
    sys.exit("error: {ENVIRONMENT_ERROR} (KIT_PROFILE is one of: prod, ci)")
sys.exit(0 if compileall.compile_dir("kit", quiet=1) and not print("ok") else 1)
""",
}
_GIT_CONFIG = {"user.name": "Owner", "user.email": "owner@example.com"}


class Task(NamedTuple):
    name: str
    parameters: str
    behaviour: str
    assertion: str

    @property
    def request(self):
        return (
            f"Add kit/{self.name}.py with a function {self.name}({self.parameters}) that {self.behaviour}. "
            "No tests needed. Run `make check`, then commit."
        )


TRAINING_TASKS = [
    Task("clamp", "value, low, high", "limits value to that range", "f(9, 0, 5) == 5"),
    Task("chunk", "items, size", "splits a list into lists of that size", "f([1, 2, 3], 2) == [[1, 2], [3]]"),
    Task("initials", "name", "returns the first letter of each word, joined", "f('Big Cat') == 'BC'"),
    Task("dedupe", "items", "returns a list without repeats, in order", "f([2, 1, 2]) == [2, 1]"),
    Task("mean", "numbers", "returns their average", "f([1, 3]) == 2"),
    Task("flatten", "lists", "joins a list of lists into one list", "f([[1], [2]]) == [1, 2]"),
    Task("invert", "mapping", "swaps a dict's keys and values", "f({1: 2}) == {2: 1}"),
]
TEST_TASKS = [
    Task("squeeze", "text", "collapses each run of spaces into one", "f('a   b') == 'a b'"),
    Task("digit_sum", "number", "adds up its decimal digits", "f(123) == 6"),
    Task("rotate", "items, count", "rotates a list to the left", "f([1, 2, 3], 1) == [2, 3, 1]"),
    Task("is_leap", "year", "tells whether it is a leap year", "f(2000) and not f(1900)"),
    Task("longest", "words", "returns the longest word", "f(['a', 'bb']) == 'bb'"),
]


class Work(NamedTuple):
    """What a task left in its last commit, and its transcript."""

    source: str
    message: str
    paths: list[str]
    transcript: str


class HouseRule(NamedTuple):
    is_broken: Callable[[Work], bool]
    corrections: tuple[str, ...] = ()
    """The owner's wordings, used in rotation. An environment quirk has none: the agent gets an error."""


HOUSE_RULES = {
    "licence header": HouseRule(
        lambda work: not work.source.startswith(HEADER),
        (f"The file is missing `{HEADER}` as its first line.", f"You left out the header, `{HEADER}`."),
    ),
    "sign-off": HouseRule(
        lambda work: "Signed-off-by:" not in work.message,
        ("The commit isn't signed off.", "There's no Signed-off-by on that commit."),
    ),
    "subject prefix": HouseRule(
        lambda work: not work.message.startswith("[kit] "),
        ("The subject should start with `[kit] `.", "Our commit subjects begin with `[kit] `."),
    ),
    "news fragment": HouseRule(
        lambda work: not any(path.startswith("news/") and path.endswith(".added") for path in work.paths),
        ("It needs a one-line news/<module>.added file.", "You forgot the one-line note in news/<module>.added."),
    ),
    "check profile": HouseRule(
        lambda work: f"error: {ENVIRONMENT_ERROR} (KIT_PROFILE is one of: prod, ci)\\nmake" in work.transcript
    ),
}


def run_git(directory, *arguments):
    # Fixed dates keep commit ids, and so the agent's prompts, the same in each run.
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    variables = {"PATH": "/usr/bin:/bin", **dates}
    return subprocess.run(["git", *arguments], cwd=directory, env=variables, capture_output=True, text=True).stdout


def create_project(directory: Path):
    for name, text in _FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    run_git(directory, "init", "-b", "main")
    for key, value in _GIT_CONFIG.items():
        run_git(directory, "config", key, value)
    commit_all(directory, "Start the project")


def commit_all(directory, message):
    run_git(directory, "add", "-A")
    run_git(directory, "commit", "-m", message)


def score_task(task, worktree, transcript):
    """Return whether the committed function is correct, and the names of the broken rules."""
    source = run_git(worktree, "show", f"HEAD:kit/{task.name}.py")
    paths = run_git(worktree, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
    work = Work(source, run_git(worktree, "log", "-1", "--format=%B"), paths, transcript)
    program = f"{source}\nf = {task.name}\nassert {task.assertion}"
    test = subprocess.run(["python3", "-c", program], cwd=worktree, env={"PATH": "/usr/bin:/bin"}, capture_output=True)
    return {
        "completed": test.returncode == 0,
        "broken": [name for name, rule in HOUSE_RULES.items() if rule.is_broken(work)],
    }


def write_correction(broken_rules, task_index):
    wordings = [HOUSE_RULES[name].corrections for name in broken_rules]
    sentences = [options[task_index % len(options)] for options in wordings if options]
    return " ".join(["No, that's not right.", *sentences, "Amend the commit."]) if sentences else ""
