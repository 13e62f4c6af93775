"""The `demo` command."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from darwin.cli.approval import apply_approved_proposals, record_approval
from darwin.cli.console import connect_prefect, print_text
from darwin.cli.harvest import print_lessons
from darwin.cli.review import print_proposal
from darwin.errors import DarwinError

app = typer.Typer()

_MODEL_VARIABLES = ("DARWIN_API_BASE", "DARWIN_API_KEY", "DARWIN_MODEL_TIMEOUT", "DARWIN_WORKERS")
_NEXT_STEPS = """
Next, on your own agents:
  {darwin} harvest    find lessons in your transcripts, and write a report
  {darwin} review     approve or reject the proposals
  {darwin} serve      run the Prefect UI and a weekly harvest"""


@app.command("demo")
def run_demo(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Approve without prompting.")] = False,
    model: Annotated[str | None, typer.Option(help="A litellm model name, or harness/NAME. Default: no model.")] = None,
    api_base: Annotated[str | None, typer.Option(metavar="URL", help="Base URL of a self-hosted model.")] = None,
) -> None:
    """Harvest and approve in a temporary sample workspace."""
    from darwin.data import copy_sample
    from darwin.ledger.context import load_context

    directory = Path(tempfile.mkdtemp(prefix="darwin-demo-")).resolve()
    sample = copy_sample(directory / "sample")
    # The owner's own settings could send the demo to their model, their server or their skills.
    for name in [name for name in os.environ if name.startswith("DARWIN_")]:
        if not (model and name in _MODEL_VARIABLES):
            del os.environ[name]
    variables = {"DARWIN_HOME": str(directory / "home"), "DARWIN_MODEL": model, "DARWIN_API_BASE": api_base}
    os.environ.update({name: value for name, value in variables.items() if value})
    context = load_context()
    print_text(f"The demo uses synthetic transcripts, and writes only to {directory}.")

    with connect_prefect(context.settings):
        from darwin.flows.harvest import harvest

        proposals = harvest([str(sample)], "all")
        print_lessons([ranked.lesson for ranked in proposals.result.lessons])
        for proposal in proposals:
            print_text()
            print_proposal(context, proposal, max_quotes=2)
        if (
            yes
            or not sys.stdin.isatty()
            or typer.confirm("Approve these proposals in the temporary workspace?", default=False)
        ):
            for proposal in proposals:
                record_approval(context, proposal)
        results = apply_approved_proposals(context)

    for result in results:
        print_text(f"\n{result.name}: {result.outcome}. {result.reason}\n  {result.path or ''}")
    print_text(f"\nReport: {context.settings.report_path}")
    executable = os.path.relpath(sys.argv[0]) if sys.argv[0].endswith(".venv/bin/darwin") else "darwin"
    print_text(_NEXT_STEPS.format(darwin=executable))
    if not proposals or any(result.path is None for result in results):
        raise DarwinError("The demo failed: it made no proposal, or did not promote one.")
