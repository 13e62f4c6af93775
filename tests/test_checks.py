"""Each check type, built from its form in checklist.json."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.evaluation.checks import Surroundings, build_check
from darwin.signals.records import Output, Step
from support.model_server import serve_in_thread

NAME_SCHEMA = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string", "pattern": "^(a+)+$"}}}


def make_steps(*pairs):
    return [Step(tool=tool, access="shell" if tool == "Bash" else "other", text=text) for tool, text in pairs]


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"type": "phrases", "has": "none", "phrases": ["here's why", "rock"]}, "A rocket", "Here’s\nwhy"),
        ({"type": "phrases", "has": "all", "phrases": ["größe", "C++"]}, "Größe in C++.", "Übergröße in C++"),
        ({"type": "phrases", "has": "any", "phrases": ["出典"]}, "これは出典です", "なし"),
        ({"type": "count", "of": "sentences", "max": 2}, "Dr. Who came. 1.5 is small.", "One. Two! Three?"),
        ({"type": "count", "of": "paragraphs", "min": 2}, "One\n \nTwo", "One\nTwo"),
        ({"type": "count", "pattern": "#\\w+", "min": 1, "max": 2}, "#a #b", "#a #b #c"),
        ({"type": "markdown", "element": "bold", "max": 0}, "`**a**`\n```\n**b**\n```", "__a__"),
        ({"type": "markdown", "element": "heading", "matching": "^Risks", "min": 1}, "Risks\n---", "# No Risks"),
        ({"type": "markdown", "element": "bullet", "min": 2}, "- a\n- b", "1. a\n2. b"),
        (
            {"type": "json_schema", "schema": NAME_SCHEMA},
            '```json\n{"name": "aa"}\n```',
            json.dumps({"name": "a" * 99 + "!"}),
        ),
        ({"type": "markdown", "element": "italic", "max": 0}, "2 * 3 * 4", "*a " * 2000 + "b" + "* " * 2000),
        ({"type": "json_schema", "schema": {}}, "[1]", "[" * 100_000),
        ({"type": "regex", "pattern": "^(a+)+\\Z"}, "aaa", "a" * 100_000 + "!"),
        (
            {"type": "no_overlap", "file": "voice.md", "words": 5},
            "We ship on a Monday.",
            "We SHIP small things, every day",
        ),
        ({"type": "exists", "of": "paths"}, "Read ./voice.md and/or /bin/sh > /no/log.", "0 9 * * * /no/such/job.sh"),
        ({"type": "exists", "of": "programs"}, "`0 9 * * 1 sh job`", "```sh\ncd x && no-such-program\n```"),
        ({"type": "exists", "of": "variables"}, "A=1; $A $PATH ${NOPE:-x} costs $5", "--key $NO_SUCH_KEY"),
        ({"type": "exists", "of": "paths", "names": ["voice.md"]}, "", None),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_text_check(tmp_path, check, passing, failing):
    (tmp_path / "voice.md").write_text("We ship small\r\nthings every day.", "utf-8-sig")
    built, where = build_check(check), Surroundings((tmp_path,))
    assert built.passes(Output(text=passing), where) is True
    assert (built.passes(Output(text=failing), where) if failing else built.passes(Output())) is False


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"type": "call", "tool": "read"}, make_steps(("Read", "a")), make_steps(("Bash", "read"))),
        (
            {"type": "calls_in_order", "calls": [{"tool": "Read"}, {"pattern": "^make"}]},
            make_steps(("Read", "a"), ("Bash", "ls"), ("Bash", "make")),
            make_steps(("Bash", "make"), ("Read", "a")),
        ),
        (
            {"type": "links_opened"},
            make_steps(("Fetch", "url=https://example.com/a/")),
            make_steps(("Fetch", "https://example.com")),
        ),
    ],
)
def test_call_check(check, passing, failing):
    text = "See [this](https://example.com/a#top)."
    assert build_check(check).passes(Output(text=text, calls=passing)) is True
    assert build_check(check).passes(Output(text=text, calls=failing)) is False


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"type": "count", "of": "words"}, "could not fail"),
        ({"type": "count", "of": "words", "min": 5, "max": 2}, "could not pass"),
        ({"type": "json_schema", "schema": {"type": "text"}}, "not a valid JSON schema"),
        ({"type": "json_schema", "schema": {"$ref": "file:///schema.json"}}, "only inside"),
        ({"type": "json_schema", "schema": {"pattern": "(a)\\1"}}, "RE2"),
    ],
)
def test_invalid_check_is_rejected(check, message):
    with pytest.raises(ValueError, match=message):
        build_check(check)


@given(st.lists(st.text(min_size=1, max_size=8).filter(str.split), min_size=1, max_size=3))
def test_phrase_matches_itself(phrases):
    phrases = [phrase for phrase in phrases if phrase.isprintable()] or ["x"]
    assert build_check({"type": "phrases", "has": "all", "phrases": phrases}).passes(Output(text=" ".join(phrases)))


class SiteHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        target = {"/moved": "/page", "/away": f"http://localhost:{self.server.server_port}/page"}.get(self.path)
        self.send_response(302 if target else {"/page": 200, "/busy": 503}.get(self.path, 404))
        self.send_header("Location", target or "")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    ("path", "is_enabled", "is_allowlisted", "expected", "requested_paths"),
    [
        ("/page", False, True, None, []),
        ("/page", True, False, None, []),
        ("/moved", True, True, True, ["/moved", "/page"]),
        ("/gone", True, True, False, ["/gone"]),
        ("/busy", True, True, None, ["/busy"]),
        ("/away", True, True, None, ["/away"]),
    ],
)
def test_link_check_requests_only_allowed_hosts(path, is_enabled, is_allowlisted, expected, requested_paths):
    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), SiteHandler)) as site:
        site.requested_paths = []
        output = Output(text=f"See http://127.0.0.1:{site.server_port}{path}.")
        where = Surroundings((), is_enabled, ("127.0.0.1",) * is_allowlisted)
        assert build_check({"type": "links"}).passes(output, where) is expected
        assert site.requested_paths == requested_paths


def test_unicode_and_spaces_are_normalized(machine):
    check = {"type": "phrases", "has": "all", "phrases": ["Größe zählt"]}
    (machine.root / "checklist.json").write_text(json.dumps({"assertions": [{"id": "größe", "check": check}]}))
    (machine.root / "draft.md").write_text("Gro\u0308ße\u00a0za\u0308hlt")
    machine.variables["PYTHONIOENCODING"] = "ascii"
    assert "Passed 1 of 1" in machine.run_process("eval", "checklist.json", "draft.md").stdout
