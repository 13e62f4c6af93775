"""Fake secrets, each with a typical context. They are generated, so that no scanner reports this file."""

import random
import string

_random = random.Random(7)


def _generate_text(count, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=count))


def _generate_hex(count):
    return _generate_text(count, "0123456789abcdef")


SECRETS = {
    "Anthropic key": ("use {} for it", "sk-ant-api03-" + _generate_text(90)),
    "OpenAI key": ("({})", "sk-proj-" + _generate_text(48)),
    "OpenRouter key": ("{}", "sk-or-v1-" + _generate_hex(64)),
    "AWS key id": ("id {}", "AKIA" + _generate_text(16, string.ascii_uppercase + "234567")),
    "AWS secret": ("aws_secret_access_key = {}", _generate_text(19) + "/" + _generate_text(20)),
    "GitHub token": ("{}", "ghp_" + _generate_text(36)),
    "GitHub fine-grained token": ("{}", "github_pat_" + _generate_text(22) + "_" + _generate_text(59)),
    "GitLab token": ("{}", "glpat-" + _generate_text(20)),
    "Slack token": ("{}", "xoxb-123456789012-1234567890123-" + _generate_text(24)),
    "Slack webhook": ("https://hooks.slack.com/services/T0AAAAAAA/B0AAAAAAA/{}", _generate_text(24)),
    "Stripe key": ("{}", "sk_live_" + _generate_text(24)),
    "Google key": ("{}", "AIza" + _generate_text(35)),
    "Hugging Face token": ("{}", "hf_" + _generate_text(34, string.ascii_letters)),
    "npm token": ("//registry/:_authToken={}", "npm_" + _generate_text(36)),
    "SendGrid key": ("{}", "SG." + _generate_text(22) + "." + _generate_text(43)),
    "Twilio key": ("{}", "SK" + _generate_hex(32)),
    "Mailchimp key": ("{}", _generate_hex(32) + "-us12"),
    "Telegram token": ("https://api.telegram.org/bot{}/getMe", "123456789:AA" + _generate_text(33)),
    "Azure key": ("AccountName=a;AccountKey={};", _generate_text(86) + "=="),
    "JWT": ("{}", "eyJ" + _generate_text(20) + ".eyJ" + _generate_text(30) + "." + _generate_text(43)),
    "private key": ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----", _generate_text(24)),
    "password in a URL": ("postgres://shop:{}@db.internal/shop", "p@ss-" + _generate_text(5)),
    "key in a query": ("https://maps.example/api?key={}&q=1", _generate_hex(24)),
    "bearer header": ("curl -H 'Authorization: Bearer {}'", _generate_hex(40)),
    "basic header": ("Authorization: Basic {}", "c2hvcDpodW50ZXIy"),
    "cookie": ("Cookie: session={}", _generate_hex(26)),
    "variable": ("export DB_PASSWORD={}", "correcthorse"),
    "vendor variable": ("DATADOG_KEY={}", _generate_hex(32)),
    "JSON field": ('{{"client_secret": "{}"}}', "plain words here"),
    "YAML field": ("password: {}", "swordfish"),
    "flag": ("deploy --token {}", _generate_hex(12)),
    "mysql flag": ("mysql -u root -p{} shop", "hunter2x"),
    "curl user": ("curl -u admin:{} localhost", "letmein99"),
    "docker login": ("docker login -u bob -p {} registry.test", "plainword"),
    "name with a suffix": ("DB_PASSWORD_PROD={}", "orchidhouse"),
    "key base": ("SECRET_KEY_BASE={}", _generate_hex(20)),
    "short name": ("PASS={} ./run", "meadowlark"),
    "connection string": ("Server=db;Uid=sa;Pwd={};", "quietharbor"),
    "XML element": ("<password>{}</password>", "silverbirch"),
    "leading percent sign": ("PASSWORD={}", "%7hTq2zz"),
    "leading angle bracket": ("password: {}", "<9kLm3vv"),
    "leading brace": ("TOKEN='{}'", "{4pRs8ww"),
    "slash in a URL's password": ("mysql://shop:{}@db/shop", "ab/c9+Zq/x"),
    "header without a scheme": ("Authorization: {}", _generate_hex(32)),
    "redis-cli option": ("redis-cli -h cache -a {} ping", "copperkettle"),
    "zip option": ("zip -r -P {} a.zip out", "wintergreen"),
    "standard input of sudo": ("echo '{}' | sudo -S reboot", "purple monkey"),
    "Russian label": ("Пароль: {}", "zimniyvecher"),
    "Chinese label": ("密码是{}，谢谢", "qiu7tian9"),
    "after a variable": ("token=$TOKEN;password={}", "lanternfish"),
    "speech": ("the password for the staging box is {}", "Tr0ub4dor&3"),
}

TEXTS_WITH_SECRETS = [template.format(secret) for template, secret in SECRETS.values()]


def find_leaks(text):
    return [kind for kind, (_, secret) in SECRETS.items() if secret[-12:] in text]
