"""A scripted model behind the OpenAI API, on loopback."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from darwin.evaluation.scoring import COMPLETION_QUESTION


class RawResponse(NamedTuple):
    status: int = 200
    body: bytes = b"{}"
    headers: dict = {}


class ModelServer(ThreadingHTTPServer):
    """`script` takes a request, and returns the reply's text, a message as a dict, an HTTP status, or a `Raw`."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        # A trial asks whether each run did its task. These requests bypass `script`, and are recorded separately.
        self.judge_completion = lambda prompt: "yes"
        self.completion_prompts = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = str(request["messages"][-1]["content"]) if "messages" in request else ""  # A webhook has none.
        if COMPLETION_QUESTION in prompt:
            self.server.completion_prompts.append(prompt)
            reply = json.dumps({"answer": self.server.judge_completion(prompt)})
        else:
            self.server.requests.append(request)
            reply = self.server.script(request)
        if isinstance(reply, int):
            reply = make_error_response(reply, f"scripted {reply}")
        elif not isinstance(reply, RawResponse):
            message = {"role": "assistant"} | ({"content": reply} if isinstance(reply, str) else reply)
            choice = {"index": 0, "finish_reason": message.pop("finish_reason", "stop"), "message": message}
            output_tokens = message.pop("tokens", 10)
            usage = {"prompt_tokens": 90, "completion_tokens": output_tokens, "total_tokens": 90 + output_tokens}
            body = {"id": "x", "object": "chat.completion", "model": "scripted", "choices": [choice], "usage": usage}
            reply = RawResponse(body=json.dumps(body).encode())
        headers = {"Content-Type": "application/json", "Content-Length": str(len(reply.body))} | reply.headers
        with suppress(ConnectionError):  # The client may have timed out.
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, *arguments):
        pass


def make_error_response(status, message, headers=None, **fields):
    return RawResponse(status, json.dumps({"error": {"message": message, **fields}}).encode(), headers or {})


@contextmanager
def serve_in_thread(server):
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def find_references(prompt, text):
    """Return the references of the digest lines that contain `text`, and of the lines that repeat those."""
    lines = re.findall(r"(?m)^\[(\w+)\] (.*)", prompt)
    direct = [reference for reference, line in lines if text in line]
    return [
        reference for reference, line in lines if reference in direct or line[:-1].rpartition("like [")[2] in direct
    ]


def cite_lesson(prompt, cited_text, text, **fields):
    """Return a list with one extracted lesson that cites each digest line with `cited_text`, or an empty list."""
    occurrences = [{"events": [reference]} for reference in find_references(prompt, cited_text)]
    return [{"occurrences": occurrences, "text": text, **fields}] if occurrences else []


def keep_all_candidates(prompt):
    return {"lessons": [{"ids": [label], "verdict": "keep"} for label in re.findall(r"(?m)^(N\d+) ", prompt)]}


def make_harvest_script(**scripts):
    """Return a script that routes each prompt to the function named after its kind, which returns the reply.

    The kinds are `extract`, `consolidate`, `violations` (the audit), `assertions`, `question`, `answer` (the judge),
    and the skill writer's `action` (the draft and the repair) and `findings` (the critique).
    """
    defaults = {
        "extract": lambda prompt: {"lessons": []},
        "consolidate": keep_all_candidates,
        "violations": lambda prompt: {"violations": []},
        "assertions": lambda prompt: {"assertions": []},
        "findings": lambda prompt: {},
        "question": lambda prompt: {"question": ""},
        "answer": lambda prompt: {"answer": "cannot tell"},
    }

    def write_reply(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        kind = "extract" if "fixed" in fields else "consolidate" if "lessons" in fields else next(iter(fields))
        reply = (defaults | scripts)[kind](request["messages"][0]["content"])
        return json.dumps(reply) if isinstance(reply, dict) else reply

    return write_reply
