"""Queries an Ollama server for its models and their context lengths."""

import os
from functools import cache

import httpx

_TIMEOUT = 5
_DEFAULT_PORT = 11434
# No server, or one that is not Ollama.
_QUERY_ERRORS = (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError)


def parse_ollama_host(value: str) -> str:
    """Return the base URL for a value of OLLAMA_HOST, in which the scheme, host and port are each optional."""
    scheme, _, address = value.strip().rpartition("://")
    url = httpx.URL(f"{scheme or 'http'}://{'127.0.0.1' if address[:1] in ('', ':') else ''}{address}")
    # A server that listens on every interface is reached on loopback.
    host = "127.0.0.1" if url.host in ("0.0.0.0", "::") else url.host
    has_port = scheme or url.port or address.partition("/")[0].endswith(":80")
    return str(url.copy_with(host=host, port=url.port if has_port else _DEFAULT_PORT)).rstrip("/")


def list_local_models() -> list[tuple[str, str]]:
    """Return the name and base URL of each chat model at OLLAMA_HOST, largest first."""
    try:
        url = parse_ollama_host(os.environ.get("OLLAMA_HOST", ""))
        response = httpx.get(f"{url}/api/tags", timeout=_TIMEOUT, trust_env=False).raise_for_status()
        models = sorted(response.json()["models"], key=lambda model: -model["size"])
        # A model with a remote_host runs in Ollama's cloud, so it is neither local nor free.
        return [(model["name"], url) for model in models if "embed" not in model["name"] and "remote_host" not in model]
    except _QUERY_ERRORS:
        return []


@cache
def get_context_length(name: str, api_base: str | None) -> int | None:
    """Return the context length that model `name` was trained for, or None if the server does not report it."""
    try:
        url = api_base or os.environ.get("OLLAMA_API_BASE") or parse_ollama_host("")  # litellm's order.
        response = httpx.post(f"{url.rstrip('/')}/api/show", json={"model": name}, timeout=_TIMEOUT, trust_env=False)
        info = response.raise_for_status().json()["model_info"]
        return int(info[f"{info['general.architecture']}.context_length"])
    except _QUERY_ERRORS:
        return None
