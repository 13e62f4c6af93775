"""Rules for secrets on a command line."""

import re

from darwin.utils.redaction.matcher import Candidate, Rule
from darwin.utils.redaction.values import (
    BARE,
    QUOTE,
    SECRET,
    VALUE,
    is_literal,
    is_not_placeholder,
    is_opaque,
    is_path,
    is_quoted,
)

# Each program, and the text that directly precedes a secret among its arguments.
_PROGRAM_OPTIONS = {
    r"(?:docker|podman|nerdctl|buildah|skopeo|oras|crane|helm|oc|az|cf|fly|registry|acr|auth) login": "-p[ =]*",
    r"mysql\w*|mariadb[\w-]*|7z[arz]?|rar|unrar": "-h?p",
    r"mongo\w*|cqlsh|sshpass|twine|useradd|usermod|rabbitmqadmin|cypher-shell|wmic|psexec": "-p[ =]*",
    r"security|veracrypt|certutil": "-p[ =]*",
    r"zip|unzip|zipcloak|sqlcmd|bcp|[io]sql|tsql|mosquitto_\w+|ipmitool|security import|ssh-keygen": "-P *",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": "(?:-a|(?i:auth)) +",
    r"influx|doctl|flyctl|vercel|snyk|codecov": "-t +",
    r"mc alias set": r"\S+ +\S+ +\S+ +",
    r"nmcli": r"(?:password|\S*psk) +",
    r"ldap\w+|security add-\w+-password": "-w *",
    r"ssh-keygen": "-N *",
    r"openssl": "(?:-[kK] +|-(?:hmac|iv) +)",
    r"snmp\w+": "-[cAX] +",
    r"plink|pscp|psftp|putty": "-pw +",
    r"smbclient|rpcclient|smbcacls": r"(?:-U|--user=) *\S+?%",
    r"lftp": r"-u +[^\s,]+,",
    r"https?|xh": r"(?:-a|--auth)[ =][^\s:]+:",
    r"curl": r"""(?:-U|--proxy-user|-b|--cookie) +["']?[\w.@-]+[:=]""",
    r"htpasswd": r"-\w*(?:n\w*b|b\w*n)\w* +\S+ +",
    r"htpasswd\b": r"-[^\snb]*b[^\sn]* +(?:-\S+ +)*\S+ +\S+ +",
    r"rabbitmqctl|mosquitto_passwd": r"(?:add_user|change_password|-b \S+) +\S+ +",
    r"net": r"(?:user +\S+|use .*?/user:\S+) +",
    r"vault": r"(?:login|unseal) +",
    r"wpa_passphrase": r"\S+ +",
    r"gh secret set": r"(?:-b|--body)[ =]",
    r"signtool|schtasks": r"/(?:p|rp|RP) +",
    r"ConvertTo-SecureString": r"(?:-String +)?",
}
_PROGRAM = rf"\b(?:{'|'.join(_PROGRAM_OPTIONS)})\s"
_ARGUMENTS = r"(?:[^\n;|&]|\\\n)*?"
_STDIN_READERS = (
    r"(?:sudo (?:-\w+ )*-\w*S\b|(?:sudo )?(?:chpasswd|passwd|smbpasswd|kinit|su |cryptsetup|gh secret set"
    r"|docker secret create|wrangler secret put|[^\n;|&]*--(?:pass\w+-(?:stdin|fd)|with-(?:token|api-key))))"
)


def _is_argument(candidate: Candidate) -> bool:
    is_operator = not is_quoted(candidate) and re.match(
        r"--?[A-Za-z-]+(?:=|$)|\d?[|>&]|/[a-z]+(?::|$)", candidate.value
    )
    return len(candidate.value) > 2 and is_not_placeholder(candidate) and not is_operator and not is_path(candidate)


def _is_user_password(candidate: Candidate) -> bool:
    # `docker run -u 1000:1000` names a user and a group.
    is_group = re.fullmatch(r"\d{1,5}|root|node|nobody|nogroup|www-data|%.*", candidate.value)
    return is_literal(candidate) and not is_group and not candidate.value.startswith("//")


def _is_password_option(candidate: Candidate) -> bool:
    # After `mysql -p`, a separate word is the database.
    is_database = re.search(r"(?:mysql|mariadb)[^\n;|&]*\Z", candidate.before) and not is_opaque(candidate)
    is_port = re.fullmatch(r"[\d:./]+(?:tcp|udp)?|\$.*", candidate.value)
    return _is_argument(candidate) and is_literal(candidate) and not is_database and not is_port


COMMAND_RULES = (
    Rule(rf"(?i)\s--?(?:[a-z]+[.-])*[a-z]*?{SECRET} +{VALUE}", lambda c: _is_argument(c) and is_literal(c)),
    Rule(rf"""\s(?:-[a-zA-Z]*u|--user|--auth|--creds)[ =]*{QUOTE}?[\w.@+/\\-]*:{VALUE}""", _is_user_password),
    # Most programs that take a user after -u take the password after -p.
    Rule(rf"\s(?:-[uU]|--user(?:name)?)[ =]\S+ +-[pP] +{VALUE}", _is_password_option),
    Rule(rf"\s(?:-pass(?:in|out|word)?|-macopt) +{QUOTE}?(?:pass|key):{BARE}", is_not_placeholder),
    Rule(rf"(?i)\s/(?:p|pass|password):{VALUE}", lambda c: _is_argument(c) and "=" not in c.value.rstrip("=")),
    Rule(rf"""\b(?:echo|printf)(?: +-\w+| +["']?%s(?:\\n)?["']?)* +{VALUE} *\| *{_STDIN_READERS}""", _is_argument),
    Rule(rf"{_STDIN_READERS}[^\n;|&]*<<< *{VALUE}", _is_argument),
    Rule(r"""\b(?:sqlplus|rman|expdp|impdp)(?: +-\w+)* +["']?\w+/([^\s@]+)""", is_not_placeholder),
    Rule(rf"(?i){SECRET}{QUOTE}? {_ARGUMENTS}--(?:value|secret-string)[ =]{VALUE}", _is_argument),
    Rule(rf"(?i)assword:? ?{QUOTE}\)?;?\s+(?:\w+\.)?send(?:line)?[ (](?:-- )?{QUOTE}{BARE}", _is_argument),
    *(
        Rule(rf"\b(?:{program})(?:\s{_ARGUMENTS})??\s{option}{VALUE}", _is_argument, guard=_PROGRAM)
        for program, option in _PROGRAM_OPTIONS.items()
    ),
)
