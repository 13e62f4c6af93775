"""Real servers and installed wheels."""

import os
import shutil
import signal
import site
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx

from darwin.orchestration.server import ensure_server_login, find_free_port

REPOSITORY_ROOT = Path(__file__).parents[2]
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


def wait_until(condition, timeout=150, retry_on=httpx.TransportError):
    """Poll `condition`, and return its first true result."""
    deadline = time.monotonic() + timeout
    while True:
        with suppress(retry_on):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(0.5)


@contextmanager
def run_in_background(command, log_path, **options):
    """Yield the process, and kill its process group on exit."""
    with log_path.open("a") as log:
        process = subprocess.Popen([*map(str, command)], stdout=log, stderr=log, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class PrefectServer:
    """The running Prefect server of the machine `host`, before its first flow run."""

    def __init__(self, host, api_url):
        self.variables = {"DARWIN_PREFECT_API_URL": api_url, "DARWIN_PREFECT_AUTH": ensure_server_login(host.settings)}
        self._template_path = host.root / "template.db"
        with closing(sqlite3.connect(host.settings.home / "prefect/prefect.db")) as database:
            database.execute("VACUUM INTO ?", [str(self._template_path)])

    def install_database(self, machine):
        """Give `machine` an empty, migrated Prefect database, which halves the start time of its own server."""
        (prefect_home := machine.settings.make_home() / "prefect").mkdir()
        shutil.copy(self._template_path, prefect_home / "prefect.db")


class PrefectAPI(httpx.Client):
    def __init__(self, server_url, login):
        super().__init__(base_url=f"{server_url}/api", auth=login, timeout=30, trust_env=False)

    def call(self, path, **body):
        """POST `body`, and return the parsed response. Retry a 503, which means that the database is locked."""
        response = wait_until(lambda: (reply := self.post(path, json=body)).status_code != 503 and reply)
        return response.raise_for_status().json()

    def get_deployment(self, flow_name):
        [deployment] = self.call("deployments/filter", flows={"name": {"any_": [flow_name]}})
        return deployment

    def start_run(self, flow_name, **fields):
        return self.call(f"deployments/{self.get_deployment(flow_name)['id']}/create_flow_run", **fields)

    def list_runs(self, flow_name, **values):
        """Return the runs of the flow whose fields have the given `values`."""
        runs = self.call("flow_runs/filter", flows={"name": {"any_": [flow_name]}})
        return [run for run in runs if values.items() <= run.items()]

    def wait_for_run(self, flow_name, state_name, **values):
        return wait_until(lambda: self.list_runs(flow_name, state_name=state_name, **values))[0]

    def resume_run(self, run, decision, **fields):
        form_key = run["state"]["state_details"]["run_input_keyset"]["schema"]
        # A run is suspended just before its form is stored.
        wait_until(lambda: self.get(f"flow_runs/{run['id']}/input/{form_key}").is_success)
        self.call(f"flow_runs/{run['id']}/resume", run_input={"decision": decision, **fields})

    def create_webhook_block(self, name, url):
        block_type = self.get("block_types/slug/custom-webhook").json()
        [schema, *_] = self.call("block_schemas/filter", block_schemas={"block_type_id": {"any_": [block_type["id"]]}})
        data = {"name": name, "url": url, "json_data": {"text": "{{body}}"}}
        self.call(
            "block_documents/", name=name, data=data, block_type_id=block_type["id"], block_schema_id=schema["id"]
        )


@contextmanager
def run_postgres():
    """Yield a function that creates an empty database, and returns its URL."""
    import psycopg

    account = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        if account:
            shutil.chown(directory, "postgres")
        data_directory, port, indexes = Path(directory, "data"), find_free_port(), count()
        initdb = [INITDB, data_directory, "--username=darwin", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **account)
        url = f"postgresql://darwin@127.0.0.1:{port}"

        def open_connection():
            return psycopg.connect(f"{url}/postgres", autocommit=True)

        def create_database():
            name = f"test_{next(indexes)}"
            with wait_until(open_connection, retry_on=psycopg.OperationalError) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"{url}/{name}"

        options = ["-D", data_directory, "-p", port, "-k", directory, "-F", "-N", 1000]
        command = [Path(INITDB).with_name("postgres"), *options]
        with run_in_background(command, Path(directory, "log"), **account) as server:
            yield create_database
            server.send_signal(signal.SIGQUIT)
            server.wait()


def build_wheel(project, output_directory):
    """Build a source distribution and then its wheel, from a copy: a build writes into the project."""
    ignored = shutil.ignore_patterns(".git", ".venv", ".real", ".*_cache", "__pycache__", "*.egg-info", "build")
    copy = shutil.copytree(project, output_directory / f"{project.name}-source", symlinks=True, ignore=ignored)
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", copy / "dist", copy]
    subprocess.run(command, check=True, capture_output=True)
    return next(copy.glob("dist/*.whl"))


def install_wheels(directory, *wheels):
    """Return the interpreter of a new environment that has `wheels`, and uses this one's other packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
    python = directory / "bin/python"
    command = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", *wheels]
    subprocess.run(command, check=True)
    (next(directory.glob("lib/*/site-packages")) / "dependencies.pth").write_text(site.getsitepackages()[0])
    return python
