"""Connecting to a Prefect server."""

import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version

from support.model_server import serve_in_thread

# It exits at the first import from Prefect. The server exits with its parent.
SCRIPT = """
import os, sys, threading
from darwin.orchestration.connection import connect
from darwin.settings import load_settings

def report_thread(event, arguments):
    if event == "import" and arguments[0].startswith("prefect"):
        print(threading.current_thread().name, flush=True)
        os._exit(0)

sys.addaudithook(report_thread)
with connect(load_settings()):
    pass
"""


def test_prefect_is_imported_on_the_calling_thread(machine):
    """An import on a second thread can deadlock with those of the first."""
    result = subprocess.run([sys.executable, "-c", SCRIPT], env=machine.environment, capture_output=True, text=True)
    assert result.stdout == "MainThread\n", result.stderr


def test_server_error_is_reported_without_traceback(machine):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path.endswith("version") else 500)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(version("prefect")).encode())

        do_POST = do_GET

    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        machine.variables["DARWIN_PREFECT_API_URL"] = f"http://127.0.0.1:{server.server_port}/api"
        assert "returned status 500" in machine.run_process("watch", machine.transcripts, expect=1).stderr
