"""Discovery and reading of each harness's storage formats."""

import json
import sqlite3
from compression import zstd
from contextlib import closing

import pytest

from darwin.models import create_model_client
from darwin.signals.repository import load_event_frame
from darwin.transcripts.events import OWN_RUN_MARKER
from support.transcripts import (
    AgentTurn,
    ShellCall,
    UserTurn,
    get_time_days_ago,
    make_claude_code_records,
    make_openclaw_entries,
    write_jsonl,
    write_openclaw_sqlite,
)

NOW = get_time_days_ago(1)
TIMESTAMP, SECONDS = NOW.isoformat(), NOW.timestamp()
CORRECTED = [
    UserTurn("Count them"),
    ShellCall("wc x", "no such file", 1),
    AgentTurn("Nine."),
    UserTurn("No, wrong."),
    AgentTurn("Ten."),
]


def write_database(path, schema, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(schema)
        for table, rows in tables.items():
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def write_document(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))


def build_chat(load, failure, machine_text):
    def build_tool_call(key, name, /, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"role": "assistant", "content": None, "tool_calls": [{"id": key, "function": function}]}

    return [
        {"role": "system", "content": "You count."},
        {"role": "user", "content": [{"type": "text", "text": "Count them"}]},
        build_tool_call("a", load, name="counting"),
        {"role": "tool", "tool_call_id": "a", "content": '{"success": true, "error": null}'},
        build_tool_call("b", "terminal", command="wc x"),
        {"role": "tool", "tool_call_id": "b", "content": failure},
        {"role": "assistant", "content": "Nine."},
        {"role": "user", "content": "No, wrong."},
        *([{"role": "user", "content": machine_text}] if machine_text else []),
        {"role": "assistant", "content": "Ten."},
    ]


def write_hermes_database(home):
    messages = build_chat("skill_view", '{"output": "no such file", "exit_code": 1}', "[CONTEXT COMPACTION] No, wrong.")
    rows = []
    for number, message in enumerate([*messages, {"role": "user", "content": "No, undone."}]):
        content = (
            message["content"]
            if not isinstance(message["content"], list)
            else "\0json:" + json.dumps(message["content"])
        )
        calls = json.dumps(message["tool_calls"]) if "tool_calls" in message else None
        state = (0, 1) if number < 4 else (0, 0) if number == len(messages) else (1, 0)
        rows.append(
            (number, "s", message["role"], content, message.get("tool_call_id"), calls, None, SECONDS + number, *state)
        )
    schema = """CREATE TABLE sessions (id, source, chat_type);
        CREATE TABLE messages (id, session_id, role, content, tool_call_id, tool_calls, tool_name,
                               timestamp, active, compacted)"""
    write_database(home / ".hermes/state.db", schema, sessions=[("s", "cli", None)], messages=rows)


def write_hermes_json(home):
    messages = build_chat(
        "skill_view", '{"success": false}', "[IMPORTANT: You are running as a scheduled cron job.] No."
    )
    write_document(
        home / ".hermes/sessions/s.json",
        {"session_id": "s", "platform": "cli", "session_start": TIMESTAMP, "messages": messages},
    )


def write_curunir(home):
    messages = build_chat("load_skill", "(no output; command exited with status 1)", "Continue.")
    write_document(
        home / "context/conversations/cli.json", {"session_id": "cli", "updated_at": TIMESTAMP, "history": messages}
    )
    (home / "context/identity.md").touch()


