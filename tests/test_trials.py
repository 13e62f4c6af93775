"""Trials, from the cases to the verdict, with scripted models and commands."""

import json
import sys
import time

import pytest

from darwin.changes.manual import run_manual_trial
from darwin.changes.proposals import Rule
from darwin.changes.repository.skills import add_manual_requests
from support.scratch_home import RELEASE_CHANGES, format_bad_notes, format_good_notes, take_snapshot
from support.transcripts import AgentTurn, ShellCall, UserTurn


def has_skill(request):
    return "Do not use emoji" in request["messages"][0]["content"]


def approve_skill(machine, model_server, build_reply, case_count=8, **settings):
    proposal = machine.propose_skill(case_count)
    server = model_server(build_reply)
    machine.use_model(server.url, **settings)
    return machine.approve_proposal(proposal), server


def follow_skill(request):
    return (format_good_notes if has_skill(request) else format_bad_notes)("1", "It is faster")


def test_effective_skill_is_proven(machine, model_server):
    result, server = approve_skill(machine, model_server, follow_skill)
    assert result.outcome == "proven"
    assert len(server.requests) == 8 * 2
    assert "passed 100%, against 0%" in result.reason
    assert not any("No emoji in release notes" in request["messages"][1]["content"] for request in server.requests)


def test_four_cases_cannot_prove(machine, model_server):
    assert approve_skill(machine, model_server, follow_skill, case_count=4)[0].outcome == "backtested"


def test_ignored_skill_is_reverted(machine, model_server):
    result, _ = approve_skill(machine, model_server, lambda request: format_bad_notes("1", "It is faster"))
    assert result.outcome == "reverted"
    assert take_snapshot(machine.project) == {}


def test_unreproduced_mistake_is_inconclusive(machine, model_server):
    result, _ = approve_skill(machine, model_server, lambda request: format_good_notes("1", "It is faster"))
    assert result.outcome == "backtested"
    assert "did not repeat the mistake" in result.reason


@pytest.mark.parametrize("error", [500, {"content": "Version", "finish_reason": "length"}])
def test_baseline_errors_are_not_a_gain(machine, model_server, error):
    def build_reply(request):
        return follow_skill(request) if has_skill(request) else error if isinstance(error, int) else dict(error)

    result, _ = approve_skill(machine, model_server, build_reply)
    assert result.outcome == "backtested"
    assert "inconclusive" in result.reason


def test_small_budget_sends_no_request(machine, model_server):
    result, server = approve_skill(machine, model_server, follow_skill, max_calls=8)
    assert "budget is too small" in result.reason
    assert server.requests == []


def test_replayed_calls_are_not_executed(machine, model_server):
    for number in range(6):
        failed = ShellCall(f"python job{number}.py", "python: command not found", 127)
        machine.write_transcript(
            UserTurn(f"Run job {number}"), failed, ShellCall(f"python3 job{number}.py"), AgentTurn("Done.")
        )
    proposal = machine.propose_command_rule("python", "python3")

    def build_reply(request):
        if request["messages"][-1]["role"] == "tool":
            return "Done."
        program = "python3" if "python3" in request["messages"][0]["content"] else "python"
        function = {"name": "Bash", "arguments": json.dumps({"command": f"{program} -V > {machine.root}/ran"})}
        return {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}

    machine.use_model(model_server(build_reply).url)
    assert machine.approve_proposal(proposal).outcome == "proven"
    assert not (machine.root / "ran").exists()


def test_reverted_draft_is_queued(connected, model_server):
    connected.propose_skill()
    connected.use_model(model_server(lambda request: format_bad_notes("1", "It is faster")).url, model=None)
    assert connected.run_json("approve", "release-notes", expect=1)["trial"]["changed"] == 0
    assert "| release-notes (draft) |" in connected.write_report()


def test_runs_are_cached(machine, model_server):
    result, server = approve_skill(machine, model_server, follow_skill)
    repeated = run_manual_trial(machine.context, result.name, [], reuse=True)
    assert repeated.outcome == "proven"
    assert repeated.verdict.trial.cost.reused == 16
    assert len(server.requests) == 16
    run_manual_trial(machine.context, result.name, [], reuse=False)
    assert len(server.requests) == 32


def test_trial_before_approval_is_cached(machine, model_server):
    proposal = machine.propose_skill(8)
    server = model_server(follow_skill)
    machine.use_model(server.url)
    assert run_manual_trial(machine.context, proposal.name, [], reuse=True).outcome == "proven"
    assert take_snapshot(machine.project) == {}
    assert machine.approve_proposal(proposal).outcome == "proven"
    assert len(server.requests) == 16


def test_max_calls_holds_with_concurrency(machine, model_server):
    def fail_first_case(request):
        return follow_skill(request) if "2.0" in str(request) else format_good_notes("1", "It is faster")

    _, server = approve_skill(machine, model_server, fail_first_case, max_calls=40, workers=8)
    assert len(server.requests) == 20  # Each run may need a second call, for the completion check.
    assert len(server.completion_prompts) <= 20


def test_consecutive_errors_stop_the_trial(machine, model_server):
    result, server = approve_skill(machine, model_server, lambda request: 400, workers=1)
    assert "inconclusive" in result.reason
    assert len(server.requests) == 3


def test_case_kinds(machine, model_server):
    for number, reaction in enumerate(["Perfect, thanks", "now list the open tickets"]):
        request = UserTurn(f"Write the release notes for 3.{number}: {RELEASE_CHANGES[number]}.")
        machine.write_transcript(
            request,
            AgentTurn(format_good_notes(3, RELEASE_CHANGES[number])),
            UserTurn(reaction),
            AgentTurn("Right."),
            age=2 - number,
        )
    proposal = machine.propose_skill(praised=[signal.id for signal in machine.scan_signals("success")])
    add_manual_requests(machine.context, proposal.name, ["Release notes for the phone app, please"])
    machine.use_model(model_server(follow_skill).url)
    result = machine.approve_proposal(proposal)
    assert result.verdict.trial.cases == ["held out", "yours", "went well", "seen", "seen", "seen", "similar"]
    assert result.outcome == "proven"


