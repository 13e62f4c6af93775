"""The installed hooks, in the real harnesses, on a scripted model."""

import json
import re

import harness_config
import pytest
from harness_config import write_file
from scripted_apis import CORRECTION, REQUEST, ScriptedAPIs

from support import briefing_skill
from support.hooks import read_learnings_log
from support.model_server import serve_in_thread

pytestmark = pytest.mark.real

DRAFT = "---\nname: invoice-totals\ndescription: Adds up the totals of invoices.\n---\nCarry the halves upwards.\n"


class RecordingAPI(ScriptedAPIs):
    def __init__(self):
        super().__init__([])
        self.request_log = ""

    def get_next_step(self, request):
        self.request_log += json.dumps(request) + "\n"
        return super().get_next_step(request)


class ClaudeCode:
    name, home, skills = "claude-code", ".claude", ".claude/skills"

    def __init__(self, machine, harness, api):
        self.run, self.variables, self.last_session = harness, harness_config.configure_claude_code(machine, api), None

    def send_message(self, session, text):
        resume_options, self.last_session = ["-c"] * (session == self.last_session), session
        self.run("claude", *resume_options, "-p", text, "--allowedTools", "Bash,Skill", **self.variables)

    def make_shell_call(self, command):
        return "Bash", {"command": command}

    def make_skill_call(self, path):
        return "Skill", {"skill": path.parent.name}


class OpenClaw:
    name, home, skills = "openclaw", ".openclaw", "skills"

    def __init__(self, machine, harness, api):
        self.run = harness
        harness_config.configure_openclaw(machine, api)

    def send_message(self, session, text):
        self.run("openclaw", "agent", "--local", "--session-id", session, "-m", text)

    def make_shell_call(self, command):
        return "exec", {"command": command}

    def make_skill_call(self, path):
        return "read", {"path": str(path)}


class Codex:
    name, home, skills = "codex", ".codex", ".agents/skills"

    def __init__(self, machine, harness, api):
        self.run, self.last_session = harness, None
        harness_config.configure_codex(machine, api)

    def send_message(self, session, text):
        resume_options, self.last_session = ["resume", "--last"] * (session == self.last_session), session
        # A person would trust the hooks in /hooks. These are the test's own, in a scratch HOME.
        self.run("codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *resume_options, text)

    def make_shell_call(self, command):
        return "exec_command", {"cmd": command, "yield_time_ms": 30_000}

    def make_skill_call(self, path):
        return self.make_shell_call(f"cat {path}")


@pytest.fixture(params=[ClaudeCode, OpenClaw, Codex], ids=lambda agent_class: agent_class.name)
def agent_and_api(request, connected, harness):
    with serve_in_thread(RecordingAPI()) as api:
        agent = request.param(connected, harness, api)
        (connected.root / agent.home).mkdir(exist_ok=True)
        connected.run("connect", agent.name, "--yes", "--check")
        yield agent, api


@pytest.mark.timeout(900)
def test_lessons_are_logged_and_submitted_skill_loads_after_approval(connected, agent_and_api):
    agent, api = agent_and_api
    api.calls = [agent.make_shell_call("pdftotext-missing invoice.pdf -")]
    agent.send_message("one", REQUEST)
    agent.send_message("one", CORRECTION)
    assert "Before a big task" in api.request_log
    assert "extend-yourself" in api.request_log
    connected.run("learn")
    assert "`pdftotext-missing` failed: a program is missing" in read_learnings_log(connected, "ERRORS.md")
    # A prompt from `claude -p` or `codex exec` is a script's.
    is_logged = any(CORRECTION in log.read_text() for log in connected.project.glob(".learnings/*.md"))
    assert is_logged == (agent.name == "openclaw")

    # The agent runs the command as the skill gives it.
    skill_text = (connected.root / agent.home / "skills/extend-yourself/SKILL.md").read_text()
    directory = write_file(connected.root / "draft/SKILL.md", DRAFT).parent
    api.calls = [agent.make_shell_call(re.search(r"`([^`]* submit) [A-Z]+`", skill_text)[1] + f" {directory}")]
    agent.send_message("two", "Make a skill for invoice totals.")
    assert "Submitted invoice-totals" in api.request_log
    api.request_log = ""
    agent.send_message("three", "Add up the invoices.")
    assert "Adds up the totals" not in api.request_log

    path = connected.project / agent.skills / "invoice-totals/SKILL.md"
    assert connected.run_json("approve", "invoice-totals")["path"] == str(path)
    api.calls = [agent.make_skill_call(path)]
    agent.send_message("four", "Add up the invoices.")
    assert "Adds up the totals" in api.request_log
    assert "Carry the halves upwards" in api.request_log


@pytest.mark.timeout(900)
def test_stop_check_reaches_the_agent_once(connected, agent_and_api):
    agent, api = agent_and_api
    path = connected.install_skill("briefing", "Writes a briefing.", "Be brief.", agent.skills)
    write_file(path.with_name("checklist.json"), briefing_skill.CHECKLIST)
    api.calls = [agent.make_skill_call(path)]
    agent.send_message("one", "Write a briefing.")
    assert sum("Does it list sources?" in request for request in api.request_log.splitlines()) == 1
