"""Each real harness runs the scripted conversation, and Darwin finds and reads what it wrote."""

import harness_config
import pytest
from harness_config import write_file
from scripted_apis import COMMANDS, CORRECTION, REQUEST, ScriptedAPIs

from darwin.export import frames
from support.model_server import serve_in_thread

pytestmark = pytest.mark.real

SKILL = "---\nname: draft-style\ndescription: House style for summaries.\n---\nNever use bold.\n"


def run_claude_code(machine, harness):
    write_file(machine.project / ".claude/skills/draft-style/SKILL.md", SKILL)
    calls = [("Skill", {"skill": "draft-style"}), *(("Bash", {"command": command}) for command in COMMANDS)]
    with serve_in_thread(ScriptedAPIs(calls)) as api:
        variables = harness_config.configure_claude_code(machine, api)
        for turn in (["-p", REQUEST], ["-c", "-p", CORRECTION]):
            harness("claude", *turn, "--allowedTools", "Bash,Skill", **variables)


def run_codex(machine, harness):
    skill = write_file(machine.project / ".agents/skills/draft-style/SKILL.md", SKILL)
    with serve_in_thread(
        ScriptedAPIs(("exec_command", {"cmd": command}) for command in [f"cat {skill}", *COMMANDS])
    ) as api:
        harness_config.configure_codex(machine, api)
        harness("codex", "exec", "--skip-git-repo-check", REQUEST)
        harness("codex", "exec", "--skip-git-repo-check", "resume", "--last", CORRECTION)


def run_pi(machine, harness):
    skill = write_file(machine.project / ".pi/skills/draft-style/SKILL.md", SKILL)
    calls = [("read", {"path": str(skill)}), *(("bash", {"command": command}) for command in COMMANDS)]
    with serve_in_thread(ScriptedAPIs(calls)) as api:
        variables = harness_config.configure_pi(machine, api)
        for turn in (["-p", REQUEST], ["-c", "-p", CORRECTION]):
            harness("pi", "--provider", "local", "--model", "scripted", *turn, **variables)


def run_openclaw(machine, harness):
    skill = write_file(machine.project / "skills/draft-style/SKILL.md", SKILL)
    calls = [("read", {"path": str(skill)}), *(("exec", {"command": command}) for command in COMMANDS)]
    with serve_in_thread(ScriptedAPIs(calls)) as api:
        harness_config.configure_openclaw(machine, api)
        for turn in (REQUEST, CORRECTION):
            harness("openclaw", "agent", "--local", "--session-id", "one", "-m", turn)


@pytest.mark.parametrize(
    "run_harness", [run_claude_code, run_codex, run_pi, run_openclaw], ids=lambda run_harness: run_harness.__name__
)
def test_new_transcript_has_the_counts_of_the_captures(machine, harness, run_harness):
    write_file(machine.project / "invoice.txt", "Total: 42 EUR")
    run_harness(machine, harness)
    counts = machine.run_json("scan")
    is_script = run_harness in (
        run_claude_code,
        run_codex,
    )  # They record that a prompt came from `claude -p` or `codex exec`.
    assert counts["sessions"] == 1
    assert counts["human_turns"] == (0 if is_script else 2)
    assert counts["tool_calls"] == 4
    assert counts["tool_failures"] == 2
    assert counts["skipped"] == []
    events = frames("events", settings=machine.settings)["events"]
    assert set(events["skill"]) == {"", "draft-style"}
    assert set(events["workspace"]) == {str(machine.project)}
    corrections = [signal["text"] for signal in machine.run_json("signals") if signal["kind"] == "correction"]
    assert corrections == ([] if is_script else [CORRECTION])
