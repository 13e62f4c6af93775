"""The checks behind `darwin doctor`. Each problem comes with its fix."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from uuid import uuid4

from darwin.changes.drift import find_all_drift
from darwin.changes.journal import recover_interrupted_changes
from darwin.changes.repository import get_last_harvest_time, list_proposals
from darwin.errors import DarwinError
from darwin.harnesses import load_harnesses
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.models.embeddings import is_downloaded
from darwin.prompts import validate_prompt_overrides
from darwin.settings import Settings
from darwin.utils import plugins
from darwin.utils.records import Record

_MIN_FREE_BYTES = 20 << 20
_MAX_PROBE_ATTEMPTS = 3


class Diagnostic(NamedTuple):
    ok: bool
    message: str


type DiagnosticCheck = Callable[[Context], Iterable[Diagnostic]]


class _Greeting(Record):
    ok: bool


def run_diagnostics(context: Context, extra_checks: Iterable[DiagnosticCheck] = ()) -> Iterator[Diagnostic]:
    """Run the built-in checks, then `extra_checks`. An error is reported once, and does not stop the later checks."""
    reported_errors = set()
    for check in (_check_home, _check_changes, _check_extensions, _check_sources, _check_models, *extra_checks):
        try:
            yield from check(context)
        except (DarwinError, OSError) as error:
            if str(error) not in reported_errors:
                yield Diagnostic(False, str(error))
            reported_errors.add(str(error))


def list_installed_harnesses() -> list[str]:
    return [name for name, harness in load_harnesses().items() if any(home.exists() for home in harness.homes())]


def probe_model(settings: Settings) -> None:
    """Send one request that has no user data. Raise ModelError unless the reply matches its schema."""
    settings = settings.model_copy(update={"model_attempts": min(settings.model_attempts, _MAX_PROBE_ATTEMPTS)})
    Model(settings, f"test {uuid4().hex}").query("greet", _Greeting)


def _check_home(context: Context) -> Iterator[Diagnostic]:
    home = context.settings.home
    try:
        with tempfile.TemporaryFile(dir=context.settings.make_home(), buffering=0) as file:
            file.write(b".")
    except OSError as error:
        raise DarwinError(f"{home} cannot be written to: {error.strerror}. Fix that, or set DARWIN_HOME.") from None
    if shutil.disk_usage(home).free < _MIN_FREE_BYTES:
        yield Diagnostic(False, f"The disk of {home} is full: less than {_MIN_FREE_BYTES >> 20} MB is free.")
    _ = context.ledger
    yield Diagnostic(True, f"The ledger {'on PostgreSQL' if context.settings.ledger_url else f'in {home}'} opens.")


def _check_changes(context: Context) -> Iterator[Diagnostic]:
    recover_interrupted_changes(context)
    for proposal in list_proposals(context.ledger, "approved"):
        name, reason = proposal.name, proposal.detail or "Its build is in progress, or was interrupted."
        yield Diagnostic(not proposal.detail, f"{name} is approved, and not live. {reason} Then: darwin approve {name}")
    for proposal in list_proposals(context.ledger, "pending"):
        if reason := proposal.detail:
            yield Diagnostic(
                False, f"{proposal.name} could not be built. {reason} Then approve it again, or reject it."
            )
    for name, drift in find_all_drift(context).items():
        fix = (
            f" To write it again: darwin approve {name}. To drop it: darwin undo {name}"
            if drift.needs_reinstall
            else ""
        )
        yield Diagnostic(not drift.needs_reinstall, f"{name} is {drift.status}. {drift.reason}{fix}")
    if harvest_time := get_last_harvest_time(context):
        yield Diagnostic(
            True, time.strftime("The last harvest was on %Y-%m-%d at %H:%M.", time.localtime(harvest_time))
        )
    else:
        yield Diagnostic(True, "No harvest has run yet. Next: darwin init")


def _check_extensions(context: Context) -> Iterator[Diagnostic]:
    yield from (Diagnostic(False, error) for error in validate_prompt_overrides(context.settings.home))
    for group in plugins.PLUGIN_GROUPS:
        if names := plugins.list_external_plugins(group):
            plugins.load_plugins(group)
            yield Diagnostic(True, f"Added {group}: {', '.join(names)}.")
    if (runner := context.settings.runner) not in (runners := plugins.get_entry_points("runners")):
        yield Diagnostic(False, f"Unknown runner {runner!r}. Set DARWIN_RUNNER to one of {', '.join(runners)}.")


def _check_sources(context: Context) -> Iterator[Diagnostic]:
    for path in context.settings.paths:
        if path.exists():
            yield Diagnostic(True, f"Darwin reads {path}.")
        else:
            yield Diagnostic(False, f"{path} does not exist. Remove it from the setting `paths`.")
    names = ", ".join(list_installed_harnesses()) or "none, so pass the directories to read"
    yield Diagnostic(True, f"Harnesses found: {names}.")


def _check_models(context: Context) -> Iterator[Diagnostic]:
    if not is_downloaded():
        yield Diagnostic(True, "The embedding model (90 MB) is not downloaded. The first skill search downloads it.")
    if context.settings.model:
        probe_model(context.settings)
        yield Diagnostic(True, f"The model {context.settings.model} answers.")
    else:
        yield Diagnostic(True, "No model is set, so no trial can run. To set one: darwin init --model NAME")
