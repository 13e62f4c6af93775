"""The deployments, defined once. `darwin serve` serves them, and `darwin deployments` writes them out for workers."""

import sys
from typing import Any

import yaml
from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from darwin.flows.collect import collect
from darwin.flows.curate import curate
from darwin.flows.harvest import harvest
from darwin.flows.learn import learn
from darwin.flows.optimize import optimize
from darwin.flows.review import review
from darwin.flows.run_skill import run_skill
from darwin.flows.watch import watch
from darwin.orchestration.runs import DEPLOYMENT_NAME
from darwin.settings import SCHEDULED_FLOWS, Settings, load_settings

FLOWS: tuple[Flow[..., Any], ...] = (collect, harvest, review, learn, run_skill, watch, curate, optimize)


def build_deployment(flow: Flow[..., Any], settings: Settings, parameters: dict[str, Any]) -> RunnerDeployment:
    cron = settings.schedules.get(flow.name)
    return RunnerDeployment.from_flow(
        flow,
        DEPLOYMENT_NAME,
        tags=[flow.name],
        schedules=[Cron(cron, timezone=settings.timezone)] if cron else [] if flow.name in SCHEDULED_FLOWS else None,
        parameters={name: value for name, value in parameters.items() if name in flow.parameters.properties},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def schedules() -> dict[str, Any]:
    """Return each flow's schedule. Users' prefect.yaml files call it by this name, during `prefect deploy`."""
    settings = load_settings()
    return {
        name: {
            # prefect.yaml cannot omit a schedule conditionally, so a disabled schedule is deployed as inactive.
            "cron": settings.schedules.get(name) or Settings.model_fields[f"{name}_schedule"].default,
            "timezone": settings.timezone,
            "active": name in settings.schedules,
        }
        for name in SCHEDULED_FLOWS
    }


def _build_schedule_template(name: str) -> dict[str, str]:
    return {field: f"{{{{ schedules.{name}.{field} }}}}" for field in ("cron", "timezone", "active")}


def write_prefect_yaml() -> None:
    deployments = [
        {
            "name": DEPLOYMENT_NAME,
            "tags": [flow.name],
            "entrypoint": f"{flow.fn.__module__}:{flow.fn.__name__}",
            "schedules": [_build_schedule_template(flow.name)] if flow.name in SCHEDULED_FLOWS else [],
            "work_pool": {
                "name": DEPLOYMENT_NAME,
                "job_variables": {"env": {"PREFECT_LOGGING_EXTRA_LOGGERS": "darwin"}},
            },
        }
        for flow in FLOWS
    ]
    build = [{f"{schedules.__module__}.schedules": {"id": "schedules"}}]
    print("# Written by `darwin deployments`. The schedules come from Darwin's settings when you deploy.")
    # Without an empty `pull`, Prefect would store the working directory of `prefect deploy`.
    document = {"name": DEPLOYMENT_NAME, "build": build, "pull": [], "deployments": deployments}
    yaml.safe_dump(document, sys.stdout, sort_keys=False)
