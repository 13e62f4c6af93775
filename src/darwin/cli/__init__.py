"""The `darwin` command. Commands import their dependencies when they run, so that each pays only for its own."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from darwin.cli import (
    approval,
    create,
    demo,
    drafts,
    harvest,
    init,
    integrations,
    learnings,
    ledger,
    maintenance,
    sandbox,
    server,
    skills,
    status,
    trials,
)
from darwin.cli.console import ProgressHandler, print_notice
from darwin.cli.help import SectionedGroup
from darwin.errors import DarwinError

_SIGINT_EXIT_CODE = 130

app = typer.Typer(
    cls=SectionedGroup,
    help="Turn your AI agents' recurring mistakes into tested rules and skills.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They would print local variables, and those hold transcripts.
)
for module in (
    approval,
    create,
    demo,
    drafts,
    harvest,
    init,
    integrations,
    learnings,
    ledger,
    maintenance,
    sandbox,
    server,
    skills,
    status,
    trials,
):
    app.add_typer(module.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(version("darwin-skills"))
        raise typer.Exit


@app.callback()
def _parse_global_options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None: ...


def main() -> None:
    # Imports and parsing allocate many objects and no reference cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that is not set to UTF-8.
    log = logging.getLogger("darwin")
    log.addHandler(ProgressHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except SystemExit as system_exit:
        if system_exit.code == _SIGINT_EXIT_CODE:
            print_notice("\nInterrupted. Run the same command again to resume.")
            sys.stdout.flush()
            os._exit(_SIGINT_EXIT_CODE)  # A normal exit would wait for all outstanding model requests.
        raise
    except DarwinError as error:
        print_notice(f"darwin: {error}")
        sys.exit(error.exit_code)
    except OSError as error:  # For example, a full disk or a missing permission.
        print_notice(f"darwin: {error}. Fix the cause and retry.")
        sys.exit(1)
    finally:
        gc.freeze()  # Skips the final garbage collection over every imported module.
