"""Configures each harness to use a scripted API. Each function returns the variables that its harness needs."""

import json


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path


def configure_claude_code(machine, api):
    return {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def configure_codex(machine, api):
    settings = f"""
        model = "scripted"
        model_provider = "local"
        sandbox_mode = "danger-full-access"  # Its sandbox needs kernel features that containers often lack.
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.local = {{name = "local", base_url = "{api.url}/v1", wire_api = "responses"}}
    """
    write_file(machine.root / ".codex/config.toml", settings)
    return {}


def _make_provider_config(api):
    model = {"id": "scripted", "name": "scripted"}
    return {
        "providers": {
            "local": {"baseUrl": f"{api.url}/v1", "api": "openai-completions", "apiKey": "none", "models": [model]}
        }
    }


def configure_pi(machine, api):
    write_file(machine.root / ".pi/agent/models.json", _make_provider_config(api))
    return {"PI_OFFLINE": "1"}


def configure_openclaw(machine, api):
    settings = {
        "models": _make_provider_config(api),
        "agents": {"defaults": {"model": {"primary": "local/scripted"}, "workspace": str(machine.project)}},
        "update": {"checkOnStart": False},
        "logging": {"file": str(machine.root / "openclaw.log")},
        "skills": {"workshop": {"autonomous": {"mode": "off"}}},
    }
    write_file(machine.root / ".openclaw/openclaw.json", settings)
    return {}
