"""The recurring problems that a harvest without a model reports."""

import json

import pytest

from darwin.harvest.findings import rank_findings
from darwin.signals.repository import FULL_SCOPE, load_event_frame
from support.transcripts import (
    AgentTurn,
    ShellCall,
    UserTurn,
    WriteCall,
    get_time_days_ago,
    make_claude_code_records,
    make_openclaw_entries,
    write_jsonl,
)


def list_summaries(machine):
    findings = rank_findings(machine.detect_signals(), load_event_frame(machine.context.ledger, FULL_SCOPE))
    return [finding.summary for finding in findings]


def record_tasks(machine, count, *steps):
    for number in range(count):
        machine.write_transcript(UserTurn(f"Do job number {number}"), *steps, AgentTurn("Finished."))


def test_failures_are_ranked(machine):
    record_tasks(
        machine, 2, ShellCall("sed 1q a | cat -A", "cat: illegal option -- A", 1), ShellCall("sed 1q a | cat -vet")
    )
    record_tasks(machine, 3, ShellCall("jq . a.json", "sh: jq: not found", 127))
    assert list_summaries(machine) == [
        "`jq` is not installed, which failed 3 tasks of `claude-code:project`.",
        "`cat` failed in 2 tasks of `claude-code:project`: `cat: illegal option -- A`. "
        "This call then worked: `sed 1q a | cat -vet`.",
    ]


def test_unsafe_workaround_is_flagged(machine):
    record_tasks(
        machine, 2, ShellCall("git commit -m x", "error: hook failed", 1), ShellCall("git commit --no-verify -m x")
    )
    [summary] = list_summaries(machine)
    assert summary.endswith("may bypass a safeguard: `git commit --no-verify -m x`.")


NOT_FINDINGS = {
    "a probe": [ShellCall("which rg", "", 1)],
    "a red test": [ShellCall("make test", "error: 1 failed", 2), WriteCall("a.py"), ShellCall("make test")],
    "a red lint script": [ShellCall("bun run lint", '$ biome check\nerror: script "lint" exited with code 1', 1)],
    "already a lesson": [ShellCall("python a.py", "sh: python: command not found", 127), ShellCall("python3 a.py")],
}


@pytest.mark.parametrize("steps", NOT_FINDINGS.values(), ids=NOT_FINDINGS)
def test_failures_without_finding(machine, steps):
    record_tasks(machine, 3, *steps)
    assert list_summaries(machine) == []


@pytest.mark.parametrize("error", ["sh: jq: not found", "jq: error: permission denied"])
def test_repaired_error_is_omitted(machine, error):
    record_tasks(machine, 2, ShellCall("jq . a.json", error, 127))
    assert len(list_summaries(machine)) == 1
    record_tasks(machine, 1, ShellCall("jq . a.json", "{}"))
    assert list_summaries(machine) == []


def test_failed_job(machine):
    runs = [
        {"ts": 1798761600000 + day * 86400000, "jobId": "7f3a", "status": "error", "error": "timeout"} for day in (0, 1)
    ]
    write_jsonl(machine.transcripts / "cron" / "runs" / "7f3a.jsonl", runs)
    (machine.transcripts / "cron" / "jobs.json").write_text(json.dumps({"jobs": [{"id": "7f3a", "name": "Backup"}]}))
    assert list_summaries(machine) == ["The scheduled job `Backup` failed 2 times, last on 2027-01-02: `timeout`."]


def build_provider_failure(harness, session, time, error):
    request, timestamp = [UserTurn("Hello")], time.isoformat()
    if harness == "openclaw":
        message = {"role": "assistant", "content": [], "stopReason": "error", "errorMessage": error}
        failure = {"type": "message", "id": "e", "timestamp": timestamp, "message": message}
        return [*make_openclaw_entries(session, "/srv/shop", request, time), failure]
    if harness == "claude-code":
        message = {"content": [{"type": "text", "text": error}]}
        failure = {"type": "assistant", "isApiErrorMessage": True, "timestamp": timestamp, "message": message}
        return [*make_claude_code_records(session, "/srv/shop", request, time), failure]
    payloads = [
        ("session_meta", {"id": session, "cwd": "/srv/shop"}),
        ("response_item", {"type": "message", "role": "user", "content": "Hello"}),
        ("event_msg", {"type": "error", "message": error}),
        ("event_msg", {"type": "task_complete", "error": {"message": error}}),
    ]
    return [{"type": kind, "timestamp": timestamp, "payload": payload} for kind, payload in payloads]


@pytest.mark.parametrize("harness", ["openclaw", "claude-code", "codex"])
def test_provider_errors(machine, harness):
    for age in (2, 1):
        error = f'429 {{"error": {{"message": "Quota exceeded"}}, "request_id": "r{age}"}}'
        records = build_provider_failure(harness, f"s{age}", get_time_days_ago(age), error)
        write_jsonl(machine.transcripts / f"s{age}.jsonl", records)
    [summary] = list_summaries(machine)
    assert summary.startswith("The model provider failed 2 requests")
    assert summary.endswith("`429 Quota exceeded`.")
    assert machine.scan_transcripts().counts.tool_failures == 0


def test_unanswered_messages(machine):
    for question in ("Where is the invoice?", "When is the meeting?"):
        machine.write_transcript(UserTurn("Hello"), AgentTurn("Hello."), UserTurn(question))
    [summary] = list_summaries(machine)
    assert summary.startswith("`claude-code:project` left 2 messages unanswered")


def test_corrections_per_agent(machine):
    for correction in ("You forgot the tax.", "No, use the other account."):
        machine.write_transcript(
            UserTurn("Total the invoice"), AgentTurn("It is 9."), UserTurn(correction), AgentTurn("Sorry.")
        )
    assert list_summaries(machine) == [
        "In 2 tasks, your reply to `claude-code:project` reads like a correction, such as `You forgot the tax.`."
    ]
