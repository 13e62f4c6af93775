"""Shell command lines are split at operators, and never inside quotes."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.transcripts.commands import get_action, list_actions
from darwin.transcripts.events import create_call_event
from darwin.utils.shell import iter_shell_commands, split_shell_tokens

ALPHABET = "ab ;&|\n'\"\\#<=é"
QUOTING_STYLES = (
    shlex.quote,
    lambda text: '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"',
    lambda text: "".join(f"\\{character}" for character in text.replace("\n", "")) or "''",
)
words = st.builds(
    lambda prefix, quote, text: prefix + quote(text),
    st.sampled_from(["", "--name="]),
    st.sampled_from(QUOTING_STYLES),
    st.text(ALPHABET, max_size=8),
)
simple_commands = st.lists(st.lists(words, min_size=1, max_size=3), min_size=1, max_size=4)
operators = st.sampled_from(["&&", "||", ";", "|", "\n"])


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('git commit -m "tidy; npm publish later"', ["git commit"]),
        ('git commit -m "truncated; npm publish', ["git commit"]),
        ('git commit -m "$(cat <<\'EOF\'\nSay "hi; npm publish"\nEOF\n)"', ["git commit"]),
        ("cat <<EOF\nnpm publish\nEOF", ["cat"]),
        ("echo 'a << b' && npm test", ["echo", "npm test"]),
        ("rg 'TODO|make' src | head", ["rg", "head"]),
        (r"find . -exec wc {} \; -print", ["find"]),
        ("docker run \\\n  make", ["docker run"]),
        ("# Don't skip; make it pass\nnpm test", ["npm test"]),
        ("curl example.com/#top; make lint", ["curl", "make lint"]),
        ('cd "my; dir" && CI="a; b" npm test 2>&1|tail', ["npm test", "tail"]),
        ("cd web && timeout 5 npm test", ["npm test"]),
    ],
)
def test_actions(command, expected):
    assert list(list_actions(command)) == expected
    assert get_action(command) == expected[0]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd web && cat deploy/SKILL.md", "deploy"),
        ("sed -n '1p;5p' deploy/SKILL.md", "deploy"),
        ('git commit -m "fix; cat deploy/SKILL.md"', ""),
        ("cat notes; rm deploy/SKILL.md", ""),
        ("cat <<EOF > deploy/SKILL.md", ""),
    ],
)
def test_skill_load(command, expected):
    assert create_call_event("key", 1, None, "Bash", "id", {"command": command}).skill == expected


@given(simple_commands, operators, st.sampled_from(["", " "]))
def test_joined_commands_round_trip(commands, operator, padding):
    expected = [padding + " ".join(command) + padding for command in commands]
    assert list(iter_shell_commands(operator.join(expected))) == expected


@given(simple_commands)
def test_tokens_keep_their_quotes(commands):
    expected = [token for command in commands for token in (*command, ";")]
    assert split_shell_tokens(" ".join(expected)) == expected


@given(st.lists(st.sampled_from(["cd", "web", "npm", "test", "sudo", "A=1", *ALPHABET, " ", " && "])).map("".join))
def test_first_action_is_consistent_for_any_text(command):
    assert get_action(command) == next(list_actions(command), "")
