"""The `sandbox` commands."""

import typer

from darwin.cli.console import JsonFlag, Name, SkillPaths, print_result

app = typer.Typer()
sandbox = typer.Typer(help="Stage, test and promote a change manually.", no_args_is_help=True)
app.add_typer(sandbox, name="sandbox")


@sandbox.command("create")
def stage_change(name: Name, skill_paths: SkillPaths = None, as_json: JsonFlag = False) -> None:
    """Stage a proposal, or a copy of a live skill, in a sandbox."""
    from darwin.changes.manual import create_sandbox
    from darwin.ledger.context import load_context
    from darwin.reports.writer import refresh_report

    result = create_sandbox(context := load_context(), name, skill_paths or [])
    refresh_report(context)
    print_result(result, as_json)


@sandbox.command("promote")
def promote_change(name: Name, as_json: JsonFlag = False) -> None:
    """Test a sandbox, and promote it if it passes."""
    from darwin.changes.manual import promote_sandbox
    from darwin.ledger.context import load_context
    from darwin.reports.writer import refresh_report

    result = promote_sandbox(context := load_context(), name)
    refresh_report(context)
    print_result(result, as_json)


@sandbox.command("revert")
def discard_change(name: Name, as_json: JsonFlag = False) -> None:
    """Archive a sandbox without changing what is live."""
    from darwin.changes.manual import revert_sandbox
    from darwin.settings import load_settings

    print_result(revert_sandbox(load_settings(), name), as_json)
