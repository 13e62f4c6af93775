"""What happens to the runs on a real Prefect server after downtime, or an upgrade."""

import json
import subprocess
import sys

import pytest
from sqlalchemy import update

from darwin.ledger import begin_transaction, schema
from support import downtime
from support.scratch_home import Machine

LEGACY_DIGEST = "3df4600934102881"

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("schedules")]


@pytest.fixture(scope="module")
def report(tmp_path_factory, prefect_server):
    machine = Machine(tmp_path_factory.mktemp("downtime").resolve())
    prefect_server.install_database(machine)
    proposal = machine.propose_rule("Always sign commits.")
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(update(schema.proposals).values(digest=LEGACY_DIGEST))
    command = [sys.executable, "-P", downtime.__file__, proposal.id, LEGACY_DIGEST]
    process = subprocess.run(command, env=machine.environment, capture_output=True, text=True, timeout=280)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_late_runs_start_each_skill_once(report):
    assert report["skill_starts"] == ["start backup", "start digest"]
    assert report["skill_states"] == ["Completed"] * 2 + ["Skipped"] * 4


def test_catch_up_keeps_one_run_per_skill(report):
    assert report["late_skills"] == ["backup", "digest"]


def test_weekly_flows_run_in_order(report):
    assert report["weekly_events"] == [f"{edge} {name}" for name in downtime.WEEKLY_FLOWS for edge in ("start", "end")]


def test_legacy_digest_review_stays_paused(report):
    assert report["reviews"] == {LEGACY_DIGEST: "Paused", "outdated": "Cancelled"}
