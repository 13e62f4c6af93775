"""litellm over HTTP to a scripted model: failures and budgets."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from darwin.errors import ModelError, ModelUnavailableError
from darwin.models import create_model_client
from darwin.models.budget import Budget
from darwin.orchestration.server import find_free_port

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.mark.parametrize(
    ("reply", "message", "request_count"),
    [("Sure! Here you go", "3 malformed replies", 3), (503, "no answer in 3 attempts", 3), (401, "refused", 1)],
)
def test_model_failure_leaves_conversations_unread(machine, model_server, reply, message, request_count):
    machine.write_corrected_transcripts()
    server = model_server(lambda request: reply)
    machine.use_model(server.url)
    [unread] = machine.run_harvest().analysis.unread
    assert message in unread.reason
    assert len(unread.paths) == 4
    assert len(server.requests) == request_count


def test_connection_error_names_the_model(machine):
    machine.use_model(f"http://127.0.0.1:{find_free_port()}/v1")
    with pytest.raises(ModelUnavailableError, match=r"openai/scripted at http://127\.0\.0\.1.*DARWIN_API_BASE"):
        create_model_client(machine.settings, "job").complete(HELLO)


def test_transient_error_is_retried(machine, model_server):
    replies = iter([429, "Hi"])
    machine.use_model(model_server(lambda request: next(replies)).url)
    assert create_model_client(machine.settings, "job").complete(HELLO).content == "Hi"


@pytest.mark.parametrize(("budget", "request_count"), [({"max_calls": 20}, 20), ({"max_tokens": 100}, 0)])
def test_budget_holds_under_concurrency(machine, model_server, budget, request_count):
    server = model_server(lambda request: "Hi")
    machine.use_model(server.url, **budget)

    def send_request(_):
        with suppress(ModelError):
            create_model_client(machine.settings, "job").complete(HELLO)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send_request, range(40)))
    assert len(server.requests) == request_count


def test_max_dollars_is_never_exceeded(machine, model_server):
    server = model_server(lambda request: "Hi")
    machine.use_model(server.url, model="openai/gpt-4o", max_dollars=0.05)
    with pytest.raises(ModelUnavailableError, match=r"\$0.05"):
        for _ in range(200):
            create_model_client(machine.settings, "job").complete(HELLO)
    assert server.requests
    assert 0 < Budget(machine.settings, "job").spent.dollars <= 0.05
