"""Patterns for labels and values, and predicates that distinguish a secret from a placeholder, code or prose."""

import re

from darwin.utils.redaction.matcher import Candidate, has_match

QUOTE = r"""(?:\\?["'`])"""
QUOTED = r"""\\"([^"\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|`([^`\n]+)`|[“「«]([^”」»\n]+)[”」»]"""
BARE = r"""((?:[^\s"'`\\，。、]|\\[^\s"nrt])+)"""
# The optional quote admits a value whose closing quote was truncated.
VALUE = rf"(?:{QUOTED}|{QUOTE}?{BARE})"

PASSWORD = (
    r"(?:pass(?:word|wd|phrase|wort|code|[ _-]phrase)|kennwort|mot[ _]de[ _]passe|contrase[ñn]a|senha|palavra-passe"
    r"|wachtwoord|(?:l[öo]senord|passord)(?:et)?"
    r"|adgangskode|salasana|has[łl]o|heslo|jelsz[óo]|parol[aă]|[şs]ifre(?:si|m)?|lozinka"
    r"|kata[ _]sandi|mật khẩu|парол[ья]|κωδικός|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|รหัสผ่าน|पासवर्ड"
    r"|סיסמה|كلمة (?:المرور|السر)|رمز عبور)"
)
_KEY_KINDS = (
    "api|access|private|priv|secret|account|auth|signing|encryption|licen[sc]e|master|client|app|application|admin"
    "|subscription|service|deploy|consumer|shared|preshared|recovery|unseal|functions|role|hmac|write"
)
SECRET = (
    rf"(?:{PASSWORD}|(?:\b|_)(?:pwd|pass|pw|psk|pswd|mdp|creds)|(?-i:[a-z](?:Pwd|Pass)|(?:DB|PG|SSH|ROOT)PASS)"
    rf"|secret|token|credentials?|(?:{_KEY_KINDS})[ _-]?key"
    r"|(?:require|master|store|key|bind|root|db|admin|user)(?:pass|pw|auth)"
    r"|密钥|密鑰|秘钥|令牌|トークン|apiキー|토큰|токен|ключ|schlüssel"
    r"|\b(?:clave|chave|chiave|clé|sleutel|klucz)(?: (?:de |d.)?(?:secr[eè]t[ae]|segreta|privada|api))?|jeton)"
)
# Abbreviations that name a secret only in an environment variable, or before an opaque value.
WEAK_SECRET = r"(?:_key|sessionkey|_pat|(?:\b|_)(?:auth|seed|salt|pepper|jwt|bearer|cookie)|\b(?:phpsessid|jsessionid))"
# Random text has this. A timestamp, a UUID or a numbered name does not.
DIGIT_IN_MIXED_CASE = r"[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|[a-z][A-Z]+\d+[A-Z]"
SUFFIX = r"(?:[_.-]+[a-z\d]+|(?-i:[A-Z][a-z]+)|\d+)*"
LABEL_END = rf"(?:{QUOTE}\]?|\*\*|\])?"
ASSIGNMENT = r"[ \t]*(?::=|=>|:-|===?|\?=|[:=：＝]|->|→)(?:\*\*)?[ \t]*"
COPULA = (
    r"(?: (?:is|was|ist|lautet|est|es|é|è|är|er|on|to|je|adalah|là|это|[—–-])(?: now| still)?:? +"
    r"| ?(?:是|为|為|は|는|은|คือ)[:：]? ?)"
)
_MIN_LENGTH = 4
# Predicates read only this much of a value, so that their cost is bounded.
_MAX_LENGTH = 200
_PLACEHOLDER = re.compile(
    r"[,)]?\s.*|\$[{(].*|\{\{.*|<%.*|<[<(].*|.*\[REDACTED.*"  # Substitutions, templates and earlier redactions.
    r"|(?:\$(?:env:\w+|[A-Z_][A-Z\d_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d)|%[A-Za-z_]+%|%(?:\(\w+\))?[sdrvq]"
    r"|<[A-Za-z_ -]+>|<(?:your|the|an?|my|new|paste|insert)|#?\{[A-Za-z_.]*(?:\[.*\]|\(.*\))?\}"
    r"|(?i:x{3,}|\*+|\.{3}|true|false|null|none|nil|undefined|string|number|boolean|required|optional))(?:\W{0,4}|[;&/].*)"
    r"|[\w-]{0,12}(?:\.{3}|…)\W*",
    re.DOTALL,
)
_EXPRESSION = re.compile(
    r"""[(!&*]*[A-Za-z_][A-Za-z_.:]*(?:\d{1,3})?[(\[<](?:.*[)\](,;>]|[a-z_]*)"""
    r"|[(!&*]*[a-z_][A-Za-z_]*(?:[?!]?\.[A-Za-z_]+)+\W{0,3}|(?:[a-z]+\.)?env\..*"
    r"|[a-z]\w*(?:\.\w+)+\((?:.*[(\[]|\)\W*)?"
)
_PATH = re.compile(r"(?:~|\.{1,2}|)(?:/[a-z_.][\w.-]*|/Users)(?:/[\w.@ -]*)*\W?|[a-z]+://[^@]*")
_WORD = re.compile(
    r"\W{0,2}(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+|[_'’/-][a-z]+)*|(?:[A-Z]+_)+[A-Z]+|[A-Z]+|[\d,.]{1,7}|[^\x00-\x7f]+"
    r"|(?:[Uu]?[Ii]nt|[Ff]loat|[Bb]ase|SHA|sha|AES|ECIES|[Ss]ecp|[Ee]d)-?\d+[A-Za-z]*\d?)\W{0,4}"
)
_LOWER_CASE_RUN = re.compile("[a-z]{4,}")


def is_not_placeholder(candidate: Candidate) -> bool:
    return not _PLACEHOLDER.fullmatch(candidate.value[:_MAX_LENGTH])


def is_literal(candidate: Candidate) -> bool:
    """Return whether the value is neither a placeholder nor an unquoted expression."""
    is_expression = not is_quoted(candidate) and _EXPRESSION.fullmatch(candidate.value[:_MAX_LENGTH])
    return len(candidate.value) >= _MIN_LENGTH and is_not_placeholder(candidate) and not is_expression


def is_quoted(candidate: Candidate) -> bool:
    return candidate.label.endswith(tuple("\"'`“「«"))


def is_path(candidate: Candidate) -> bool:
    return _PATH.fullmatch(candidate.value[:_MAX_LENGTH]) is not None


def is_opaque(candidate: Candidate) -> bool:
    """Return whether the value is a literal that is not a word, an identifier, a small number or a path."""
    is_word = all(map(_WORD.fullmatch, candidate.value[:_MAX_LENGTH].split()))
    return len(candidate.value) >= 6 and is_literal(candidate) and not is_word and not is_path(candidate)


def has_digit_or_capitals(candidate: Candidate) -> bool:
    return any(map(str.isdigit, candidate.value)) or sum(map(str.isupper, candidate.value)) > 1


def is_random(candidate: Candidate) -> bool:
    """Return whether the value has mixed case and a digit, without the long lower-case runs of names and paths."""
    value = candidate.value
    is_mixed = has_match(DIGIT_IN_MIXED_CASE, value)
    return is_mixed and sum(map(len, _LOWER_CASE_RUN.findall(value))) < len(value) * 0.35