def build_codex_records(session, stamp):
    def build_item(kind, **payload):
        return {"timestamp": stamp, "type": "response_item", "payload": {"type": kind, **payload}}

    def build_message(role, text):
        return build_item("message", role=role, content=[{"type": "input_text", "text": text}])

    return [
        {"timestamp": stamp, "type": "session_meta", "payload": {"id": session, "cwd": "/shop", "source": "cli"}},
        {"timestamp": stamp, "type": "event_msg", "payload": {"type": "task_started", "turn_id": "first"}},
        build_message("user", "<environment_context>No, wrong.</environment_context>"),
        build_message("user", "Count them"),
        {"timestamp": stamp, "type": "event_msg", "payload": {"type": "user_message", "message": "Count them"}},
        build_message("user", "<skill>\n<name>counting</name></skill>"),
        build_item("function_call", name="exec_command", call_id="a", arguments='{"cmd": "wc x"}'),
        build_item("function_call_output", call_id="a", output="Process running with session ID 7\nOutput:\n"),
        build_item("function_call", name="write_stdin", call_id="b", arguments='{"session_id": 7}'),
        build_item("function_call_output", call_id="b", output="Process exited with code 1\nOutput:\nExit code: 0"),
        build_message("assistant", "Nine."),
        {"timestamp": stamp, "type": "turn_context", "payload": {"turn_id": "second"}},
        build_message("user", "No, wrong."),
        build_message("assistant", "Ten."),
    ]


def write_codex_archive_and_fork(home):
    path = write_jsonl(home / ".codex/archived_sessions/rollout-a.jsonl.zst", build_codex_records("a", TIMESTAMP))
    path.write_bytes(zstd.compress(path.read_bytes()))
    write_jsonl(
        home / ".codex/sessions/2027/rollout-b.jsonl", build_codex_records("b", get_time_days_ago(0).isoformat())
    )


def write_gemini_document_and_log(home):
    def build_message(key, kind, text, *calls):
        return {"id": key, "timestamp": TIMESTAMP, "type": kind, "content": text, "toolCalls": calls}

    def build_tool_call(name, output, /, **arguments):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": name, "name": name, "args": arguments, "status": "success", "result": result}

    metadata = {"sessionId": "s", "projectHash": "h"}
    calls = (
        build_tool_call("activate_skill", "ok", name="counting"),
        build_tool_call("run_shell_command", "Output: no\nExit Code: 1", command="wc x"),
    )
    messages = [
        build_message("1", "user", [{"text": "Count them"}]),
        build_message("2", "gemini", "Nine.", *calls),
        build_message("3", "user", "No, wrong."),
    ]
    write_document(home / ".gemini/tmp/shop/chats/session-1.json", metadata | {"messages": messages})
    rewound = [build_message("x", "user", "No, rewound."), {"$rewindTo": "x"}, {"$set": {"lastUpdated": TIMESTAMP}}]
    log = [
        metadata,
        messages[0],
        build_message("2", "gemini", ""),
        messages[1],
        *rewound,
        messages[2],
        build_message("4", "user", "System: Please continue."),
    ]
    write_jsonl(home / ".gemini/tmp/shop/chats/session-1.jsonl", log)


OPENCODE = [
    ("user", {"type": "text", "text": "Count them"}),
    ("user", {"type": "text", "text": "No, injected.", "synthetic": True}),
    (
        "assistant",
        {
            "type": "tool",
            "tool": "skill",
            "callID": "a",
            "state": {"status": "completed", "input": {"name": "counting"}},
        },
    ),
    (
        "assistant",
        {
            "type": "tool",
            "tool": "bash",
            "callID": "b",
            "state": {"status": "completed", "input": {"command": "wc x"}, "metadata": {"exit": 1}},
        },
    ),
    ("assistant", {"type": "text", "text": "Nine."}),
    ("user", {"type": "text", "text": "No, wrong."}),
]


def write_opencode_database(home):
    turns = [("s", *turn) for turn in OPENCODE] + [("child", "user", {"type": "text", "text": "Never do that again."})]
    times = [int(SECONDS * 1000) + number for number in range(len(turns))]
    write_database(
        home / ".local/share/opencode/opencode.db",
        "CREATE TABLE session (id, parent_id, directory); CREATE TABLE message (id, session_id, time_created, data);"
        "CREATE TABLE part (id, message_id, data)",
        session=[("s", None, "/shop"), ("child", "s", "/shop")],
        message=[
            (time, session, time, json.dumps({"role": role, "time": {"created": time}}))
            for time, (session, role, _) in zip(times, turns, strict=True)
        ],
        part=[(time, time, json.dumps(part)) for time, (_, _, part) in zip(times, turns, strict=True)],
    )


