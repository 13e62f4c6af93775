"""`darwin serve`. The tests share one server, and each has its own proposal."""

import json
import os
import time

import httpx
import pytest
from sqlalchemy import insert, update

from darwin.integrations.agent_tools import submit_agent_skill
from darwin.ledger import begin_transaction
from darwin.ledger.schema import harvests, proposals
from darwin.orchestration.server import find_free_port
from support.hooks import make_stop_payload, run_hook
from support.scratch_home import Machine
from support.serve import ServeProcess
from support.services import wait_until
from support.transcripts import AgentTurn, UserTurn, get_time_days_ago, write_claude_code_transcript

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("serve")]

LEGACY_DIGEST = "3df4600934102881"


@pytest.fixture(scope="module")
def machine(tmp_path_factory, prefect_server):
    machine = Machine(tmp_path_factory.mktemp("serve").resolve())
    prefect_server.install_database(machine)
    machine.variables["PATH"] = f"{machine.root / 'bin'}:{os.environ['PATH']}"
    return machine


@pytest.fixture(scope="module")
def shared_server(machine):
    server = ServeProcess(machine)
    with server.api:
        yield server
    server.kill()


@pytest.fixture
def server(shared_server):
    shared_server.ensure_running()
    return shared_server


@pytest.fixture
def workspace(tmp_path):
    (path := tmp_path.resolve() / "workspace").mkdir()
    return path


def test_api_requires_the_password(server):
    assert httpx.post(f"{server.url}/api/flow_runs/filter").status_code == 401


@pytest.mark.parametrize(("origin", "expected"), [("http://elsewhere.example", 403), ("null", 403), ("{url}", 200)])
def test_api_accepts_only_its_own_origin(server, origin, expected):
    response = server.api.post("flow_runs/filter", headers={"Origin": origin.format(url=server.url)})
    assert response.status_code == expected


def test_harvest_is_scheduled_weekly(server):
    [schedule] = server.api.get_deployment("harvest")["schedules"]
    assert schedule["schedule"]["cron"] == "0 2 * * 0"


def test_run_with_a_legacy_digest_can_be_approved(machine, server, workspace):
    proposal = machine.propose_rule("Always write dates in full.", cwd=workspace)
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(update(proposals).filter_by(id=proposal.id).values(digest=LEGACY_DIGEST))
    server.api.start_run("review", name="legacy", parameters={"proposal_id": proposal.id, "digest": LEGACY_DIGEST})
    server.api.resume_run(server.wait_for_review("legacy", "Suspended"), "approve")
    server.wait_for_review("legacy", "Live")
    assert "Always write dates in full." in (workspace / "CLAUDE.md").read_text()


def test_hook_event_starts_a_learn_run(machine, server):
    turns = UserTurn("Hi"), AgentTurn("**Hi**"), UserTurn("No, never use bold."), AgentTurn("Hi")
    run_hook(machine, make_stop_payload(machine, machine.write_transcript(*turns)))
    server.api.wait_for_run("learn", "Completed")
    assert "never use bold" in (machine.project / ".learnings/LEARNINGS.md").read_text()


def test_skill_is_scheduled_while_it_is_live(machine, server, workspace):
    reply = json.dumps({"type": "assistant", "uuid": "1", "message": {"content": "The digest is sent."}})
    (program := machine.root / "bin/claude").parent.mkdir()
    program.write_text(f"#!/bin/sh\ncat > prompt.txt\necho '{reply}'\n")
    program.chmod(0o755)
    files = {
        "SKILL.md": "---\nname: digest\ndescription: Sends a digest.\n---\nSend it.\n",
        "schedule.json": '{"cron": "0 6 * * *", "timezone": "Asia/Tokyo", "prompt": "Send the digest."}',
    }

    def list_schedules():
        return server.api.get_deployment("run-skill")["schedules"]

    submit_agent_skill(machine.context, files, workspace, [])
    time.sleep(3)  # One polling interval, in which a draft must not be scheduled.
    assert list_schedules() == []
    machine.run("drafts", "promote", "digest")
    [schedule] = wait_until(list_schedules)
    assert schedule["schedule"]["timezone"] == "Asia/Tokyo"
    assert schedule["parameters"] == {"name": "digest"}
    server.api.start_run("run-skill", parameters=schedule["parameters"])
    wait_until(lambda: any("The digest is sent." in item["data"] for item in server.api.call("artifacts/filter")))
    assert (workspace / "prompt.txt").read_text() == "Use the skill digest. Send the digest."
    machine.run("undo", "digest")
    wait_until(lambda: not list_schedules())


def test_restart_catches_up_once_and_keeps_runs_for_approval_in_the_report(machine, server, workspace):
    proposal = machine.propose_rule("Always run the linter first.", cwd=workspace)
    suspended_run = server.wait_for_review(proposal.name, "Suspended")
    server.kill()
    # Simulate eight weeks of downtime: the 30-day window must extend to the last harvest.
    server.execute_sql("UPDATE deployment SET created = datetime(created, '-56 days')")
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(insert(harvests), {"id": "last", "time": time.time() - 56 * 86400})
    turns = UserTurn("Always sign commits."), AgentTurn("Noted.")
    write_claude_code_transcript(server.harvest_directory, "old", workspace, turns, get_time_days_ago(45))
    server.ensure_running()
    server.wait_for_review("sign-commits", "Suspended")
    assert len([run for run in server.api.list_runs("harvest") if run["state_type"] != "SCHEDULED"]) == 1
    [run] = server.api.list_runs("review", name=proposal.name)
    assert run["id"] == suspended_run["id"]
    assert run["state_name"] == "Suspended"

    machine.write_status_line(proposal.id, proposal.digest, "APPROVED")
    server.wait_for_review(proposal.name, "Live")
    assert "Always run the linter first." in (workspace / "CLAUDE.md").read_text()
    assert server.api.list_runs("review", name=proposal.name, state_name="Suspended") == []


def test_dead_run_is_replaced(machine, server, workspace):
    proposal = machine.propose_rule("Always wrap lines at 80 columns.", cwd=workspace)
    server.wait_for_review(proposal.name, "Suspended")
    # This is the state that a killed worker leaves.
    server.execute_sql(
        "UPDATE flow_run SET state_type = 'RUNNING', updated = datetime(updated, '-1 hour') WHERE name = ?",
        proposal.name,
    )
    machine.record_decision(proposal, "approve")
    server.wait_for_review(proposal.name, "Live")
    assert "Always wrap lines" in (workspace / "CLAUDE.md").read_text()


def test_sigterm_stops_the_prefect_server(server):
    server.process.terminate()
    server.process.wait(30)
    assert find_free_port(server.port, timeout=15) == server.port
