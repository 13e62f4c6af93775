"""`exclude` within a repository, and what git sees of the logs."""

import subprocess

import pytest

from darwin.changes.log_entry_writer import find_log_entry
from darwin.maintenance.retention import enforce_retention, forget_conversation
from darwin.settings import Settings
from darwin.signals.repository import FULL_SCOPE, load_signals
from support.hooks import make_stop_payload, read_learnings_log, run_hook, run_learning
from support.transcripts import (
    AgentTurn,
    Call,
    ReadCall,
    ShellCall,
    UserTurn,
    get_time_days_ago,
    make_claude_code_records,
    write_jsonl,
)

CORRECTION = [AgentTurn("Here it is."), UserTurn("No, that's wrong. Never show salaries."), AgentTurn("Sorry.")]


def run_git(machine, *arguments):
    environment = {"HOME": str(machine.root), "PATH": machine.environment["PATH"]}
    return subprocess.check_output(["git", *arguments], cwd=machine.project, env=environment, text=True)


@pytest.fixture
def repository(machine):
    run_git(machine, "init", "--quiet")
    (machine.project / "hr").mkdir()
    return machine.project


def set_exclude(machine, *patterns):
    machine.settings = Settings(**machine.settings.model_dump(exclude_unset=True) | {"exclude": list(patterns)})


ENTRIES = {
    "starts there": lambda machine, hr: machine.write_transcript(UserTurn("List the staff."), *CORRECTION, cwd=hr),
    "moves there": lambda machine, hr: machine.write_transcript(
        UserTurn("Hi"), UserTurn("List the staff.", cwd=str(hr)), *CORRECTION
    ),
    "changes directory": lambda machine, hr: machine.write_transcript(
        UserTurn("List the staff."), ShellCall("cd hr && ls"), *CORRECTION
    ),
    "prints a file": lambda machine, hr: machine.write_transcript(
        UserTurn("List the staff."), ShellCall("cat hr/a.csv"), *CORRECTION
    ),
    "reads a file": lambda machine, hr: machine.write_transcript(
        UserTurn("List the staff."), ReadCall(f"{hr}/a.csv", ""), *CORRECTION
    ),
}


@pytest.mark.parametrize("pattern", ["{project}/hr", "hr"])
@pytest.mark.parametrize("entry", ENTRIES)
def test_conversation_in_an_excluded_subdirectory_is_erased_and_not_stored(machine, repository, entry, pattern):
    excluded_path = ENTRIES[entry](machine, repository / "hr")
    kept_path = machine.write_transcript(UserTurn("List the stock."), ShellCall("cat hr-tools/a.csv"), *CORRECTION)
    assert {signal.session for signal in machine.detect_signals()} == {excluded_path.stem, kept_path.stem}
    set_exclude(machine, pattern.format(project=repository))
    assert {signal.session for signal in machine.detect_signals()} == {kept_path.stem}
    assert machine.scan_transcripts().counts.sessions == 1


@pytest.mark.parametrize(
    ("step", "expected_count"),
    [
        (ShellCall("ls hr"), 0),
        (ShellCall("grep -r salary 'hr'"), 0),
        (ShellCall("cat link/a.csv"), 0),
        (ShellCall("cd stock && cat ../hr/a.csv"), 0),
        (ShellCall("cd -- hr"), 0),
        (ShellCall("git -C hr log"), 0),
        (ShellCall('bash -c "cd hr && ls"'), 0),
        (ShellCall("sh <<'EOF'\ncat hr/a.csv\nEOF"), 0),
        (ShellCall('cat "sick leave/deleted.csv"'), 0),
        (ShellCall(r"cat sick\ leave/deleted.csv"), 0),
        (ShellCall('cat "hr"/deleted.csv'), 0),
        (ShellCall("true; " * 3000 + "cat hr/a.csv; " + "true; " * 3000), 0),
        (Call("Glob", {"pattern": "hr/*.csv"}), 0),
        (ShellCall("git commit -m 'Thank hr for it'"), 1),
        (ShellCall("grep -r payroll stock"), 1),
    ],
)
def test_excluded_directory_is_found_in_calls(machine, repository, step, expected_count):
    (repository / "link").symlink_to(repository / "hr")
    set_exclude(machine, str(repository / "hr"), "payroll", "sick leave")
    machine.write_transcript(UserTurn("List the staff."), step, *CORRECTION)
    assert machine.scan_transcripts().counts.sessions == expected_count


def write_subagent(machine, parent_path, directory):
    records = make_claude_code_records(
        parent_path.stem, directory, [UserTurn("Count them."), AgentTurn("Nine.")], get_time_days_ago(1)
    )
    path = parent_path.with_suffix("") / "subagents/agent-1.jsonl"
    return write_jsonl(path, [record | {"isSidechain": True} for record in records])


