"""`darwin hook`: queues one event, always exits 0, and stores no unredacted text.

The agent waits for this process, so it loads no third-party module unless it must redact text or run checks. An event
usually records only which transcript has grown. Each event is a separate file, so concurrent hooks cannot collide.
"""

import fcntl
import json
import os
import signal
import sys
import time

from darwin.utils.hashing import hash_session_id

MAX_PAYLOAD_BYTES = 8 << 20
MAX_QUEUE_LENGTH = 10_000
MAX_TEXT_LENGTH = 4000
_TIMEOUT_SECONDS, _CHECK_TIMEOUT_SECONDS = 5, 25
_PATH_FIELDS = ("cwd", "transcript_path", "agent_transcript_path")

type Payload = dict[str, object]


class HookError(BaseException):
    """Its argument is the error kind that `darwin doctor` reports. It is no Exception, so no library catches it."""


def handle_hook(arguments: list[str]) -> None:
    options = dict(zip(arguments, [*arguments[1:], ""], strict=False))
    home = os.path.expanduser(options.get("--home") or os.environ.get("DARWIN_HOME") or "~/.darwin")
    try:
        signal.signal(signal.SIGALRM, _raise_timeout)
        signal.alarm(_TIMEOUT_SECONDS)
        os.umask(0o077)
        os.makedirs(f"{home}/hooks/queue", exist_ok=True)
        payload = read_payload()
        _enqueue_event(payload, options.get("--harness", ""), home)
        if "completion_status" in payload:
            print('{"action": "queued"}', flush=True)
        if "--check" in options:
            signal.alarm(_CHECK_TIMEOUT_SECONDS)
            os.environ["DARWIN_HOME"] = home
            from darwin.integrations.stop_hook import get_block_reason

            if reason := get_block_reason(payload):
                print(json.dumps({"decision": "block", "reason": reason}), flush=True)
    except BaseException as error:  # No error may reach the agent.
        _record_hook_error(home, error)
    os._exit(0)


def _raise_timeout(*_: object) -> None:
    raise HookError("too-slow")


def read_payload() -> Payload:
    """Return the JSON object on stdin. Raise HookError if it is too large or is not a hook payload."""
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # Drain stdin, or the harness gets a broken pipe.
            pass
        raise HookError("too-large")
    try:
        payload = json.loads(data)
    except ValueError, RecursionError:
        raise HookError("unreadable") from None
    if not isinstance(payload, dict) or not {"hook_event_name", "completion_status", "transcript_path"} & set(payload):
        raise HookError("unreadable")
    return payload


def parse_hook_payload(payload: Payload, harness: str = "") -> tuple[Payload, dict[str, str]]:
    """Return the event fields that are safe to store, and the text fields that must be redacted first."""
    event: Payload = {"time": time.time(), "harness": harness, "cwd": "" if "cwd" in payload else os.getcwd()}
    if session_id := payload.get("session_id"):
        event["session"] = hash_session_id(session_id)
    # Only existing paths are stored, so that these fields cannot carry other text.
    paths = {name: path for name in _PATH_FIELDS if isinstance(path := payload.get(name), str) and os.path.exists(path)}
    event |= {name: os.path.abspath(path) for name, path in paths.items()}
    texts: Payload = {}
    if "completion_status" in payload:
        calls = payload.get("tool_calls")
        event["report"] = {
            "succeeded": str(payload["completion_status"]).strip().lower() == "success",
            "calls": len(calls) if isinstance(calls, list) else int(str(calls)) if str(calls).isdecimal() else 0,
            **{name: payload.get(name) is True for name in ("multi_domain", "error_recovery", "fail_then_succeed")},
        }
        texts["summary"] = payload.get("transcript_summary")
    elif "transcript_path" not in paths and not payload.get("is_interrupt"):
        if "error" in payload:
            tool_input = payload.get("tool_input")
            command = tool_input.get("command") if isinstance(tool_input, dict) else None
            texts = {"error": payload["error"], "tool": payload.get("tool_name"), "command": command}
        if payload.get("source") in (None, "user", "sdk") and not payload.get("agent_id"):
            texts["prompt"] = payload.get("prompt")
    return event, {name: text for name, text in texts.items() if text and isinstance(text, str)}


def redact_hook_texts(texts: dict[str, str]) -> dict[str, str]:
    from darwin.utils.redaction import redact
    from darwin.utils.text import clip_text

    return {name: redact(clip_text(text, MAX_TEXT_LENGTH)) for name, text in texts.items()}


def _enqueue_event(payload: Payload, harness: str, home: str) -> None:
    if len(os.listdir(f"{home}/hooks/queue")) >= MAX_QUEUE_LENGTH:
        raise HookError("queue-full")
    event, texts = parse_hook_payload(payload, harness)
    stem = f"{home}/hooks/queue/{time.time_ns()}-{os.urandom(4).hex()}"
    with open(f"{stem}.part", "w") as file:
        # The queue's reader waits for this lock, which the child process inherits.
        fcntl.flock(file, fcntl.LOCK_EX)
        if not texts:
            _write_event(file.fileno(), stem, event)
        elif not os.fork():  # Loading the redaction rules is too slow for the agent to wait for.
            try:
                _detach_process()
                _write_event(file.fileno(), stem, {**event, **redact_hook_texts(texts)})
            except BaseException as error:
                _record_hook_error(home, error)
            os._exit(0)


def _detach_process() -> None:
    os.setsid()
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)


def _write_event(descriptor: int, stem: str, event: Payload) -> None:
    try:
        with open(descriptor, "w", closefd=False) as stream:
            json.dump(event, stream)
    except OSError:
        os.unlink(f"{stem}.part")
        raise
    os.rename(f"{stem}.part", f"{stem}.json")


def _record_hook_error(home: str, error: BaseException) -> None:
    """Append a byte to the error kind's file: its size is the count, and its mtime the last occurrence.

    On a full disk the byte is lost, but the empty file and its mtime can still be written.
    """
    kind = error.args[0] if isinstance(error, HookError) else "unwritable" if isinstance(error, OSError) else "failed"
    try:
        with open(f"{home}/hooks/{kind}.trouble", "ab", buffering=0) as file:
            os.utime(file.fileno())
            file.write(b".")
    except OSError:
        pass
