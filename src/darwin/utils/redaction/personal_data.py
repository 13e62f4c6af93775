"""Rules for e-mail addresses, and for phone, card and account numbers."""

import re

from darwin.utils.redaction.matcher import Candidate, Rule

_REMOTE_COMMAND = re.compile(
    r"""\b(?:ssh(?:-copy-id|fs)?|autossh|scp|sftp|rsync|mosh)(?: +(?:-\S+(?: +[^\s-]\S*)?|\S*[/.]\S*))* +["']?\Z"""
)
_NON_PERSONAL_ADDRESS = re.compile(
    r"(?i)(?:git|hg|no-?reply)@.*|(?:user|test|you|name|email|someone)@example\.(?:com|org|net)"
    # A file such as logo@2x.png, a systemd unit, a package version, or an SSH algorithm.
    r"|.*\.(?:png|jpe?g|gif|svg|webp|js|mjs|ts|css|json|ya?ml|tgz|gz|patch|service|socket|timer)"
    r"|.*@v?\d+\.[\dx]+(?:[.-].*)?|.*@(?:openssh\.com|libssh\.org)"
)
_LABEL_END = r"""(?:\\?["']|\*\*)?(?: is| ist| est| es)?[ .]?[:=：#]?(?:\*\*)? *(?:\\?["'])?"""
_PHONE_LABELS = (
    r"(?:\b|_)(?:(?:tele|cell)?phone|tel|mobile?|cell|fax|whatsapp|sms|telefon[eo]?|handy|téléphone|teléfono|celular"
    r"|(?:call|text|reach)(?: \w+){0,2} (?:at|on))(?:[ _-]?(?:number|nummer|no))?"
    r"|电话|手机号?|電話(?:番号)?|телефон|전화번호"
)
_ACCOUNT_LABELS = (
    r"(?:\b|_)(?:(?:account|acct|routing|card|passport|policy|social security|national insurance)[ _-]?"
    r"(?:number|num|no)|(?:bank|checking|savings|credit|debit)[ _](?:account|card)|acct|a/c|sort[ _]code|iban|ssn"
    r"|konto(?:nummer)?|numéro de compte|número de cuenta)|账号|卡号|口座番号|계좌번호"
)
_DATE = re.compile(r"(?:19|20)\d\d[-./]\d\d[-./]\d\d|\d\d[-./]\d\d[-./](?:19|20)\d\d")


def _is_email_address(candidate: Candidate) -> bool:
    # In escaped source code, `\n@pytest.fixture` is a newline and a decorator.
    is_decorator = candidate.before.endswith("\\") and candidate.value[1] == "@"
    is_url_user = re.search(r"://(?:[^\s/@]*:)?\Z", candidate.before)
    is_remote_path = re.match(r":(?:[~/]|[\w.-]+/)", candidate.after)
    is_login = is_url_user or is_remote_path or _REMOTE_COMMAND.search(candidate.before)
    return not (is_decorator or is_login or _NON_PERSONAL_ADDRESS.fullmatch(candidate.value[:320]))


def _is_standalone(candidate: Candidate) -> bool:
    """Return whether the number is not part of an identifier, a path, a decimal or a longer list of numbers."""
    is_continuation = re.search(r"(?a)(?:[\w/]|\w[.-]|\d[ :,]|(?i:id)\W{1,4})\Z", candidate.before.removesuffix("\\n"))
    return not is_continuation and not re.match(r"(?a)\w|[./:-]\d|-\w", candidate.after)


def _extract_digits(candidate: Candidate) -> str:
    return "".join(filter(str.isdigit, candidate.value))


def _is_international_number(candidate: Candidate) -> bool:
    import phonenumbers

    # The matcher finds the number even if other digits follow it.
    numbers = phonenumbers.PhoneNumberMatcher(candidate.value, None, phonenumbers.Leniency.POSSIBLE, max_tries=5)
    is_operand = re.search(r"(?a)[\w)]\Z", candidate.before.removesuffix("\\n"))
    return not is_operand and not _DATE.match(candidate.value, 1) and numbers.has_next()


def _is_national_number(candidate: Candidate) -> bool:
    return (
        10 <= len(_extract_digits(candidate)) <= 12 and not _DATE.search(candidate.value) and _is_standalone(candidate)
    )


def _is_labelled_number(candidate: Candidate) -> bool:
    return len(_extract_digits(candidate)) >= 6 and not _DATE.match(candidate.value)


def _is_card_number(candidate: Candidate) -> bool:
    from stdnum import luhn

    return _is_standalone(candidate) and luhn.is_valid(_extract_digits(candidate))


def _is_iban(candidate: Candidate) -> bool:
    from stdnum import iban

    # The last group can be a word that follows the number.
    numbers = candidate.value, candidate.value.rpartition(" ")[0]
    return any(iban.is_valid(number, check_country=False) for number in numbers)


_RULES = (
    Rule(r"[\w\p{Latin}][\w\p{Latin}.+-]*(?:'[\w.+-]+)?@(?:[\p{Latin}\d-]+\.)+[A-Za-z]{2,}\b", _is_email_address),
    Rule(r"[\w.+-]+%40(?:[A-Za-z][\w-]*\.)+[A-Za-z]{2,}\b"),
    Rule(r"\+[1-9](?:[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d){6,14}", _is_international_number),
    Rule(r"(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}", _is_standalone),
    Rule(r"[2-9]\d\d \d{3} \d{4}", lambda c: _is_standalone(c) and not re.match(r" \d", c.after)),
    Rule(
        r"(?:\(0[1-9]\d{0,3}\) ?|\b0[1-9]\d{0,3}[ /-])\d{2,8}(?:[ -]\d{2,6}){0,3}|0[1-9](?:\.\d\d){4}",
        _is_national_number,
    ),
    Rule(rf"(?i)(?:{_PHONE_LABELS}){_LABEL_END}(\+?\(?\d(?:[ .)/-]{{0,2}}\d){{6,14}})", _is_labelled_number),
    Rule(r"[3-6]\d{3}(?:(?: \d{4}){3}|(?:-\d{4}){3}|[ -]\d{6}[ -]\d{4,5})", _is_standalone),
    Rule(r"(?:[3-6]\d|2[2-7])\d\d(?:[ -]?\d{4}){3}|3[47]\d{13}", _is_card_number),
    Rule(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", _is_iban),
    Rule(rf"(?i:{_ACCOUNT_LABELS}){_LABEL_END}([A-Z]{{0,4}}-?\d(?:[ -]?[A-Z]{{0,4}}\d){{5,33}})", _is_labelled_number),
    Rule(r"(?i)(?:^|\s)(?:account|card|routing)(?: is|:)? #?(\d(?:[ -]?\d){6,18})\b", _is_labelled_number),
    Rule(r"\d{3}-\d\d-\d{4}", _is_standalone),  # A US social security number.
)
# An address has an at sign, and each number has at least five digits in close succession.
_GUARD = r"@|%40|\d(?:[ .()/A-Z-]{0,5}\d){4}|\b[A-Z]{2}\d\d"
PERSONAL_DATA_RULES = tuple(rule._replace(category="personal_data", guard=_GUARD) for rule in _RULES)
