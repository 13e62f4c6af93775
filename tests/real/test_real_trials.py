"""Each real harness runs a trial. Its model is a scripted API."""

import json

import harness_config
import pytest
from scripted_apis import ScriptedAPIs

from support.model_server import serve_in_thread
from support.scratch_home import take_snapshot

pytestmark = [pytest.mark.real, pytest.mark.timeout(1800)]

DESCRIPTION = "Use when asked for a briefing on a depot."
HARNESSES = {
    "claude-code": (harness_config.configure_claude_code, ("Bash", {"command": "ls depots"})),
    "codex": (harness_config.configure_codex, ("exec_command", {"cmd": "ls depots"})),
    "openclaw": (harness_config.configure_openclaw, ("exec", {"command": "ls depots"})),
}


class Agent(ScriptedAPIs):
    """Passes the checklist only if the harness has put the skill in the prompt."""

    def __init__(self, call):
        super().__init__([])
        self.call = call

    def get_next_step(self, request):
        request_text = json.dumps(request)
        if "Reply in JSON" in request_text:
            return '{"answer": "yes"}'
        if DESCRIPTION not in request_text and "briefing/SKILL.md" not in request_text:
            return "All is well."
        return "All is well.\nSources: the list" if "ls depots" in request_text else self.call


@pytest.fixture(params=HARNESSES)
def harness_name(request, machine, installed):
    configure, call = HARNESSES[request.param]
    with serve_in_thread(Agent(call)) as api:
        path = f"{installed}/npm/node_modules/.bin:{installed}/tools/bin:/usr/bin:/bin"
        machine.variables |= configure(machine, api) | {"PATH": path, "DARWIN_WORKERS": "2"}
        yield request.param


def test_trial_runs_in_the_harness(machine, harness_name):
    skill = machine.install_skill("briefing", DESCRIPTION, "End with a Sources line.", directory="skills")
    checks = [
        {"type": "regex", "pattern": "(?m)^Sources:"},
        {"type": "call", "access": "shell", "pattern": "^ls depots"},
    ]
    assertions = [{"id": check["type"], "check": check} for check in checks]
    skill.with_name("checklist.json").write_text(json.dumps({"assertions": assertions}))
    machine.run("cases", "add", "briefing", *(f"A briefing on depot {index}, please" for index in range(6)))
    before = take_snapshot(machine.project)
    result = machine.run_json("trial", "briefing", "--skills", machine.project, "--runner", harness_name)
    assert (result["outcome"], result["trial"]["gain"]) == ("proven", 1), result
    assert take_snapshot(machine.project) == before
    assert machine.run_json("scan", machine.root)["sessions"] == 0
