"""Splits shell command lines. Quotes, escapes and comments are respected, and tokens keep their quotes."""

import re
import shlex
from collections.abc import Iterator
from io import SEEK_END, StringIO

_OPERATOR_CHARACTERS = ";&|\n"
_WHITESPACE = " \t\r"
# The start of a word, up to a `<<` that is unquoted or in a command substitution, as in `"$(cat <<'EOF'`.
_BEFORE_HERE_DOCUMENT = re.compile(r"""(?:[^'"\\]*?|[^'$]*\$\([^)]*?)(?=<<)""")
_HERE_DOCUMENT_BODY = re.compile(r"""(?ms)(?<!<)<<-?[ \t]*['"]?(\w+)['"]?[^\n]*(\n.*?^\t*\1$)""")


def _iter_token_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each word and each run of operators. An unclosed quote extends to the end of `text`."""
    # shlex unquotes its tokens, so `";"` would look like an operator. Only its position is used: one past the token.
    stream, end, lexer = StringIO(f"{text} "), 0, None
    while (start := len(text) - len(text[end:].lstrip(_WHITESPACE))) < len(text):
        if text[start] == "#":  # shlex would also take the `#` in a URL for a comment.
            end, lexer = stream.seek(f"{text}\n".index("\n", start)), None
            continue
        if lexer is None:
            lexer = shlex.shlex(stream, posix=True, punctuation_chars=_OPERATOR_CHARACTERS)
            lexer.whitespace, lexer.whitespace_split, lexer.commenters = _WHITESPACE, True, ""
        try:
            lexer.get_token()
        except ValueError:
            stream.seek(0, SEEK_END)
        end = stream.tell() - 1
        yield start, end


def is_shell_operator(token: str) -> bool:
    """Return whether `token` ends a command. A single `&` does not, because it is usually part of `2>&1`."""
    return token != "&" and token[0] in _OPERATOR_CHARACTERS


def split_shell_tokens(text: str) -> list[str]:
    """Return the words and operators of `text` as written, without comments, newlines and any single `&`."""
    tokens = (text[start:end].strip("\n") for start, end in _iter_token_spans(text))
    return [token for token in tokens if token not in ("", "&")]


def split_at_unquoted_whitespace(text: str) -> list[str]:
    """Unlike `split_shell_tokens`, keep adjacent tokens together, as in `2>&1`."""
    parts, previous_end = list[str](), -1
    for start, end in _iter_token_spans(text):
        parts.append((parts.pop() if start == previous_end else "") + text[start:end])
        previous_end = end
    return parts


def unquote_shell_word(word: str) -> str:
    """Return `word` without its quotes and escapes, or unchanged if a quote is unclosed."""
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def list_data_ranges(text: str) -> list[range]:
    """Return the offsets where no command starts: in a here-document's body, or in a word with quotes."""
    ranges = [range(*match.span(2)) for match in _HERE_DOCUMENT_BODY.finditer(text)]
    for body in ranges:  # A quote in a body is not shell syntax.
        text = f"{text[: body.start]}{' ' * len(body)}{text[body.stop :]}"
    words = (span for span in _iter_token_spans(text) if not {"'", '"'}.isdisjoint(text[slice(*span)]))
    for start, end in words:
        # A command substitution runs, also in double quotes.
        is_substitution = "$(" in text[start:end] and not text.startswith("'", start)
        ranges.append(range(start + 1, text.index("$(", start) if is_substitution else end))
    return ranges


def iter_shell_commands(text: str) -> Iterator[str]:
    """Yield the text between operators. It stops at the first here-document, whose body is data."""
    offset = 0
    for start, end in _iter_token_spans(text):
        token = text[start:end]
        if is_shell_operator(token):
            yield text[offset:start]
            offset = end
        elif "<<" in token and (match := _BEFORE_HERE_DOCUMENT.match(token)):
            yield text[offset : start + match.end()]
            return
    yield text[offset:]
