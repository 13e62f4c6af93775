"""Reading transcripts and logs into the ledger."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.errors import InputError
from darwin.harvest.collection import collect_sources
from darwin.harvest.source_reader import read_source
from darwin.harvest.validation import find_invalid_sources
from darwin.signals.repository import load_event_frame
from support.scratch_home import take_snapshot
from support.transcripts import (
    AgentTurn,
    ShellCall,
    UserTurn,
    get_time_days_ago,
    make_claude_code_records,
    make_openclaw_entries,
    write_jsonl,
    write_openclaw_jsonl,
    write_openclaw_sqlite,
)

CAPTURES = Path(__file__).parent / "captures"
CORRECTED = [
    UserTurn("Count them"),
    ShellCall("wc x", "no such file", 1),
    AgentTurn("Nine."),
    UserTurn("No, wrong."),
    AgentTurn("Ten."),
]


def get_totals(machine, *paths):
    return tuple(machine.scan_transcripts(*paths).counts[:4])


def load_events(machine, *paths):
    return load_event_frame(machine.context.ledger, machine.scan_transcripts(*paths).scope)


@pytest.mark.parametrize(
    ("harness", "counts"),
    [("claude-code", (1, 0, 4, 2)), ("codex", (1, 0, 4, 2)), ("pi", (1, 2, 4, 2)), ("openclaw", (2, 4, 6, 3))],
)
def test_real_harness_captures(machine, harness, counts):
    before = take_snapshot(CAPTURES / harness)
    assert get_totals(machine, CAPTURES / harness) == counts
    assert machine.scan_transcripts(CAPTURES / harness).skipped == ()
    frame = load_events(machine, CAPTURES / harness)
    assert set(frame["harness"]) == {harness}
    assert set(frame["skill"]) == {"", "draft-style"}
    signals = [(signal.kind, signal.text) for signal in machine.detect_signals(CAPTURES / harness)]
    expected = [
        ("correction", "No, that's wrong. Never use bold in a summary."),
        ("instruction", "Never use bold in a summary."),
    ]
    # The Claude Code and Codex captures are from `claude -p` and `codex exec`, whose prompts are a script's.
    assert sorted(signal for signal in signals if signal[0] in dict(expected)) == (expected if counts[1] else [])
    assert take_snapshot(CAPTURES / harness) == before


def test_copied_prompt_counts_once(machine):
    records = make_claude_code_records("one", machine.project, CORRECTED, get_time_days_ago(1))
    write_jsonl(machine.transcripts / "one.jsonl", records)
    write_jsonl(machine.transcripts / "fork.jsonl", [record | {"sessionId": "two"} for record in records])
    for number in range(19):
        copy = records[0] | {"isSidechain": True, "uuid": f"sub-{number}"}
        write_jsonl(machine.transcripts / f"one/subagents/agent-{number}.jsonl", [copy])
    assert get_totals(machine) == (1, 2, 1, 1)
    assert sorted(signal.kind for signal in machine.detect_signals()) == ["correction", "tool_failure"]


def test_refusal_reason_is_an_owner_turn(machine):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how, the user said:\nuse the other branch"
    )
    machine.write_transcript(UserTurn("Push it"), ShellCall("git push", refusal, -1), AgentTurn("Ok."))
    assert get_totals(machine) == (1, 2, 1, 0)
    assert [(signal.kind, signal.text) for signal in machine.detect_signals()] == [
        ("correction", "use the other branch")
    ]


def test_ide_context_is_stripped(machine):
    machine.write_transcript(
        UserTurn("Go"),
        AgentTurn("Done."),
        UserTurn("<ide_selection>x = 1</ide_selection>No, not that file."),
        AgentTurn("Ok."),
    )
    assert [signal.text for signal in machine.detect_signals()] == ["No, not that file."]


def test_worktrees_are_one_agent(machine):
    (machine.project / ".git/worktrees/fix").mkdir(parents=True)
    (worktree := machine.root / "fix").mkdir()
    (worktree / ".git").write_text(f"gitdir: {machine.project}/.git/worktrees/fix\n")
    (machine.project / "src").mkdir()
    for cwd in (worktree, machine.project / "src", machine.project / ".claude/worktrees/gone"):
        machine.write_transcript(*CORRECTED, cwd=cwd)
    assert {(signal.agent, signal.workspace) for signal in machine.detect_signals()} == {
        ("claude-code:project", str(machine.project))
    }


METADATA = (
    'Conversation info (untrusted metadata):\n```json\n{{"sender_id": "{}"{}}}\n```\n\n[Mon 2026-03-02 10:00 UTC] '
)


@pytest.mark.parametrize(
    ("turn", "speaker"),
    [
        (UserTurn("No, wrong."), "owner"),
        (UserTurn(METADATA.format(7, "") + "No, wrong."), "owner"),
        (UserTurn(METADATA.format(7, ', "is_group_chat": true') + "No, wrong."), "owner"),
        (UserTurn("System: [10:00] Exec finished\n\nNo, wrong."), "owner"),
        (UserTurn(METADATA.format(8, "") + "No, wrong."), "sender"),
        (UserTurn("No, wrong.", __openclaw={"senderIsOwner": False}), "sender"),
        (UserTurn("No, wrong.", provenance={"kind": "inter_session"}), "harness"),
        (UserTurn("Read HEARTBEAT.md if it exists. No, wrong."), "harness"),
        (UserTurn("[cron:1 nightly] No, wrong."), "harness"),
        (UserTurn("Memories\n[Subagent Context] No, wrong."), "harness"),
    ],
)
def test_openclaw_speaker(machine, turn, speaker):
    (machine.transcripts / "openclaw.json").write_text("{commands: {ownerAllowFrom: ['telegram:7',]}}")
    write_openclaw_jsonl(
        machine.transcripts, "main", "chat", [UserTurn("Hi"), AgentTurn("Hello."), turn], get_time_days_ago(1)
    )
    assert load_events(machine)["speaker"].iloc[-1] == speaker
    corrections = [signal.text for signal in machine.detect_signals() if signal.by == "owner"]
    assert corrections == (["No, wrong."] if speaker == "owner" else [])


def test_openclaw_copies_and_archives(machine):
    live = write_openclaw_jsonl(machine.transcripts, "ops", "chat", CORRECTED, get_time_days_ago(1))
    live.with_name("chat.jsonl.bak-1-2").write_bytes(live.read_bytes())
    old = make_openclaw_entries("old", "/ws", CORRECTED, get_time_days_ago(2))
    write_jsonl(live.with_name("old.jsonl.reset.2026-03-01T10-20-30.123Z"), old[1:])
    assert get_totals(machine) == (2, 4, 2, 2)


def test_workspace_from_configuration(machine):
    (machine.transcripts / "openclaw.json").write_text("{agents: {$include: './agents.json5'}}")
    (machine.transcripts / "agents.json5").write_text(
        json.dumps({"list": [{"id": "ops", "workspace": str(machine.project)}]})
    )
    write_openclaw_sqlite(machine.transcripts, "ops", "chat", CORRECTED, get_time_days_ago(1))
    assert {(signal.agent, signal.workspace) for signal in machine.detect_signals()} == {("ops", str(machine.project))}


def test_database_with_concurrent_writer(machine):
    path = write_openclaw_sqlite(machine.transcripts, "main", "one", CORRECTED, get_time_days_ago(1))
    with closing(sqlite3.connect(path)) as harness:
        harness.execute("PRAGMA journal_mode = WAL")
        assert get_totals(machine) == (1, 2, 1, 1)
        harness.execute("SELECT count(*) FROM transcript_events")
        write_openclaw_sqlite(machine.transcripts, "main", "two", CORRECTED, get_time_days_ago(1))
        harness.execute("DELETE FROM transcript_events")  # Not committed.
        assert get_totals(machine) == (2, 4, 2, 2)


BAD_LINES = {
    "cut off": b'{"type": "user", "message": {"content": "half',
    "not valid UTF-8": b'{"type": "user", "message": {"content": "caf\xe9"}}',
    "nested too deeply": b'{"type": "user", "x": ' + b"[" * 5_000_000 + b"]" * 5_000_000 + b"}",
    "unexpected shape": b"[1, 2]",
    "longer than 32 MB": b"x" * (33 << 20),
}


@pytest.mark.parametrize("reason", BAD_LINES)
def test_invalid_line_is_skipped(machine, reason):
    path = machine.write_transcript(*CORRECTED)
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:2], BAD_LINES[reason], *lines[2:]]))
    [skipped] = machine.scan_transcripts().skipped
    assert skipped.path == str(path)
    assert skipped.line == 3
    assert reason in skipped.reason
    assert get_totals(machine) == (1, 2, 1, 1)
    assert machine.detect_signals()[-1].line == 6


@pytest.mark.parametrize(
    "encode",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n\n" + data.replace(b"\n", b"\n \n").rstrip(),
        lambda data: data.replace(b"Nine.", "Nine\u2028 \\ud83d".encode()),
    ],
    ids=["byte-order mark", "CRLF", "blank lines", "line separator and lone surrogate"],
)
def test_encoding_variants(machine, encode):
    path = machine.write_transcript(*CORRECTED)
    path.write_bytes(encode(path.read_bytes()))
    assert get_totals(machine) == (1, 2, 1, 1)
    assert machine.scan_transcripts().skipped == ()


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "text", "content", "command", "status", "kind", "id"]), inner)
    ),
    max_leaves=6,
)


def mutate_json(data, value):
    """Return `value` with one nested item replaced by arbitrary JSON."""
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 4)) == 0:
        return data.draw(json_values)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = mutate_json(data, value[key])
    return value


@given(st.data(), st.sampled_from([make_claude_code_records, make_openclaw_entries]))
def test_mutated_record_does_not_affect_later_lines(tmp_path_factory, data, write_records):
    records = write_records("one", "/ws", [*CORRECTED, UserTurn("Last")], get_time_days_ago(1))
    index = data.draw(st.integers(0, len(records) - 2))
    records[index] = mutate_json(data, records[index])
    parsed = read_source(write_jsonl(tmp_path_factory.getbasetemp() / "fuzz.jsonl", records), Path("/darwin"))
    assert parsed.conversations[0].events[-1][4] == len(records)


def test_appended_rewritten_and_deleted_file(machine):
    path = machine.transcripts / "chat.jsonl"
    records = make_claude_code_records("one", machine.project, CORRECTED, get_time_days_ago(1))
    write_jsonl(path, records[:4])
    assert get_totals(machine) == (1, 1, 1, 1)
    write_jsonl(path, records)
    assert get_totals(machine) == (1, 2, 1, 1)
    write_jsonl(
        path,
        make_claude_code_records("one", machine.project, [UserTurn("Restart"), AgentTurn("Hi.")], get_time_days_ago(0)),
    )
    assert get_totals(machine) == (1, 1, 0, 0)
    path.unlink()
    assert get_totals(machine) == (0, 0, 0, 0)
    assert [signal.kind for signal in machine.detect_signals()] == ["tool_failure", "correction"], (
        "signals outlive the file"
    )


def test_scope_limits_counts(machine):
    first = machine.write_transcript(*CORRECTED, age=2)
    machine.write_transcript(*CORRECTED, age=40)
    assert get_totals(machine) == (2, 4, 2, 2)
    assert get_totals(machine, first) == (1, 2, 1, 1)
    recent = collect_sources(machine.context, [machine.transcripts])
    assert tuple(recent.counts) == (1, 2, 1, 1, 1)
    assert "--since all" in recent.summary


def test_ledger_stores_no_transcript_text(machine):
    machine.write_transcript(
        UserTurn("Describe the xylophone"), ShellCall("cat xylophone.txt", "xylophone"), AgentTurn("A xylophone.")
    )
    assert get_totals(machine) == (1, 1, 1, 0)
    assert not any(b"xylophone" in data for data in take_snapshot(machine.settings.home).values())
    assert machine.settings.home.stat().st_mode & 0o777 == 0o700


def test_error_log_tags(machine):
    log = machine.transcripts / ".learnings" / "errors.md"
    log.parent.mkdir()
    log.write_bytes(
        b"\xef\xbb\xbf# Errors\r\nTag them [DARWIN: skill-name].\r\n\r\n"
        b"- 2026/12/3 [darwin:Blog-Exec] used bold in the draft\r\n"
        b"```\r\n[DARWIN: pasted] output of a tool, not an entry\r\n```\r\n"
        b"## [ERR-20261204-001] [DARWIN: deploy]\r\n### Summary\r\nSkipped the smoke test\r\n"
    )
    assert [(signal.kind, signal.skill, signal.line, signal.quote) for signal in machine.detect_signals()] == [
        ("violation", "blog-exec", 4, "- 2026/12/3 [darwin:Blog-Exec] used bold in the draft"),
        ("violation", "deploy", 10, "Skipped the smoke test"),
    ]


def simulate_format_drift(records, kind):
    if kind == "no human turns":
        return [
            record | {"type": "human"} if isinstance(record["message"]["content"], str) else record
            for record in records
        ]
    if kind == "impossible times":
        return [record | {"timestamp": "2099" + record["timestamp"][4:]} for record in records]
    return json.loads(json.dumps(records).replace("tool_result", "tool_output"))


@pytest.mark.parametrize("kind", ["no human turns", "have no result", "impossible times"])
def test_format_drift_invalidates_only_its_source(machine, kind):
    machine.write_transcript(*CORRECTED)
    records = simulate_format_drift(
        make_claude_code_records("odd", machine.project, CORRECTED * 3, get_time_days_ago(1)), kind
    )
    path = write_jsonl(machine.transcripts / "odd.jsonl", records)
    [(invalid_path, reason)] = find_invalid_sources(load_events(machine), machine.settings.home).items()
    assert invalid_path == str(path)
    assert kind in reason


@pytest.mark.parametrize(
    ("kind", "column", "message"),
    [("expect_nothing", "events", "expect_nothing not found"), ("expect_column_values_to_not_be_null", "x", "columns")],
)
def test_invalid_expectation_is_rejected(machine, kind, column, message):
    machine.write_corrected_transcripts(1)
    (file := machine.settings.make_home() / "expectations/own.json").parent.mkdir()
    file.write_text(json.dumps({"expectations": [{"type": kind, "kwargs": {"column": column}}]}))
    with pytest.raises(InputError, match=message):
        find_invalid_sources(load_events(machine), machine.settings.home)
