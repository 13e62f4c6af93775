"""`darwin init` finds models, shows their cost, and uses one only with consent."""

import json
import re
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from darwin.models.catalog import get_context_tokens, get_listed_price
from darwin.models.detection import detect_models
from darwin.models.ollama import parse_ollama_host
from darwin.settings import Settings
from support.model_server import serve_in_thread
from support.terminal import run_with_terminal_input

KEY_VARIABLES = [f"{name}_API_KEY" for name in ("ANTHROPIC", "OPENAI", "GEMINI", "DEEPSEEK", "OPENROUTER")]
TAGS = [
    {"name": "small:1b", "size": 1},
    {"name": "large:8b", "size": 8},
    {"name": "nomic-embed-text:latest", "size": 2},
    {"name": "huge:cloud", "size": 0, "remote_host": "https://example.com"},
]


class OllamaHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_json(self.server.tags)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            length = 8192 if "small" in json.dumps(request) else 131_072
            return self.send_json({"model_info": {"general.architecture": "llama", "llama.context_length": length}})
        self.server.requests.append(request)
        is_greeting = "test of the connection" in json.dumps(request)
        message = {"role": "assistant", "content": '{"ok": true}' if is_greeting else '{"lessons": []}'}
        return self.send_json({"model": "large:8b", "message": message, "done": True, "done_reason": "stop"})

    def send_json(self, document):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + json.dumps(document).encode())


@pytest.fixture
def ollama():
    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), OllamaHandler)) as server:
        server.tags, server.requests, server.url = {"models": TAGS}, [], f"http://127.0.0.1:{server.server_port}"
        yield server


@pytest.fixture
def variables(tmp_path, ollama):
    """An environment with Claude Code logged in, Codex logged out, no OpenClaw, one key and Ollama."""
    (directory := tmp_path / "bin").mkdir()
    for name, exit_code in [("claude", 0), ("codex", 1)]:
        (directory / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {tmp_path}/calls\nexit {exit_code}')
        (directory / name).chmod(0o755)
    urls = {
        "OLLAMA_HOST": ollama.url.removeprefix("http://"),
        "OLLAMA_API_BASE": ollama.url,
        "OPENAI_API_BASE": ollama.url,
    }
    return urls | {"PATH": str(directory)} | dict.fromkeys(KEY_VARIABLES, "") | {"OPENAI_API_KEY": "secret-value"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("[::1]:9000", "http://[::1]:9000"),
        ("gpu.example:80", "http://gpu.example"),
        ("https://gpu.example/ollama/", "https://gpu.example/ollama"),
    ],
)
def test_parse_ollama_host(value, expected):
    assert parse_ollama_host(value) == expected


@pytest.mark.parametrize("tags", [[], {"models": None}, {"models": [{}]}])
def test_detects_priced_model_per_key_and_ignores_non_ollama_server(variables, ollama, monkeypatch, tags):
    ollama.tags = tags
    for name, value in (variables | dict.fromkeys(KEY_VARIABLES, "key")).items():
        monkeypatch.setenv(name, value)
    harness, *hosted = detect_models()
    assert harness.model == "harness/claude-code"
    assert [candidate.source for candidate in hosted] == KEY_VARIABLES
    assert [candidate.model for candidate in hosted if not get_listed_price(candidate.model, 1, 1)] == []


@pytest.mark.parametrize(("name", "expected"), [("small:1b", 8192), ("large:8b", 32_768)])
def test_ollama_context_capped_by_model(tmp_path, ollama, name, expected):
    assert get_context_tokens(Settings(home=tmp_path, model=f"ollama_chat/{name}", api_base=ollama.url)) == expected


def test_init_lists_costs_and_uses_only_selected_model(connected, variables, ollama):
    connected.write_corrected_transcripts()
    connected.variables |= variables
    output = run_with_terminal_input(connected, ["init", connected.transcripts], ["9", "3"])
    prices = dict(re.findall(r"\d\. (\S+) \(.*\n +\d+ requests, [\d,]+ tokens, (free|about \$\d)", output))
    assert prices == {
        "harness/claude-code": "about $0",
        "openai/gpt-6.2-sol": "about $0",
        "ollama_chat/large:8b": "free",
        "ollama_chat/small:1b": "free",
    }
    assert "no model number 9" in output
    assert "secret-value" not in output
    saved = tomllib.loads((connected.settings.home / "darwin.toml").read_text())
    assert saved["model"] == "ollama_chat/large:8b"
    assert saved["api_base"] == ollama.url
    assert len(ollama.requests) > 1
    assert {request["model"] for request in ollama.requests} == {"large:8b"}
    assert {request["options"]["num_ctx"] for request in ollama.requests} == {32_768}
    assert sorted((connected.root / "calls").read_text().splitlines()) == ["claude auth status", "codex login status"]


def test_yes_chooses_no_model(connected, variables, ollama):
    connected.write_corrected_transcripts()
    connected.variables |= variables
    run_with_terminal_input(connected, ["init", connected.transcripts, "--yes"], [])
    assert "model" not in tomllib.loads((connected.settings.home / "darwin.toml").read_text())
    assert ollama.requests == []
    assert not (connected.root / "calls").exists()