def write_opencode_files(home):
    storage = home / ".local/share/opencode/storage"
    for number, (role, part) in enumerate(OPENCODE):
        message = {"id": f"m{number}", "sessionID": "s", "role": role, "time": {"created": SECONDS * 1000 + number}}
        write_document(storage / f"message/s/m{number}.json", message)
        write_document(
            storage / f"part/m{number}/p{number}.json", {"id": f"p{number}", "messageID": f"m{number}", **part}
        )


def write_pi(home):
    steps = [
        UserTurn('<skill name="counting" location="x">No, wrong.</skill>\n\nCount them'),
        ShellCall("ls"),
        *CORRECTED[1:],
    ]
    write_jsonl(
        home / ".pi/agent/sessions/--shop--/2027-01-01T10-00-00-000Z_s.jsonl",
        make_openclaw_entries("s", "/shop", steps, NOW),
    )


INSTALLED = {
    write_hermes_database: "hermes",
    write_hermes_json: "hermes",
    write_curunir: "curunir",
    write_codex_archive_and_fork: "codex",
    write_gemini_document_and_log: "gemini-cli",
    write_opencode_database: "opencode",
    write_opencode_files: "opencode",
    write_pi: "pi",
}


def assert_conversation(machine, harness, *paths):
    collection = machine.scan_transcripts(*paths)
    assert tuple(collection.counts[:4]) == (1, 2, 2, 1)
    assert collection.skipped == ()
    frame = load_event_frame(machine.context.ledger, collection.scope)
    assert set(frame["harness"]) == {harness}
    assert set(frame["skill"]) == {"", "counting"}
    [correction] = [signal for signal in machine.detect_signals(*paths) if signal.kind != "tool_failure"]
    assert correction.kind == "correction"
    assert correction.text == "No, wrong."
    assert correction.request == "Count them"
    return correction


@pytest.mark.parametrize("install", INSTALLED, ids=lambda install: install.__name__)
def test_harness_is_discovered_and_read(machine, install):
    install(machine.root)
    assert machine.run_json("scan")["human_turns"] == 2
    assert_conversation(machine, INSTALLED[install], machine.root)


