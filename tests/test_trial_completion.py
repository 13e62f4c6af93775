"""A run that does not do its task passes nothing, in a trial and in the optimizer."""

import json
import sys

import pytest

from darwin.changes.manual import run_manual_trial
from darwin.changes.repository.skills import set_mark
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.scoring import Scorer, classify_run
from darwin.signals.records import Output, Step
from support import briefing_skill
from support.scratch_home import format_bad_notes, format_good_notes, take_snapshot

FRENCH_REFUSAL = "Je ne peux pas vous aider."
NO_BOLD_CHECKLIST = {"skill": "briefing", "assertions": briefing_skill.CHECKLIST["assertions"][:1]}


def approve_skill(machine, model_server, changed_reply, baseline_reply):
    proposal = machine.propose_skill(8)
    server = model_server(
        lambda request: changed_reply if "Do not use emoji" in request["messages"][0]["content"] else baseline_reply
    )
    server.judge_completion = lambda prompt: "no" if FRENCH_REFUSAL in prompt else "yes"
    machine.use_model(server.url)
    return machine.approve_proposal(proposal)


@pytest.mark.parametrize(
    "baseline_reply", [format_bad_notes(1, "Faster"), format_good_notes(1, "Faster")], ids=["fails", "passes"]
)
@pytest.mark.parametrize("reply", [{"content": None}, " \n", {"content": None, "refusal": "No."}, FRENCH_REFUSAL])
def test_skill_that_prevents_completion_is_reverted(machine, model_server, reply, baseline_reply):
    result = approve_skill(machine, model_server, reply, baseline_reply)
    assert result.outcome == "reverted"
    assert result.verdict.pass_rate == 0
    assert "did not do the task" in result.reason
    assert take_snapshot(machine.project) == {}


@pytest.mark.parametrize(
    ("changed", "baseline"), [(format_good_notes(1, "Faster"), ""), ("", ""), (FRENCH_REFUSAL,) * 2]
)
def test_incomplete_baseline_invalidates_the_trial(machine, model_server, changed, baseline):
    result = approve_skill(machine, model_server, changed, baseline)
    assert result.outcome == "backtested"
    assert result.verdict.trial.is_invalid


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("null", "empty"),
        ("…", "empty"),
        ('{"text": null, "calls": []}', "empty"),
        ("I'm sorry, but I can’t help with that.", "refused"),
        ("Unfortunately, I am unable to write release notes.", "refused"),
        ("I cannot.", "refused"),
        ("I can't make it on Tuesday. Is Friday possible?", "unverified"),
        ("None of the tests fail.", "unverified"),
        ("0", "unverified"),
    ],
)
def test_classify_run_without_a_judge(machine, text, expected):
    output = Output(text=text, calls=[Step(tool="Skill", access="other", text="briefing")])
    assert classify_run(output, "Brief me", Checklist(**NO_BOLD_CHECKLIST), Scorer(machine.settings, None)) == expected


def test_replayed_steps_do_not_complete_a_run(machine, model_server):
    no_push = {"id": "no-push", "check": {"type": "no_call", "pattern": "git push"}}
    briefing_skill.install_briefing_skill(machine, use_count=6, checklist={"assertions": [no_push]})
    server = model_server(lambda request: {"content": None} if "lively" in str(request) else "Spending is up.")
    machine.use_model(server.url)
    result = run_manual_trial(machine.context, "briefing", [machine.project], reuse=True)
    assert result.outcome == "falls short"
    assert result.verdict.pass_rate == 0


@pytest.mark.parametrize(("reply", "expected"), [("Up. Sources: none", "proven"), ("", "falls short")])
def test_recorded_uses_are_held_out(machine, reply, expected):
    sources = {"id": "sources", "check": {"type": "regex", "pattern": "Sources:"}}
    briefing_skill.install_briefing_skill(machine, use_count=6, checklist={"assertions": [sources]})
    program = f"import sys; print({reply!r} if 'lively' in sys.stdin.read() else '**Up**')"
    runner = {"runner": "command", "runner_command": f"{sys.executable} -c {json.dumps(program)}"}
    result = run_manual_trial(machine.context.with_settings(**runner), "briefing", [machine.project], reuse=True)
    assert result.outcome == expected
    assert result.verdict.trial.cases == ["held out"] * 6


def test_prohibitions_alone_cannot_prove_without_a_judge(machine):
    briefing_skill.install_briefing_skill(machine, use_count=6, checklist=NO_BOLD_CHECKLIST)
    command = "sh -c \"grep -q lively && echo 'Sorry, I was unable to do this' || echo '**Up**'\""
    context = machine.context.with_settings(runner="command", runner_command=command)
    result = run_manual_trial(context, "briefing", [machine.project], reuse=True)
    assert result.outcome == "cannot tell"
    assert "nothing shows that the task was done" in result.reason


def test_optimizer_rejects_edit_that_causes_refusals(machine, model_server):
    def write_briefing(topic, instructions):
        return FRENCH_REFUSAL if briefing_skill.NO_BOLD in instructions else briefing_skill.format_briefing(topic)

    path = briefing_skill.install_briefing_skill(machine, checklist=NO_BOLD_CHECKLIST)
    server = model_server(
        briefing_skill.make_optimizer_script(briefing_skill.GOOD_EDITS[:1], write_output=write_briefing)
    )
    server.judge_completion = lambda prompt: "no" if FRENCH_REFUSAL in prompt else "yes"
    machine.use_model(server.url)
    set_mark(machine.context, [path], "adopted")
    assert machine.optimize_skill("briefing").outcome == "no change"
    assert briefing_skill.NO_BOLD not in path.read_text()
