"""Classifies failed model requests, and computes the delay before a retry."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from tenacity import RetryCallState, wait_random_exponential

from darwin.errors import ModelError

MAX_RETRY_DELAY = 120
_MIN_REPLY_TOKENS = 1000
# A missing key, exhausted credit and an unknown model, which come with a status of 400, 429 or 500.
_PERMANENT_MESSAGES = (
    "llm provider not provided",
    "missing credentials",
    "missing gemini api key",
    "api key expired",
    "api key not valid",
    "credit balance",
    "insufficient_quota",
    "api usage limits",
    "model identifier is invalid",
    # A harness that is not installed, not logged in, or over its subscription's limit.
    "` cannot be run",
    "please run /login",
    "401 unauthorized",
    "hit your usage limit",
    "hit your limit",
)
_CONTEXT_OVERFLOW = re.compile(
    r"ContextWindowExceeded|context_length_exceeded|(?:prompt|input) is too long|maximum context length"
    r"|exceeds? the (?:model's )?context|model's context window|context overflow|request_too_large",
    re.IGNORECASE,
)
_compute_backoff = wait_random_exponential(multiplier=0.25, max=8)


class TransientModelError(Exception):
    """A failure that a retry may not repeat."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class TruncatedReplyError(TransientModelError):
    """The reply ended early, below the reply allowance."""


class RejectedParameterError(Exception):
    """The provider rejected a request parameter. `parameters` is the corrected set to retry with."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.parameters = parameters


def correct_parameters(parameters: dict[str, Any], error: Exception, prompt_tokens: int) -> dict[str, Any] | None:
    """Return `parameters` without what `error` objects to, or None if it objects to none of them.

    litellm adapts parameters only for the model names that it knows, so not for an alias.
    """
    text, corrected = str(error).lower(), dict(parameters)
    limit_name = "max_tokens" if "max_tokens" in parameters else "max_completion_tokens"
    reply_tokens = parameters[limit_name]
    can_halve = reply_tokens >= 2 * _MIN_REPLY_TOKENS
    if is_context_overflow(error, None):
        # Some servers count the allowance against the window. A prompt larger than the allowance is split instead.
        if not (can_halve and str(reply_tokens) in text and prompt_tokens < reply_tokens):
            return None
        corrected[limit_name] //= 2
    elif "temperature" in parameters and "temperature" in text:
        del corrected["temperature"]
    elif "response_format" in parameters and re.search("schema|response_format", text):
        del corrected["response_format"]  # The prompt has the schema too, and the client validates the reply.
    elif limit_name == "max_tokens" and re.search(
        r"max_tokens.*(?:not supported|unsupported)|unsupported.*max_tokens", text
    ):
        corrected["max_completion_tokens"] = corrected.pop("max_tokens")
    elif can_halve and re.search(r"max_?(?:completion_|output_?|new_)?tokens", text):
        corrected[limit_name] //= 2
    else:
        return None
    return corrected


def is_permanent_error(error: Exception, status: int | None) -> bool:
    """Return whether every other request would fail too. A 403 can also be a moderation result for this one."""
    text = f"{error} {getattr(error, 'body', '')}".lower()
    is_denied = status in (401, 402, 403, 404) and "flagged" not in text
    return is_denied or any(message in text for message in _PERMANENT_MESSAGES)


def is_context_overflow(error: Exception, status: int | None) -> bool:
    details = f"{error} {getattr(error, 'body', '')} {getattr(error, 'code', '')}"
    return status == 413 or bool(_CONTEXT_OVERFLOW.search(details))


def is_reply_overflow(error: Exception) -> bool:
    """Return whether a harness stopped at the output or cost limit that it was given for this one reply."""
    return bool(re.search("output token maximum|Reached maximum budget", str(error)))


def is_retryable(error: Exception, status: int | None) -> bool:
    if status is None:  # ModelError is a harness's failed run. Any other class is a programming error.
        return isinstance(error, ModelError | TransientModelError)
    return not 400 <= status < 500 or status in (408, 409, 429)


def unwrap_type_error(error: Exception) -> Exception:
    """Return the TypeError that litellm reported as HTTP 500, or `error` if it has no such cause."""
    cause = error.__context__ if getattr(error, "status_code", None) == 500 else None
    while cause and not isinstance(cause, TypeError):
        cause = cause.__context__
    return cause if isinstance(cause, TypeError) else error


def get_retry_delay(attempt: RetryCallState) -> float:
    error = attempt.outcome and attempt.outcome.exception()
    return (error.retry_after if isinstance(error, TransientModelError) else 0) + _compute_backoff(attempt)


def parse_retry_after(error: Exception) -> float:
    """Return the Retry-After header in seconds. The header holds either seconds or a date."""
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
    value = headers.get("retry-after", "0")
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
