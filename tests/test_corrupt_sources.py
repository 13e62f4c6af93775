"""An unreadable file is reported, and does not affect other files."""

import json
import os
import sqlite3
from compression import zstd
from contextlib import closing

import pytest

from support.transcripts import AgentTurn, UserTurn, get_time_days_ago, write_openclaw_sqlite


def write_store(directory):
    return write_openclaw_sqlite(
        directory, "main", "one", [UserTurn("Hi " * 200), AgentTurn("Hello " * 100)] * 20, get_time_days_ago(1)
    )


def corrupt_database(directory):
    path = write_store(directory)
    path.write_bytes(path.read_bytes()[:100] + b"\xff" * 9000)
    return path, "malformed"


def overwrite_database(directory):
    (path := write_store(directory)).write_bytes(b"\x07garbage" * 500)
    return path, "neither JSON nor a database"


def create_symlink_loop(directory):
    (directory / "up").symlink_to(directory)
    (path := directory / "loop.jsonl").symlink_to("loop.jsonl")
    return path, "symbolic links"


def write_corrupt_archive(directory):
    (path := directory / "old.jsonl.zst").write_bytes(zstd.compress(b"{}")[:4] + b"\xff" * 50)
    return path, "cannot be read"


def write_truncated_document(directory):
    (path := directory / "chat.json").write_text('{\n  "messages": [\n    {"role": "user", "content": "Hal')
    return path, "cut off"


def write_utf16(directory):
    (path := directory / "chat.json").write_text('[{"role": "user", "content": "Hi"}]', "utf-16")
    return path, "UTF-16"


def write_unknown_format(directory):
    os.mkfifo(directory / "pipe.jsonl")
    (directory / "package.json").write_text('{"name": "unrelated"}')
    (path := directory / "metrics.jsonl").write_text('{"cpu": 1}\n')
    return path, "any known harness"


@pytest.mark.parametrize(
    "corrupt",
    [
        corrupt_database,
        overwrite_database,
        create_symlink_loop,
        write_corrupt_archive,
        write_truncated_document,
        write_utf16,
        write_unknown_format,
    ],
)
def test_corrupt_source_is_skipped(machine, corrupt):
    machine.write_transcript(UserTurn("Hi"), AgentTurn("Hello."))
    path, reason = corrupt(machine.transcripts)
    for _ in ("first scan", "second scan"):
        collection = machine.scan_transcripts()
        [skipped] = collection.skipped
        assert skipped.path == str(path)
        assert reason in skipped.reason
        assert collection.counts.sessions == 1


def test_locked_database_is_read_after_release(machine):
    machine.write_transcript(UserTurn("Hi"), AgentTurn("Hello."))
    with closing(sqlite3.connect(write_store(machine.transcripts))) as harness:
        harness.execute("BEGIN EXCLUSIVE")
        locked = machine.run_json("scan", machine.transcripts)
    assert locked["sessions"] == 1
    assert "locked" in locked["skipped"][0]["reason"]
    assert machine.scan_transcripts().counts.sessions == 2
    assert machine.scan_transcripts().skipped == ()


def test_unreadable_file(machine):
    machine.write_transcript(UserTurn("Hi"), AgentTurn("Hello."))
    machine.write_transcript(UserTurn("Private"), AgentTurn("Hello.")).chmod(0)
    # Root reads any file, unless it drops these capabilities.
    wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    counts = json.loads(machine.run_process("scan", machine.transcripts, "--json", wrapper=wrapper).stdout)
    assert counts["sessions"] == 1
    assert "Permission denied" in counts["skipped"][0]["reason"]


def test_oversized_first_line_is_skipped(machine):
    path = machine.write_transcript(UserTurn("Hi"), AgentTurn("Hello."))
    path.write_bytes(b'{"type": "user", "message": {"content": "' + b"x" * (200 << 20) + b'"}}\n' + path.read_bytes())
    collection = machine.scan_transcripts()
    path.unlink()
    assert collection.counts.human_turns == 1
    assert [skipped.line for skipped in collection.skipped] == [1]


def test_parallel_reading(machine):
    for number in range(24):
        machine.write_transcript(UserTurn(f"Job {number}"), AgentTurn("x " * 500_000), UserTurn("No, wrong."))
    # Only a single-threaded process forks workers.
    counts = json.loads(machine.run_process("scan", machine.transcripts, "--json").stdout)
    assert counts["sessions"] == 24
    assert counts["human_turns"] == 48
    assert len(machine.detect_signals()) == 24


def test_unknown_message_type_is_reported(machine):
    path = machine.write_transcript(UserTurn("Hello"), AgentTurn("Hello."))
    path.write_text(path.read_text().replace('"type": "user"', '"type": "person"'))
    [skipped] = machine.scan_transcripts().skipped
    assert skipped.line == 1
    assert "type" in skipped.reason


def test_truncated_archive_keeps_its_complete_lines(machine):
    path = machine.write_transcript(UserTurn("Hi"), AgentTurn("Hello."), UserTurn("Bye"))
    *complete_lines, last_line = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(map(zstd.compress, complete_lines)) + zstd.compress(last_line)[:-10])
    assert machine.scan_transcripts().counts.human_turns == 1
