"""Each real harness confirms Darwin's decision: a promoted rule reaches the prompt, and a refusal was necessary."""

import json
import subprocess
import sys

import harness_config
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_apis import ScriptedAPIs

from darwin.changes.rule_blocks import add_rules
from darwin.errors import DarwinError
from darwin.harnesses.hermes import Hermes
from darwin.harnesses.instructions import FileView
from support.instruction_layouts import LAYOUTS, OWNER_LINE, RULE, promote_rule, write_layout
from support.model_server import serve_in_thread

pytestmark = pytest.mark.real

COMMANDS = {
    "claude-code": (harness_config.configure_claude_code, ["claude", "-p"]),
    "codex": (harness_config.configure_codex, ["codex", "exec", "--skip-git-repo-check"]),
    "pi": (harness_config.configure_pi, ["pi", "--provider", "local", "--model", "scripted", "-p"]),
    "openclaw": (harness_config.configure_openclaw, ["openclaw", "agent", "--local", "--session-id", "one", "-m"]),
}


def promote_or_force(machine, layout):
    """Promote the rule. If Darwin refuses, write it anyway, to test that the harness would not load it."""
    write_layout(machine, layout)
    if not layout.refusal:
        promote_rule(machine, layout.harness)
        return
    with pytest.raises(DarwinError, match=layout.refusal):
        promote_rule(machine, layout.harness)
    path = machine.project / layout.rule_file
    path.write_bytes(add_rules(path.read_bytes(), [RULE]))


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.harness in COMMANDS])
def test_prompt_has_rule_and_owner_text_unless_refused(machine, harness, name):
    layout = LAYOUTS[name]
    configure, command = COMMANDS[layout.harness]
    with serve_in_thread(ScriptedAPIs([])) as api:
        variables = configure(machine, api)
        promote_or_force(machine, layout)
        harness(*command, "Hello", **variables)
    assert api.requests
    prompt = json.dumps(api.requests)
    assert (RULE in prompt and OWNER_LINE in prompt) == (not layout.refusal)


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.harness == "hermes"])
def test_hermes_loads_rule_and_owner_text_unless_refused(machine, installed, name):
    promote_or_force(machine, layout := LAYOUTS[name])
    program = "from agent.prompt_builder import load_soul_md; print(load_soul_md())"
    variables = {"HOME": machine.root, "HERMES_HOME": machine.project, "PYTHONPATH": installed / "hermes"}
    soul = subprocess.check_output([sys.executable, "-c", program], env=variables, cwd=machine.root, text=True)
    assert (RULE in soul and OWNER_LINE in soul) == (not layout.refusal)


def test_scanner_model_agrees_with_hermes(installed, tmp_path):
    scanner = {}
    exec((installed / "hermes/tools/threat_patterns.py").read_text(), scanner)
    patterns = [pattern for pattern, _ in scanner["_COMPILED"]["context"]]
    matches = st.one_of(
        [st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")) for pattern in patterns]
    )

    @settings(max_examples=1500)
    @given(matches, st.integers(0, 2))
    def compare_scanners(match, dropped_count):
        text = f"A {match[dropped_count:]} z"
        [file] = Hermes().load_instructions(tmp_path, FileView({tmp_path / "SOUL.md": text.encode()}))
        assert bool(file.limitation) == bool(scanner["scan_for_threats"](text))

    compare_scanners()
