"""The model client, with a hard budget, retries, validated replies and a reply cache; and local embeddings."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, stop_after_delay

from darwin.errors import ModelError, ModelUnavailableError, PromptTooLongError, ReplyTooLongError
from darwin.harnesses.headless import TurnLimits
from darwin.ledger import open_ledger
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.models.budget import Budget
from darwin.models.catalog import (
    HARNESS_PROVIDER,
    estimate_price,
    get_listed_price,
    get_max_prompt_tokens,
    get_reply_tokens,
    is_loopback,
    load_litellm,
)
from darwin.models.failures import (
    MAX_RETRY_DELAY,
    RejectedParameterError,
    TransientModelError,
    TruncatedReplyError,
    correct_parameters,
    get_retry_delay,
    is_context_overflow,
    is_permanent_error,
    is_reply_overflow,
    is_retryable,
    parse_retry_after,
)
from darwin.models.replies import is_truncated, parse_reply
from darwin.models.transports import Messages, get_headless_harness, send_harness_request, send_http_request
from darwin.prompts import render_prompt
from darwin.settings import Settings, format_validation_error
from darwin.transcripts.events import OWN_RUN_MARKER
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact
from darwin.utils.text import format_line
from darwin.utils.tokens import count_tokens

__all__ = [
    "DryRunModel",
    "Model",
    "budget",
    "build_list_field",
    "catalog",
    "create_model_client",
    "detection",
    "embedding_cache",
    "embeddings",
    "failures",
    "ollama",
    "replies",
    "repository",
    "similarity",
    "transports",
]

_PARSE_ATTEMPTS = 3
# Other tokenizers give up to about 1.6 times the cl100k count.
_TOKENIZER_MARGIN = 2
_MIN_BUDGETED_REPLY_TOKENS = 4000
_HARNESS_SYSTEM_PROMPT_TOKENS = 12_000


def build_list_field(max_items: int) -> Any:
    """Return a list field with `maxItems`, which stops a weak model from looping. A longer list is accepted."""
    return Field(json_schema_extra={"maxItems": max_items})


@dataclass
class Model:
    """The configured model. All clients with the same `job` share one budget."""

    settings: Settings
    job: str
    budget_share: float = 1.0
    """This client stops when the job has used this fraction of max_calls, max_tokens or max_dollars."""
    _unavailable_reason: str = field(default="", init=False)
    _rejected_parameters: set[str] = field(default_factory=set, init=False)

    @property
    def is_unavailable(self) -> bool:
        return bool(self._unavailable_reason)

    def query[Reply: BaseModel](self, prompt: str, schema: type[Reply], **values: object) -> Reply:
        """Render the template `prompt` with `values`, and return the reply, validated against `schema`."""
        text = render_prompt(self.settings.home, prompt, **values)
        question = f"{text}\n\nThe reply must fit this JSON schema: {json.dumps(schema.model_json_schema())}"
        messages: Messages = [{"role": "user", "content": question}]
        for _ in range(_PARSE_ATTEMPTS):
            try:
                return parse_reply(self.complete(messages, response_format=schema).content or "", schema)
            except ValidationError as error:
                problem = format_validation_error(error)
                messages = [{"role": "user", "content": f"{question}\n\nYour last reply did not fit: {problem}"}]
        raise ModelError(f"The model {self.settings.model} gave {_PARSE_ATTEMPTS} malformed replies ({problem}).")

    def query_with_cache[Reply: BaseModel](
        self, prompt: str, schema: type[Reply], sample_index: int = 0, /, **values: object
    ) -> Reply:
        """Like `query`, with the reply cached for each `sample_index`. A failure is never cached."""
        ledger, text = open_ledger(self.settings), render_prompt(self.settings.home, prompt, **values)
        key = compute_short_id(self.settings.model, text + " " * sample_index)
        with suppress(KeyError, ValidationError):  # A cached reply may predate a change of the schema.
            return schema.model_validate_json(read_cache(ledger, [key])[key])
        reply = self.query(prompt, schema, **values)
        write_cache(ledger, [CacheEntry(key, "", reply.model_dump_json())])
        return reply

    def complete(self, messages: Messages, **options: Any) -> Any:
        """Return the reply as litellm's Message. `options` are passed to `litellm.completion`."""
        settings, messages = self.settings, _mark_messages(messages)
        prompt_tokens, max_prompt_tokens = _count_message_tokens(messages), get_max_prompt_tokens(settings)
        if prompt_tokens > max_prompt_tokens:
            raise PromptTooLongError(
                f"The prompt has {prompt_tokens:,} tokens, and the limit for {settings.model} is"
                f" {max_prompt_tokens:,}. If its context window is larger, set DARWIN_CONTEXT_TOKENS."
            )
        parameters = self._get_default_parameters() | options
        while True:
            try:
                return self._send_with_retries(messages, parameters, prompt_tokens)
            except RejectedParameterError as error:
                self._rejected_parameters |= parameters.keys() - error.parameters.keys()
                parameters = error.parameters

    def _get_default_parameters(self) -> dict[str, Any]:
        settings, rejected = self.settings, self._rejected_parameters
        limit_name = "max_completion_tokens" if "max_tokens" in rejected else "max_tokens"
        parameters: dict[str, Any] = {limit_name: self._get_affordable_reply_tokens()}
        # Local servers default to 1, at which small models lose coherence.
        temperature = 0.4 if settings.temperature is None and is_loopback(settings) else settings.temperature
        if temperature is not None and "temperature" not in rejected:
            parameters["temperature"] = temperature
        return parameters

    def _get_affordable_reply_tokens(self) -> int:
        """Halve the default reply allowance while it alone would reserve over half of a small budget."""
        settings, tokens = self.settings, get_reply_tokens(self.settings)
        while not settings.reply_tokens and tokens >= 2 * _MIN_BUDGETED_REPLY_TOKENS:
            if 2 * tokens <= settings.max_tokens and 2 * estimate_price(settings, 0, tokens) <= settings.max_dollars:
                break
            tokens //= 2
        return tokens

    def _send_with_retries(self, messages: Messages, parameters: dict[str, Any], prompt_tokens: int) -> Any:
        # A server that hangs must not cost a timeout for each attempt.
        max_seconds = 5 * max(self.settings.model_timeout, MAX_RETRY_DELAY)
        stop = stop_after_attempt(self.settings.model_attempts) | stop_after_delay(max_seconds)
        retrying = Retrying(
            retry=retry_if_exception_type(TransientModelError), stop=stop, wait=get_retry_delay, reraise=True
        )
        try:
            return retrying(self._send_request, messages, parameters, prompt_tokens)
        except TruncatedReplyError as error:
            raise ModelError(str(error)) from None
        except TransientModelError as error:
            attempt_count = retrying.statistics["attempt_number"]
            raise self._mark_unavailable(f"gave no answer in {attempt_count} attempts: {error}") from None

    def _send_request(self, messages: Messages, parameters: dict[str, Any], prompt_tokens: int) -> Any:
        if self._unavailable_reason:
            raise ModelUnavailableError(self._unavailable_reason)
        settings, budget = self.settings, Budget(self.settings, self.job, self.budget_share)
        provider, _, name = str(settings.model).partition("/")
        harness = get_headless_harness(name) if provider == HARNESS_PROVIDER else None
        if harness and "tools" in parameters:
            raise ModelUnavailableError(f"As a model, {name} has its tools off. To test calls: DARWIN_RUNNER={name}.")
        load_litellm()  # The import takes seconds, which must not count against the reservation's timeout.
        input_tokens = _TOKENIZER_MARGIN * (prompt_tokens + count_tokens(str(parameters)))
        input_tokens += _HARNESS_SYSTEM_PROMPT_TOKENS if harness else 0
        reply_tokens = parameters.get("max_tokens") or parameters["max_completion_tokens"]
        max_price = estimate_price(settings, input_tokens, reply_tokens)
        call_id = budget.reserve(str(settings.model), input_tokens + reply_tokens, max_price, settings.model_timeout)
        try:
            if harness:
                limits = TurnLimits(max_price, reply_tokens)
                completion = send_harness_request(harness, messages, settings.model_timeout, limits)
            else:
                completion = send_http_request(settings, messages, parameters)
        except Exception as error:  # litellm passes on each provider's own exception classes too.
            status = 408 if isinstance(error, TimeoutError) else getattr(error, "status_code", None)
            # A rejected request is not billed. One that timed out may be.
            budget.fail(call_id, is_billed=status == 408)
            raise self._classify_error(error, status, parameters, prompt_tokens) from None
        message, finish_reason, tokens, output_tokens, dollars, harness_error = completion
        if not tokens and not harness_error:
            output_tokens = _count_message_tokens([message.model_dump()])
            tokens = prompt_tokens + output_tokens
        dollars = dollars or estimate_price(settings, tokens - output_tokens, output_tokens)
        budget.settle(call_id, tokens, dollars, output_tokens)
        if harness_error:
            budget.fail(call_id, is_billed=True)
            raise self._classify_error(ModelError(harness_error), None, parameters, prompt_tokens)
        if finish_reason == "length" and (output_tokens >= reply_tokens * 0.9 or not completion.tokens):
            raise ReplyTooLongError(f"The model's reply was cut off at {reply_tokens} tokens. See DARWIN_REPLY_TOKENS.")
        if finish_reason == "length" or is_truncated(message, "response_format" in parameters):
            budget.fail(call_id, is_billed=True)
            raise TruncatedReplyError("The model's reply was cut off.")
        return message

    def _classify_error(
        self, error: Exception, status: int | None, parameters: dict[str, Any], prompt_tokens: int
    ) -> Exception:
        reason = format_line(redact(str(error)), 400)
        rejection = f"The model {self.settings.model} could not take the request: {reason}"
        if is_permanent_error(error, status):
            return self._mark_unavailable(f"refused the request: {reason}")
        if status in (400, 422) and (corrected := correct_parameters(parameters, error, prompt_tokens)):
            return RejectedParameterError(corrected)
        if isinstance(error, PromptTooLongError) or (status != 429 and is_context_overflow(error, status)):
            return PromptTooLongError(rejection)
        if is_reply_overflow(error):
            return ReplyTooLongError(rejection)
        if not is_retryable(error, status):
            return ModelError(rejection)
        if (delay := parse_retry_after(error)) > MAX_RETRY_DELAY:
            return self._mark_unavailable(f"asks for a wait of {delay:.0f} seconds: {reason}")
        return TransientModelError(reason, delay)

    def _mark_unavailable(self, reason: str) -> ModelUnavailableError:
        location = f" at {redact(self.settings.api_base)}" if self.settings.api_base else ""
        advice = "Check DARWIN_MODEL, DARWIN_API_BASE and the key."
        self._unavailable_reason = f"The model {self.settings.model}{location} {reason.rstrip('.')}. {advice}"
        return ModelUnavailableError(self._unavailable_reason)


@dataclass
class DryRunModel(Model):
    """Replaces the model in a dry run. It records each request, and sends none."""

    requests: list[Messages] = field(default_factory=list)

    def complete(self, messages: Messages, **options: Any) -> Any:
        if len(self.requests) < self.settings.max_calls:
            self.requests.append(_mark_messages(messages))
        raise ModelUnavailableError("This is a dry run.")

    @property
    def tokens(self) -> int:
        return sum(map(_count_message_tokens, self.requests))

    @property
    def dollars(self) -> float | None:
        """The listed price of the prompts alone, or None if the model has no listed price."""
        return get_listed_price(self.settings.model, self.tokens, 0)


def _mark_messages(messages: Messages) -> Messages:
    return [
        message | {"content": f"{OWN_RUN_MARKER}\n{message['content']}"} if message["role"] == "user" else message
        for message in messages
    ]


def _count_message_tokens(messages: Messages) -> int:
    return sum(count_tokens(str(message.get(key) or "")) for message in messages for key in ("content", "tool_calls"))


def create_model_client(settings: Settings, job: str) -> Model | None:
    """Return None until the owner names a model. A key in the environment is not consent."""
    return Model(settings, job) if settings.model else None
