import gc
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from darwin.orchestration.connection import connect
from support.cli import isolate_command
from support.model_server import ModelServer, serve_in_thread
from support.requirements import skip_unless
from support.scratch_home import Machine
from support.services import INITDB, PrefectServer, run_postgres

# Commands have a scratch HOME, and share one download of the embedding model.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
# huggingface_hub raises OverflowError if this is beyond what a socket accepts, as it is on some CI machines.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"

gc.set_threshold(100_000)  # As the command line does.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Keep each test's ledger on PostgreSQL.")


def pytest_collection_modifyitems(items):
    """Start the slow tests first, so that no xdist worker is left with one at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.fixture(autouse=True)
def isolated_harness_homes(tmp_path, monkeypatch):
    """A promotion reads the harness's configuration, which must not be that of whoever runs the tests."""
    directories = {
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
        "HERMES_HOME": ".hermes",
        "OPENCLAW_HOME": "",
    }
    for variable, directory in directories.items():
        monkeypatch.setenv(variable, str(tmp_path.resolve() / directory))
    monkeypatch.delenv("OPENCLAW_STATE_DIR", raising=False)


@pytest.fixture
def machine(tmp_path, request):
    machine = Machine(tmp_path.resolve())
    if request.config.getoption("postgres") and not request.node.get_closest_marker("sqlite"):
        machine.use_ledger(request.getfixturevalue("new_database")())
    return machine


@pytest.fixture(scope="session")
def new_database():
    """Return a function that creates an empty PostgreSQL database, and returns its URL."""
    skip_unless(INITDB, "PostgreSQL")
    with run_postgres() as create_database:
        yield create_database


@pytest.fixture
def model_server():
    """Return a function that takes a script, and returns a running `ModelServer`."""
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(serve_in_thread(ModelServer(script)))


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """Start the Prefect server of every in-process flow."""
    # Prefect reads its settings once, when `connect` imports it.
    assert "prefect" not in sys.modules, "A test imported Prefect without the `connected` fixture."
    host = Machine(tmp_path_factory.mktemp("server"))
    with ExitStack() as stack:
        with isolate_command(host.environment, host.root):
            stack.enter_context(connect(host.settings))
            api_url = os.environ["PREFECT_API_URL"]
        yield PrefectServer(host, api_url)


@pytest.fixture
def connected(machine, prefect_server):
    """Return a machine whose flows run in process, and report to the shared Prefect server."""
    machine.variables |= prefect_server.variables
    return machine


@pytest.fixture
def standalone(machine, prefect_server):
    """Return a machine whose commands run in subprocesses, and start a Prefect server with its own database."""
    machine.in_process = False
    prefect_server.install_database(machine)
    return machine
