"""Run by test_schedules.py in its own process, with its own Prefect server. Prints what happened, as JSON."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from darwin.ledger.context import load_context
from darwin.orchestration.connection import connect
from darwin.settings import load_settings

WEEKLY_FLOWS = ["harvest", "watch", "optimize", "curate"]


def simulate_downtime(proposal_id, legacy_digest):
    from prefect import get_client
    from prefect.deployments.runner import RunnerDeployment
    from prefect.flow_engine import run_flow
    from prefect.schedules import Cron
    from prefect.states import Paused, Pending, Running

    from darwin.flows.policy import define_flow
    from darwin.tasks.gate import sync_reviews
    from darwin.tasks.schedules import schedule_missed_runs

    client, events = get_client(sync_client=True), []

    def make_flow(flow_name):
        def record_run(name: str = ""):
            events.append(f"start {name or flow_name}")
            time.sleep(0.5)
            events.append(f"end {name or flow_name}")

        record_run.__name__ = flow_name
        return define_flow(record_run)

    def create_deployment(flow_name, schedules):
        return RunnerDeployment(name="darwin", flow_name=flow_name, entrypoint="a.py:b", schedules=schedules).apply()

    def queue_late_runs(flow_name, schedules, run_count):
        deployment_id, now = create_deployment(flow_name, schedules), datetime.now(UTC)
        window = {"start_time": (now - timedelta(days=run_count)).isoformat(), "end_time": now.isoformat()}
        body = window | {"min_runs": 9, "max_runs": 9}
        client.request("POST", "/deployments/{id}/schedule", path_params={"id": deployment_id}, json=body)
        return deployment_id

    def list_late_runs(deployment_id):
        runs = (run for run in client.read_flow_runs() if run.deployment_id == deployment_id)
        return [run for run in runs if run.state.is_scheduled() and run.expected_start_time < datetime.now(UTC)]

    def start_concurrently(jobs):
        def start_run(job):
            client.set_flow_run_state(job[1].id, Pending())
            return run_flow(job[0], client.read_flow_run(job[1].id), job[1].parameters, return_type="state").name

        with ThreadPoolExecutor(len(jobs)) as pool:
            return sorted(pool.map(start_run, jobs))

    skills = [Cron("0 6 * * *", slug=name, parameters={"name": name}) for name in ("digest", "backup")]
    skill_deployment = queue_late_runs("run-skill", skills, 3)
    report = {
        "skill_states": start_concurrently([(make_flow("run_skill"), run) for run in list_late_runs(skill_deployment)])
    }
    report["skill_starts"] = sorted(event for event in events if event.startswith("start"))

    events.clear()
    deployments = {name: queue_late_runs(name, [Cron("0 2 * * *")], 3) for name in WEEKLY_FLOWS}
    queue_late_runs("run-skill", skills, 6)
    schedule_missed_runs()
    report["late_skills"] = sorted(run.parameters["name"] for run in list_late_runs(skill_deployment))
    start_concurrently(
        [(make_flow(name), run) for name in WEEKLY_FLOWS[::-1] for run in list_late_runs(deployments[name])]
    )
    report["weekly_events"] = events

    review_deployment = create_deployment("review", [])
    for digest in (legacy_digest, "outdated"):
        parameters = {"proposal_id": proposal_id, "digest": digest}
        run = client.create_flow_run_from_deployment(review_deployment, parameters=parameters)
        for state in (Running(), Paused()):
            client.set_flow_run_state(run.id, state, force=True)
    sync_reviews(load_context())
    reviews = (run for run in client.read_flow_runs() if run.deployment_id == review_deployment)
    return report | {"reviews": {run.parameters["digest"]: run.state_name for run in reviews}}


if __name__ == "__main__":
    with connect(load_settings()):
        print(json.dumps(simulate_downtime(*sys.argv[1:])))
