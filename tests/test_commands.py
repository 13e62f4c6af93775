"""The real command line, with flows on a real Prefect server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from typer.main import get_command

from darwin.cli import app
from darwin.orchestration.server import find_free_port
from support.model_server import make_harvest_script
from support.release_notes import make_release_notes_script
from support.scratch_home import format_bad_notes, format_good_notes, take_snapshot, validate_skill
from support.transcripts import AgentTurn, UserTurn

REPOSITORY = Path(__file__).parents[1]


def fetch_artifacts(machine, key):
    user, _, password = machine.variables["DARWIN_PREFECT_AUTH"].partition(":")
    url = machine.variables["DARWIN_PREFECT_API_URL"] + "/artifacts/filter"
    artifacts = httpx.post(url, json={"artifacts": {"key": {"any_": [key]}}}, auth=(user, password)).json()
    return [artifact["data"] for artifact in artifacts]


@pytest.mark.slow
def test_demo_writes_only_to_its_temporary_directory(machine):
    machine.variables |= {"DARWIN_SKILLS_DIR": str(machine.project), "PREFECT_API_URL": "http://127.0.0.1:1/api"}
    process = machine.run_process("demo")
    [memory_file] = machine.root.glob("darwin-demo-*/sample/shop-api/CLAUDE.md")
    assert "Use `python3`, not `python`" in memory_file.read_text()
    assert dict(re.findall(r"(?m)^([a-z0-9-]+): ([a-z-]+)\. ", process.stdout)) == {
        "give-every-time-utc": "owner-stated",
        "no-bold": "backtested",
        "use-python3-not-python": "backtested",
    }
    assert "Backtesting" in process.stderr
    assert "darwin harvest" in process.stdout
    assert take_snapshot(machine.project) == {}
    assert not machine.settings.home.exists()
    assert not (machine.root / ".prefect").exists()


def test_harvest_approve_eval_undo(connected, model_server):
    machine = connected
    machine.write_corrected_transcripts(cwd="/nowhere/shop")
    machine.use_model(model_server(make_release_notes_script()).url)
    (machine.transcripts / "broken.jsonl").write_text('{"parentUuid": null}\n{"type": "us\n')
    harvest = machine.run_json("harvest", machine.transcripts)
    [proposal] = harvest["proposals"]
    assert proposal["name"] == "release-notes"
    assert proposal["kind"] == "new_skill"
    assert proposal["agent"] == "claude-code:shop"
    for evidence in proposal["evidence"]:
        line = Path(evidence["path"]).read_text().split("\n")[evidence["line"] - 1]
        assert evidence["quote"] in json.loads(line)["message"]["content"]
    report = Path(harvest["report"]).read_text()
    assert "broken.jsonl`, line 2: " in report
    assert report in fetch_artifacts(machine, "harvest-report")

    assert "--into DIR" in machine.run("approve", "release-notes", expect=2).stderr
    assert not Path("/nowhere").exists()
    result = machine.run_json("approve", "release-notes", "--into", machine.project)
    skill = machine.project / ".claude/skills/release-notes"
    assert result["outcome"] == "backtested"
    assert result["path"] == str(skill / "SKILL.md")
    assert machine.run_json("approve", "release-notes") == result
    assert "already live" in machine.run("reject", "release-notes", expect=1).stderr

    (bad := machine.root / "bad.md").write_text(format_bad_notes("1", "Faster"), "utf-8-sig", newline="\r\n")
    (good := machine.root / "good.md").write_text(format_good_notes("1", "Faster"))
    assert machine.run_json("eval", skill / "checklist.json", good)["pass_rate"] == 1
    assert machine.run_json("eval", skill / "checklist.json", good, bad, expect=1)["pass_rate"] == 4 / 6

    assert machine.run_json("undo", "release-notes")["outcome"] == "undone"
    assert not skill.exists()


def test_report_decisions_with_unreachable_model(connected):
    machine = connected
    machine.propose_skill()
    machine.propose_rule("Always sign commits.")
    machine.use_model(f"http://127.0.0.1:{find_free_port()}/v1")
    machine.variables["DARWIN_SKILLS_DIR"] = str(machine.root / "skills")
    assert "gave no answer" in machine.run("harvest", machine.transcripts).stderr
    report = machine.settings.report_path
    report.write_text(
        report.read_text().replace("AWAITING APPROVAL", "APPROVED", 1).replace("AWAITING APPROVAL", "REJECTED")
    )
    skill, rule = machine.run_json("review")
    assert skill["outcome"] == "backtested"
    assert "gave no answer" in skill["reason"]
    assert rule["outcome"] == "rejected"
    validate_skill(machine.root / "skills/release-notes")
    assert not (machine.project / "CLAUDE.md").exists()
    assert "Status: APPROVED, and live as backtested" in report.read_text()


def test_dry_run_matches_sent_requests(machine, model_server):
    machine.write_corrected_transcripts()
    server = model_server(make_harvest_script())
    machine.use_model(server.url)
    preview = machine.run_json("harvest", machine.transcripts, "--since", "all", "--dry-run")
    assert server.requests == []
    assert not machine.settings.report_path.exists()
    assert preview["tokens"] > 0
    machine.run_harvest()
    assert preview["requests"] == [request["messages"] for request in server.requests]


def test_harvest_empty_directory(connected):
    process = connected.run("harvest", connected.transcripts, "--json")
    assert json.loads(process.stdout)["proposals"] == []
    assert "No transcripts were found" in process.stderr


def test_scan_and_signals_discover_installed_harness(machine):
    machine.write_transcript(UserTurn("Go"), AgentTurn("Done."), UserTurn("No, wrong."))
    machine.transcripts.rename(machine.root / ".claude")
    counts = machine.run_json("scan")
    expected_counts = {"sessions": 1, "human_turns": 2, "tool_calls": 0, "tool_failures": 0, "skipped": []}
    assert {name: counts[name] for name in expected_counts} == expected_counts
    [signal] = machine.run_json("signals")
    expected_signal = {"kind": "correction", "agent": "claude-code:project", "line": 3, "text": "No, wrong."}
    assert {name: signal[name] for name in expected_signal} == expected_signal


def test_sandbox_existing_skill(machine):
    for name, description in [("mine", "Does things"), ("broken", "Use when: asked")]:
        (directory := machine.project / name).mkdir()
        (directory / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\nOld.\n")
    skills = machine.run_json("skills", "list", machine.project)
    severities = {skill["name"]: [problem["severity"] for problem in skill["problems"]] for skill in skills}
    assert list(severities.items()) == [("broken", ["error"]), ("mine", [])]
    live = machine.project / "mine/SKILL.md"
    copy = Path(machine.run_json("sandbox", "create", "mine", "--skills", machine.project)["path"]) / "SKILL.md"
    copy.write_text("No frontmatter")
    assert "cannot go live" in machine.run("sandbox", "promote", "mine", expect=1).stderr
    copy.write_text(live.read_text().replace("Old", "New"))
    machine.run("sandbox", "promote", "mine")
    assert "New." in live.read_text()
    machine.run("sandbox", "create", "mine", "--skills", machine.project)
    copy.write_text("Discarded")
    assert (Path(machine.run_json("sandbox", "revert", "mine")["path"]) / "SKILL.md").read_text() == "Discarded"
    machine.run("skills", "rollback", "mine")
    assert "Old." in live.read_text()


def test_eval_question_requires_judge(machine, model_server):
    (checklist := machine.root / "checklist.json").write_text(
        '{"assertions": [{"id": "kind", "question": "Is it kind?"}]}'
    )
    assert machine.run_json("eval", checklist, checklist, expect=1)["results"][0]["passed"] is None
    machine.use_model(model_server(lambda request: '{"answer": "yes"}').url)
    assert machine.run_json("eval", checklist, checklist)["pass_rate"] == 1


@pytest.mark.parametrize(
    ("assertion", "message"),
    [
        ('{"id": "a", "check": {"type": "regex", "pattern": "(?<=a)b"}}', "no look-around"),
        ('{"id": "a", "check": {"type": "python", "code": "1"}}', "is not one of"),
        ('{"id": "a", "question": "?", "chek": {}}', "chek"),
        ("{", "Invalid JSON"),
    ],
)
def test_malformed_checklist(machine, assertion, message):
    (checklist := machine.root / "checklist.json").write_text(f'{{"assertions": [{assertion}]}}')
    assert message in machine.run("eval", checklist, checklist, expect=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["harvest", "missing"], "no file or directory"),
        (["harvest", ".", "--since", "01/02/2027"], "--since takes"),
        (["scan"], "No harness was found"),
        (["approve", "nothing"], "no proposal named"),
        (["sandbox", "revert", "../../x"], "not a skill's name"),
    ],
)
def test_invalid_arguments(machine, arguments, message):
    assert message in machine.run(*arguments, expect=2).stderr


def test_unknown_setting(machine):
    (machine.settings.make_home() / "darwin.toml").write_text('modle = "x"')
    assert "modle" in machine.run("status", expect=2).stderr


SLOW_IMPORTS = set(
    """prefect litellm great_expectations pandas fastembed scipy numpy sqlalchemy pydantic distributed psycopg mcp docx
    tokenizers""".split()
)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("--help", ""),
        ("eval checklist.json checklist.json", "pydantic"),
        ("status", "pydantic sqlalchemy"),
        ("scan transcripts", "pydantic sqlalchemy"),
        ("learnings list project", "pydantic"),
        ("skills lint project", "pydantic"),
        ("skills list project", "pydantic sqlalchemy"),
        ("review", "pydantic sqlalchemy"),
        ("signals transcripts", "pydantic sqlalchemy numpy scipy"),
        ("export", "pydantic sqlalchemy numpy pandas"),
    ],
)
@pytest.mark.sqlite
def test_command_imports_only_required_libraries(machine, command, expected):
    machine.write_corrected_transcripts()
    machine.install_skill("digest", "Sends a digest.", "Send it.")
    (machine.root / "checklist.json").write_text(
        '{"assertions": [{"id": "a", "check": {"type": "regex", "pattern": "a"}}]}'
    )
    machine.variables["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.rpartition("| ")[2].strip() for line in machine.run_process(*command.split()).stderr.splitlines()}
    assert imported & SLOW_IMPORTS == set(expected.split())


def test_help_lists_everyday_commands_first(machine):
    _, options, first_section, *other_sections = machine.run("--help").stdout.rsplit("\n\n", 7)
    assert options.startswith("Options:")
    assert first_section.startswith("Everyday commands:\n  harvest ")
    assert all(re.match(r"[A-Z][a-z ]+:\n", section) for section in other_sections)


@pytest.mark.parametrize("group_name", ["", "cases", "drafts", "learnings", "sandbox", "skills"])
def test_help_shows_every_summary_on_one_line_at_80_columns(machine, group_name):
    group = get_command(app).commands[group_name] if group_name else get_command(app)
    machine.variables["COLUMNS"] = "80"
    output = machine.run(*group_name.split(), "--help").stdout
    summaries = dict(re.findall(r"(?m)^  ([a-z]+)  +(.*)$", output))
    assert summaries == {name: command.help.splitlines()[0] for name, command in group.commands.items()}
    assert max(map(len, output.splitlines())) <= 80


def test_command_reference_is_current():
    generated = subprocess.run([sys.executable, "-m", "darwin.cli.reference"], capture_output=True, check=True).stdout
    assert generated == (REPOSITORY / "docs/commands.md").read_bytes(), "run: make generated"
