"""The guidance that `darwin connect` adds hides and truncates none of the owner's instructions."""

import pytest

from darwin.integrations.installer import apply_install_plan, is_connected, plan_installation


def test_blank_codex_override_stays_blank(machine):
    (home := machine.root / ".codex").mkdir()
    (home / "AGENTS.md").write_text("# Mine\n")
    (home / "AGENTS.override.md").write_text("\n")
    apply_install_plan(machine.settings, plan_installation(machine.settings, "codex"))
    assert (home / "AGENTS.override.md").read_text() == "\n"
    assert "darwin:guidance" in (home / "AGENTS.md").read_text()


@pytest.mark.parametrize(("line_count", "expected_guidance"), [(100, True), (1990, False)])
def test_guidance_is_omitted_if_it_would_truncate(machine, line_count, expected_guidance):
    (path := machine.root / ".openclaw/workspace/AGENTS.md").parent.mkdir(parents=True)
    path.write_text("".join(f"Rule {index:04}\n" for index in range(line_count)))
    process = machine.run("connect", "openclaw", "--yes")
    assert ("darwin:guidance" in path.read_text()) == expected_guidance
    assert ("bootstrapMaxChars" in process.stderr) != expected_guidance
    assert is_connected(machine.settings, "openclaw")
