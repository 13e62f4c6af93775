"""The options, output functions and setup that the commands share."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.errors import InputError, ResourceUnavailableError
from darwin.utils.text import strip_control_characters

if TYPE_CHECKING:
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import Context
    from darwin.maintenance.optimizer.records import OptimizationResult
    from darwin.settings import Settings


Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH",
        help="Harness home, workspace, directory or file. Default: every installed harness.",
    ),
]
Since = Annotated[str, typer.Option(help="Start of the time window: a duration such as 30d, a date, or all.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
SkillPaths = Annotated[
    list[Path] | None, typer.Option("--skills", metavar="PATH", help="Directory to search for skills.")
]
Workspace = Annotated[Path | None, typer.Option(metavar="DIR", help="Workspace. Default: the current one.")]
Name = Annotated[str, typer.Argument(metavar="NAME")]


class ProgressHandler(logging.Handler):
    """Prints log messages on standard error. Standard output is reserved for results."""

    def emit(self, record: logging.LogRecord) -> None:
        print_notice(record.getMessage())


def load_context_with_retention() -> Context:
    """Load the context and erase expired or excluded data. For commands that show or use stored data."""
    from darwin.ledger.context import load_context

    context = load_context()
    if context.settings.exclude or context.settings.keep_days:
        from darwin.maintenance.retention import enforce_retention

        enforce_retention(context)
    return context


def resolve_directory(path: Path) -> Path:
    if not (directory := Path(os.path.expanduser(path))).is_dir():
        raise InputError(f"No such directory: {path}")
    return directory.resolve()


def resolve_workspace(path: Path | None) -> Path:
    """Return `path`, or the workspace that contains the working directory."""
    from darwin.skills.learnings import find_enclosing_workspace

    return resolve_directory(path) if path else find_enclosing_workspace(Path.cwd())


def format_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def print_text(text: str = "") -> None:
    print(strip_control_characters(text), flush=True)


def print_notice(text: str) -> None:
    print(strip_control_characters(text), file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=str))


def print_markdown(text: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text, hyperlinks=False))


_UNDOABLE_OUTCOMES = ("proven", "improved", "backtested", "owner-stated", "untested", "draft", "edited", "merged")


def serialize_result(result: ChangeResult | OptimizationResult) -> dict[str, object]:
    trial = result.verdict and result.verdict.trial
    return result.model_dump(exclude={"verdict"}) | {"trial": trial and trial.summarize()}


def print_result(result: ChangeResult, as_json: bool) -> None:
    """Print `result`, and exit 1 if the change failed its tests."""
    trial = result.verdict and result.verdict.trial
    if as_json:
        print_json(serialize_result(result))
    else:
        if result.verdict and trial and not trial.is_invalid:
            from darwin.reports.renderer import render_verdict

            print_markdown(render_verdict(result.name, result.outcome, result.verdict))
        else:
            print_text(f"{result.name}: {result.outcome}. {result.reason}".strip())
        if result.path:
            print_text(f"  {result.path}")
        if result.path and result.outcome in _UNDOABLE_OUTCOMES:
            print_text(f"  To undo: darwin undo {result.name}")
        if result.outcome == "reverted" and trial and result.verdict and result.verdict.backtest:
            print_text(f"  Nothing was promoted. To improve it: darwin optimize {result.name}")
        if result.verdict and result.outcome == "pending":
            print_text(f" {result.reason.removeprefix(result.verdict.reason)}")
    is_withheld = trial and not result.path and (trial.is_invalid or result.outcome in ("improved", "pending"))
    if result.outcome in ("reverted", "falls short") or is_withheld:
        raise typer.Exit(1)


@contextmanager
def connect_prefect(settings: Settings) -> Iterator[None]:
    """Connect to a Prefect server. Import and call flows only inside this block."""
    from darwin.orchestration.connection import connect

    with connect(settings):
        from prefect.events.worker import EventsWorker
        from prefect.exceptions import PrefectHTTPStatusError
        from prefect.logging.handlers import APILogWorker

        # Prefect configures logging on import, which removes the handler.
        log = logging.getLogger("darwin")
        if not any(isinstance(handler, ProgressHandler) for handler in log.handlers):
            log.addHandler(ProgressHandler())
        try:
            yield
        except PrefectHTTPStatusError as error:  # Its client has already retried.
            message = f"The Prefect server returned status {error.response.status_code}. Run the same command again."
            raise ResourceUnavailableError(message) from None
        finally:
            # Logs and task states are sent in the background, and a temporary server stops next.
            APILogWorker.drain_all(timeout=10)
            EventsWorker.drain_all(timeout=10)
