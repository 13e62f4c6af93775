"""Runs the approved skills that have a schedule."""

import tempfile
from pathlib import Path

from darwin.changes.destinations import require_destinations
from darwin.changes.promotion import list_live_paths
from darwin.changes.repository import get_live_schedules, get_proposal
from darwin.errors import DarwinError
from darwin.harnesses import load_harnesses
from darwin.harnesses.headless import HeadlessHarness
from darwin.ledger.context import Context
from darwin.signals.tasks import split_exchanges
from darwin.utils.processes import run_program


def run_scheduled_skill(context: Context, name: str) -> str:
    """Run the skill `name` with its harness in its workspace, and return the agent's reply."""
    schedule = get_live_schedules(context.ledger).get(name)
    if not (schedule and any(path.exists() for path in list_live_paths(context, name))):
        raise DarwinError(f"{name} is not a live skill with a schedule, so nothing was run.")
    proposal = get_proposal(context.ledger, name)
    harness = load_harnesses()[proposal.targets[0].harness]
    workspace = require_destinations(context.settings, proposal)[0].workspace
    if not (workspace and isinstance(harness, HeadlessHarness)):
        raise DarwinError(f"The workspace of {name} is not on this machine.")
    prompt = f"Use the skill {name}. {schedule.prompt}"
    with tempfile.TemporaryDirectory(dir=context.settings.home) as directory:
        command = harness.build_command(prompt, Path(directory), True)
        output = run_program(command, prompt, workspace, context.settings.run_timeout)
        return split_exchanges(harness.parse_turn(output, Path(directory)).conversation)[-1].text
