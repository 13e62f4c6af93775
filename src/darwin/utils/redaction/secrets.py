"""Rules for secrets that are known by their context: a label, a sentence, a header or a URL."""

import re

from darwin.utils.redaction.commands import COMMAND_RULES
from darwin.utils.redaction.matcher import Candidate, Rule
from darwin.utils.redaction.tokens import classify_token
from darwin.utils.redaction.values import (
    ASSIGNMENT,
    BARE,
    COPULA,
    DIGIT_IN_MIXED_CASE,
    LABEL_END,
    PASSWORD,
    QUOTE,
    QUOTED,
    SECRET,
    SUFFIX,
    VALUE,
    WEAK_SECRET,
    has_digit_or_capitals,
    is_literal,
    is_not_placeholder,
    is_opaque,
    is_path,
    is_quoted,
    is_random,
)

# The last component of a name that describes a secret, and does not hold one.
_METADATA_NAME = re.compile(
    r"(?:[_.-]|(?<=[a-z])(?=[A-Z]))(?i:file|path|dir|ur[il]|endpoint|name|ids?|type|kind|len|length|size|count|limit"
    r"|budget|usage|ttl|timeout|expir\w+|lifetime|at|ms|seconds|days|env|var|header|field|prefix|pattern|regex|policy"
    r"|mode|method|provider|helper|store|source|enabled|required|stdin|prompt|label|error|address|arn|ref|version"
    r"|algorithm|user|username|host|port|domain|command|cmd|authentication|ts|tsx|js|py|go|rs|md|json|ya?ml)\W*$"
)
_TEST_RESULT = re.compile(r"(?:--- PASS|(?i:(?:test|check|all|should|must)s? pass))\W*\Z")
_PREDICATE = re.compile(
    r"(?i)(?:\w{1,4}|\w+(?:ed|ing|[ai]ble|ary|ory|ent)|(?:in|un)?(?:correct|valid|secure|known|set|safe)"
    r"|wrong|right|empty|blank|short|strong|stale|there|below|above|hidden|shown|secret|public|ready)\W*"
)


def _has_secret_label(candidate: Candidate) -> bool:
    return not _METADATA_NAME.search(candidate.label[-60:]) and not _TEST_RESULT.search(candidate.before)


def _is_assigned_literal(candidate: Candidate) -> bool:
    # In `connect(password=password)`, the value is a variable.
    is_forwarded = candidate.value.endswith((",", ")")) and candidate.value.strip(",);") in candidate.before[-40:]
    return _has_secret_label(candidate) and is_literal(candidate) and not is_path(candidate) and not is_forwarded


def _is_assigned_opaque(candidate: Candidate) -> bool:
    return _has_secret_label(candidate) and is_opaque(candidate)


def _is_password_field(candidate: Candidate) -> bool:
    """A plain word is a password only if it ends the line or the sentence, as in YAML."""
    is_last = candidate.after[:1] in ("", "\n", "\r", "\\", '"', "'") or candidate.after.lstrip(" ").startswith("#")
    is_type = candidate.value.endswith((";", ",", "{")) or candidate.value in ("bytes", "String", "SecretStr")
    return _has_secret_label(candidate) and is_literal(candidate) and is_last and not is_type


def _is_spoken_secret(candidate: Candidate) -> bool:
    is_hyphenated = candidate.value.count("-") > 1
    is_number = candidate.value.rstrip(".,").isdigit() and len(candidate.value) > 4
    # In "the password is sunflower.", the word ends the clause. In "the password is wrong.", it is a predicate.
    is_last = candidate.value.endswith((".", ",")) or candidate.after[:1] in ("", "\n")
    is_noun = (
        is_last
        and re.search(r"(?i)password is (?:now )?\Z", candidate.label)
        and not _PREDICATE.fullmatch(candidate.value)
    )
    is_plain_secret = is_hyphenated or is_number or is_noun or is_quoted(candidate)
    return is_opaque(candidate) or bool(is_plain_secret and is_literal(candidate))


