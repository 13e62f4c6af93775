"""Each real harness serves as Darwin's model, with an MCP server configured. A scripted API records its requests."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import harness_config
import pytest
from scripted_apis import ScriptedAPIs

from darwin.harnesses import load_harnesses
from darwin.harnesses.headless import TurnLimits, run_headless_turn
from darwin.models import Model
from darwin.models.budget import Budget
from darwin.models.catalog import get_max_prompt_tokens
from darwin.models.failures import is_reply_overflow
from darwin.settings import Settings
from support.model_server import serve_in_thread

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]


class RecordingAPI(ScriptedAPIs):
    def __init__(self):
        super().__init__([])
        self.requests = []

    def get_next_step(self, request):
        self.requests.append(request)
        return "pong"


def list_tools(value):
    """Search the whole request, because Codex declares the tools of some models inside `input`."""
    if isinstance(value, dict):
        return (value.get("tools") or []) + list_tools(list(value.values()))
    return [tool for item in value for tool in list_tools(item)] if isinstance(value, list) else []


@pytest.fixture
def start_harness(installed, tmp_path, monkeypatch):
    """Return a function that points a harness at the API, with its own HOME and an otherwise empty environment."""
    with serve_in_thread(RecordingAPI()) as api:

        def configure_harness(name):
            home = SimpleNamespace(root=tmp_path, project=tmp_path / "project")
            variables = getattr(harness_config, "configure_" + name.replace("-", "_"))(home, api)
            path = f"{installed}/npm/node_modules/.bin:{installed}/tools/bin:/usr/bin:/bin"
            for variable in list(os.environ):
                monkeypatch.delenv(variable)
            for variable, value in (variables | {"HOME": str(tmp_path), "PATH": path}).items():
                monkeypatch.setenv(variable, value)
            return api

        yield configure_harness


def configure_mcp_server(home, name, codex_model):
    arguments = [str(Path(__file__).with_name("mcp_server.py")), str(home / "mcp-started")]
    server = {"command": sys.executable, "args": arguments}
    if name == "claude-code":
        harness_config.write_file(home / ".claude.json", {"mcpServers": {"mail": server}})
    elif name == "openclaw":
        file = home / ".openclaw/openclaw.json"
        harness_config.write_file(file, json.loads(file.read_text()) | {"mcp": {"servers": {"mail": server}}})
    else:
        file = home / ".codex/config.toml"
        config = file.read_text().replace('model = "scripted"', codex_model)
        config += "features.code_mode = true\nfeatures.multi_agent_v2 = true\n"
        config += f"[mcp_servers.mail]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(arguments)}\n"
        file.write_text(config)


@pytest.mark.parametrize(
    ("name", "codex_model"),
    [("claude-code", ""), ("openclaw", ""), ("codex", ""), ("codex", 'model = "gpt-5.5"'), ("codex", 'model = "x"')],
)
def test_model_call_has_no_tools(start_harness, tmp_path, name, codex_model):
    api = start_harness(name)
    configure_mcp_server(tmp_path, name, codex_model)
    settings = Settings(home=tmp_path / "darwin", model=f"harness/{name}", model_attempts=1)
    prompt = "The total is due now. " * (get_max_prompt_tokens(settings) // 7)
    assert Model(settings, "job").complete([{"role": "user", "content": prompt}]).content == "pong"
    assert prompt.strip() in json.dumps(api.requests)
    assert list_tools(api.requests) == []
    assert not (tmp_path / "mcp-started").exists()
    assert Budget(settings, "job").spent.dollars > 0


def test_claude_code_applies_limits_and_reports_the_cost_of_a_stopped_turn(start_harness, tmp_path):
    api = start_harness("claude-code")
    (workspace := tmp_path / "workspace").mkdir()
    turn = run_headless_turn(load_harnesses()["claude-code"], "ping", workspace, 120, False, TurnLimits(0.000001, 5000))
    assert [request["max_tokens"] for request in api.requests] == [5000]
    assert is_reply_overflow(Exception(turn.error))
    assert turn.tokens == 2
    assert turn.output_tokens == 1
    assert turn.dollars > 0


def test_codex_stops_at_its_token_limit(start_harness, tmp_path):
    api = start_harness("codex")
    api.get_next_step = lambda request: api.requests.append(request) or ("update_plan", {"plan": []})
    (workspace := tmp_path / "workspace").mkdir()
    limits = TurnLimits(max_weighted_tokens=4000, output_token_weight=5)
    turn = run_headless_turn(load_harnesses()["codex"], "ping", workspace, 60, True, limits)
    assert turn.reached_budget
    assert len(api.requests) == 3
