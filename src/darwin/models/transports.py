"""Sends one request: over HTTP through litellm, or to a harness's command line."""

import os
import tempfile
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from darwin.errors import ModelUnavailableError
from darwin.harnesses import load_harnesses
from darwin.harnesses.headless import HeadlessHarness, TurnLimits, run_headless_turn
from darwin.models.catalog import get_context_tokens, get_provider, is_loopback, load_litellm
from darwin.models.failures import TransientModelError, unwrap_type_error
from darwin.settings import Settings
from darwin.utils.processes import MAX_OUTPUT_BYTES

type Messages = list[dict[str, Any]]


class Completion(NamedTuple):
    message: Any
    """litellm's Message."""
    finish_reason: str
    tokens: int
    """Input and output together. Zero if the provider did not report them."""
    output_tokens: int
    dollars: float
    """Zero if the cost is not known."""
    error: str = ""
    """Why a harness's turn failed. The turn may still have a cost."""


def send_http_request(settings: Settings, messages: Messages, parameters: dict[str, Any]) -> Completion:
    """Raise TimeoutError after `model_timeout` seconds in total, and otherwise litellm's exceptions."""
    # Ollama silently truncates a prompt to its own small default context.
    context = {"num_ctx": get_context_tokens(settings)} if get_provider(settings).startswith("ollama") else {}
    litellm = load_litellm()
    future: Future[Any] = Future()

    def post_request() -> None:
        try:
            response = litellm.completion(
                settings.model,
                messages,
                api_base=settings.api_base,
                api_key=_get_api_key(settings),
                timeout=settings.model_timeout,
                max_retries=0,  # litellm's retries would bypass the budget.
                drop_params=True,
                **parameters | context,
            )
            future.set_result(response)
        except Exception as error:
            future.set_exception(unwrap_type_error(error))

    # An HTTP timeout applies to each read, so it never fires while a server keeps sending bytes.
    threading.Thread(target=post_request, daemon=True).start()
    if not wait([future], settings.model_timeout).done:
        raise _build_timeout_error(settings.model_timeout)
    response = future.result()
    if not response.choices:
        raise TransientModelError("The response has no choices")
    choice, usage = response.choices[0], response.usage
    dollars = response._hidden_params.get("response_cost") or 0
    return Completion(choice.message, choice.finish_reason, usage.total_tokens, usage.completion_tokens, dollars)


def _build_timeout_error(timeout: float) -> TimeoutError:
    return TimeoutError(f"No complete reply within model_timeout={timeout:g} seconds")


def _get_api_key(settings: Settings) -> str | None:
    if settings.api_key:
        return settings.api_key.get_secret_value()
    # A local server needs no key, but the OpenAI client refuses to call without one.
    return "none" if is_loopback(settings) and "OPENAI_API_KEY" not in os.environ else None


def list_headless_harnesses() -> dict[str, HeadlessHarness]:
    return {harness.name: harness for harness in load_harnesses().values() if isinstance(harness, HeadlessHarness)}


def get_headless_harness(name: str) -> HeadlessHarness:
    supported = list_headless_harnesses()
    if name not in supported:
        raise ModelUnavailableError(f"No harness {name!r} can serve as a model. These can: {', '.join(supported)}.")
    return supported[name]


def send_harness_request(
    harness: HeadlessHarness, messages: Messages, timeout: float, limits: TurnLimits
) -> Completion:
    """Run one turn in an empty directory, without tools."""
    prompt = "\n\n".join(message["content"] for message in messages)
    with tempfile.TemporaryDirectory() as scratch:
        (workspace := Path(scratch, "empty")).mkdir()
        turn = run_headless_turn(harness, prompt, workspace, timeout, tools=False, limits=limits)
    if turn.timed_out:
        raise _build_timeout_error(timeout)
    replies = [event for event in turn.conversation.events if (event.kind, event.speaker) == ("message", "agent")]
    message = load_litellm().Message(content=replies[-1].excerpt(MAX_OUTPUT_BYTES) if replies else "")
    return Completion(message, "stop", turn.tokens, turn.output_tokens, turn.dollars, turn.error)
