"""What a trial gives the agent, where it stops, and what it accepts as proof."""

import json
import sys

import pytest

from darwin.changes.candidates import Candidate
from darwin.changes.manual import run_manual_trial
from darwin.changes.proposals import Rule
from darwin.errors import ModelError
from darwin.evaluation.checks import build_check
from darwin.harnesses import load_harnesses
from darwin.signals.records import Output, Step
from darwin.skills.library import load_skill
from support import briefing_skill
from support.scratch_home import format_bad_notes, format_good_notes, take_snapshot
from support.transcripts import AgentTurn, Call, ShellCall, UserTurn, WriteCall


def make_call_reply(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}


def get_system_prompt(request):
    return request["messages"][0]["content"]


@pytest.fixture
def python_rule(machine):
    for index in range(6):
        failed = ShellCall(f"python job{index}.py", "python: command not found", 127)
        steps = failed, ShellCall(f"python3 job{index}.py"), AgentTurn("Done.")
        machine.write_transcript(UserTurn(f"Run job {index}"), *steps)
    return machine.propose_command_rule("python", "python3")


def follow_python_rule(request):
    return make_call_reply("Bash", command="python3 -V" if "python3" in get_system_prompt(request) else "python -V")


def test_replay_stops_at_an_unrecorded_call_on_the_trial_model(machine, model_server, python_rule):
    (machine.project / "CLAUDE.md").write_text("Jobs are idempotent.\n")
    agent, judge = model_server(follow_python_rule), model_server(lambda request: 400)
    machine.use_model(judge.url, trial_model="openai/agent", trial_api_base=agent.url)
    assert machine.approve_proposal(python_rule).outcome == "proven"
    assert len(agent.requests) == 12
    assert agent.completion_prompts == []
    assert all("Jobs are idempotent." in get_system_prompt(request) for request in agent.requests)
    assert all("python job" in prompt for prompt in judge.completion_prompts)

    # The rule is now in CLAUDE.md, and the baseline still lacks it.
    result = run_manual_trial(machine.context, python_rule.name, [], reuse=False)
    assert result.verdict.trial.gain == 1
    assert "DARWIN_TRIAL_MODEL" not in result.reason


@pytest.mark.parametrize(("answer", "expected"), [("cannot tell", "cannot tell"), ("no", "falls short")])
def test_run_that_avoids_the_tested_step_is_not_proven(machine, model_server, python_rule, answer, expected):
    server = model_server(
        lambda request: make_call_reply(
            "Bash", command="pwd" if "python3" in get_system_prompt(request) else "python -V"
        )
    )
    server.judge_completion = lambda prompt: answer if "pwd" in prompt else "yes"
    machine.use_model(server.url)
    result = run_manual_trial(machine.context, python_rule.name, [], reuse=True)
    assert result.outcome == expected
    assert "It ran on openai/" in result.reason


def test_rule_about_code_is_tried_without_an_assertion(machine, model_server):
    paths = [
        machine.write_transcript(
            UserTurn(f"Add the module number {index} to the package"),
            Call("shell", {"command": "ls", "timeout": 5}, "x" * 800 + " modules"),
            WriteCall(f"m{index}.py", "print(1)"),
            AgentTurn("Added."),
            UserTurn("No, use the logger"),
            WriteCall(f"m{index}.py", "log.info(1)"),
            AgentTurn("Fixed."),
        )
        for index in range(6)
    ]
    proposal = machine.file_proposal("log", [Rule(id="log", text="Use the logger.")], machine.cite_corrections(paths))

    def build_reply(request):
        if "response_format" in request:
            return json.dumps({"answer": "no" if "print(1)" in get_system_prompt(request) else "yes"})
        if request["messages"][-1]["role"] == "tool":
            return "Added."
        content = "log.info(1)" if "logger" in get_system_prompt(request) else "print(1)"
        return make_call_reply("Write", file_path="m.py", content=content)

    server = model_server(build_reply)
    machine.use_model(server.url)
    assert run_manual_trial(machine.context, proposal.name, [], reuse=True).verdict.trial.gain == 1
    request = next(request for request in server.requests if "tools" in request)
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request["tools"]}
    assert schemas["Write"]["required"] == ["file_path", "content"]
    assert schemas["Bash"]["properties"]["timeout"] == {"type": "number"}
    assert "x modules" in request["messages"][1]["content"]
    assert "print(1)" not in request["messages"][1]["content"]