@pytest.mark.parametrize("order", ["together", "parent first", "subagent deleted"])
def test_excluded_subagent_excludes_its_parent_until_the_pattern_is_removed(machine, repository, order):
    parent_path = machine.write_transcript(UserTurn("List the staff."), *CORRECTION)
    set_exclude(machine, *([] if order == "subagent deleted" else ["hr"]))
    if order == "parent first":
        assert machine.detect_signals()
    subagent_path = write_subagent(machine, parent_path, repository / "hr")
    if order == "subagent deleted":
        assert machine.detect_signals()
        subagent_path.unlink()
        set_exclude(machine, "hr")
        enforce_retention(machine.context)
    assert machine.detect_signals() == []
    assert machine.scan_transcripts().counts.sessions == 0
    set_exclude(machine)
    assert {signal.session for signal in machine.detect_signals()} == {parent_path.stem}


def test_hooks_log_nothing_for_the_parent_of_an_excluded_subagent(machine, repository):
    set_exclude(machine, "hr")
    parent_path = machine.write_transcript(UserTurn("List the staff."), *CORRECTION)
    run_hook(
        machine, make_stop_payload(machine, parent_path, hook_event_name="SubagentStop", cwd=str(repository / "hr"))
    )
    assert run_learning(machine, parent_path).entries == []


def test_exclusion_applies_after_the_transcript_is_deleted(machine, repository):
    path = ENTRIES["moves there"](machine, repository / "hr")
    assert machine.detect_signals()
    path.unlink()
    set_exclude(machine, "hr")
    enforce_retention(machine.context)
    assert load_signals(machine.context.ledger, FULL_SCOPE) == []


def test_codex_thread_that_moves_is_excluded(machine, repository):
    payloads = [
        ("session_meta", {"id": "one", "cwd": str(repository)}),
        ("turn_context", {"cwd": str(repository / "hr")}),
        ("response_item", {"type": "message", "role": "user", "content": "List the staff."}),
    ]
    records = [
        {"timestamp": get_time_days_ago(1).isoformat(), "type": kind, "payload": payload} for kind, payload in payloads
    ]
    write_jsonl(machine.transcripts / "rollout.jsonl", records)
    assert machine.scan_transcripts().counts.sessions == 1
    set_exclude(machine, "hr")
    assert machine.scan_transcripts().counts.sessions == 0


def test_dangling_settings_symlink_is_an_error(machine):
    (machine.settings.make_home() / "darwin.toml").symlink_to(machine.root / "missing.toml")
    assert "darwin.toml cannot be read" in machine.run("scan", machine.transcripts, expect=2).stderr


@pytest.mark.parametrize("existing_files", [{}, {"NOTES.md": "Mine\n"}, {".gitignore": "*.tmp"}])
def test_git_ignores_the_logs_and_none_of_the_owners_files(machine, repository, existing_files):
    for name, text in existing_files.items():
        (repository / ".learnings").mkdir()
        (repository / ".learnings" / name).write_text(text)
    run_learning(machine, machine.write_transcript(UserTurn("List the staff."), *CORRECTION))
    assert "Never show salaries" in read_learnings_log(machine, "LEARNINGS.md")
    run_git(machine, "add", "-A")
    assert run_git(machine, "ls-files").split() == [f".learnings/{name}" for name in existing_files]


def test_git_ignores_the_logs_of_a_promoted_skill(machine, repository):
    machine.approve_proposal(machine.propose_skill())
    run_git(machine, "add", "-A")
    assert "Darwin created" in read_learnings_log(machine, "LEARNINGS.md")
    assert ".learnings" not in run_git(machine, "ls-files")


@pytest.mark.parametrize(
    ("name", "is_tracked"), [(".learnings/LEARNINGS.md", True), ("LEARNINGS.md", True), ("LEARNINGS.md", False)]
)
def test_hooks_write_to_a_private_log_if_git_would_commit_the_usual_one(machine, repository, name, is_tracked):
    (log := repository / name).parent.mkdir(exist_ok=True)
    log.write_text("# Learnings\n")
    if is_tracked:
        run_git(machine, "add", name)
    paths = [machine.write_transcript(UserTurn(f"List team {index}."), *CORRECTION) for index in range(3)]
    learned = run_learning(machine, *paths)
    run_git(machine, "add", "-A")
    assert run_git(machine, "ls-files").split() == [name]
    assert log.read_text() == "# Learnings\n"
    assert len(set(learned.entries)) == 3
    assert len(learned.proposals) == 1
    assert find_log_entry(repository, learned.entries[0]).path == str(repository / ".learnings/private/LEARNINGS.md")
    assert ".learnings/private/LEARNINGS.md" in machine.approve_proposal(machine.propose_skill()).path.read_text()
    for path in paths:
        forget_conversation(machine.context, path.stem)
    assert "salaries" not in read_learnings_log(machine, "private/LEARNINGS.md")
