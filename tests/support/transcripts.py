"""Writes scripted conversations in the harnesses' real on-disk formats."""

import json
import sqlite3
import uuid
from compression import zstd
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass
class Turn:
    role: str
    text: str
    extra: dict = field(default_factory=dict)


@dataclass
class Call:
    kind: str
    arguments: dict
    output: str = ""
    exit_code: int = 0


class UserTurn(Turn):
    def __init__(self, text, **extra):
        super().__init__("user", text, extra)


class AgentTurn(Turn):
    def __init__(self, text):
        super().__init__("assistant", text)


class ShellCall(Call):
    def __init__(self, command, output="", exit_code=0):
        super().__init__("shell", {"command": command}, output, exit_code)


class WriteCall(Call):
    def __init__(self, path, content="..."):
        super().__init__("write", {"file_path": path, "content": content}, "File written.")


class ReadCall(Call):
    def __init__(self, path, output):
        super().__init__("read", {"file_path": path}, output)


class SkillCall(Call):
    def __init__(self, name):
        super().__init__("Skill", {"skill": name}, f"Launching skill: {name}")


def get_time_days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def _make_id(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def _format_timestamp(start, index):
    return (start + timedelta(seconds=20 * index)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def make_claude_code_records(session, cwd, steps, start):
    records = []

    def append_message(role, content, **extra):
        index = len(records)
        envelope = {"parentUuid": records[-1]["uuid"] if records else None, "isSidechain": False, "cwd": str(cwd)}
        identity = {
            "sessionId": session,
            "uuid": _make_id(session, index),
            "timestamp": _format_timestamp(start, index),
        }
        records.append(envelope | {"type": role, "message": {"role": role, "content": content}} | identity | extra)

    for index, step in enumerate(steps):
        if isinstance(step, Turn):
            append_message(
                step.role, step.text if step.role == "user" else [{"type": "text", "text": step.text}], **step.extra
            )
            continue
        key = "toolu_" + _make_id(session, "call", index)[:8]
        name = {"shell": "Bash", "write": "Write", "read": "Read"}.get(step.kind, step.kind)
        append_message("assistant", [{"type": "tool_use", "id": key, "name": name, "input": step.arguments}])
        output = f"Exit code {step.exit_code}\n{step.output}" if step.exit_code > 0 else step.output
        append_message(
            "user", [{"type": "tool_result", "tool_use_id": key, "content": output, "is_error": bool(step.exit_code)}]
        )
    return records


def write_claude_code_transcript(home, session, cwd, steps, start):
    directory = home / "projects" / str(cwd).replace("/", "-")[-60:]
    return write_jsonl(directory / f"{session}.jsonl", make_claude_code_records(session, cwd, steps, start))


def make_openclaw_entries(session, cwd, steps, start):
    entries = [
        {"type": "session", "version": 3, "id": session, "timestamp": _format_timestamp(start, 0), "cwd": str(cwd)}
    ]

    def append_message(**message):
        links = {"id": _make_id(session, len(entries))[:8], "parentId": entries[-1]["id"]}
        entries.append(
            {"type": "message", **links, "timestamp": _format_timestamp(start, len(entries)), "message": message}
        )

    for index, step in enumerate(steps):
        if isinstance(step, Turn):
            append_message(role=step.role, content=[{"type": "text", "text": step.text}], **step.extra)
            continue
        key, name = "call_" + _make_id(session, "call", index)[:8], {"shell": "exec"}.get(step.kind, step.kind)
        append_message(
            role="assistant", content=[{"type": "toolCall", "id": key, "name": name, "arguments": step.arguments}]
        )
        details = {"status": "completed", "exitCode": step.exit_code}
        content = [{"type": "text", "text": step.output}]
        append_message(
            role="toolResult", toolCallId=key, toolName=name, content=content, details=details, isError=False
        )
    return entries


def write_openclaw_jsonl(state, agent_id, session, steps, start):
    entries = make_openclaw_entries(session, f"/home/owner/.openclaw/workspace-{agent_id}", steps, start)
    return write_jsonl(state / "agents" / agent_id / "sessions" / f"{session}.jsonl", entries)


def write_openclaw_sqlite(state, agent_id, session, steps, start, chat_type="direct"):
    path = state / "agents" / agent_id / "agent" / "openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE IF NOT EXISTS session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, chat_type TEXT);
            CREATE TABLE IF NOT EXISTS transcript_events (
                session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
                PRIMARY KEY (session_id, seq));
        """)
        database.execute("INSERT INTO session_windows VALUES (?, ?, ?)", (session, f"agent:{agent_id}:main", chat_type))
        workspace = "/home/owner/.openclaw/workspace" + ("" if agent_id == "main" else f"-{agent_id}")
        for seq, entry in enumerate(make_openclaw_entries(session, workspace, steps, start)):
            text = json.dumps(entry, ensure_ascii=False)
            uncompressed, compressed = (text, None) if len(text) < 1024 else (None, zstd.compress(text.encode()))
            row = (session, seq, uncompressed, int(start.timestamp() * 1000), compressed)
            database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)
    return path