def _is_opaque_word(candidate: Candidate) -> bool:
    is_file_or_test = re.search(r"/|\.[a-z]{1,4}\b|^Test|^--?[a-z]", candidate.value) and "word" not in candidate.label
    return is_opaque(candidate) and has_digit_or_capitals(candidate) and not is_file_or_test


def _is_not_predicate(candidate: Candidate) -> bool:
    return is_literal(candidate) and not _PREDICATE.fullmatch(candidate.value)


def _is_shell_default(candidate: Candidate) -> bool:
    return bool(re.search(r"\$\{\w+:?[-=]\Z", candidate.before)) and _is_assigned_literal(candidate)


def _is_url_password(candidate: Candidate) -> bool:
    # In `https://host:8080/@scope`, the value is a port and a path.
    return is_not_placeholder(candidate) and not re.match(
        r"(?:\d{2,5}|\$\{?\w+\}?)[/?#]|/[a-zA-Z]+/|\\", candidate.value
    )


def _is_key_argument(candidate: Candidate) -> bool:
    return is_literal(candidate) if "(" in candidate.label else is_opaque(candidate) and " " not in candidate.value[:8]


def _is_key_in_path(candidate: Candidate) -> bool:
    return classify_token(candidate.value) in ("strong", "medium", "digest") and "/commit/" not in candidate.label


def _is_long_opaque(candidate: Candidate) -> bool:
    is_encoded = re.fullmatch(r"[\w+/=.-]{16,}\W?", candidate.value) is not None
    has_entropy = sum(map(str.isdigit, candidate.value)) > 2 or is_random(candidate)
    return is_encoded and has_entropy and _is_assigned_opaque(candidate)


