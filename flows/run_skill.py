"""run-skill: one run of a skill whose schedule the owner approved"""

from darwin.flows.policy import define_flow
from darwin.tasks.learn import run_scheduled_skill


@define_flow
def run_skill(name: str) -> None:
    """Run the skill `name` in its harness and workspace, and store the reply as an artifact."""
    run_scheduled_skill(name)
