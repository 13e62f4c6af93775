"""The text that the optimizer and the draft extractor write for an agent."""

import pytest

from support import briefing_skill
from support.hooks import run_learning
from support.transcripts import AgentTurn, ReadCall, ShellCall, UserTurn, WriteCall


def test_edit_with_inexact_old_text_applies(machine, model_server):
    path = briefing_skill.install_briefing_skill(machine)
    edits = [
        briefing_skill.make_edit("no-bold", briefing_skill.NO_BOLD, old="- make it  lively"),
        briefing_skill.make_edit("sources", briefing_skill.SOURCES, old="None", failures=[]),
    ]
    machine.use_model(model_server(briefing_skill.make_optimizer_script(edits)).url)
    result = machine.optimize_skill("briefing")
    assert result.outcome == "proposed"
    assert result.refused == []
    assert "lively" in path.read_text()


CHANGE = [
    ReadCall("a.go", ""),
    WriteCall("a.go"),
    ShellCall("make lint 2>&1 | tail -20"),
    ShellCall("go test ./..."),
    AgentTurn("Done."),
]


@pytest.mark.parametrize(("later_steps", "draft_count"), [([], 0), ([UserTurn("#skill: extract")], 1)])
def test_routine_code_change_is_drafted_only_on_request(machine, later_steps, draft_count):
    path = machine.write_transcript(UserTurn("Rename the flag."), *CHANGE, *later_steps)
    assert len(run_learning(machine, path).candidates) == draft_count
