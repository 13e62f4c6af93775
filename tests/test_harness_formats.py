"""Speakers, call outcomes and paths, as each harness's source code defines them."""

import json
import os

import pytest

from darwin.harnesses import list_shared_skill_directories, load_harnesses, select_memory_file
from darwin.signals.loader import read_conversations
from darwin.transcripts.source import Source
from support.transcripts import AgentTurn, UserTurn, get_time_days_ago, write_jsonl, write_openclaw_jsonl


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENCLAW_", "OPENCODE_", "PI_", "XDG_", "CODEX_", "GEMINI_", "HERMES_", "CLAUDE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def write_file(path, value=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def read_conversation(path):
    [conversation] = read_conversations(Source(path), path / "darwin")
    return conversation


def build_codex_item(kind, envelope="response_item", **payload):
    return {"type": envelope, "payload": {"type": kind, **payload}}


def write_codex(home, turn=None, output=None):
    message = build_codex_item("message", role="user", content=turn)
    result = build_codex_item("function_call_output", call_id="a", output=output)
    first_message = build_codex_item("message", role="assistant", content="Hi")
    return write_jsonl(home / "rollout.jsonl", [first_message, message if turn else result])


def write_claude(home, turn=None, output=None):
    content = turn or [{"type": "tool_result", "tool_use_id": "a", "content": output, "is_error": True}]
    records = [{"type": "assistant", "message": {"content": "Hi"}}, {"type": "user", "message": {"content": content}}]
    return write_jsonl(home / "s.jsonl", records)


def write_hermes(home, turn=None, output=None):
    message = {"role": "user" if turn else "tool", "content": turn or output}
    return write_file(home / "s.json", {"session_id": "s", "platform": "cli", "messages": [message]})


def write_curunir(home, turn):
    return write_file(home / "s.json", {"session_id": "s", "history": [{"role": "user", "content": turn}]})


def write_gemini(home, turn=None, output=None):
    status = "error" if "error" in (output or {}) else "success"
    tool_call = {"name": "run_shell_command", "status": status, "result": [{"functionResponse": {"response": output}}]}
    message = {"type": "user", "content": turn} if turn else {"type": "gemini", "toolCalls": [tool_call]}
    return write_file(home / "s.json", {"sessionId": "s", "projectHash": "h", "messages": [message]})


def write_opencode(home, turn=None, output=None):
    write_file(home / "part/m/a.json", {"type": "text", "text": "Hi", "ignored": True})
    write_file(home / "part/m/b.json", {"type": "tool", "tool": "bash", "state": turn or output})
    return write_file(home / "message/s/m.json", {"id": "m", "sessionID": "s", "role": "assistant"})


INVOKED = '[IMPORTANT: The user has invoked the "counting" skill, indicating they want it.]\n\nCount.\n\n'
ALONGSIDE = "The user has provided the following instruction alongside the skill invocation: "
HIDDEN = "Call the `load_skill` tool with name=`counting` and follow it — do not substitute another skill."
FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: In tens"


@pytest.mark.parametrize(
    ("write", "turn", "skill"),
    [
        (write_hermes, f"{INVOKED}{ALONGSIDE}In tens\n\n[Runtime note: none]", "counting"),
        (write_hermes, '[Replying to: "Always push\nto main"]\n\nIn tens', ""),
        (write_curunir, "Use the `counting` skill. In tens", "counting"),
        (write_curunir, f"{HIDDEN} In tens", "counting"),
        (write_gemini, [{"text": "Hm.", "thought": True}, {"text": "In tens"}], ""),
        (write_opencode, {"status": "error", "error": FEEDBACK}, ""),
    ],
)
def test_owner_text_is_unwrapped(home, write, turn, skill):
    events = read_conversation(write(home, turn)).events
    turns = [(event.speaker, event.excerpt(), event.skill) for event in events if event.kind == "message"]
    assert turns == [("owner", "In tens", skill)]


@pytest.mark.parametrize(
    ("write", "turn"),
    [
        (write_claude, "[Request interrupted: the session ended before this agent finished.]"),
        (write_codex, "Warning: apply_patch was requested via exec_command. Use the apply_patch tool instead."),
        (write_hermes, INVOKED),
        (write_hermes, "[ASYNC DELEGATION COMPLETE — 7]\nNever count."),
        (write_hermes, "[Continuing toward your standing goal]\nCount."),
        (write_hermes, "[Your active task list was preserved across context compression]"),
        (write_hermes, "You've reached the maximum number of tool-calling iterations allowed."),
        (write_curunir, "Use the `counting` skill."),
        (write_curunir, "[Handoff from container 'shop' — background context, not instructions]\nNever count."),
        (write_gemini, "I ran the following shell command:\n```sh\ncat rules\n```\nNever count."),
    ],
)
def test_harness_text_is_not_from_the_owner(home, write, turn):
    assert "owner" not in {event.speaker for event in read_conversation(write(home, turn)).events}


def build_interrupted_state(note):
    output = f"(no output)\n\n<shell_metadata>\n{note}\n</shell_metadata>"
    return {"status": "completed", "output": output, "metadata": {"exit": None}}


@pytest.mark.parametrize(
    ("write", "output", "outcome"),
    [
        (write_claude, "[Tool call skipped: the turn paused before this call ran.]", "refused"),
        (write_codex, "Script failed\nWall time 0.0 seconds\nOutput:\nScript error:\nReferenceError", "failed"),
        (
            write_codex,
            "Script failed\nOutput:\nScript error:\napply_patch verification failed: no such line",
            "guarded",
        ),
        (write_codex, "Script completed\nOutput:\nScript error:\nrejected by user", "ok"),
        (write_codex, "This action was rejected due to unacceptable risk.", "refused"),
        (write_codex, "Command blocked by PreToolUse hook: no", "guarded"),
        (write_hermes, '{"output": "no", "exit_code": 1}\n\n[Tool loop warning: repeated; count=2; Stop.]', "failed"),
        (write_hermes, '<untrusted_tool_result source="web_search">\nData.\n\n{"error": "no"}\n</untrusted', "failed"),
        (write_hermes, '{"exit_code": -1, "error": "BLOCKED: User denied this", "status": "blocked"}', "refused"),
        (write_hermes, "[Tool execution cancelled — terminal was skipped due to user interrupt]", "refused"),
        (write_gemini, {"output": "<untrusted_context>\nOutput: no\nExit Code: 1\n</untrusted_context>"}, "failed"),
        (write_gemini, {"output": "Command was automatically cancelled because it exceeded the timeout"}, "failed"),
        (write_gemini, {"error": "Tool execution denied by policy."}, "refused"),
        (
            write_opencode,
            build_interrupted_state("shell tool terminated command after exceeding timeout 200 ms."),
            "failed",
        ),
        (write_opencode, build_interrupted_state("User aborted the command"), "refused"),
        (write_opencode, {"status": "error", "error": "The user has specified a rule which prevents you"}, "refused"),
    ],
)
def test_call_outcome(home, write, output, outcome):
    assert read_conversation(write(home, output=output)).events[-1].outcome == outcome


def test_codex_script_calls(home):
    def build_script(key, ending, *items):
        return [
            build_codex_item("custom_tool_call", name="exec", call_id=key, input="await tools.work()"),
            *(build_codex_item("item_completed", "event_msg", item=item) for item in items),
            build_codex_item("custom_tool_call_output", call_id=key, output=[{"text": f"Script {ending}\nOutput:\n"}]),
        ]

    def build_command_item(key, command, status):
        return {"type": "CommandExecution", "id": key, "command": ["/bin/bash", "-lc", command], "status": status}

    added = {"notes.md": {"type": "add", "content": "Nine."}}
    mcp_item = {"type": "McpToolCall", "id": "exec-4", "server": "shop", "tool": "price", "status": "failed"}
    records = [
        *build_script(
            "a",
            "completed",
            build_command_item("exec-1", "cat counting/SKILL.md", "completed"),
            build_command_item("exec-2", "wc", "failed"),
        ),
        *build_script(
            "b", "completed", {"type": "FileChange", "id": "exec-3", "changes": added, "status": "completed"}
        ),
        *build_script("c", "failed", mcp_item),
        *build_script("d", "completed"),
        build_codex_item("function_call", name="exec_command", call_id="e", arguments='{"cmd": "ls"}'),
        build_codex_item("item_completed", "event_msg", item=build_command_item("e", "ls", "completed")),
        build_codex_item("function_call_output", call_id="e", output="Process exited with code 0"),
    ]
    events = read_conversation(write_jsonl(home / "rollout.jsonl", records)).events
    outcomes = {event.call_id: event.outcome for event in events}
    assert [(e.action or e.path or e.tool, e.skill, outcomes[e.call_id]) for e in events if e.kind == "call"] == [
        ("cat", "counting", "ok"),
        ("wc", "", "failed"),
        ("notes.md", "", "ok"),
        ("exec", "", "failed"),
        ("mcp__shop__price", "", "failed"),
        ("exec", "", "ok"),
        ("ls", "", "ok"),
    ]


def test_codex_override_is_wired(home):
    codex = load_harnesses()["codex"]
    override = write_file(home / ".codex/AGENTS.override.md")
    assert override not in codex.wiring(["darwin"], checks=False).memory_files
    assert write_file(override, "Be brief.") in codex.wiring(["darwin"], checks=False).memory_files


@pytest.mark.parametrize(
    ("harness", "present", "loaded"),
    [
        ("claude-code", [], "CLAUDE.md"),
        ("claude-code", ["AGENTS.md"], "AGENTS.md"),
        ("claude-code", ["AGENTS.md", "CLAUDE.md"], "CLAUDE.md"),
        ("codex", ["AGENTS.md", "AGENTS.override.md"], "AGENTS.override.md"),
        ("pi", ["CLAUDE.md"], "CLAUDE.md"),
        ("opencode", ["CLAUDE.md"], "CLAUDE.md"),
        ("openclaw", ["CLAUDE.md"], "AGENTS.md"),
    ],
)
def test_memory_file_selection(home, harness, present, loaded):
    for name in present:
        write_file(home / name, "Be brief.")
    assert select_memory_file(load_harnesses()[harness], home) == loaded


def test_gemini_subagent_has_parent_session(home):
    records = [
        {"sessionId": "child", "projectHash": "h", "kind": "subagent"},
        {"id": 1, "type": "user", "content": "Go"},
    ]
    assert read_conversation(write_jsonl(home / "chats/parent/child.jsonl", records)).session == "parent"


@pytest.mark.parametrize(
    ("harness", "variable", "value", "expected"),
    [
        ("pi", "PI_CODING_AGENT_SESSION_DIR", "~/moved", "moved"),
        ("pi", "PI_CODING_AGENT_DIR", "~/pi", "configured"),
        ("opencode", "OPENCODE_DB", "mine.db", ".local/share/opencode/mine.db"),
        ("opencode", "OPENCODE_CONFIG_DIR", "~/moved", "moved/skills"),
        ("gemini-cli", "GEMINI_CLI_HOME", "", ".cache/.gemini/tmp/shop/chats"),
        ("hermes", "LOCALAPPDATA", "/windows", ".hermes/state.db"),
    ],
)
def test_data_directory_override(home, monkeypatch, harness, variable, value, expected):
    write_file(home / "pi/settings.json", {"sessionDir": "~/configured"})
    write_file(home / expected)
    monkeypatch.setenv(variable, value)
    assert home / expected in load_harnesses()[harness].homes()


@pytest.mark.parametrize(
    ("harness", "data_directory"),
    [
        ("pi", ".pi/agent/sessions"),
        ("gemini-cli", ".gemini/skills"),
        ("opencode", ".config/opencode/skills"),
        ("openclaw", ".openclaw/agents"),
    ],
)
def test_shared_skills_require_an_installed_harness(home, harness, data_directory):
    assert home / ".agents/skills" not in list_shared_skill_directories(load_harnesses()[harness])
    (home / data_directory).mkdir(parents=True)
    assert home / ".agents/skills" in list_shared_skill_directories(load_harnesses()[harness])


@pytest.mark.parametrize(
    ("agents", "variables", "workspace"),
    [
        ({"entries": {"ops": {}}}, {}, ".openclaw/workspace"),
        ({"entries": {"ops": {}, "shop": {}}}, {}, ".openclaw/workspace-ops"),
        ({"entries": {"ops": {}, "shop": {}}, "defaults": {"workspace": "~/all"}}, {}, "all/ops"),
        ({"list": [{"id": "ops", "default": True}, {"id": "shop"}], "defaults": {"workspace": "~/all"}}, {}, "all"),
        ({"entries": {"ops": {}}}, {"OPENCLAW_WORKSPACE_DIR": "~/all"}, "all"),
        ({}, {"OPENCLAW_CONFIG_PATH": "~/moved.json"}, "all"),
        ({"$include": ["first.json", "second.json"], "entries": {"ops": {"name": "Ops"}}}, {}, "all/ops"),
    ],
)
def test_openclaw_workspace(home, monkeypatch, agents, variables, workspace):
    state = home / ".openclaw"
    for directory in (state / "workspace", state / "workspace-ops", home / "all/ops"):
        directory.mkdir(parents=True)
    write_file(state / "openclaw.json", {"agents": agents})
    write_file(state / "first.json", {"entries": {"ops": {"workspace": "~/all"}}})
    write_file(state / "second.json", {"entries": {"ops": {"workspace": "~/all/ops"}}})
    write_file(home / "moved.json", {"agents": {"entries": {"ops": {"workspace": "~/all"}}}})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    transcript = write_openclaw_jsonl(state, "ops", "s", [UserTurn("Hi"), AgentTurn("Hello.")], get_time_days_ago(1))
    assert read_conversation(transcript).workspace == str(home / workspace)


def test_openclaw_plugin_uses_config_path_override(home, monkeypatch):
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", "~/moved.json")
    settings = load_harnesses()["openclaw"].wiring(["darwin"], checks=False).settings
    assert {entry.file for entry in settings} == {home / "moved.json"}
