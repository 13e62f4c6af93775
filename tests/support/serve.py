"""Runs `darwin serve` in a subprocess."""

import sqlite3
from contextlib import ExitStack, closing

from darwin.orchestration.server import find_free_port
from support.scratch_home import DARWIN_EXECUTABLE
from support.services import PrefectAPI, run_in_background, wait_until

LOGIN = ("darwin", "a-test-password")


class ServeProcess:
    def __init__(self, machine):
        self.machine, self.port = machine, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = PrefectAPI(self.url, LOGIN)
        # The scheduled harvest reads only this directory, so it does not propose the other tests' rules again.
        self.harvest_directory = machine.root / "harvested"
        self.harvest_directory.mkdir()
        self.process = None
        self._stack = ExitStack()
        machine.variables |= {"DARWIN_PORT": str(self.port), "DARWIN_SERVER_PASSWORD": LOGIN[1]}
        for name in ("COLLECT", "LEARN", "WATCH", "OPTIMIZE", "CURATE"):
            machine.variables[f"DARWIN_{name}_SCHEDULE"] = "off"

    def ensure_running(self):
        if self.process and self.process.poll() is None:
            return
        (log_path := self.machine.root / "serve.log").write_text("")
        command = [DARWIN_EXECUTABLE, "serve", self.harvest_directory]
        self.process = self._stack.enter_context(run_in_background(command, log_path, env=self.machine.environment))
        wait_until(lambda: "is serving" in log_path.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log_path.read_text()

    def kill(self):
        self._stack.close()

    def execute_sql(self, statement, *parameters):
        path = self.machine.settings.home / "prefect/prefect.db"
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            database.execute(statement, parameters)

    def wait_for_review(self, name, state_name):
        return self.api.wait_for_run("review", state_name, name=name)
