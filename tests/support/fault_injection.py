"""Injects a fault at every write of each kind of change, and checks the result. Prints the fault counts as JSON.

python -m support.fault_injection kill DIRECTORY
python -m support.fault_injection fill DIRECTORY    # DIRECTORY must be a small file system: it is filled
"""

import gc
import json
import os
import re
import shutil
import signal
import sqlite3
import sys
import traceback
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, event

from darwin.changes.history import roll_back_skill
from darwin.changes.manual import approve_and_build, archive_skill, create_sandbox, promote_sandbox, revert_sandbox
from darwin.changes.pipeline import build_proposal
from darwin.changes.repository import get_proposal
from darwin.changes.results import get_proposal_result
from darwin.errors import DarwinError, InputError
from support.scratch_home import Machine
from support.skill_library import install_duplicate_skills, run_curator

WRITE_EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "os.symlink", "ctypes.dlsym"}


def make_build_job(machine, proposal):
    def build():
        if (current := get_proposal(machine.context.ledger, proposal.id)).status in ("pending", "approved"):
            approve_and_build(machine.context, current, "command")

    return build


def stage_edit(machine):
    """Stage a sandbox that changes one file, adds one and removes one."""
    live = machine.install_skill("digest", "Sends a digest.", "Send it.")
    live.with_name("old.txt").write_text("old")
    live.with_name("kept.txt").write_text("kept")
    sandbox = create_sandbox(machine.context, "digest", [machine.project]).path
    (sandbox / "SKILL.md").write_text(live.read_text() + "Keep it short.\n")
    (sandbox / "old.txt").unlink()
    (sandbox / "references").mkdir()
    (sandbox / "references/new.md").write_text("new")


def prepare_skill_promotion(machine):
    return make_build_job(machine, machine.propose_skill())


def prepare_rule_promotion(machine):
    (machine.project / "CLAUDE.md").write_text("# Mine\n")
    return make_build_job(machine, machine.propose_rule("Always sign commits."))


def prepare_edit_promotion(machine):
    stage_edit(machine)
    return lambda: promote_sandbox(machine.context, "digest")


def prepare_failed_skill_revert(machine):
    proposal = machine.propose_skill()
    checklist = create_sandbox(machine.context, proposal.name).path / "checklist.json"
    checklist.write_text(checklist.read_text().replace("thrilled", "delighted"))
    return make_build_job(machine, proposal)


def prepare_fixed_skill_promotion(machine):
    prepare_failed_skill_revert(machine)()
    create_sandbox(machine.context, "release-notes")
    return lambda: promote_sandbox(machine.context, "release-notes")


def prepare_sandbox_revert(machine):
    stage_edit(machine)
    return lambda: revert_sandbox(machine.settings, "digest")


def make_rollback_job(machine, name):
    def roll_back():
        # A second completed rollback would go back one more version, so the owner checks the history first.
        if ("undo", "applied") not in read_ledger_state(machine)[1]:
            roll_back_skill(machine.context, name)

    return roll_back


def prepare_edit_rollback(machine):
    prepare_edit_promotion(machine)()
    sandbox = create_sandbox(machine.context, "digest", [machine.project]).path
    for name in ("SKILL.md", "references/new.md", "kept.txt"):
        (sandbox / name).write_text((sandbox / name).read_text() + "Again.\n")
    promote_sandbox(machine.context, "digest")
    return make_rollback_job(machine, "digest")


def prepare_skill_rollback(machine):
    prepare_skill_promotion(machine)()
    return make_rollback_job(machine, "release-notes")


def prepare_merge(machine):
    install_duplicate_skills(machine)
    [proposal], _ = run_curator(machine)
    machine.record_decision(proposal, "approve")

    def merge_skills():
        if get_proposal_result(machine.context, proposal.name).outcome == "approved":
            build_proposal(machine.context, proposal.id)

    return merge_skills


def prepare_archive(machine):
    install_duplicate_skills(machine)
    return lambda: archive_skill(machine.context, "invoice", [machine.project])


SCENARIOS = [
    prepare_skill_promotion,
    prepare_rule_promotion,
    prepare_edit_promotion,
    prepare_failed_skill_revert,
    prepare_sandbox_revert,
    prepare_fixed_skill_promotion,
    prepare_edit_rollback,
    prepare_skill_rollback,
    prepare_merge,
    prepare_archive,
]


def read_files(directory):
    """Return each file's content, without timestamps, and its mode."""
    return {
        str(path.relative_to(directory)): (re.sub(rb"T[\d:]+Z", b"", path.read_bytes()), path.stat().st_mode)
        for path in directory.rglob("*")
        if path.is_file()
    }


