"""Locates OpenClaw's files, and reads an agent's configuration."""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, Self

from darwin.harnesses.directories import COMMON_SKILLS_DIRECTORY, add_shared_directories, get_env_directory
from darwin.harnesses.openclaw.speakers import is_shared_key
from darwin.transcripts.events import get_nested, get_nested_list

_INCLUDE_DEPTH = 10


def _get_home() -> Path:
    return get_env_directory("OPENCLAW_HOME", "~")


def _expand_home(path: str) -> Path:
    """Expand `~` to OPENCLAW_HOME, as OpenClaw does."""
    return _get_home() / path[2:] if path == "~" or path.startswith("~/") else Path(path)


def get_state_directory() -> Path:
    return _expand_home(os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw")


def _get_path_override(variable: str, state: Path) -> Path | None:
    """Return the path in `variable` if `state` is the active installation, and not another profile or a copy."""
    value = os.environ.get(variable)
    return _expand_home(value) if value and os.path.realpath(state) == os.path.realpath(get_state_directory()) else None


def find_config_file(state: Path) -> Path:
    defaults = (state / "openclaw.json", state / "clawdbot.json")
    return _get_path_override("OPENCLAW_CONFIG_PATH", state) or next(filter(os.path.exists, defaults), defaults[0])


def _list_state_directories() -> list[Path]:
    defaults = [*_get_home().glob(".openclaw*"), _get_home() / ".clawdbot"]
    states = [get_state_directory()] if os.environ.get("OPENCLAW_STATE_DIR") else defaults
    return list(filter(Path.is_dir, states))


def find_agent_layout(workspace: Path) -> AgentLayout:
    """Return the agent whose workspace is `workspace`, or one with no configuration."""
    for state in [*_list_state_directories(), workspace.parent]:
        for agent in [*AgentLayout(state, "main").roster, *(path.name for path in state.glob("agents/*")), "main"]:
            if (path := AgentLayout(state, agent).find_workspace()) and Path(path).resolve() == workspace.resolve():
                return AgentLayout(state, agent)
    return AgentLayout(None, "main")


def list_data_directories() -> list[Path]:
    """Return the agents, skills, logs and workspaces of each installation, but not its credentials."""
    directories = []
    for state in _list_state_directories():
        agents = [AgentLayout(state, directory.name) for directory in state.glob("agents/*")]
        directories += [state / part for part in ("agents", "skills", "cron/runs", "logs", "state/openclaw.sqlite")]
        directories += [Path(workspace) for agent in agents if (workspace := agent.find_workspace())]
        directories += _list_log_paths(state)
    return add_shared_directories(directories, COMMON_SKILLS_DIRECTORY)


def _list_log_paths(state: Path) -> list[Path]:
    if isinstance(value := get_nested(_load_json(find_config_file(state)), "logging", "file"), str):
        return [_expand_home(value)]
    # A shared temporary directory may contain another user's logs.
    user = os.getuid() if hasattr(os, "getuid") else 0
    defaults = (Path("/tmp/openclaw"), Path(tempfile.gettempdir(), f"openclaw-{user}"))
    return [directory for directory in defaults if directory.is_dir() and directory.stat().st_uid == user]


@dataclass(frozen=True)
class AgentLayout:
    state: Path | None
    agent: str

    @classmethod
    def infer_from_path(cls, transcript: Path) -> Self:
        """Return the layout for a path such as `<state>/agents/<id>/sessions/<file>`."""
        for directory in transcript.parents:
            if directory.name in ("cron", "logs", "state") and (directory.parent / "agents").is_dir():
                return cls(directory.parent, "main")
            if directory.name in ("agent", "sessions") and directory.parent.parent.name == "agents":
                return cls(directory.parents[2], directory.parent.name)
        return cls(None, "main")

    def find_workspace(self, recorded: str | None = None) -> str:
        if self.state is None:
            return recorded or ""
        agent_setting = get_nested(self.roster.get(self.agent), "workspace")
        default = get_nested(self.config, "agents", "defaults", "workspace")
        configured, base = (
            self.state / _expand_home(value) if isinstance(value, str) else None for value in (agent_setting, default)
        )
        own_paths = [base and base / self.agent, self.state / f"workspace-{self.agent}"]
        inherited = [base, _get_path_override("OPENCLAW_WORKSPACE_DIR", self.state), self.state / "workspace"]
        if (default_agent := self._default_agent) == self.agent:
            candidates = inherited + own_paths
        else:  # Where the roster names no default, older versions gave its workspace to main.
            candidates = own_paths + inherited if default_agent is None and self.agent == "main" else own_paths
        return next((str(path) for path in (configured, *candidates) if path and path.is_dir()), recorded or "")

    def get_setting(self, name: str) -> object:
        """Return the agent's own value of the setting `name`, or else that in `agents.defaults`."""
        return get_nested(self.roster.get(self.agent), name) or get_nested(self.config, "agents", "defaults", name)

    @property
    def roster(self) -> dict[str, object]:
        by_id = {str(get_nested(entry, "id")): entry for entry in get_nested_list(self.config, "agents", "list")}
        entries = get_nested(self.config, "agents", "entries")
        return by_id | entries if isinstance(entries, dict) else by_id

    @property
    def _default_agent(self) -> str | None:
        marked_agents = [name for name, entry in self.roster.items() if get_nested(entry, "default") is True]
        agents = marked_agents or list(self.roster) or ["main"]
        return agents[0] if len(agents) == 1 else None

    @property
    def owners(self) -> frozenset[str]:
        """The sender ids that have the owner's permissions."""
        senders = get_nested_list(self.config, "commands", "ownerAllowFrom")
        return frozenset(str(sender).rpartition(":")[2] for sender in senders)

    def is_shared(self, session: str) -> bool:
        index = self.state and _load_json(self.state / "agents" / self.agent / "sessions" / "sessions.json")
        entries = index.items() if isinstance(index, dict) else ()
        return any(
            is_shared_key(key, get_nested(entry, "chatType"))
            for key, entry in entries
            if get_nested(entry, "sessionId") == session
        )

    @property
    def config(self) -> object:
        return self.state and _load_json(find_config_file(self.state))


def _load_json(path: Path, depth: int = 0) -> object:
    try:
        return _parse_json(path, path.stat().st_mtime_ns, depth)
    except OSError, ValueError, RecursionError:
        return None  # The default layout applies, and no sender in a group is the owner.


def _merge_config(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merge_config(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later


@lru_cache(maxsize=64)
def _parse_json(path: Path, modified: int, depth: int) -> object:
    def resolve_includes(pairs: Mapping[str, Any]) -> dict[str, Any]:
        section = dict(pairs)
        include = section.pop("$include", [])
        names = [] if depth >= _INCLUDE_DEPTH else include if isinstance(include, list) else [include]
        included = (_load_json(path.parent / str(name), depth + 1) for name in names)
        return reduce(_merge_config, [*(value for value in included if isinstance(value, dict)), section])

    text = path.read_text("utf-8-sig")
    if path.name == "sessions.json":
        return json.loads(text)
    import json5

    return json5.loads(text, object_hook=resolve_includes)
