"""Builds Darwin's OpenClaw plugin. OpenClaw's own hooks have no event for the end of a turn."""

import json
from importlib.resources import files
from pathlib import Path

from darwin.harnesses.openclaw.layout import AgentLayout, find_config_file, get_state_directory
from darwin.harnesses.wiring import ConfigEntry, Wiring
from darwin.transcripts.events import get_nested

_PACKAGE = {"name": "darwin", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
_MANIFEST = {"id": "darwin", "name": "Darwin", "activation": {"onStartup": True}, "configSchema": {"type": "object"}}


def build_plugin_wiring(hook: list[str], checks: bool) -> Wiring:
    state = get_state_directory()
    file, directory = find_config_file(state), state / "extensions/darwin"
    plugin_entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    settings = [ConfigEntry(file, ("plugins", "entries", "darwin"), plugin_entry)]
    if get_nested(AgentLayout(state, "main").config, "plugins", "allow"):  # An allowlist disables unlisted plugins.
        settings.append(ConfigEntry(file, ("plugins", "allow"), "darwin", mark='"darwin"'))
    script = files(__package__).joinpath("plugin.js").read_text()
    contents = {
        "package.json": json.dumps(_PACKAGE, indent=2) + "\n",
        "openclaw.plugin.json": json.dumps(_MANIFEST, indent=2) + "\n",
        "index.js": script.replace("SETTINGS", json.dumps({"hook": hook, "state": str(state), "checks": checks})),
    }
    agents = {"main", *(path.name for path in state.glob("agents/*"))}
    workspaces = {AgentLayout(state, agent).find_workspace() for agent in agents} - {""}
    return Wiring(
        home=state,
        settings=settings,
        memory_files=[Path(path, "AGENTS.md") for path in sorted(workspaces)],
        skills_folder=state / "skills",
        files={directory / name: text for name, text in contents.items()},
        advice="Restart the gateway, so that it loads the plugin.",
        workspaces=[Path(path) for path in workspaces],
    )
