"""One scripted conversation, streamed in each of the three APIs that the harnesses use."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

REQUEST = "Summarize the invoice PDF for me."
CORRECTION = "No, that's wrong. Never use bold in a summary."
COMMANDS = ["pdftotext-missing invoice.pdf -", "which pdftotext-missing", "cat invoice.txt"]


class ScriptedAPIs(ThreadingHTTPServer):
    """`calls` is the tool and arguments of each step; after them comes the reply."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = list(calls)
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def get_next_step(self, request):
        self.requests.append(request)
        if not request.get("tools"):
            return "Invoice"  # A title, or some other side request.
        if CORRECTION in json.dumps(request):
            return "Understood. The invoice total is 42 EUR."
        return self.calls.pop(0) if self.calls else "The invoice total is **42 EUR**."


def _iter_chat_events(step, key):
    is_text = isinstance(step, str)
    call = not is_text and {
        "index": 0,
        "id": key,
        "type": "function",
        "function": {"name": step[0], "arguments": json.dumps(step[1])},
    }
    delta = {"role": "assistant"} | ({"content": step} if is_text else {"tool_calls": [call]})
    for choice in ({"delta": delta}, {"delta": {}, "finish_reason": "stop" if is_text else "tool_calls"}):
        yield {"id": key, "object": "chat.completion.chunk", "model": "scripted", "choices": [{"index": 0, **choice}]}


def _iter_messages_events(step, key):
    is_text, usage = isinstance(step, str), {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{key}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    }
    block = {"type": "text", "text": ""} if is_text else {"type": "tool_use", "id": key, "name": step[0], "input": {}}
    delta = (
        {"type": "text_delta", "text": step}
        if is_text
        else {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    )
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn" if is_text else "tool_use"}, "usage": usage}
    yield {"type": "message_stop"}


def _iter_responses_events(step, key):
    if isinstance(step, str):
        item = {
            "type": "message",
            "id": f"msg_{key}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step}],
        }
    else:
        item = {"type": "function_call", "call_id": key, "name": step[0], "arguments": json.dumps(step[1])}
    yield {"type": "response.created", "response": {"id": key}}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    yield {"type": "response.completed", "response": {"id": key, "usage": usage}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = {
            "completions": _iter_chat_events,
            "messages": _iter_messages_events,
            "responses": _iter_responses_events,
        }.get(self.path.partition("?")[0].rpartition("/")[2])
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(self.server.get_next_step(request), f"call_{uuid4().hex[:12]}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if api is _iter_chat_events:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments):
        pass
