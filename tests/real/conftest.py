"""The real model and harnesses that setup.sh installs. Each gets its own HOME and an empty environment."""

import os
import subprocess
from pathlib import Path

import httpx
import pytest

from darwin.orchestration.server import find_free_port
from support.services import run_in_background, wait_until


@pytest.fixture(scope="session")
def installed():
    return Path(os.environ["REAL_DIR"])


@pytest.fixture
def real_model(installed, tmp_path):
    host = f"127.0.0.1:{find_free_port()}"
    variables = {
        "HOME": str(installed / "ollama"),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "4096",
    }
    with run_in_background([installed / "tools/bin/ollama", "serve"], tmp_path / "ollama.log", env=variables) as server:
        wait_until(lambda: httpx.get(f"http://{host}/api/version"))
        yield {"DARWIN_MODEL": "openai/smol", "DARWIN_API_BASE": f"http://{host}/v1", "DARWIN_MODEL_TIMEOUT": "900"}
        server.terminate()
        server.wait()


@pytest.fixture
def harness(installed, machine):
    def run_harness(program, *arguments, cwd=machine.project, **variables):
        path = f"{installed}/tools/bin:/usr/bin:/bin"
        command = [installed / "npm/node_modules/.bin" / program, *arguments]
        variables |= {"HOME": str(machine.root), "TMPDIR": str(machine.root), "PATH": path}
        variables |= {"HF_HOME": os.environ["HF_HOME"], "HF_HUB_OFFLINE": "1"}  # For an agent that runs Darwin.
        result = subprocess.run(command, env=variables, cwd=cwd, input="", capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_harness
