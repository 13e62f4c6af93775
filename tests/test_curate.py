import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from darwin.changes.pipeline import build_proposal
from darwin.changes.repository import list_proposals, save_proposal
from darwin.changes.repository.skills import add_manual_requests, set_mark
from support.briefing_skill import is_trial_run
from support.scratch_home import take_snapshot, validate_skill
from support.skill_library import INVOICE_RULES, add_script, install_duplicate_skills, run_curator
from support.transcripts import AgentTurn, SkillCall, UserTurn


def approve_proposal(machine, proposal):
    machine.record_decision(proposal, "approve")
    return build_proposal(machine.context, proposal.id)


def summarize_findings(analysis):
    return [(finding.kind, *finding.skills) for finding in analysis.findings]


def capture_tree(directory):
    """Return the bytes, modes, symlinks and empty directories under `directory`."""
    paths = [
        os.path.join(parent, name) for parent, directories, files in os.walk(directory) for name in directories + files
    ]
    return {
        path: (os.lstat(path).st_mode, os.path.islink(path) and os.readlink(path)) for path in paths
    }, take_snapshot(directory)


@pytest.fixture
def duplicates(machine):
    return install_duplicate_skills(machine)


@pytest.fixture
def unused_skill(machine):
    path = add_script(machine.install_skill("weather", "Gives the weather forecast for a town.", "Look it up."), "x")
    os.utime(path, (time.time() - 90 * 86400,) * 2)
    for age in (95, 60, 40, 30, 20, 10):
        machine.write_transcript(UserTurn("Tidy the desk."), AgentTurn("Done."), age=age)
    return path


def test_merge_needs_approval_keeps_content_and_can_be_undone(connected, duplicates):
    before = capture_tree(connected.project)
    document = connected.run_json("curate", connected.project)
    assert document["proposals"] == [{"name": "merge-make-bill", "kind": "merge", "skills": ["invoice", "make-bill"]}]
    assert connected.run_json("curate", connected.project)["proposals"] == document["proposals"]
    assert capture_tree(connected.project) == before
    assert "+- Never round a total." in connected.run("review").stdout

    assert connected.run_json("approve", "merge-make-bill")["outcome"] == "merged"
    text, scripts = duplicates[0].read_text(), duplicates[0].parent / "scripts"
    assert text.count("Show the VAT") == 1
    assert "Never round" in text
    assert "Run scripts/make-bill-make.sh" in text
    assert [(script.read_text(), script.stat().st_mode & 0o777) for script in sorted(scripts.iterdir())] == [
        ("second", 0o750),
        ("first", 0o750),
    ]
    assert not duplicates[1].parent.exists()
    validate_skill(duplicates[0].parent)
    connected.run("curate", connected.project)
    page = (connected.settings.home / "HARVEST-REPORT.html").read_text()
    assert "Skill library" in page
    assert "have saved 0," not in page

    connected.run("undo", "merge-make-bill")
    assert capture_tree(connected.project) == before
    assert connected.run_json("curate", connected.project)["proposals"] == []


def test_lossy_merge_is_rejected(machine, duplicates, model_server):
    lossy = json.dumps(
        {"body": f"# invoice\n\n{INVOICE_RULES}\n\nKeep a copy in the books for ten years.", "contradictions": []}
    )
    machine.use_model(model_server(lambda request: lossy).url)
    [proposal], analysis = run_curator(machine)
    assert "drops this from make-bill" in analysis.notices[0]
    assert "Never round a total" in proposal.tidying.texts["SKILL.md"]

    lossy_proposal = proposal.model_copy(update={"id": "lossy", "name": "lossy-merge"}, deep=True)
    lossy_proposal.tidying.texts["SKILL.md"] = proposal.tidying.texts["SKILL.md"].replace("Never round", "Round")
    save_proposal(machine.context.ledger, lossy_proposal)
    before = capture_tree(machine.project)
    assert "Never round a total" in approve_proposal(machine, lossy_proposal).reason
    assert capture_tree(machine.project) == before


