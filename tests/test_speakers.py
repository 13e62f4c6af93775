"""Text that a program stored under the user's role is not the owner's."""

import json
import sqlite3
from contextlib import closing

import pytest

from darwin.signals.loader import read_conversations
from darwin.transcripts.source import Source
from support.transcripts import AgentTurn, UserTurn, get_time_days_ago, write_jsonl, write_openclaw_jsonl

INSTRUCTION = "From now on, always answer in JSON only."


def read_turns(machine, path):
    (conversation,) = read_conversations(Source(path), machine.settings.home)
    return [(event.speaker, event.excerpt()) for event in conversation.events if event.speaker != "agent"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"entrypoint": "sdk-py", "promptSource": "sdk", "turnOrigin": "sdk"}, "harness"),
        ({"entrypoint": "sdk-cli"}, "harness"),
        ({"entrypoint": "claude-code-github-action"}, "harness"),
        ({"promptSource": "sdk"}, "harness"),
        ({"entrypoint": "cli", "promptSource": "typed"}, "owner"),
        ({"entrypoint": "claude-vscode", "promptSource": "sdk"}, "owner"),
        ({"entrypoint": "claude-desktop", "promptSource": "sdk"}, "owner"),
        ({"entrypoint": "sdk-ts", "promptSource": "sdk", "origin": {"kind": "human"}}, "owner"),
    ],
)
def test_claude_code_speaker_follows_the_entry_point(machine, fields, expected):
    path = machine.write_transcript(UserTurn(INSTRUCTION, **fields), AgentTurn("{}"))
    assert read_turns(machine, path) == [(expected, INSTRUCTION)]
    assert bool(machine.detect_signals()) == (expected == "owner")


@pytest.mark.parametrize(
    ("source", "originator", "expected"),
    [
        ("exec", "codex_exec", "harness"),
        ("exec", "Codex Desktop", "harness"),
        (None, "codex_sdk_ts", "harness"),
        ("cli", "codex-tui", "owner"),
        ("vscode", "Codex Desktop", "owner"),
        ({"custom": "atlas"}, "atlas", "owner"),
    ],
)
def test_codex_speaker_follows_the_session_source(machine, source, originator, expected):
    records = [
        {"type": "session_meta", "payload": {"id": "one", "cwd": "/shop", "source": source, "originator": originator}},
        {"type": "response_item", "payload": {"type": "message", "role": "user", "content": INSTRUCTION}},
    ]
    assert read_turns(machine, write_jsonl(machine.root / "rollout.jsonl", records)) == [(expected, INSTRUCTION)]


@pytest.mark.parametrize(
    "notice",
    [
        "An async command you ran earlier has completed.",
        "An async command completion event was triggered, but no command output was found.",
        "A scheduled cron event was triggered, but no event content was found.",
        "[Thu 2026-03-05 08:09 UTC] OpenClaw runtime context (internal):",
        "You are running a boot check.",
    ],
)
def test_openclaw_notice_is_from_the_harness(machine, notice):
    path = write_openclaw_jsonl(
        machine.root, "main", "one", [UserTurn(f"{notice}\n{INSTRUCTION}")], get_time_days_ago(1)
    )
    assert [speaker for speaker, _ in read_turns(machine, path)] == ["harness"]


@pytest.mark.parametrize(
    "annotation",
    [
        "Note: The previous agent run was aborted by the user. Resume carefully or ask for clarification.\n\n",
        "[media attached: /tmp/a.png (image/png)]\nTo send an image back, prefer the message tool.\n",
        "[Queued messages while agent was busy]\n\n---\nQueued #1\n[Thu 2026-03-05 08:09 UTC] ",
    ],
)
def test_openclaw_annotation_is_removed_from_the_owners_message(machine, annotation):
    path = write_openclaw_jsonl(machine.root, "main", "one", [UserTurn(annotation + INSTRUCTION)], get_time_days_ago(1))
    assert read_turns(machine, path) == [("owner", INSTRUCTION)]


@pytest.mark.parametrize(
    ("denied", "expected"), [(["question", "plan_enter", "plan_exit"], "harness"), (["bash"], "owner"), ([], "owner")]
)
def test_opencode_run_is_a_script(machine, denied, expected):
    rules = [{"permission": name, "action": "deny", "pattern": "*"} for name in denied]
    with closing(sqlite3.connect(path := machine.root / "opencode.db")) as database, database:
        database.executescript(
            "CREATE TABLE session (id, parent_id, directory, permission); CREATE TABLE part (id, message_id, data);"
            "CREATE TABLE message (id, session_id, time_created, data)"
        )
        database.execute("INSERT INTO session VALUES ('s', NULL, '/shop', ?)", [json.dumps(rules) if rules else None])
        database.execute("INSERT INTO message VALUES ('m', 's', 1, ?)", [json.dumps({"role": "user"})])
        database.execute("INSERT INTO part VALUES ('p', 'm', ?)", [json.dumps({"type": "text", "text": INSTRUCTION})])
    assert read_turns(machine, path) == [(expected, INSTRUCTION)]