def test_regression_is_reverted(machine, model_server):
    machine.write_transcript(
        UserTurn("Write the release notes for 9.9."),
        AgentTurn(format_good_notes(9, "Nothing new")),
        UserTurn("Perfect, thanks"),
    )
    proposal = machine.propose_skill(10, praised=[signal.id for signal in machine.scan_signals("success")])

    def build_reply(request):
        is_compliant = has_skill(request) != ("9.9" in str(request))
        return (format_good_notes if is_compliant else format_bad_notes)("1", "It is faster")

    machine.use_model(model_server(build_reply).url)
    result = machine.approve_proposal(proposal)
    assert result.outcome == "reverted"
    assert "regression" in result.reason


# The judge.

TONE_CORRECTIONS = [
    "Use a formal tone with clients",
    "too casual, keep the tone formal",
    "the tone should be formal",
    "formal tone!",
]


def propose_judged_rule(machine):
    transcript_paths = []
    for number, correction in enumerate(TONE_CORRECTIONS * 2):
        news = f"your order {number} of {RELEASE_CHANGES[number].lower()} left the warehouse"
        casual = f"{['Hiya', 'Yo', 'Heya', 'Hey'][number % 4]}, {news}"
        steps = (
            UserTurn(f"Write to client {number} about it"),
            AgentTurn(casual),
            UserTurn(correction),
            AgentTurn(f"{news}."),
        )
        transcript_paths.append(machine.write_transcript(*steps))
    rule = Rule(id="formal-tone", text=f"{TONE_CORRECTIONS[0]}.", question="Is it businesslike?", is_judged=True)
    return machine.file_proposal(rule.id, [rule], machine.cite_corrections(transcript_paths))


def judge_or_reply(request):
    prompt = request["messages"][0]["content"]
    if "response_format" in request:
        is_casual = any(f"\n{greeting}," in prompt for greeting in ("Hiya", "Yo", "Heya", "Hey"))
        return json.dumps({"answer": "no" if is_casual else "yes"})
    return "Your order left." if "formal" in prompt else "Hiya, your order left"


def test_judged_rule_is_proven_blind(machine, model_server):
    proposal, server = propose_judged_rule(machine), model_server(judge_or_reply)
    machine.use_model(server.url)
    assert machine.approve_proposal(proposal).outcome == "proven"
    judge_prompts = [str(request["messages"]) for request in server.requests if "Question:" in str(request["messages"])]
    assert judge_prompts
    assert not any(word in prompt.lower() for prompt in judge_prompts for word in ("formal", "baseline", "skill"))


def test_judge_errors_are_not_a_gain(machine, model_server):
    proposal = propose_judged_rule(machine)
    server = model_server(lambda request: 500 if "Hiya, your order left" in str(request) else judge_or_reply(request))
    machine.use_model(server.url)
    result = machine.approve_proposal(proposal)
    assert result.outcome == "backtested"
    assert "inconclusive" in result.reason


# The `command` runner, with a hand-written skill.

AGENT_SCRIPT = """
import pathlib, sys
prompt, mark = sys.stdin.read(), pathlib.Path("mark")
assert pathlib.Path("notes.txt").read_text() == "the owner's" and not mark.exists()
mark.touch()
print("Done.\\nSources: none" if "Sources" in prompt else "Done.")
"""


@pytest.fixture
def trial_arguments(machine):
    skill = machine.install_skill("briefing", "Use when asked for a briefing.", "End with a Sources line.")
    check = {"id": "sources", "check": {"type": "regex", "pattern": "(?m)^Sources:"}}
    skill.with_name("checklist.json").write_text(json.dumps({"assertions": [check]}))
    (machine.project / "notes.txt").write_text("the owner's")
    (machine.root / "agent.py").write_text(AGENT_SCRIPT)
    machine.run("cases", "add", "briefing", *(f"A briefing on depot {number}, please" for number in range(7)))
    machine.variables |= {"DARWIN_RUNNER": "command", "DARWIN_RUNNER_COMMAND": f"{sys.executable} agent.py"}
    return "trial", "briefing", "--skills", machine.project


def test_command_runs_are_isolated(machine, trial_arguments):
    before = take_snapshot(machine.project)
    for workers in ("1", "8"):
        machine.variables["DARWIN_WORKERS"] = workers
        result = machine.run_json(*trial_arguments, "--fresh")
        assert result["outcome"] == "proven"
        assert result["trial"]["gain"] == 1
        assert result["trial"]["cost"]["runs"] == 14
    assert take_snapshot(machine.project) == before
    stdout = machine.run(*trial_arguments).stdout
    for expected in ("sources", "100%", "90% interval", "14 cached", "Sources: none"):
        assert expected in stdout


def test_timeout_kills_child_processes(machine, trial_arguments):
    command = f"sh -c '(sleep 1; touch {machine.root}/survived) & sleep 600'"
    machine.variables |= {"DARWIN_RUNNER_COMMAND": command, "DARWIN_RUN_TIMEOUT": "0.5"}
    assert "did not finish in 0.5 seconds" in machine.run(*trial_arguments, expect=1).stdout
    time.sleep(1)
    assert not (machine.root / "survived").exists()


def test_cases_add_remove_list(machine):
    machine.run("cases", "add", "briefing", "One", "Two", "One")
    machine.run("cases", "remove", "briefing", "1")
    assert machine.run_json("cases", "list", "briefing") == ["Two"]