def read_loaded_files(machine):
    """Return the skills and the memory file that an agent would load, by name."""
    skills = {path.name: read_files(path) for path in machine.project.glob(".claude/skills/[!.]*")}
    return skills | {path.name: path.read_bytes() for path in machine.project.glob("CLAUDE.md")}


def read_ledger_state(machine):
    with closing(sqlite3.connect(machine.settings.home / "ledger.sqlite")) as database:
        proposals = database.execute("SELECT name, status, detail FROM proposals").fetchall()
        return proposals, database.execute("SELECT purpose, state FROM changes WHERE state != 'abandoned'").fetchall()


def read_state(machine):
    manifests = machine.settings.home.glob("sandbox/*.json")
    sandbox_names = sorted(path.name for path in manifests if path.with_suffix("").exists())
    return read_files(machine.project), read_ledger_state(machine), sandbox_names


class FaultInjector:
    """Counts file writes and ledger commits. An audit hook cannot be removed, so a process has one instance."""

    def __init__(self):
        self._fault, self._remaining_writes = None, 0
        sys.addaudithook(self._handle_audit_event)
        event.listen(Engine, "commit", self._count_write)

    def run_job(self, job, fault, write_index):
        """Run `job`, and call `fault` before its write number `write_index`. Return whether that write was reached."""
        self._fault, self._remaining_writes = fault, write_index
        try:
            job()
        except DarwinError, OSError:  # The command line prints these without a traceback.
            if self._fault:
                raise
        was_injected, self._fault = self._fault is None, None
        return was_injected

    def _handle_audit_event(self, name, arguments):
        is_write = name in WRITE_EVENTS or (name == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and not str(arguments[0]).endswith((".lock", "/darwin")):
            self._count_write()

    def _count_write(self, _connection=None):
        self._remaining_writes -= 1
        if self._fault and self._remaining_writes < 0:
            fault, self._fault = self._fault, None
            fault()


def run_with_kill(injector, job, write_index):
    """Run `job` in a child that is killed at the write. Return whether it was killed."""
    if child_pid := os.fork():
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
        assert exit_code in (0, -signal.SIGKILL), f"The job exited with {exit_code}."
        return exit_code != 0
    try:
        injector.run_job(job, lambda: os.kill(os.getpid(), signal.SIGKILL), write_index)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def run_with_full_disk(injector, filler_path, job, write_index):
    """Run `job`, and fill the disk at the write. Return whether it was filled."""

    def fill_disk():
        with suppress(OSError), filler_path.open("wb", buffering=0) as file:
            while file.write(bytes(1 << 18)):
                pass

    was_filled = injector.run_job(job, fill_disk, write_index)
    filler_path.unlink(missing_ok=True)
    return was_filled


def inject_faults(prepare_job, run_with_fault, directory):
    """Check that a fault at any write leaves whole files, and that a retry completes. Return the write count."""
    machine, backup_directory = Machine(directory / "machine"), directory / "backup"
    job, ledger = prepare_job(machine), machine.context.ledger
    ledger.dispose()  # No connection may be open during a copy or a fork.
    shutil.copytree(machine.root, backup_directory)
    old_files, initial_state = read_loaded_files(machine), read_state(machine)
    job()
    new_files, expected_state = read_loaded_files(machine), read_state(machine)
    assert expected_state != initial_state
    gc.freeze()  # A collection in a child would copy every page of the heap.

    write_index = 0
    while True:
        ledger.dispose()
        shutil.rmtree(machine.root)
        shutil.copytree(backup_directory, machine.root)
        if not run_with_fault(job, write_index):
            return write_index
        label, files = f"{prepare_job.__name__}, write {write_index}", read_loaded_files(machine)
        for name in {*old_files, *new_files, *files}:
            assert files.get(name) in (old_files.get(name), new_files.get(name)), f"{label}: {name} is partly written"
        with suppress(InputError):  # The job may have finished before the fault.
            job()
        assert (state := read_state(machine)) == expected_state, f"{label}: {state} != {expected_state}"
        write_index += 1


def main(fault_name, root):
    if fault_name == "kill":
        run_with_fault = partial(run_with_kill, FaultInjector())
    else:
        assert shutil.disk_usage(root).total <= 64 << 20, f"{root} is on a file system of more than 64 MiB."
        run_with_fault = partial(run_with_full_disk, FaultInjector(), root / "filler")
    fault_counts = {}
    for scenario in SCENARIOS:
        fault_counts[scenario.__name__] = inject_faults(scenario, run_with_fault, root / scenario.__name__)
        shutil.rmtree(root / scenario.__name__)
    print(json.dumps(fault_counts))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