_LABEL_RULES = (
    Rule(rf"(?i){SECRET}{LABEL_END}{ASSIGNMENT}[bfr@]?(?:{QUOTED})", _is_assigned_literal),
    Rule(rf"(?i){PASSWORD}{SUFFIX}{LABEL_END}{ASSIGNMENT}(?:{QUOTED})", _is_assigned_literal),
    Rule(rf"(?i)(?:{SECRET}|{PASSWORD}{SUFFIX})=(?:{QUOTE})?{BARE}", _is_assigned_literal),
    Rule(
        rf"(?:PASS(?:WORD|WD|PHRASE)|(?:\b|_)(?:PASS|PWD?)|SECRET|TOKEN|API_?KEY)(?:_[A-Z\d]+)+={VALUE}",
        _is_assigned_literal,
    ),
    Rule(
        rf"(?i)(?:{PASSWORD}{SUFFIX}|_(?:pass|pwd|secret)|(?-i:_TOKEN|_API_KEY|[a-z]Pass)){LABEL_END}{ASSIGNMENT}{BARE}",
        _is_password_field,
    ),
    Rule(rf"(?i){SECRET}{SUFFIX}{LABEL_END}{ASSIGNMENT}{VALUE}", _is_assigned_opaque),
    Rule(rf"[A-Z]_KEY(?:_[A-Z\d]+)*{LABEL_END}{ASSIGNMENT}{VALUE}", _is_assigned_opaque),
    Rule(rf"(?i){WEAK_SECRET}{LABEL_END}{ASSIGNMENT}{VALUE}", _is_long_opaque),
    Rule(rf"(?im)^[ \t]*[\w.-]*{SECRET} += +([a-z]{{6,}})\r?$", _is_not_predicate),
    Rule(
        rf"(?i)(?:{SECRET}|(?:jwt|sign|hmac|aes)_?key|_salt)"
        rf"(?: ?[:=]+ ?[\w.\[\]]*(?:bytes?|from|encode)\(|{QUOTE}, )(?:{QUOTED}) ?\)",
        _is_key_argument,
    ),
    Rule(rf"(?m)(?:\bPSK|\boption (?:key|{SECRET})) +(?:{QUOTED})", is_literal),
    Rule(rf"(?i){PASSWORD}{QUOTE} \{{[^{{}}]*?default *= *(?:{QUOTED})", is_literal),
    Rule(rf"_(?:PASS(?:WORD)?|PWD|SECRET|TOKEN){QUOTE}, *(?:{QUOTED})\)", is_literal),
    Rule(rf"(?:_AUTH|[a-z]Auth\w*){LABEL_END}{ASSIGNMENT}{QUOTE}?[\w.@-]+[:/]{BARE}", _is_assigned_literal),
    # The last string of a call that authenticates or encrypts.
    Rule(
        rf"(?i)(?:auth|login|credentials?|(?:en|de)crypt)\((?:[^\n,()]+, *)+(?:{QUOTED})(?:, *\w+)? *\)",
        _is_not_predicate,
    ),
    # Typed declarations, calls with a name and a value, XML, and name/value pairs.
    Rule(rf"(?i){SECRET}{SUFFIX}:? +&?(?:str|string) *= *(?:{QUOTED})", _is_assigned_literal),
    Rule(rf"(?i)[(\[] *{QUOTE}[\w.#-]*{SECRET}{QUOTE}, *(?:{QUOTED})", is_opaque),
    Rule(rf"(?i){SECRET}{QUOTE}?[)\]]? (?:\|\||\?\?|or) (?:{QUOTED})", is_literal),
    Rule(rf"(?i)(?:connect(?:ion)?|login)\((?:[^\n,()]+, *){{2}}(?:{QUOTED})[,)]", is_literal),
    Rule(rf"(?i)(?:auth ?= ?|(?:login|auth|credentials?)\w*)\( *{QUOTE}[^\n,]+{QUOTE}, *(?:{QUOTED}) *\)", is_literal),
    Rule(
        rf"(?i)<[\w:.-]*(?:{SECRET}|keyMaterial)(?: [^<>\n]*)?>\s*(?:<!\[CDATA\[)?([^\n]+?)(?:\]\]>)?\s*</", is_literal
    ),
    Rule(rf"(?i){SECRET}{QUOTE}?,?\s+{QUOTE}?value{QUOTE}? ?[:=] *{VALUE}", _is_assigned_literal),
    Rule(rf"(?i){SECRET}(?:</key>\s*<string>|</name>\s*<value>)([^\n]+?)</", is_literal),
    Rule(rf"(?i){PASSWORD}{SUFFIX}: *[|>]-?\n +([^\n]+)", is_literal),
    Rule(rf"(?im)^\| *[\w *]*{PASSWORD}(?:\*\*)? *\| *{VALUE} *\|$", _is_not_predicate),
    Rule(rf"(?i)\b(?:identified (?:with \w+ )?by|password) +(?:{QUOTED})", is_literal),
    Rule(rf"(?i)\blogin +\S+\s+password +{BARE}", _is_password_field),
    Rule(
        r"(?m)(?:^|\bset +)[ \t]*[\w./:-]*"
        rf"(?i:{PASSWORD}|secret|token|api_?key|[_-]pass) +{VALUE} *$",
        is_opaque,
    ),
    Rule(
        rf"(?m)(?:^[ \t]*(?:requirepass|masterauth|rootpw)|\b(?:ENV|setx|setenv|-g?x) \w*(?i:{SECRET})) +{VALUE}",
        is_literal,
    ),
    Rule(rf"(?i)(?:\b(?:set|with)\w*?|\.){SECRET}\((?:{QUOTED})\)", is_literal),
    Rule(rf"(?im)(?:^|#define )[ \t]*[\w.]*{SECRET} +(?:{QUOTED});?$", is_literal),
    Rule(rf"(?m)^[ \t]*(?:password|passwd|passphrase) +{BARE}$", _is_not_predicate),
    Rule(rf"(?i){SECRET}{SUFFIX}:?[-=]([^\s{{}}]+)\}}", _is_shell_default),
    Rule(rf"(?i)(?:name|key|id)={QUOTE}[\w.-]*{SECRET}{QUOTE}>([^<\n]+)</", is_literal),
    Rule(rf"(?i)\bjwt\.(?:sign|verify|encode|decode)\((?:\w+|\{{[^{{}}\n]*\}}), *(?:{QUOTED})", is_literal),
    Rule(r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.-]+:(\S+)$", is_literal),  # .pgpass
)
_SPEECH_RULES = (
    Rule(rf"(?i){PASSWORD}(?: [^\s:=]+){{0,5}}?{COPULA}{VALUE}", _is_spoken_secret),
    Rule(rf"(?i){PASSWORD}(?: [^\s:=]+){{1,4}} ?[:：] +{VALUE}", is_opaque),
    Rule(rf"(?i)(?:{PASSWORD}|(?:\b|_)(?:pwd?|secret)) +(?:[057] )?{VALUE}", _is_opaque_word),
    Rule(rf"(?i){PASSWORD}(?: [^\s:=]+){{0,5}}? (?:to|as) (?:{QUOTED})", _is_not_predicate),
    Rule(rf"(?i){SECRET}(?: (?:for|to|of)(?: \S+){{1,4}}?)?{COPULA}{VALUE}", is_opaque),
    Rule(r"(?i)(?:\b|_)(?:pin|otp|cvv|cvc|passcode|(?:2fa|verification|security) code)(?: is|:|=)? ?(\d{3,8})\b"),
    Rule(rf"(?i)\b(?:recovery|backup|access|activation) codes?(?: is|:) +{VALUE}", is_opaque),
    Rule(r"(?i)(?:mnemonic|(?:seed|recovery)[ _]phrase)(?: is)?\W{1,5}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b"),
)
_HTTP_RULES = (
    Rule(r"""://[^\s/:"']*:([^\s"'`]+)@[\w\[$<{]""", _is_url_password),
    Rule(
        r"(?i)://[^\s\"']*(?:hook|ping|push|token|key|secret|invite|reset|live)[^\s\"']*/([\w-]{16,})", _is_key_in_path
    ),
    Rule(r"://([\w-]{20,})(?::[\w-]*)?@"),
    Rule(r"""\s(?:-u|--user) +["']?([\w-]{16,}):"""),  # An API key in place of the user name.
    Rule(r"\w:(\S+)@(?:tcp|unix)\(", is_not_placeholder),
    Rule(r"(?i)[?&](?:key|sig|signature|code|auth|appid|x-(?:amz|goog)-signature)=([\w%.~+/=-]{12,})"),
    Rule(r"(?i)\b(?:bearer|basic) +([\w.~+/=|:-]{12,})", lambda c: has_digit_or_capitals(c) and is_opaque(c)),
    Rule(rf"(?i)authorization{LABEL_END}(?:{ASSIGNMENT}|, *){QUOTE}?(?:[a-z-]{{3,12}} +)?{BARE}", is_opaque),
    Rule(rf"""(?i)cookie{QUOTE}?: *{QUOTE}?([\w.-]+=[^\n"']+)""", lambda c: "=$" not in c.value),
)
_RULES = (
    *_LABEL_RULES,
    *_SPEECH_RULES,
    *COMMAND_RULES,
    *_HTTP_RULES,
    Rule(r"\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w./$=,+]{20,}"),  # A password hash in crypt format.
    # A random string in a URL or a path, or one that is too long for a token.
    Rule(r"[A-Za-z0-9+/_-]{32,}={0,2}", is_random, guard=DIGIT_IN_MIXED_CASE),
)
# The prefilter extracts no literals from an alternation as large as PASSWORD, which SECRET includes.
SECRET_RULES = tuple(
    rule._replace(guard=f"(?i){SECRET}|key|_salt") if PASSWORD in rule.pattern else rule for rule in _RULES
)
