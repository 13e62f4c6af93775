"""The `create` command."""

from pathlib import Path
from typing import Annotated

import typer

from darwin.cli.console import (
    JsonFlag,
    connect_prefect,
    load_context_with_retention,
    print_json,
    print_text,
    resolve_directory,
)
from darwin.cli.harvest import serialize_proposal
from darwin.cli.progress import show_progress
from darwin.cli.review import print_proposal

app = typer.Typer()


@app.command("create")
def create_skill(
    description: Annotated[str, typer.Argument(help="The job that the skill should do.")] = "",
    session: Annotated[str, typer.Option(metavar="ID_OR_PATH", help="Write it from this conversation.")] = "",
    lesson: Annotated[str, typer.Option(metavar="ID", help="Write it from this harvested lesson.")] = "",
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The workspace of the agent that gets the skill.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a skill from a description, conversation or lesson."""
    from darwin.harvest.writer.sources import build_request
    from darwin.reports.writer import refresh_report

    context = load_context_with_retention()
    request = build_request(context, description, session, lesson, workspace and resolve_directory(workspace))
    with show_progress(context, "Connect"), connect_prefect(context.settings):
        from darwin.flows.create import run_create_flow

        proposal = run_create_flow(request)
    refresh_report(context)
    if as_json:
        print_json(serialize_proposal(context.settings, proposal))
        return
    print_proposal(context, proposal, max_quotes=3)
    print_text(f"Proposed {proposal.name} ({proposal.kind.replace('_', ' ')} for {proposal.agent}).")
    print_text(f"Next: darwin review, or darwin approve {proposal.name}")
