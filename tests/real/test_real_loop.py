import json
from pathlib import Path

import pytest

from darwin.changes.proposals import Rule
from support.release_notes import make_release_notes_script
from support.scratch_home import (
    RELEASE_CHANGES,
    RELEASE_NOTES_CORRECTIONS,
    format_bad_notes,
    format_good_notes,
    validate_skill,
)
from support.transcripts import AgentTurn, UserTurn, get_time_days_ago, write_openclaw_sqlite

pytestmark = pytest.mark.real


def test_openclaw_lists_the_promoted_skill(connected, harness, model_server):
    state = connected.root / ".openclaw"
    (state / "workspace").mkdir(parents=True)
    (state / "openclaw.json").write_text(
        json.dumps({"update": {"checkOnStart": False}, "logging": {"file": str(state / "log")}})
    )
    for index, change in enumerate(RELEASE_CHANGES[:4]):
        correction = UserTurn(RELEASE_NOTES_CORRECTIONS[index])
        steps = [
            UserTurn("Write the release notes"),
            AgentTurn(format_bad_notes(index, change)),
            correction,
            AgentTurn(format_good_notes(index, change)),
        ]
        write_openclaw_sqlite(state, "main", f"notes-{index}", steps, get_time_days_ago(5 - index))
    connected.use_model(model_server(make_release_notes_script()).url)
    connected.run("harvest")
    connected.run("approve", "release-notes")
    # The scripted store has only the tables that Darwin reads, which is too few for OpenClaw itself.
    (state / "agents").rename(connected.root / "agents")
    [skill] = [
        skill
        for skill in json.loads(harness("openclaw", "skills", "list", "--json"))["skills"]
        if skill["name"] == "release-notes"
    ]
    assert skill["eligible"]
    assert skill["source"] == "openclaw-workspace"


@pytest.mark.timeout(3600)
def test_real_model_proves_a_skill_but_not_a_placebo(connected, real_model):
    transcript_paths = [
        connected.write_transcript(
            UserTurn(f"Write a status update for the team: {change}."),
            AgentTurn(f"Good news, team: {change}. It goes out this week."),
            UserTurn("That's not our format. Start with a Status line, then a Next line, and end with a Risk line."),
            AgentTurn(f"Status: {change}.\nNext: It goes out this week.\nRisk: None."),
        )
        for change in RELEASE_CHANGES
    ]
    rules = [
        Rule(
            id=f"{label.lower()}-line",
            text=f'{position} a line that starts with "{label}:".',
            question=f"Does it have a {label} line?",
            check={"type": "regex", "pattern": rf"(?im)^\W*{label}\W*:"},
        )
        for position, label in [("Start with", "Status"), ("Then write", "Next"), ("End with", "Risk")]
    ]
    evidence, trigger = connected.cite_corrections(transcript_paths), "When asked for a status update for the team"
    proposal = connected.file_proposal(
        "status-update", rules, evidence, kind="new_skill", subject="status update", trigger=trigger
    )
    connected.variables |= real_model
    result = connected.run_json("approve", proposal.name)
    print(json.dumps(result, indent=2))
    assert result["outcome"] == "proven"
    validate_skill(result["path"].removesuffix("SKILL.md"))

    skill = Path(result["path"])
    frontmatter, marker, _ = skill.read_text().partition("\n# ")
    skill.write_text(f"{frontmatter}{marker}Status update\n\nTake pride in your work, and do your very best.\n")
    placebo = json.loads(connected.run("trial", proposal.name, "--json", expect=1).stdout)
    print(json.dumps(placebo, indent=2))
    assert placebo["outcome"] == "falls short"
    assert not placebo["trial"]["beyond_chance"]
