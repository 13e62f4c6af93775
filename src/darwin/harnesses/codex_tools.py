"""Builds the `codex exec` options that remove every tool. Codex has no single option for that."""

import json
from pathlib import Path
from typing import Any

from darwin.errors import ModelError
from darwin.utils.processes import run_program

_QUERY_TIMEOUT = 60
_DISABLED_FEATURES = (
    *("agent_message_board", "apps", "artifact", "browser_use", "code_mode", "code_mode_only", "computer_use"),
    *("config_tools", "context_management", "current_time_reminder", "deferred_executor", "goals", "hooks"),
    *("image_generation", "memories", "multi_agent", "multi_agent_v2", "plugins", "request_permissions_tool"),
    *("send_message_to_user_async", "shell_tool", "sleep_tool", "standalone_web_search", "token_budget"),
    *("tool_suggest", "unified_exec", "view_image"),
)
_OVERRIDES = (
    *(f"tools.{tool}.enabled=false" for tool in ("experimental_request_user_input", "update_plan")),
    'web_search="disabled"',
    "agents.enabled=false",
    "skills.include_instructions=false",
    "notify=[]",
)
# The model catalog enables apply_patch, code mode and others, regardless of the features.
_CATALOG_OVERRIDES: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


def build_no_tools_options(scratch: Path) -> list[str]:
    """Return the options, and write the model catalog that they name into `scratch`.

    The owner's config.toml stays loaded, because it selects the provider and the model.
    """
    # Codex rejects a feature that the installed version does not have.
    known_features = run_program(["codex", "features", "list"], "", scratch, _QUERY_TIMEOUT).split()
    options = [f"--disable={feature}" for feature in _DISABLED_FEATURES if feature in known_features]
    options += [f"--config={override}" for override in _OVERRIDES]
    models = _query_codex(["debug", "models"], scratch)["models"]
    catalog = scratch / "models.json"
    catalog.write_text(json.dumps({"models": [model | _CATALOG_OVERRIDES for model in models]}), "utf-8")
    # Overrides are merged into config.toml, so an empty table would remove no server.
    servers = _query_codex(["mcp", "list", "--json", *options], scratch)
    disabled = ",".join(f"{_quote_toml(server['name'])}={{enabled=false}}" for server in servers)
    return [
        *options,
        f"--config=mcp_servers={{{disabled}}}",
        f"--config=model_catalog_json={_quote_toml(str(catalog))}",
    ]


def _query_codex(arguments: list[str], scratch: Path) -> Any:
    try:
        return json.loads(run_program(["codex", *arguments], "", scratch, _QUERY_TIMEOUT))
    except ValueError:
        raise ModelError(f"`codex {' '.join(arguments[:2])}` did not print JSON. Upgrade Codex.") from None


def _quote_toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
