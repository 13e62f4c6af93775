"""The model client over HTTP: limits, parameter correction, reply parsing, the cache and the budget."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ValidationError
from sqlalchemy import update

from darwin.errors import InputError, ModelError, ModelUnavailableError, PromptTooLongError, ReplyTooLongError
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.ledger import begin_transaction, schema
from darwin.ledger.context import Context
from darwin.maintenance.retention.erasure import erase_ledger
from darwin.models import Model
from darwin.models.budget import Budget
from darwin.models.catalog import estimate_price, get_max_prompt_tokens, get_reply_tokens
from darwin.models.replies import parse_reply
from darwin.models.repository import Reservation, get_job_usage, reserve_call
from darwin.settings import Settings, load_settings
from darwin.utils.tokens import count_tokens
from support.model_server import RawResponse, make_error_response, serve_in_thread

HELLO = [{"role": "user", "content": "Hello"}]
YES = '{"answer": "yes"}'


class Answer(BaseModel):
    answer: str


@pytest.fixture
def start_model(tmp_path, model_server):
    """Return a function that starts a scripted server, and returns it with settings that point at it."""

    def start_server(script, **overrides):
        server = model_server(script)
        values = {"model": "openai/alias", "api_base": server.url, "model_attempts": 3} | overrides
        return server, Settings(home=tmp_path, **values)

    return start_server


@pytest.mark.parametrize(
    ("values", "prompt_tokens", "reply_tokens"),
    [
        ({}, 96_000, 32_000),
        ({"model": "harness/claude-code"}, 96_000, 32_000),
        ({"model": "openai/alias"}, 96_000, 32_000),
        ({"model": "gpt-4o"}, 111_616, 16_384),
        ({"model": "gpt-4"}, 5462, 2730),
        ({"model": "openrouter/anthropic/claude-sonnet-4.5"}, 168_000, 32_000),
        ({"model": "litellm_proxy/anthropic/claude-sonnet-4-5"}, 168_000, 32_000),
        ({"model": "gpt-4o", "context_tokens": 9000}, 6000, 3000),
        ({"model": "gpt-4o", "reply_tokens": 1000}, 127_000, 1000),
    ],
)
def test_token_limits(tmp_path, values, prompt_tokens, reply_tokens):
    settings = Settings(home=tmp_path, **values)
    assert get_max_prompt_tokens(settings) == prompt_tokens
    assert get_reply_tokens(settings) == reply_tokens


def test_reply_tokens_must_be_below_context_tokens(tmp_path):
    with pytest.raises(InputError, match="reply_tokens=4000 must be less than context_tokens=4000"):
        get_max_prompt_tokens(Settings(home=tmp_path, context_tokens=4000, reply_tokens=4000))


@pytest.mark.parametrize(
    ("text", "expected"), [("", 0), ("tiktoken is great!", 6), ("お誕生日おめでとう", 9), ("<|endoftext|>", 7)]
)
def test_count_tokens(text, expected):
    assert count_tokens(text) == expected


@pytest.mark.parametrize(
    "failure", [[400], [make_error_response(400, "You have reached your specified API usage limits")], ["Sure!"] * 3]
)
def test_failure_is_not_cached(start_model, failure):
    replies = iter([*failure, YES])
    server, settings = start_model(lambda request: next(replies))
    with pytest.raises(ModelError):
        Model(settings, "first").query_with_cache("greet", Answer)
    for job in ("second", "third"):
        assert Model(settings, job).query_with_cache("greet", Answer).answer == "yes"
    assert len(server.requests) == len(failure) + 1


@pytest.mark.parametrize(("age_days", "request_count"), [(0.5, 1), (2, 2)])
def test_keep_days_expires_cached_replies(start_model, age_days, request_count):
    server, settings = start_model(lambda request: YES, keep_days=1)
    Model(settings, "job").query_with_cache("greet", Answer)
    with begin_transaction(Context(settings).ledger) as connection:
        connection.execute(update(schema.answers).values(time=schema.answers.c.time - age_days * 86_400))
    erase_ledger(Context(settings), RetentionPolicy(Context(settings)))
    stored = b"".join(file.read_bytes() for file in settings.home.glob("ledger.sqlite*"))
    assert (b'"answer":"yes"' in stored) == (request_count == 1)
    Model(settings, "job").query_with_cache("greet", Answer)
    assert len(server.requests) == request_count


def test_rejected_parameters_are_corrected_once(start_model):
    def get_reply(request):
        if "max_tokens" in request:
            return make_error_response(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return make_error_response(400, "Unsupported value: 'temperature' does not support 0.4 with this model.")
        return "Hi"

    server, settings = start_model(get_reply)
    model = Model(settings, "job")
    assert [model.complete(HELLO).content for _ in range(2)] == ["Hi", "Hi"]
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 32_000, 32_000, 32_000]


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: {}. This model supports at most 8192 completion tokens.",
        "This model's maximum context length is 8192 tokens. However, you requested {} in the completion.",
    ],
)
def test_reply_allowance_shrinks_to_the_servers_limit(start_model, message):
    def get_reply(request):
        return make_error_response(400, message.format(request["max_tokens"])) if request["max_tokens"] > 8192 else "Hi"

    server, settings = start_model(get_reply)
    assert Model(settings, "job").complete(HELLO).content == "Hi"
    assert server.requests[-1]["max_tokens"] == 8000


@pytest.mark.parametrize(
    "content",
    [
        f"Here it is:\n```json\n{YES}\n```\nAnything {{else}}?",
        f'Perhaps {{"answer": "no"}} or {{"answer\n</think>\n{YES}',
        f'{YES}\nThat fits {{"type": "object"}}.',
    ],
)
def test_json_is_found_among_prose_and_reasoning(start_model, content):
    server, settings = start_model(lambda request: content)
    assert Model(settings, "job").query("greet", Answer).answer == "yes"
    assert len(server.requests) == 1


@given(st.lists(st.sampled_from(["</think>", "```", "{", "}", '"', "\n", YES]) | st.text()).map("".join))
def test_parse_reply_preserves_any_string(answer):
    assert parse_reply(f"Result:\n```json\n{json.dumps({'answer': answer})}\n```", Answer).answer == answer


@pytest.mark.parametrize(
    "content", ["", f'{{"items": [{YES}, ', f"{YES}</think>I cannot tell.", pytest.param('{"a":' * 100_000, id="deep")]
)
def test_parse_reply_rejects_fragments(content):
    with pytest.raises(ValidationError):
        parse_reply(content, Answer)


def test_oversized_prompt_is_not_sent(start_model):
    server, settings = start_model(lambda request: "Hi", context_tokens=3000)
    with pytest.raises(PromptTooLongError, match="2,000"):
        Model(settings, "job").complete([{"role": "user", "content": "word " * 2100}])
    assert server.requests == []


@pytest.mark.parametrize(
    ("reply", "error_class"),
    [
        (make_error_response(400, "This model's maximum context length is 8192 tokens."), PromptTooLongError),
        (make_error_response(400, "Too many", code="context_length_exceeded"), PromptTooLongError),
        (413, PromptTooLongError),
        ({"content": '{"answer": "y', "finish_reason": "length", "tokens": 32_000}, ReplyTooLongError),
    ],
)
def test_length_errors_are_not_retried(start_model, reply, error_class):
    server, settings = start_model(lambda request: reply)
    model = Model(settings, "job")
    with pytest.raises(error_class):
        model.query("greet", Answer)
    assert len(server.requests) == 1
    assert not model.is_unavailable


@pytest.mark.parametrize("options", [{"response_format": int}, {"timeout": 1}, {"stop": [object()]}])
def test_programming_error_is_not_retried(start_model, options):
    _, settings = start_model(lambda request: "Hi")
    with pytest.raises(ModelError):
        Model(settings, "job").complete(HELLO, **options)
    assert Budget(settings, "job").spent.calls == 1


@pytest.mark.parametrize("body", [b"{}", b"null", b"<html>", b'{"choices": []}'])
def test_invalid_response_body_is_retried(start_model, body):
    replies = iter([RawResponse(body=body), "Hi"])
    _, settings = start_model(lambda request: next(replies))
    assert Model(settings, "job").complete(HELLO).content == "Hi"


def test_slow_response_body_does_not_outlast_model_timeout(tmp_path):
    is_finished = threading.Event()

    class SlowHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n")
            for _ in range(300):
                if not is_finished.wait(0.1):
                    self.wfile.write(b" ")
            is_finished.set()

    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), SlowHandler)) as server:
        url = f"http://127.0.0.1:{server.server_port}/v1"
        settings = Settings(home=tmp_path, model="openai/alias", api_base=url, model_timeout=1, model_attempts=1)
        with pytest.raises(ModelUnavailableError, match="model_timeout=1 "):
            Model(settings, "job").complete(HELLO)
        assert not is_finished.is_set()
        is_finished.set()


@pytest.mark.parametrize(("max_calls", "share", "expected"), [(5, 0.5, 2), (1, 0.5, 1), (0, 0.5, 0)])
def test_budget_share_leaves_the_rest_to_other_clients(start_model, max_calls, share, expected):
    server, settings = start_model(lambda request: "Hi", max_calls=max_calls)
    for model, request_count in [(Model(settings, "job", share), expected), (Model(settings, "job"), max_calls)]:
        with pytest.raises(ModelUnavailableError, match="DARWIN_MAX_CALLS"):
            for _ in range(10):
                model.complete(HELLO)
        assert len(server.requests) == request_count


def test_concurrent_large_prompts_wait_for_calls_in_flight(start_model):
    _, settings = start_model(lambda request: time.sleep(0.3) or "Hi", model="openai/gpt-4o")
    messages = [{"role": "user", "content": "a 1 " * 25_000}]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: Model(settings, "job").complete(messages), range(16)))
    spent = get_job_usage(Context(settings).ledger, "job")
    assert spent.calls == 16
    assert spent.tokens == 1600
    assert spent.output_tokens == 160


def test_abandoned_reservation_expires_and_stays_charged(tmp_path):
    settings = Settings(home=tmp_path, max_tokens=1000)
    budget = Budget(settings, "job")
    reserve_call(Context(settings).ledger, "job", Reservation("crashed", 900, 0, 0.3), budget.limits, False)
    with pytest.raises(ModelUnavailableError, match="900 used, 200 required"):
        budget.reserve("next", 200)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.0495),
        ("litellm_proxy/anthropic/claude-sonnet-4-5", 0.045),
        ("openai/responses/gpt-5", 0.0225),
        ("ft:gpt-4o-2024-08-06:org::id", 0.0525),
        ("dashscope/qwen3-max", 0.018),
        ("openai/unlisted", 0.075),
        ("harness/codex", 0.075),
        ("hosted_vllm/gpt-4o", 0),
    ],
)
def test_price_estimate(tmp_path, model, expected):
    assert estimate_price(Settings(home=tmp_path, model=model), 10_000, 1000) == pytest.approx(expected)


def test_empty_variable_unsets_the_model_but_no_restriction(tmp_path, monkeypatch):
    (tmp_path / "darwin.toml").write_text('model = "gpt-4o"\nexclude = ["payroll"]\nmax_dollars = 1')
    monkeypatch.setenv("DARWIN_HOME", str(tmp_path))
    for name in ("MODEL", "EXCLUDE", "MAX_DOLLARS"):
        monkeypatch.setenv(f"DARWIN_{name}", "")
    settings = load_settings()
    assert settings.model is None
    assert settings.exclude == ["payroll"]
    assert settings.max_dollars == 1


@pytest.mark.parametrize("name", ["review_share", "quiet_sample"])
def test_removed_setting_is_named(tmp_path, monkeypatch, name):
    (tmp_path / "darwin.toml").write_text(f"{name} = 0")
    monkeypatch.setenv("DARWIN_HOME", str(tmp_path))
    with pytest.raises(InputError, match=f"^Delete {name} from .*darwin.toml: [^\n]*$"):
        load_settings()