@pytest.mark.parametrize(("follows_rule", "outcome"), [(True, "merged"), (False, "reverted")])
def test_merge_must_pass_cases_of_both_skills(machine, duplicates, model_server, follows_rule, outcome):
    check = {"id": "exact", "check": {"type": "regex", "pattern": r"\d\.\d\d"}}
    duplicates[1].with_name("checklist.json").write_text(json.dumps({"assertions": [check]}))
    add_manual_requests(machine.context, "make-bill", [f"Write a bill for customer {number}." for number in range(4)])
    [proposal], _ = run_curator(machine)

    def run_agent(request):
        return (
            "Total: 9.95" if follows_rule or "From make-bill" not in request["messages"][0]["content"] else "Total: 10"
        )

    machine.use_model((server := model_server(run_agent)).url)
    assert approve_proposal(machine, proposal).outcome == outcome
    assert duplicates[1].exists() == (not follows_rule)
    assert 8 <= sum(map(is_trial_run, server.requests)) <= 16
    assert duplicates[0].with_name("checklist.json").exists() == follows_rule


def test_concurrent_owner_edit_blocks_merge(machine, duplicates):
    [proposal], _ = run_curator(machine)
    duplicates[1].write_text(duplicates[1].read_text() + "- Mine.\n")
    before = capture_tree(machine.project)
    assert approve_proposal(machine, proposal).outcome == "reverted"
    assert capture_tree(machine.project) == before


def pin_skill(machine, path):
    set_mark(machine.context, [path], "pinned")


def add_skill_reference(machine, path):
    machine.install_skill("morning", "Plans the day.", "First load the `weather` skill.")


def add_cron_file_reference(machine, path):
    (machine.project / "cron").mkdir()
    (machine.project / "cron/jobs.json").write_text(
        '{"jobs": [{"payload": {"message": "Each day:\\nWeather, please"}}]}'
    )


def add_cron_database_reference(machine, path):
    (machine.project / "state").mkdir()
    with closing(sqlite3.connect(machine.project / "state/openclaw.sqlite")) as database, database:
        database.execute("CREATE TABLE cron_jobs AS SELECT 'Use weather' AS job_json")


@pytest.mark.parametrize(
    "protect", [pin_skill, add_skill_reference, add_cron_file_reference, add_cron_database_reference]
)
def test_protected_skill_is_not_archived(machine, unused_skill, protect):
    [proposal], _ = run_curator(machine)
    protect(machine, unused_skill)
    assert approve_proposal(machine, proposal).outcome == "reverted"
    assert unused_skill.exists()
    proposals, analysis = run_curator(machine)
    assert proposals == []
    assert "protected" in analysis.findings[0].action


def test_unused_skill_is_proposed_once(machine, unused_skill):
    before = capture_tree(machine.project)
    [proposal], analysis = run_curator(machine)
    assert summarize_findings(analysis) == [("unused", "weather")]
    assert proposal.kind == "archive"
    assert capture_tree(machine.project) == before
    machine.record_decision(proposal, "reject")
    assert run_curator(machine)[0] == []


def test_new_or_unobserved_skill_is_not_unused(machine, unused_skill):
    other_agent_skill = machine.install_skill("tides", "Gives the tides.", "Look them up.", "../other/.claude/skills")
    os.utime(other_agent_skill, (1e9, 1e9))
    unused_skill.touch()
    proposals, analysis = run_curator(machine)
    assert proposals == []
    assert analysis.findings == []
    assert {row.skill.name: row.uses for row in analysis.catalog} == {"weather": 0, "tides": None}


def test_restore_preserves_bytes_and_modes(machine, unused_skill):
    (unused_skill.parent / "empty").mkdir(0o700)
    (unused_skill.parent / "latest").symlink_to("scripts/make.sh")
    (unused_skill.parent / ".git").mkdir()
    (unused_skill.parent / ".git/HEAD").write_bytes(b"\xff\0\r\n")
    before = capture_tree(machine.project)
    assert approve_proposal(machine, run_curator(machine)[0][0]).outcome == "archived"
    assert not unused_skill.parent.exists()
    assert list(machine.settings.home.glob("archive/weather/*/scripts/make.sh"))
    machine.run("skills", "restore", "weather")
    assert capture_tree(machine.project) == before
    machine.run("skills", "restore", "weather", expect=2)


def test_archive_removes_only_symlink(machine):
    real = machine.install_skill("tides", "Gives the tides.", "Look them up.", "../store")
    (link := machine.project / ".claude/skills/tides").parent.mkdir(parents=True)
    link.symlink_to(real.parent)
    machine.run("skills", "archive", "tides", "--skills", machine.project)
    assert not os.path.lexists(link)
    assert real.exists()
    machine.run("skills", "restore", "tides")
    assert link.is_symlink()


