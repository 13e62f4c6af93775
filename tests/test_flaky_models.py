"""Transient model errors delay a flow without changing its results."""

import json
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from functools import partial

import pytest

from darwin.changes.repository.skills import set_mark
from darwin.errors import ModelError, ModelUnavailableError
from darwin.models import create_model_client
from darwin.models.budget import Budget
from darwin.utils.records import Record
from support import briefing_skill
from support.model_server import RawResponse, make_error_response
from support.release_notes import make_release_notes_script
from support.scratch_home import Machine
from support.services import wait_until

HELLO = [{"role": "user", "content": "Hello"}]
TIMEOUT = 1.5


class Answer(Record):
    answer: str


def make_flaky_script(script, error_rate, error_counts):
    generator, lock = random.Random(9), threading.Lock()

    def get_reply(request):
        with lock:
            error = generator.random() < error_rate and generator.choice(
                ["429", "500", "timeout", "cut body", "cut reply"]
            )
            error_counts[error] += 1
        if error == "timeout":
            time.sleep(TIMEOUT + 0.5)
        if error == "cut reply":
            return (
                '{"lessons": [{"ids": '
                if "response_format" in request
                else {"content": "Ver", "finish_reason": "length"}
            )
        responses = {
            "429": make_error_response(429, "Slow down", {"Retry-After": "1"}),
            "cut body": RawResponse(body=b'{"id": "x", "choi'),
        }
        return responses.get(error, 500) if error else script(request)

    return get_reply


def get_scripted_reply(request):
    schema = str(request.get("response_format"))
    if "SkillDraft" not in schema and ("edits" in schema or "briefing" in json.dumps(request)):
        return briefing_skill.make_optimizer_script(briefing_skill.GOOD_EDITS)(request)
    return make_release_notes_script()(request)


def run_all_flows(root, model_server, error_rate):
    machine, error_counts = Machine(root), Counter()
    machine.write_corrected_transcripts(6)
    machine.use_model(
        model_server(make_flaky_script(get_scripted_reply, error_rate, error_counts)).url,
        model_attempts=10,
        model_timeout=TIMEOUT,
        workers=8,
    )
    result = machine.run_harvest()
    built = machine.approve_proposal(result.proposals[0])
    set_mark(machine.context, [path := briefing_skill.install_briefing_skill(machine, use_count=6)], "adopted")
    optimized = machine.optimize_skill("briefing")
    notices = [*result.analysis.notices, *result.analysis.unread]
    trials = [outcome.verdict.trial.model_dump(exclude={"cost"}) for outcome in (built, optimized)]
    return error_counts, (
        notices,
        built.outcome,
        built.path.read_text(),
        optimized.outcome,
        path.read_text(),
        trials,
    )


def test_transient_errors_do_not_change_results(tmp_path, model_server):
    _, clean = run_all_flows(tmp_path / "clean", model_server, 0)
    error_counts, flaky = run_all_flows(tmp_path / "flaky", model_server, 0.3)
    assert flaky == clean
    assert clean[0] == []
    assert clean[1] == "proven"
    assert clean[3] == "proven"
    assert len(error_counts) == 6


def test_retry_after_is_respected(machine, model_server):
    times = []

    def get_reply(request):
        times.append(time.monotonic())
        return "Hi" if times[1:] else make_error_response(429, "Slow down", {"Retry-After": "1"})

    machine.use_model(model_server(get_reply).url)
    assert create_model_client(machine.settings, "job").complete(HELLO).content == "Hi"
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    "reply",
    [
        make_error_response(401, "Incorrect API key provided"),
        make_error_response(402, "Insufficient credits"),
        make_error_response(400, "Your credit balance is too low"),
        make_error_response(
            429, "You exceeded your current quota", type="insufficient_quota", code="insufficient_quota"
        ),
        make_error_response(429, "Come back tomorrow", {"Retry-After": "86400"}),
    ],
)
def test_permanent_error_is_not_retried_or_cached(machine, model_server, reply):
    server = model_server(lambda request: reply)
    machine.use_model(server.url, model_attempts=10)
    model = create_model_client(machine.settings, "job")
    for _ in range(2):
        with pytest.raises(ModelUnavailableError):
            model.query_with_cache("greet", Answer)
    assert len(server.requests) == 1
    server.script = lambda request: '{"answer": "yes"}'
    assert create_model_client(machine.settings, "job").query_with_cache("greet", Answer).answer == "yes"


def test_moderation_error_fails_one_request(machine, model_server):
    replies = iter([make_error_response(403, "Your input was flagged"), "Hi"])
    machine.use_model(model_server(lambda request: next(replies)).url)
    model = create_model_client(machine.settings, "job")
    with pytest.raises(ModelError):
        model.complete(HELLO)
    assert model.complete(HELLO).content == "Hi"


def test_rejected_schema_is_omitted(machine, model_server):
    refused = make_error_response(400, "Invalid schema for response_format")
    machine.use_model(
        model_server(lambda request: refused if "response_format" in request else '{"answer": "yes"}').url
    )
    assert create_model_client(machine.settings, "job").query("greet", Answer).answer == "yes"


def test_failures_count_only_toward_explicit_max_calls(machine, model_server):
    server = model_server(lambda request: 400)
    machine.use_model(server.url)
    for settings, request_count in [
        (machine.settings, 201),
        (machine.settings.model_copy(update={"max_calls": 5}), 206),
    ]:
        model = create_model_client(settings, f"job {request_count}")
        for _ in range(201):
            with pytest.raises(ModelError):
                model.complete(HELLO)
        assert len(server.requests) == request_count


def test_sigint_interrupts_pending_request(machine, model_server):
    briefing_skill.install_briefing_skill(machine, use_count=6)
    is_finished = threading.Event()
    machine.use_model((server := model_server(lambda request: is_finished.wait() and "Late")).url)
    command = [machine.command, "trial", "briefing", "--skills", machine.project]
    # A shell's background job ignores Ctrl-C, and its children inherit that.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, env=machine.environment, stderr=subprocess.PIPE, preexec_fn=restore_sigint)
    try:
        wait_until(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(b"again to resume.\n")
        assert process.returncode == 130
    finally:
        is_finished.set()


def test_missing_harness_is_not_retried(machine, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.root))
    settings = machine.settings.model_copy(update={"model": "harness/claude-code"})
    with pytest.raises(ModelUnavailableError, match="cannot be run"):
        create_model_client(settings, "job").complete(HELLO)
    assert Budget(settings, "job").spent.calls == 1
