"""A team's deployment: the built wheel, an external Prefect server and worker, PostgreSQL, Dask and plugins."""

import json
import re
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

import pytest

from darwin.changes.repository import list_proposals
from darwin.errors import ModelError
from darwin.models import create_model_client
from darwin.orchestration.server import find_free_port
from support.release_notes import make_release_notes_script
from support.services import REPOSITORY_ROOT, PrefectAPI, build_wheel, install_wheels, run_in_background, wait_until
from support.transcripts import AgentTurn, ShellCall, UserTurn, write_jsonl

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]
needs_wheel = pytest.mark.xdist_group("wheel")

EXAMPLE_DIRECTORY = REPOSITORY_ROOT / "examples/helpdesk"
LOGIN = ("team", "a-test-password")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(REPOSITORY_ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """Return an interpreter that has Darwin and the unchanged example, each installed from its wheel."""
    directory = tmp_path_factory.mktemp("installed")
    return install_wheels(directory / "venv", wheel, build_wheel(EXAMPLE_DIRECTORY, directory))


@pytest.fixture
def team(machine, python):
    machine.command, machine.in_process = python.with_name("darwin"), False
    machine.variables["PYTHONPATH"] = ""
    return machine


@needs_wheel
def test_wheel_contains_exactly_the_package(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert [name for name in names if not name.startswith(("darwin/", "darwin_skills-"))] == []
    for directory_name in ("src/darwin", "flows", "tasks", "prompts", "data"):
        directory = REPOSITORY_ROOT / directory_name
        package = "darwin" if directory_name == "src/darwin" else f"darwin/{directory_name}"
        paths = [path for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc"]
        assert {f"{package}/{path.relative_to(directory)}" for path in paths} <= names


@needs_wheel
def test_worker_runs_a_scheduled_harvest_through_to_promotion(team, python, new_database, model_server):
    team.write_corrected_transcripts()
    chat, url = model_server(lambda request: "ok"), f"http://127.0.0.1:{(port := find_free_port())}"
    team.variables |= {
        "DARWIN_LEDGER_URL": new_database(),
        "DARWIN_PATHS": str(team.transcripts),
        "DARWIN_TIMEZONE": "Europe/Berlin",
        "DARWIN_NOTIFY": "custom-webhook/chat",
        **{f"DARWIN_{name}_SCHEDULE": "off" for name in ("COLLECT", "LEARN", "WATCH", "OPTIMIZE", "CURATE")},
    }
    prefect, log_path = [python, "-m", "prefect", "--no-prompt"], team.root / "prefect.log"
    environment = team.environment | {
        "DO_NOT_TRACK": "1",
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_API_AUTH_STRING": ":".join(LOGIN),
        "PREFECT_SERVER_API_AUTH_STRING": ":".join(LOGIN),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": new_database().replace("://", "+asyncpg://"),
        "PREFECT_WORKER_QUERY_SECONDS": "1",
    }
    with ExitStack() as stack:
        server_command = [*prefect, "server", "start", "--no-ui", "--port", port]
        stack.enter_context(run_in_background(server_command, log_path, env=environment))
        prefect_yaml = team.run("deployments").stdout
        assert prefect_yaml == (REPOSITORY_ROOT / "prefect.yaml").read_text(), "Run `make generated`."
        (team.root / "prefect.yaml").write_text(prefect_yaml)
        api = stack.enter_context(PrefectAPI(url, LOGIN))
        api.call("work_pools/", name="darwin", type="process")
        api.create_webhook_block("chat", chat.url)
        subprocess.run([*prefect, "deploy", "--all"], env=environment, cwd=team.root, check=True)
        deployments = api.call("deployments/filter")
        assert len(deployments) == 8
        active_schedules = [
            (deployment["entrypoint"], schedule["schedule"]["timezone"])
            for deployment in deployments
            for schedule in deployment["schedules"]
            if schedule["active"]
        ]
        assert active_schedules == [("darwin.flows.harvest:harvest", "Europe/Berlin")]

        worker_command = [*prefect, "worker", "start", "--pool", "darwin"]
        stack.enter_context(run_in_background(worker_command, log_path, env=environment))
        due_now = {"type": "SCHEDULED", "state_details": {"scheduled_time": datetime.now(UTC).isoformat()}}
        api.call(f"flow_runs/{api.wait_for_run('harvest', 'Scheduled')['id']}/set_state", state=due_now, force=True)
        api.resume_run(review_run := api.wait_for_run("review", "Suspended"), "approve")
        failing_run = api.start_run("collect", parameters={"paths": ["/gone"]})
        api.wait_for_run("review", "Live", id=review_run["id"])
        assert "do not use emoji" in (team.project / "CLAUDE.md").read_text()

        wait_until(lambda: chat.requests[1:])
        team.variables |= {"DARWIN_PREFECT_API_URL": f"{url}/api", "DARWIN_PREFECT_AUTH": ":".join(LOGIN)}
        assert "Notifications go to custom-webhook/chat." in team.run("doctor").stdout

    assert [request["text"] for request in chat.requests] == [
        f"Darwin: a proposal (memory rule) awaits approval.\n{url}/runs/flow-run/{review_run['id']}",
        f"Darwin: a collect run failed.\n{url}/runs/flow-run/{failing_run['id']}",
    ]
    [change] = team.run_json("status")
    assert change["status"] == "live"
    assert change["decision"]["route"] == "ui"
    assert not (team.settings.home / "ledger.sqlite").exists()


def test_move_to_postgresql_keeps_all_data(machine, new_database):
    def read_data():
        history = machine.run_json("skills", "history", "release-notes")
        return machine.run_json("status"), history, machine.detect_signals()

    machine.approve_proposal(machine.propose_skill())
    expected = read_data()
    machine.use_ledger(new_database())
    assert read_data() == expected
    assert machine.run_json("undo", "release-notes")["outcome"] == "undone"
    assert machine.run_json("forget", "session-1")["session"] == "session-1"


def test_postgresql_serializes_concurrent_harvests_and_decisions(machine, new_database):
    machine.use_ledger(new_database())
    call_with_nul_bytes = ShellCall("ty\0pe x", "n\0o\0 such file", 1)
    machine.write_transcript(UserTurn("Run it"), call_with_nul_bytes, AgentTurn("No."), UserTurn("No, 100% wrong \\ '"))
    machine.write_transcript(UserTurn("From now on, always sign commits."), AgentTurn("Noted."))
    ledger = machine.context.ledger
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(machine.run_harvest, [machine.transcripts] * 2))
        [proposal] = list_proposals(ledger, "pending")
        assert sum(pool.map(machine.record_decision, [proposal] * 8, ["approve", "reject"] * 4)) == 1


def test_postgresql_enforces_the_budget_across_threads(machine, new_database, model_server):
    machine.use_ledger(new_database())
    machine.use_model((server := model_server(lambda request: "Hi")).url, max_calls=20)

    def call_model(_index):
        with suppress(ModelError):
            create_model_client(machine.settings, "job").complete([{"role": "user", "content": "Hello"}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call_model, range(40)))
    assert len(server.requests) == 20


# It records each task, and kills the worker that deletes the task's trigger file. Paths are relative to the worker.
WORKER_PLUGIN = """
import os, signal
from distributed import WorkerPlugin

class KillOnce(WorkerPlugin):
    def transition(self, key, start, finish, **details):
        if finish == "executing":
            with open("executions", "a") as file:
                print(os.getpid(), key, file=file)
            try:
                os.remove("kill-extraction" if key.startswith("extract") else "kill-other")
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(KillOnce())
"""


class DaskCluster(ExitStack):
    def __init__(self, machine):
        super().__init__()
        self.machine, self.port, self.workers = machine, find_free_port(), []
        self.address, self.log_path = f"tcp://127.0.0.1:{self.port}", machine.root / "dask.log"

    def start_process(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        options = {"env": self.machine.environment, "cwd": self.machine.root}
        return self.enter_context(run_in_background(command, self.log_path, **options))

    def ensure_two_workers(self):
        (plugin_path := self.machine.root / "kill_once.py").write_text(WORKER_PLUGIN)
        options = ["--no-nanny", "--no-dashboard", "--nthreads", 2, "--preload", plugin_path]
        while sum(worker.poll() is None for worker in self.workers) < 2:
            self.workers.append(self.start_process("worker", self.address, *options))
        wait_until(lambda: self.log_path.read_text().count("Registered to") == len(self.workers))


def test_dask_gives_the_local_results_even_if_a_worker_is_killed(connected, model_server):
    machine = connected
    machine.write_corrected_transcripts(10)
    for index in range(1100):  # Three batches.
        write_jsonl(machine.transcripts / f"other-{index}.json", [{"nothing": index}])
    machine.use_model((model := model_server(make_release_notes_script())).url)
    # This leaves room for only a few conversations in each extraction request.
    machine.variables |= {"DARWIN_CONTEXT_TOKENS": "7000", "DARWIN_REPLY_TOKENS": "4000"}

    def run_harvest(home_name):
        """Return the report, without its ids and times, of a harvest in a new DARWIN_HOME."""
        machine.variables["DARWIN_HOME"] = str(home := machine.root / home_name)
        (home / "prompts").mkdir(parents=True)
        (home / "prompts/skill_brief.md.j2").write_text("{{ goal }}")  # The default exceeds the prompt limit.
        model.requests.clear()
        machine.run("harvest", machine.transcripts)
        return re.sub(r"\d{4}-\d\d-\d\d-\w{8}|\d\d:\d\d|home-\w+", "", (home / "HARVEST-REPORT.md").read_text())

    def run_trial():
        result = machine.run_json("trial", "release-notes")
        assert result["outcome"] == "proven"
        return result["trial"]["assertions"], result["trial"]["cost"]["runs"]

    with DaskCluster(machine) as cluster:
        cluster.start_process("scheduler", "--port", cluster.port, "--dashboard-address", "127.0.0.1:0")
        expected_report, expected_trial = run_harvest("home-local"), run_trial()
        cluster.ensure_two_workers()
        machine.variables["DARWIN_DASK_SCHEDULER"] = cluster.address
        assert run_harvest("home-dask") == expected_report
        assert run_trial() == expected_trial
        executions = [line.split() for line in (machine.root / "executions").read_text().splitlines()]
        extraction_pids = [pid for pid, key in executions if key.startswith("extract")]
        assert len(extraction_pids) == sum("ExtractedLesson" in str(request) for request in model.requests)
        assert len(set(extraction_pids)) == 2
        assert len({pid for pid, key in executions if not key.startswith("extract")}) == 2

        (machine.root / "kill-extraction").touch()
        assert run_harvest("home-killed") == expected_report
        cluster.ensure_two_workers()
        (machine.root / "kill-other").touch()
        assert run_trial() == expected_trial
        assert len(cluster.workers) == 3
        assert list(machine.root.glob("kill-*")) == []


@needs_wheel
def test_helpdesk_example_harvests_with_its_plugins(team, python, prefect_server):
    team.variables |= prefect_server.variables
    shutil.copytree(EXAMPLE_DIRECTORY / "home", team.settings.home)
    turns = [("customer", "My kettle broke."), ("bot", "You get a full refund."), ("staff", "Always sign as the team.")]
    for name in ("live", "staging"):
        lines = [{"ticket": name, "time": time.time() - 60, "author": author, "text": text} for author, text in turns]
        write_jsonl(team.root / f"helpdesk/{name}.jsonl", lines)
    command = [python, "-m", "helpdesk", team.root / "helpdesk"]
    result = subprocess.run(command, env=team.environment, capture_output=True, text=True)
    assert result.stdout == "Refunds promised: 1\n", result.stderr
    report = team.settings.report_path.read_text()
    assert "from the staging bot" in report
    assert "Only staff promise refunds" in report
    assert "sign as the team" in report


@needs_wheel
def test_helpdesk_example_runs_a_trial_with_its_plugins(team, prefect_server, model_server):
    team.variables |= prefect_server.variables
    shutil.copytree(EXAMPLE_DIRECTORY / "home", team.settings.home)
    skill_path = team.install_skill("replies", "Answers a customer. Use for any reply.", "- Cite the ticket.")
    assertions = [{"id": "ticket", "check": {"type": "ticket"}}, {"id": "kind", "question": "Is it kind?"}]
    skill_path.with_name("checklist.json").write_text(json.dumps({"assertions": assertions}))

    def write_reply(request):
        text = request["messages"][0]["content"]
        if "response_format" in request:
            return json.dumps({"answer": "yes" if "You check the replies of a support bot" in text else "cannot tell"})
        return "Sorry, see HD-7." if text.startswith("You are our support bot") and "Cite" in text else "Sorry."

    team.use_model(model_server(write_reply).url)
    team.run("cases", "add", "replies", *(f"Answer the customer about order {index}." for index in range(8)))
    assert team.run_json("trial", "replies", "--skills", team.project, "--runner", "helpdesk")["outcome"] == "proven"