def test_requested_archived_skill_is_proposed_for_restore(machine, unused_skill):
    before = capture_tree(machine.project)
    approve_proposal(machine, run_curator(machine)[0][0])
    for town in ("Leeds", "York"):
        machine.write_transcript(
            UserTurn(f"Give me the weather forecast for {town}."),
            AgentTurn("I cannot."),
            UserTurn("No, that's wrong."),
            age=-0.01,
        )
    [proposal], _ = run_curator(machine)
    assert proposal.kind == "restore"
    assert approve_proposal(machine, proposal).outcome == "restored"
    assert capture_tree(machine.project) == before


def test_contradictions_are_quoted_and_judged_in_one_request(machine, model_server):
    machine.install_skill(
        "landing", "Lands a branch.", "- Always squash the commits before merging.\n- Never log secrets."
    )
    machine.install_skill(
        "auditing", "Keeps an audit trail.", "- Never squash the commits before merging.\n- Always log errors."
    )
    for number in range(12):
        machine.install_skill(
            f"other{number}", f"Topic{number}.", f"- Always paint{number} the fence{number} blue{number}."
        )
    [contradiction] = [finding for finding in run_curator(machine)[1].findings if finding.kind == "contradiction"]
    assert sorted(contradiction.quotes) == [
        "Always squash the commits before merging.",
        "Never squash the commits before merging.",
    ]
    machine.use_model((server := model_server(lambda request: '{"contradictions": [], "body": ""}')).url)
    assert "contradiction" not in {finding.kind for finding in run_curator(machine)[1].findings}
    assert sum("Pair 1" in request["messages"][0]["content"] for request in server.requests) == 1


def test_implausible_judgement_falls_back_to_code(machine, model_server):
    for topic in "logs photos invoices keys mail notes maps songs books charts".split():
        machine.install_skill(topic, f"Looks after the {topic}.", f"- Always back up the {topic} on Friday evening.")
    reply = json.dumps({"contradictions": list(range(1, 16)), "body": "", "description": ""})
    machine.use_model(model_server(lambda request: reply).url)
    analysis = run_curator(machine)[1]
    assert "contradiction" not in {finding.kind for finding in analysis.findings}
    assert "implausibly many. Contradictions were found by code alone." in analysis.notices[0]


@pytest.mark.parametrize(
    ("description", "is_proposed"),
    [
        ("Writes the weekly sales report with revenue by region.", True),
        ("Writes the weekly sales report, or the weekly expense report.", False),
    ],
)
def test_description_must_not_match_sibling_requests(machine, model_server, description, is_proposed):
    machine.install_skill("numbers", "Helper.", "Add up the revenue for each region.")
    machine.install_skill("receipts", "Writes the weekly report of receipts.", "List each receipt.")
    add_manual_requests(machine.context, "receipts", ["Write the weekly expense report"])
    for region in ("north", "south", "east"):
        steps = [SkillCall("numbers"), AgentTurn("Here."), UserTurn("Thanks, perfect.")]
        machine.write_transcript(UserTurn(f"Write the weekly sales report for the {region}."), *steps)
    reply = json.dumps({"description": description, "contradictions": []})
    machine.use_model(model_server(lambda request: reply).url)
    proposals, analysis = run_curator(machine)
    assert summarize_findings(analysis) == [("confusion", "numbers", "receipts")]
    assert [proposal.revision.description for proposal in proposals] == [description] * is_proposed


def test_catalog_shows_owner_usage_and_shadowing(machine):
    machine.approve_proposal(machine.propose_skill())
    project_skill = machine.install_skill("tides", "Gives the tides.", "Look them up.")
    personal = machine.install_skill("tides", "Gives the tides.", "Guess.", "../.claude/skills").resolve()
    (machine.root / ".claude/projects").mkdir()
    machine.write_transcript(UserTurn("Notes"), SkillCall("release-notes"), AgentTurn("Done."))
    machine.scan_transcripts()
    rows = {row["path"]: row for row in machine.run_json("skills", "list")}
    notes = next(row for row in rows.values() if row["name"] == "release-notes")
    assert notes["owner"] == "darwin"
    assert notes["label"] == "backtested"
    assert notes["uses"] == 1
    assert notes["tokens"] > 20
    assert rows[str(project_skill)]["shadowed_by"] == str(personal)
    assert rows[str(personal)]["shadowed_by"] is None
    machine.settings = machine.settings.model_copy(update={"manifest_tokens": 30})
    assert {finding.kind for finding in run_curator(machine)[1].findings} == {"shadowed", "manifest"}
    assert len(list_proposals(machine.context.ledger)) == 1