LAYOUTS = {
    "a list": lambda messages: json.dumps(messages, indent=1),
    "a list on one line": lambda messages: json.dumps(messages),
    "an object": lambda messages: json.dumps({"model": "m", "messages": messages}, indent=4),
    "a data set": lambda messages: json.dumps([{"reward": 1, "traj": messages}], indent=2),
    "a conversation a line": lambda messages: "\n" + json.dumps({"messages": messages}) + "\n",
    "a message a line": lambda messages: "\r\n".join(map(json.dumps, messages)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_openai_layouts(machine, layout):
    text = LAYOUTS[layout](build_chat("skill", "Error: no such file", None))
    for name in ("export.txt", "copy.json"):
        (machine.transcripts / name).write_text(text, "utf-8-sig")
    correction = assert_conversation(machine, "openai")
    assert "No, wrong." in "".join(text.split("\n")[correction.line - 1 : correction.line + 2])


def test_identical_conversations_stay_separate(machine):
    messages = build_chat("skill", "Error", None)
    write_jsonl(machine.transcripts / "runs.jsonl", [{"messages": messages}] * 3)
    assert tuple(machine.scan_transcripts().counts[:4]) == (3, 6, 6, 3)


def test_replayed_records_count_once(machine):
    records = make_claude_code_records("s", "/shop", CORRECTED, NOW)
    write_jsonl(
        machine.transcripts / "s.jsonl", records + [record | {"uuid": f"new-{record['uuid']}"} for record in records]
    )
    assert tuple(machine.scan_transcripts().counts[:4]) == (1, 2, 1, 1)


def test_openclaw_archives_count_once(machine):
    def build_lines(session):
        return [json.dumps(entry) for entry in make_openclaw_entries(session, "/ws", CORRECTED, NOW)]

    path = write_openclaw_sqlite(machine.transcripts, "main", "live", CORRECTED, NOW)
    deleted = zstd.compress("\n".join(build_lines("deleted")).encode())
    archives = [
        ("deleted", "agent:main:main", deleted),
        ("reset", "agent:main:main", "\n".join(build_lines("reset")).encode()),
    ]
    write_database(
        path,
        "CREATE TABLE session_transcript_archives (session_id, session_key, archive_blob)",
        session_transcript_archives=archives,
    )
    (cold := path.parents[1] / "sessions/cold").mkdir(parents=True)
    (cold.parent / "deleted.jsonl.deleted.2027-01-01T10-00-00.000Z.zst").write_bytes(deleted)
    rows = [{"kind": "header"}, *({"kind": "event", "row": {"event_json": line}} for line in build_lines("cold"))]
    (cold / "cold.jsonl.zst").write_bytes(zstd.compress("\n".join(map(json.dumps, rows)).encode()))
    assert tuple(machine.scan_transcripts().counts[:4]) == (4, 8, 4, 4)
    assert machine.scan_transcripts().skipped == ()


def test_gateway_signals_survive_log_rotation(machine):
    def build_log_record(text, **fields):
        return {"0": '{"subsystem": "gateway"}', "1": text, "_meta": {"date": TIMESTAMP}, **fields}

    unanswered = "telegram: dispatch complete (queuedFinal=false, replies=0)"
    log = machine.transcripts / "openclaw-2027-01-01.log"
    write_jsonl(log, [build_log_record("listening"), build_log_record(unanswered, agent_id="ops")])
    machine.scan_transcripts()
    write_jsonl(log, [build_log_record("dispatch complete (queuedFinal=true, replies=1)")])
    failed = "message processed: sessionKey=agent:shop:main outcome=error"
    (machine.transcripts / "gateway.err.log").write_text(f"{TIMESTAMP} [diagnostic] {failed}\n    at stack\n")
    signals = sorted((signal.kind, signal.agent, signal.line, signal.text) for signal in machine.detect_signals())
    assert signals == [("unanswered", "ops", 2, unanswered), ("unanswered", "shop", 1, failed)]
    assert machine.scan_transcripts().skipped == ()


def test_cron_run_formats(machine):
    runs = [
        {"ts": SECONDS * 1000 + index, "jobId": "digest", "status": status, "error": "no channel"}
        for index, status in enumerate(["error", "ok", "error"])
    ]
    write_jsonl(machine.transcripts / "cron/runs/digest.jsonl", runs)
    write_database(
        machine.transcripts / "state/openclaw.sqlite",
        "CREATE TABLE cron_jobs (job_id);"
        "CREATE TABLE task_runs (runtime, source_id, agent_id, status, error, created_at)",
        task_runs=[
            ("cron", "digest", "ops", status, "no channel", SECONDS * 1000 + 9) for status in ("failed", "succeeded")
        ],
    )
    assert "The scheduled job `digest` failed 3 times" in machine.write_report()


def test_own_runs_are_excluded(machine, model_server):
    server = model_server(lambda request: "Hi")
    machine.use_model(server.url)
    create_model_client(machine.settings, "job").complete([{"role": "user", "content": "Always say hello."}])
    sent = server.requests[0]["messages"][0]["content"]
    machine.write_transcript(UserTurn(sent), ShellCall("wc x", "no such file", 1), AgentTurn("Hi"))
    machine.write_transcript(*CORRECTED, cwd=machine.settings.home / "sandbox/trial")
    machine.write_transcript(UserTurn(f"What does {OWN_RUN_MARKER} mean?"), AgentTurn("It is a comment."))
    assert tuple(machine.scan_transcripts().counts[:4]) == (1, 1, 0, 0)
    assert machine.detect_signals() == []
