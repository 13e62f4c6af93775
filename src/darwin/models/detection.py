"""Finds the models that this machine can use. Detection calls no model and sends nothing of the owner's."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from darwin.errors import ModelError
from darwin.harnesses.headless import HeadlessHarness
from darwin.models.catalog import HARNESS_PROVIDER
from darwin.models.ollama import list_local_models
from darwin.models.transports import list_headless_harnesses
from darwin.utils.processes import run_program

_MODELS_BY_KEY_VARIABLE = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-6",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-pro-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-pro-latest",
    "OPENROUTER_API_KEY": "openrouter/anthropic/claude-sonnet-5",
}
_LOGIN_TIMEOUT = 30
_MAX_OLLAMA_MODELS = 3


class ModelCandidate(NamedTuple):
    model: str
    source: str
    """How it was found, for display."""
    api_base: str | None = None


def detect_models() -> list[ModelCandidate]:
    """Return the logged-in harnesses, then a model for each provider key, then Ollama's largest models."""
    harnesses = list_headless_harnesses()
    with ThreadPoolExecutor() as pool:
        logins = dict(zip(harnesses, pool.map(_is_logged_in, harnesses.values()), strict=True))
    candidates = [ModelCandidate(f"{HARNESS_PROVIDER}/{name}", "your login") for name in harnesses if logins[name]]
    candidates += [ModelCandidate(model, name) for name, model in _MODELS_BY_KEY_VARIABLE.items() if os.getenv(name)]
    local_models = list_local_models()[:_MAX_OLLAMA_MODELS]
    return candidates + [ModelCandidate(f"ollama_chat/{name}", f"Ollama at {url}", url) for name, url in local_models]


def _is_logged_in(harness: HeadlessHarness) -> bool:
    try:
        with tempfile.TemporaryDirectory() as directory:
            run_program(harness.login_command, "", Path(directory), _LOGIN_TIMEOUT)
    except ModelError:
        return False
    return True
