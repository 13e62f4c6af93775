"""init, doctor, status, and the settings for schedules."""

from datetime import datetime

import pytest

from darwin.orchestration.server import find_free_port
from support.release_notes import make_release_notes_script
from support.terminal import run_in_terminal


def answer_request(request):
    is_greeting = "test of the connection" in request["messages"][0]["content"]
    return '{"ok": true}' if is_greeting else make_release_notes_script()(request)


def test_init_saves_tested_model_and_writes_report(connected, model_server):
    connected.write_corrected_transcripts()
    (file := connected.settings.make_home() / "darwin.toml").write_bytes(b"\xef\xbb\xbf# Mine\r\nworkers = 2\r\n")
    rejecting_server = model_server(lambda request: 401)
    output = connected.run(
        "init", connected.transcripts, "--model", "openai/m", "--api-base", rejecting_server.url, expect=1
    ).stderr
    assert "refused" in output
    assert len(rejecting_server.requests) == 1
    assert "model" not in file.read_text()

    server = model_server(answer_request)
    answers = ["openai/m", rejecting_server.url, "a-bad-key", "openai/m", server.url, "a-good-key"]
    connected.variables |= {
        "OLLAMA_HOST": rejecting_server.url,
        "PATH": str(connected.root),
    }  # There is no model to find.
    terminal_output = run_in_terminal(connected, ["init", connected.transcripts], answers)
    assert "Next: darwin review" in terminal_output
    assert "a-good-key" not in terminal_output
    assert "release-notes" in connected.settings.report_path.read_text()
    assert all(text in file.read_text() for text in ("# Mine", "workers = 2", server.url, "a-good-key"))
    assert file.stat().st_mode & 0o777 == 0o600
    assert connected.run_json("scan")["sessions"] == 4, "the paths were saved"
    assert "openai/m answers" in connected.run("doctor", expect=None).stdout

    status = connected.run_json("status", "--full")
    assert status["waiting"] == ["release-notes"]
    assert status["spent"]["last_7_days"]["calls"] > 2


def test_doctor_reports_each_problem_with_its_fix(machine):
    (prompts := machine.settings.make_home() / "prompts").mkdir()
    (prompts / "judge.md.j2").write_text("{% if %}")
    (prompts / "jduge.md.j2").write_text("")
    closed_address = f"127.0.0.1:{find_free_port()}"
    machine.use_model(f"http://{closed_address}/v1")
    machine.variables |= {
        "DARWIN_PATHS": "gone",
        "DARWIN_RUNNER": "nobody",
        "DARWIN_PREFECT_API_URL": f"http://{closed_address}/api",
        "DARWIN_DASK_SCHEDULER": f"tcp://{closed_address}",
    }
    problems = [diagnostic["message"] for diagnostic in machine.run_json("doctor", expect=1) if not diagnostic["ok"]]
    fixes = ["overrides no prompt", "judge.md.j2 cannot", "DARWIN_RUNNER", "`paths`", "DARWIN_API_BASE"]
    fixes += ["DARWIN_PREFECT_API_URL", "DARWIN_DASK_SCHEDULER"]
    for fix, problem in zip(fixes, problems, strict=True):
        assert fix in problem


def test_status_shows_schedules_in_time_zone(machine):
    (machine.settings.make_home() / "darwin.toml").write_text(
        'timezone = "asia/tokyo"\nharvest_schedule = " 30 7  * * MON"\noptimize_schedule = "Off"'
    )
    scheduled = {job["name"]: job for job in machine.run_json("status", "--full")["scheduled"]}
    assert f"{datetime.fromisoformat(scheduled['harvest']['next_run']):%a %H:%M%z}" == "Mon 07:30+0900"
    assert "optimize" not in scheduled
    assert "07:30 Asia/Tokyo" in machine.run("status").stdout


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("HARVEST_SCHEDULE", "weekly", "a cron expression"),
        ("HARVEST_SCHEDULE", "0 0 30 2 *", "a cron expression"),
        ("EXCLUDE", "./payroll", "a full path"),
        ("TIMEZONE", "Mars/Olympus", "Europe/Berlin"),
        ("LEDGER_URL", "mysql://me:hunter2@host/x", "postgresql://"),
    ],
)
def test_invalid_setting_is_explained(machine, name, value, message):
    machine.variables[f"DARWIN_{name}"] = value
    output = machine.run("status", expect=2).stderr + machine.run("doctor", expect=1).stdout
    assert output.count(message) == 2
    assert "hunter2" not in output
