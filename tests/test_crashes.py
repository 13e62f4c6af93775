"""Killed processes, full disks and races."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.release_notes import make_release_notes_script
from support.requirements import require_namespaces
from support.scratch_home import take_snapshot
from support.transcripts import AgentTurn, UserTurn

SMALL_DISK_WRAPPER = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=6m small "$0" && exec "$@"']


@pytest.fixture
def memory_directory():
    """Hundreds of jobs call fsync, which is slow on a disk and makes no difference to a killed process."""
    with TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as directory:
        yield Path(directory).resolve()


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "fill"])
def test_fault_at_any_write_leaves_whole_files_and_a_retry_completes(machine, memory_directory, fault):
    command = [sys.executable, "-m", "support.fault_injection", fault, memory_directory]
    if fault == "fill":
        require_namespaces()
        command = [*SMALL_DISK_WRAPPER, memory_directory, *command]
    # The threads of these libraries do not survive a fork.
    environment = machine.environment | {"TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, cwd=Path(__file__).parent, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    fault_counts = json.loads(result.stdout)
    assert min(fault_counts.values()) >= 3
    assert sum(fault_counts.values()) >= 200


def run_concurrently(machine, *commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda command: machine.run_process(*command, expect=None), commands))


def test_concurrent_harvest_commands_file_one_proposal(connected):
    connected.write_transcript(UserTurn("Always sign commits."), AgentTurn("Noted."))
    for result in run_concurrently(connected, *[("harvest", connected.transcripts, "--json")] * 2):
        assert [proposal["name"] for proposal in json.loads(result.stdout)["proposals"]] == ["sign-commits"]


def test_concurrent_model_harvests_file_one_proposal(machine, model_server):
    machine.write_corrected_transcripts()
    machine.use_model(model_server(make_release_notes_script()).url)
    machine.scan_transcripts()
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(machine.run_harvest, [machine.transcripts] * 2):
            assert [proposal.name for proposal in result.proposals] == ["release-notes"]


def list_decisions(machine):
    machine.run("export", "decisions", "--to", "export")
    rows = map(json.loads, (machine.root / "export/decisions.jsonl").read_text().splitlines())
    return [(row["proposal"], row["route"]) for row in rows]


def test_concurrent_approvals_promote_once(connected):
    connected.propose_skill()
    for result in run_concurrently(connected, *[("approve", "release-notes", "--json")] * 2):
        assert json.loads(result.stdout)["outcome"] == "backtested"
    assert len(connected.run_json("skills", "history", "release-notes")) == 1
    assert (connected.project / ".learnings/LEARNINGS.md").read_text().count("Darwin created") == 1
    assert list_decisions(connected) == [("release-notes", "command")]


def test_concurrent_approval_and_rejection_have_one_winner(connected):
    connected.propose_rule("Always sign commits.")
    approval, rejection = run_concurrently(connected, ("approve", "sign-commits"), ("reject", "sign-commits"))
    assert sorted([approval.returncode, rejection.returncode]) == [0, 1]
    assert (connected.project / "CLAUDE.md").exists() == (approval.returncode == 0)
    assert list_decisions(connected) == [("sign-commits", "command")]


def test_directory_swap_keeps_unedited_files(machine):
    skill_path = machine.install_skill("digest", "Sends a digest.", "Send it.")
    (notes_path := skill_path.with_name("notes.txt")).write_text("mine")
    skill_path.with_name("link").symlink_to("notes.txt")
    skill_path.parent.chmod(0o750)
    original, inode = take_snapshot(machine.project), notes_path.stat().st_ino
    sandbox = Path(machine.run_json("sandbox", "create", "digest", "--skills", machine.project)["path"])
    (sandbox / "SKILL.md").write_text(skill_path.read_text() + "Keep it short.\n")
    (sandbox / "more.md").write_text("More.")
    machine.run("sandbox", "promote", "digest")
    assert notes_path.stat().st_ino == inode
    assert skill_path.with_name("link").is_symlink()
    assert skill_path.parent.stat().st_mode & 0o777 == 0o750
    machine.run("undo", "digest")
    assert take_snapshot(machine.project) == original
