"""Finds secrets in any position, by the shape of each token and the words near it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from darwin.utils.redaction.matcher import Span, has_match
from darwin.utils.redaction.values import PASSWORD, SECRET

# `strong`: a secret in any position. `medium`: a secret near a credential word. `digest`: a secret after such a word,
# and otherwise a hash or a UUID. `weak`: a secret near a word for "password", and otherwise a name or a number.
Shape = Literal["strong", "medium", "digest", "weak"]

# Each letter, and the letters that commonly follow it in English words and in identifiers.
_SUCCESSORS = (
    "a:bcdefgiklmnprstuvwxy b:abcdeijloprstuy c:acdefghiklmnoprstuvy d:abcdefilmnoprstuvy "
    "e:abcdefghiklmnopqrstuvwxy f:acdefilorstuy g:aceghilmnoprstu h:adeilmnorstu i:abcdefgklmnoprstvxz j:aeou "
    "k:adegilnorstw l:abcdefilmnoprstuvy m:abdefiklmnoprstuy n:abcdefghiklmnoprstuvy o:abcdefgiklmnoprstuvwx "
    "p:acdefghilnoprstuy q:u r:abcdefgiklmnoprstuvwy s:abcdefghiklmnopqrstuvwy t:abcdefghilmnoprstuvwyz "
    "u:abcdefgilmnoprst v:aeio w:acdehinors x:acefilmopsty y:acefilmnprst z:aeios "
)
_RARE_BIGRAM = re.compile("|".join(f"{entry[0]}(?=[^{entry[2:]}])" for entry in _SUCCESSORS.split()))
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w.-]")
_PASSWORD_SYMBOL = re.compile(r"[!@#$%^&*?~+]")
_DIGEST = re.compile(r"(?:0x)?(?:[\da-f]+|[\dA-F]+)|(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})")
_TECHNICAL_TERM = (
    r"^(?:(?i:u?int|float|base|sha|md|aes|rsa|ecies|secp|ed|curve|utf|iso|rfc|cve|oauth|ipv|pkcs|pbkdf|argon|tls|http|erc"
    r"|python|sqlite|ubuntu|windows|server|port|issue|line|error|arm|amd|aarch|win|hs|rs|es|ec)[-_]?\d{1,5}(?:[a-z]\d|[-_]?(?:[A-Z]?[a-z]+|[A-Z]+))?(?:[-_][\w-]+)?"
    r"|web3\w*|x(?:86|64|509|25519)\w*|(?i:gpt|claude|gemini|gemma|llama|qwen|mistral|mixtral|deepseek|grok|kimi|glm|minimax|phi|opus|sonnet)[\w.:@-]*"
    # The identifier of an API's object.
    r"|(?:toolu|call|msg|req|resp|run|chatcmpl|thread|ses|prt|fc|rs|cus|price|prod|sub|evt|acct|org|pi|ch)[_-]\w+|\w+_kw\w+"
    # A timestamp in a name, a location in a file, a spreadsheet range, a mention, or an SVG path.
    r"|[\w:-]*\d{12}[\w:-]*|.*\.[a-z]{1,5}:\d+:.*|\w+![A-Z]+\d*:[A-Z]+\d*|@[A-Za-z]+\d*|[\d.-]*(?:[MmLlHhVvCcAa][\d.-]+)+[Zz]?"
    # A version, a file, a host, a date or a time.
    r"|[\w~^=@+*.:-]*(?:\d\.\d+[a-z]*(?:[+:.-][\w.+-]*)?|\.[a-z]{1,5}\d?(?::[\d:]+)?|\d{4}-\d\d-\d\d[\w:.+-]*|\d:\d\d\w*)"
    r"|~?\d+-?(?:[a-z]+|[A-Z]i?[Bb]?|x\d+)|[A-Z]+-\d+|[A-Z]{1,3}\d{3,5}"  # A quantity, a ticket or an error code.
    # A package, a git revision, an issue, a key combination or a shell prompt.
    r"|[\w.-]+(?:@(?:v?\d{1,2}|[a-z][A-Za-z-]*)|~\d?|\^|\+\d)|(?:PR|[a-z-]+)#\d{1,5}|(?i:ctrl|shift|alt|cmd|meta)\+.*"
    # A variable, a decorator, a member, a regular expression, a format string or percent-encoding.
    r"|[$@#.*&!?+-]+[A-Za-z_-]+\d?[A-Z]?|[\d*&!+-]*(?:[a-z]+\.)+[A-Za-z_][\w.]*|[\d+-]*\*\*.*|\^I.*|#[a-z\d]+(?:-[a-z\d]+)+"
    r"|.*(?:\$[A-Z_]{3}|\.[*+]|\.\.|&&|a-z|0-9|%[\d.-]*[sdfYmH]\b|%[23][\dA-F]).*|%\w+%|\$[a-z_]+)$"
)
_IDENTIFIER = re.compile(r"_*[a-z\d]+(?:[_.:-]+[a-z\d]+)+|_*[A-Z\d]+(?:_+[A-Z\d]+)+|Test[A-Z]\w*")
_WORD_AND_NUMBER = re.compile(r"(?:[a-z]{5,}|(?:[A-Z][a-z]{3,}){1,2}[_.-]?)\d{4}[!.]?")
_LEETSPEAK = re.compile(r"[A-Za-z][a-z]*(?:[013457][a-z]+)+(?:-[a-z]+)?")
# A long random component, or groups of equal length as in a license key.
_KEY_COMPONENT = re.compile(r"(?i)[a-z\d]{16}|^[a-z\d]{4,6}(?:-[a-z\d]{4,6}){2,}$")
_CONTEXT_LENGTH = 100
_MIN_VALUE_LENGTH = 6
_MAX_TOKEN_LENGTH = 200
# A token is a run of ASCII without whitespace, control characters, quotes, brackets and list separators.
_SEPARATORS = bytes(range(32)) + b"\"'`()<>[]{},;|\\"
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# Two or more words with punctuation or capitals between them. This skips the analysis of most names and paths.
_PLAIN_TOKEN = re.compile(r"[/._*-]*+(?:[A-Z]?[a-z]{2,}+[/._-]*+){2,}+[:*]*|[~.]*/[\w.-]*/[\w./-]*")
# `--option=`, `NAME=`, `user:`, `user/` or Markdown's `**`.
_PREFIX = re.compile(
    r"(?:[-/$]*(?:[a-z][a-z\d_.@-]*|[A-Z][A-Z\d_]*|(?:[A-Za-z][a-z]++[_.-]?+)++)(?::=|=|:+)(?=[^=])|::|\*\*)*+"
    r"(?:[a-z]+/(?=[^/]*$))?"
)
_SUFFIX = re.compile(r"(?:@[a-z\d-]++(?:[.:][a-z\d-]++)++(?:/.*)?)?(?:\*\*|[.:])*+$")
_PASSWORD_WORD = rf"(?i){PASSWORD}|\b(?:pwd?|pin|creds|credentials|locked)\b|log ?in (?:with|as) \S+(?: /|:|/| and)?$"
_CREDENTIAL_WORD = (
    rf"(?i){SECRET}(?-i:s?(?:[^a-z]|$))|{PASSWORD}|(?:(?:^|[^a-z])(?:key|auth|log(?:ged)? ?[io]n|sign(?:ed)? ?in|bearer"
    r"|cookie|hmac|salt|(?:en|de)crypt|cipher|unlock|unseal|licen[sc]e|wi-?fi|ssid|wpa|community|t?otp|\b2fa\b|pin|dsn|pat"
    r"|authenticate|authorization|identified|s?ftp|smtp|imap|connect|register|pass\w*|secret\w*)|(?-i:Key|Auth|Login|Cipher|Hmac))(?-i:s?(?:[^a-z]|$))"
)
# A password usually follows a user name, or one of these options.
_USER_OR_OPTION = (
    r"(?i)(?:(?:(?:^|[^a-z/])(?:(?:add|create)?[_-]?user(?:name|add)?|admin(?:istrator)?|root|sa|postgres|guest|account"
    r"|benutzer|usu[aá]rio|utilisateur)|账号|用户名?|логин|\s-u|\w@[\w.-]+)(?:[ \t\"',:/|=]{1,4}[\w.@-]+){0,2}"
    r"[ \t\"'`,:/|]{1,6}|\s-[pwakx][ =][\"']?)$"
)
# A credential word and at most one other value, or a user name and a separator.
_ADJACENT_LABEL = (
    rf"(?i)(?:(?:{SECRET}|(?:\b|_)(?:key|auth|community|login)|wi-?fi\W\w+)[ =:(\"']{{1,4}}"
    r"(?:[\w.@-]+[:/]|[^\"\n]+\", *\")?"
    rf"|(?:\w@[\w.-]+|\badmin|\broot)(?: / |:)|{PASSWORD}[^\n]*\n(?:[^\n]*\n)? *\w+:)$"
)
_STRING_ARGUMENT = r"""\w\([^\n()]+, *["']$"""
_PIPE_OR_REDIRECTION = rf"""(?i)^["']? *[|>][^\n]*(?:{SECRET}|key)"""
_PUBLIC_LABEL = re.compile(
    r"(?:(?:(?<![A-Za-z])|(?=[A-Z]))(?i:ids?|[ug]uid|commit|sha\d*|md5|hash|digest|checksum|integrity|etag|rev(?:ision)?"
    r"|version|model|branch|checkpoint|session(?:_?key)?|trace|fingerprint|name|user|host|region|bucket|image|tag"
    r"|file|path|type|sub)|(?<!\w)(?:class|func|def|import))[ \"'`*:=#]{1,6}\Z"
)


def _count_rare_bigrams(word: str) -> int:
    return len(_RARE_BIGRAM.findall(word.lower()))


def _is_pronounceable(segment: str) -> bool:
    return len(segment) > 2 and segment.isalpha() and _count_rare_bigrams(segment) <= (len(segment) - 1) // 4


def _is_random(segments: list[str]) -> bool:
    word_length = sum(len(segment) for segment in segments if _is_pronounceable(segment))
    length = sum(map(len, segments))
    return word_length < 0.55 * length or (len(segments) >= 8 and length < 2.8 * len(segments))


def classify_token(token: str) -> Shape | None:
    """Return None for a word, a name, a version or another token that does not resemble a secret."""
    if token.isalpha() and token[1:].islower() and not _DIGEST.fullmatch(token):
        rare_count = _count_rare_bigrams(token)
        return "strong" if rare_count >= 7 else "medium" if len(token) >= 8 and rare_count >= 3 else None
    if token.lower() == token.upper():
        return "weak" if token.isdigit() else None
    if _DIGEST.fullmatch(token):
        # Commits and content hashes have 40 or 64 digits, and 32 is the usual length of an API key.
        return "strong" if len(token) == 32 else "digest" if len(token) >= 16 else "weak"
    if has_match(_TECHNICAL_TERM, token) or len(set(token)) < 4:
        return None
    segments = _SEGMENT.findall(token)
    digit_count = sum(map(str.isdigit, token))
    is_mixed_case = token not in (token.lower(), token.upper())
    if _WORD_AND_NUMBER.fullmatch(token):
        return "strong"
    if _LEETSPEAK.fullmatch(token) and len(token) < 14:
        return "medium"
    if _IDENTIFIER.fullmatch(token):
        if _KEY_COMPONENT.search(token) and _is_random(segments):
            return "medium"
        return "weak" if re.search(r"[a-z][_-]?\d{2,4}(?:$|[_-][a-z])", token) else None
    if _PASSWORD_SYMBOL.search(token.rstrip("?*" if digit_count else "!?*")):
        if is_mixed_case and len(token) >= 8 and (digit_count or (len(segments) >= 6 and _is_random(segments))):
            return "strong"
        return "medium" if digit_count or is_mixed_case else "weak"
    if _is_random(segments):
        min_segment_count = 5 + token.count("_") + token.count("-")
        if len(token) >= (8 if is_mixed_case else 14) and len(segments) >= min_segment_count:
            return "strong"
        if digit_count or (len(token) >= 8 and _count_rare_bigrams(token) >= 3 and token.isalpha()):
            return "medium"
    if digit_count:
        return "medium" if digit_count > 1 and len(segments) <= 6 else "weak"
    return "weak" if token.isalpha() and len(segments) > len(token) / 3 else None


def _is_path(value: str) -> bool:
    is_base64 = re.fullmatch(r"[A-Za-z\d+/]{16,}=*", value) and not re.search(
        r"(?:^|/)[A-Z]?[a-z]{3,}\d?(?:/|$)", value
    )
    return "/" in value and not is_base64


@lru_cache(maxsize=16384)
def _parse_token(token: str) -> tuple[int, int, Shape] | None:
    """Return the start, the end and the shape of the value in `token`, or None if it does not resemble a secret."""
    if _PLAIN_TOKEN.fullmatch(token):
        return None
    start = prefix.end() if (prefix := _PREFIX.match(token)) else 0
    end = suffix.start() if (suffix := _SUFFIX.search(token, start)) else len(token)
    value = token[start:end]
    if len(value) < _MIN_VALUE_LENGTH or value.startswith("--") or _is_path(value):
        return None
    shape = classify_token(value)
    if shape == "digest" and token.count(":", 0, start) > 1:  # A component of a namespaced identifier.
        return None
    return (start, end, shape) if shape else None


def _is_secret(shape: Shape, before: str, after: str) -> bool:
    # A value that starts a line belongs to the line before it.
    line = before.rstrip(" \t\r\n\"'`*>-").rpartition("\n")[2]
    match shape:
        case "strong":
            has_context = True
        case "medium":
            context = f"{line} {after.partition('\n')[0]}"
            has_context = has_match(_CREDENTIAL_WORD, context) or has_match(_USER_OR_OPTION, before)
            has_context = has_context or has_match(_PASSWORD_WORD, before) or has_match(_STRING_ARGUMENT, before)
        case "digest":
            has_context = has_match(_CREDENTIAL_WORD, line) or has_match(_PIPE_OR_REDIRECTION, after)
        case "weak":
            has_context = has_match(_PASSWORD_WORD, line[-60:]) or has_match(_ADJACENT_LABEL, before)
            has_context = has_context or (has_match(_STRING_ARGUMENT, before) and has_match(_CREDENTIAL_WORD, line))
    is_program = not before.strip() and after.startswith(" -")
    is_code = is_program or after.startswith(("(", "[")) or before.endswith(("\\", "\x1b["))
    if not has_context or is_code:
        return False
    return not _PUBLIC_LABEL.search(before[-24:]) or (shape == "strong" and has_match(_PASSWORD_WORD, line))


def find_secret_tokens(text: str) -> Iterator[Span]:
    # Splitting is several times faster than a regular expression. Each separator becomes one space, so offsets hold.
    data = text if text.isascii() else _NON_ASCII.sub(" ", text)
    padded = f" {data.encode().translate(_SEPARATORS_TO_SPACES).decode()} "
    offset = 0
    for token in padded.split():
        if _MIN_VALUE_LENGTH <= len(token) <= _MAX_TOKEN_LENGTH and (parsed := _parse_token(token)):
            index = padded.index(f" {token} ", offset)
            offset = index + len(token)
            start, end = index + parsed[0], index + parsed[1]
            if _is_secret(parsed[2], text[max(start - _CONTEXT_LENGTH, 0) : start], text[end : end + 60]):
                yield Span(start, end, "secret")
