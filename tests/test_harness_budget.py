"""Harnesses as the model and as a runner stay within the budget. The programs are stubs; tests/real has real ones."""

import json
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from darwin.errors import ModelError, ModelUnavailableError, PromptTooLongError
from darwin.evaluation.runners import Arm, TrialCase
from darwin.evaluation.runners.programs import HarnessRunner
from darwin.harnesses import load_harnesses
from darwin.models import Model
from darwin.models.budget import Budget
from darwin.settings import Settings
from darwin.signals.records import Case, Output

HELLO = [{"role": "user", "content": "Hello"}]
CASE = TrialCase("case", "seen", Case(request="Write the briefing.", output=Output()))
# Like the real program, it stops after the request that passes --max-budget-usd. A request costs $0.10.
CLAUDE = """
limit = float(sys.argv[sys.argv.index("--max-budget-usd") + 1])
cost = min({cost}, limit + 0.1)
error = {error!r} or ("Reached maximum budget" if cost > limit else "")
open(sys.argv[0] + ".log", "a").write(f"{{cost}}\\n")
message = dict(role="assistant", content=[dict(type="text", text="Done.")])
print(json.dumps(dict(type="assistant", message=message, uuid="a")))
usage = dict(model=dict(inputTokens=70, cacheReadInputTokens=20, outputTokens=10))
summary = dict(type="result", result=error, is_error=bool(error), total_cost_usd=cost, modelUsage=usage)
print(json.dumps(summary | dict(padding="x" * 400)))
sys.exit(bool(error))
"""
CODEX = """
if sys.argv[1] == "debug":
    print(json.dumps({"models": [{"slug": "m", "apply_patch_tool_type": "freeform"}]}))
elif sys.argv[1] == "features":
    print("shell_tool stable true")
elif sys.argv[1] == "mcp":
    print(json.dumps([{"name": "mail.eu"}]))
else:
    print(json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}}))
    print(json.dumps({"type": "turn.completed", "usage": {"input_tokens": 100_000, "output_tokens": 20_000}}))
"""


@pytest.fixture
def install_program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    def write_program(name, source):
        (tmp_path / name).write_text(f"#!{sys.executable} -IS\nimport json, sys, time\n{source}")
        (tmp_path / name).chmod(0o755)

    return write_program


def run_cases(settings, run_count):
    settings.make_home()
    runner = HarnessRunner(Budget(settings, "job"), None)

    def run_case(_):
        with suppress(ModelError):
            return runner.run(CASE, Arm()).text

    with ThreadPoolExecutor(settings.workers) as pool:
        return list(pool.map(run_case, range(run_count)))


def read_costs(directory):
    return [float(line) for line in (directory / "claude.log").read_text().split()]


@pytest.mark.parametrize(("cost", "completed_count"), [(0.1, 12), (1, 4), (3.9, 1), (50, 0)])
def test_concurrent_runs_stay_within_max_dollars(tmp_path, install_program, cost, completed_count):
    install_program("claude", CLAUDE.format(cost=cost, error=""))
    settings = Settings(home=tmp_path / "darwin", runner="claude-code")
    assert run_cases(settings, 12).count("Done.") == completed_count
    assert sum(read_costs(tmp_path)) <= 5
    assert Budget(settings, "job").spent.dollars == pytest.approx(sum(read_costs(tmp_path)))


def test_runs_without_a_reported_cost_are_charged_by_tokens(tmp_path, install_program):
    install_program("codex", CODEX)
    settings = Settings(home=tmp_path / "darwin", runner="codex")
    assert run_cases(settings, 12).count("Done.") == 4
    assert Budget(settings, "job").spent.dollars == pytest.approx(4)


@pytest.mark.parametrize(("error", "expected_dollars"), [("budget reached", 5), ("stream disconnected", 1.25)])
def test_failed_codex_run_is_charged_although_it_reports_no_usage(tmp_path, install_program, error, expected_dollars):
    records = [
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Working on it."}},
        {"type": "turn.failed", "error": {"message": error}},
    ]
    install_program("codex", f"print(*map(json.dumps, {records}), sep='\\n'); sys.exit(1)")
    settings = Settings(home=tmp_path / "darwin", runner="codex")
    assert run_cases(settings, 1) == [None]
    assert Budget(settings, "job").spent.dollars == expected_dollars


def test_timed_out_run_is_charged_a_workers_share(tmp_path, install_program):
    install_program("claude", "time.sleep(60)")
    settings = Settings(home=tmp_path / "darwin", runner="claude-code", run_timeout=0.1)
    assert run_cases(settings, 1) == [None]
    assert Budget(settings, "job").spent.dollars == 1.25


def test_claude_code_as_the_model_stays_within_max_dollars(tmp_path, install_program):
    install_program("claude", CLAUDE.format(cost=0.8, error=""))
    settings = Settings(home=tmp_path / "darwin", model="harness/claude-code")
    with pytest.raises(ModelUnavailableError, match="DARWIN_MAX_DOLLARS"):
        for _ in range(20):
            Model(settings, "job").complete(HELLO)
    assert read_costs(tmp_path) == [0.8] * 6
    assert Budget(settings, "job").spent == (6, 600, pytest.approx(4.8), 60)


@pytest.mark.parametrize(
    ("error", "error_class"),
    [("Prompt is too long", PromptTooLongError), ("Not logged in. Please run /login", ModelUnavailableError)],
)
def test_harness_error_is_classified_and_charged(tmp_path, install_program, error, error_class):
    install_program("claude", CLAUDE.format(cost=0.25, error=error))
    settings = Settings(home=tmp_path / "darwin", model="harness/claude-code")
    with pytest.raises(error_class, match=error):
        Model(settings, "job").complete(HELLO)
    assert Budget(settings, "job").spent.dollars == 0.25


def test_openclaw_prompt_over_the_argument_limit_can_be_split(tmp_path, install_program):
    settings = Settings(home=tmp_path / "darwin", model="harness/openclaw")
    with pytest.raises(PromptTooLongError, match="131,000"):
        Model(settings, "job").complete([{"role": "user", "content": " information" * 12_000}])


def test_codex_as_the_model_disables_agents_mcp_servers_and_catalog_tools(tmp_path, install_program):
    install_program("codex", CODEX)
    command = load_harnesses()["codex"].build_command("Hello", tmp_path, tools=False)
    config = tomllib.loads(
        "\n".join(item.removeprefix("--config=") for item in command if item.startswith("--config="))
    )
    assert [item for item in command if item.startswith("--disable")] == ["--disable=shell_tool"]
    assert config["agents"] == {"enabled": False}
    assert config["mcp_servers"] == {"mail.eu": {"enabled": False}}
    with open(config["model_catalog_json"]) as catalog:
        assert json.load(catalog)["models"][0]["apply_patch_tool_type"] is None