def test_gain_under_the_threshold_needs_a_second_approval(machine, model_server):
    def build_reply(request):
        is_compliant = "Do not use emoji" in get_system_prompt(request)
        is_hard = any(f"2.{index}" in request["messages"][1]["content"] for index in (2, 3, 4))
        return (format_good_notes if is_compliant and not is_hard else format_bad_notes)("1", "It is faster")

    proposal = machine.propose_skill(10)
    machine.use_model(model_server(build_reply).url)
    result = machine.approve_proposal(proposal)
    assert result.outcome == "pending"
    assert "passed 70%, against 0%" in machine.get_proposal(proposal.id).detail
    assert take_snapshot(machine.project) == {}
    result = machine.approve_proposal(proposal)
    assert result.outcome == "improved"
    assert result.path.exists()


def test_replay_of_a_script_sends_no_request(machine, model_server):
    path = briefing_skill.install_briefing_skill(machine, use_count=6, body="Run figures.py, and report its output.")
    path.with_name("figures.py").write_text("print(1)\n")
    server = model_server(lambda request: "Spending is up.")
    machine.use_model(server.url)
    assert "cannot execute figures.py" in run_manual_trial(machine.context, "briefing", [machine.project], True).reason
    assert server.requests == []


def test_workspace_copy_has_symlinked_directories(machine):
    briefing_skill.install_briefing_skill(machine, use_count=1)
    workspace, shared = machine.root / "other", machine.root / "shared"
    for directory in (workspace, shared):
        directory.mkdir()
    (shared / "source.txt").write_text("Sources: the link")
    for link, target in [
        (workspace / "linked", shared),
        (shared / "back", workspace),
        (workspace / "up", machine.root),
    ]:
        link.symlink_to(target)
    program = "print(open('linked/source.txt').read()); open('linked/source.txt', 'w')"
    context = machine.context.with_settings(runner="command", runner_command=f'{sys.executable} -c "{program}"')
    result = run_manual_trial(context, "briefing", [machine.project], reuse=True, into=workspace)
    assert result.verdict.trial.example.baseline == "Sources: the link"
    assert (shared / "source.txt").read_text() == "Sources: the link"


def test_harness_trial_rejects_a_personal_skill(machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.project / ".claude"))
    path = briefing_skill.install_briefing_skill(machine, use_count=0, should_scan=False)
    candidate = Candidate("briefing", None, load_skill(path), [], None, [path.parent])
    for arm in candidate.arms.values():
        with pytest.raises(ModelError, match="in both arms"):
            arm.install(machine.root / "copy", load_harnesses()["claude-code"])


@pytest.mark.parametrize("anchor", [r"(?:^|[;&|]\s*)", r"(?m)(?:^|[;&|(])\s*"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('git commit -m "x; npm publish y"', False),
        ("git commit -m 'x\nnpm publish y'", False),
        ("cat > a <<'EOF'\nnpm publish; npm publish\nEOF", False),
        ('git commit -m "x; npm publish y" && npm publish', True),
        ("cat > a <<EOF\nit's\nEOF\ncd a; npm publish", True),
        ('echo "$(cd a; npm publish)"', True),
        ("npm publish --tag 'next'", True),
    ],
)
def test_anchored_pattern_ignores_quoted_text(anchor, command, expected):
    output = Output(calls=[Step(tool="Bash", access="shell", text=command)])
    assert build_check({"type": "call", "pattern": f"{anchor}npm publish"}).passes(output) == expected
    assert build_check({"type": "call", "pattern": "npm publish"}).passes(output)
