"""A model's context window, output limit and price, from the settings and litellm's bundled price list."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from darwin.errors import InputError
from darwin.models.ollama import get_context_length
from darwin.settings import Settings

HARNESS_PROVIDER = "harness"
# Dollars per token for a hosted model that has no listed price, so that max_dollars still applies to it.
ASSUMED_INPUT_PRICE, ASSUMED_OUTPUT_PRICE = 5e-6, 25e-6
_SELF_HOSTED_PROVIDERS = ("ollama", "ollama_chat", "lemonade", "lm_studio", "hosted_vllm", "llamafile")
# For these providers, litellm's model lookup sends a request or starts a login.
_ONLINE_LOOKUP_PROVIDERS = ("huggingface", "github_copilot", "chatgpt")
_DEFAULT_CONTEXT_TOKENS = 128_000
_OLLAMA_CONTEXT_TOKENS = 32_768
# Its prompt is one command-line argument of at most 128 KiB.
_OPENCLAW_CONTEXT_TOKENS = 42_000
# Reasoning tokens count as part of the reply.
_DEFAULT_REPLY_TOKENS = 32_000


@cache
def load_litellm() -> Any:
    # Without these, importing it fetches catalogues and loads any .env file nearby.
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    return litellm


def get_provider(settings: Settings) -> str:
    return (settings.model or "").partition("/")[0]


def is_loopback(settings: Settings) -> bool:
    return bool(re.match(r"https?://(?:localhost|127\.[\d.]+|\[::1\])(?:[:/]|$)", settings.api_base or ""))


@cache
def get_model_property(model: str | None, name: str) -> Any:
    """Return the field `name` of litellm's model info, or None if it is not listed."""
    return next((info[name] for _, info in _list_entries(model) if info.get(name)), None)


def get_context_tokens(settings: Settings) -> int:
    """Return the size of the context window, which holds the prompt and the reply."""
    if settings.context_tokens:
        return settings.context_tokens
    provider, _, name = (settings.model or "").partition("/")
    if provider.startswith("ollama"):
        # Ollama lowers num_ctx to the model's own length, and silently truncates a longer prompt.
        return min(_OLLAMA_CONTEXT_TOKENS, get_context_length(name, settings.api_base) or _OLLAMA_CONTEXT_TOKENS)
    default = _OPENCLAW_CONTEXT_TOKENS if settings.model == "harness/openclaw" else _DEFAULT_CONTEXT_TOKENS
    return get_model_property(settings.model, "max_input_tokens") or default


def get_reply_tokens(settings: Settings) -> int:
    """Return the reply allowance. By default it is at most a third of the context window."""
    model_limit = get_model_property(settings.model, "max_output_tokens") or _DEFAULT_REPLY_TOKENS
    return settings.reply_tokens or min(_DEFAULT_REPLY_TOKENS, model_limit, get_context_tokens(settings) // 3)


def get_max_prompt_tokens(settings: Settings) -> int:
    """Return the context window minus the reply allowance. A prompt includes its reply's JSON schema."""
    context_tokens, reply_tokens = get_context_tokens(settings), get_reply_tokens(settings)
    if reply_tokens >= context_tokens:
        raise InputError(f"reply_tokens={reply_tokens} must be less than context_tokens={context_tokens}.")
    return context_tokens - reply_tokens


def get_listed_price(model: str | None, input_tokens: int, output_tokens: int) -> float | None:
    """Return the price in dollars, or None if `model` has no listed price."""
    for name, _ in _list_entries(model):
        with suppress(Exception):  # litellm raises plain Exception for an entry without prices.
            # A price of zero for one token is litellm's placeholder for an unknown price.
            if sum(load_litellm().cost_per_token(name, 1, 1)):
                return float(sum(load_litellm().cost_per_token(name, input_tokens, output_tokens)))
    return None


def estimate_price(settings: Settings, input_tokens: int, output_tokens: int) -> float:
    """Return the dollars to budget: the listed price, else zero if self-hosted, else the assumed price."""
    if (price := get_listed_price(settings.model, input_tokens, output_tokens)) is not None:
        return price
    provider = get_provider(settings)
    if provider in _SELF_HOSTED_PROVIDERS or (
        is_loopback(settings) and provider not in (HARNESS_PROVIDER, "litellm_proxy")
    ):
        return 0
    return get_assumed_price(input_tokens, output_tokens)


def get_assumed_price(input_tokens: int, output_tokens: int) -> float:
    return input_tokens * ASSUMED_INPUT_PRICE + output_tokens * ASSUMED_OUTPUT_PRICE


def _list_entries(model: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield litellm's entries for `model`, and then for its name without each routing prefix."""
    parts = model.split("/") if model else []
    for index, prefix in enumerate(parts):
        if prefix == HARNESS_PROVIDER or prefix in _SELF_HOSTED_PROVIDERS:
            return
        if prefix in _ONLINE_LOOKUP_PROVIDERS:
            continue
        name = "/".join(parts[index:])
        try:
            info = load_litellm().get_model_info(name)
        except Exception:  # Its class for an unlisted model differs by provider.
            continue
        yield name, info
