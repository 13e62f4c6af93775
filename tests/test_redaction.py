import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.skills.safety import find_hazards, scan_text
from darwin.transcripts.events import message
from darwin.utils.redaction import redact, redact_secrets
from support.secrets import SECRETS, TEXTS_WITH_SECRETS, find_leaks


@pytest.mark.parametrize("text", TEXTS_WITH_SECRETS, ids=SECRETS)
def test_secret_is_redacted(text):
    assert find_leaks(text)
    assert not find_leaks(redact(text))
    assert redact(f"Before\n{text}\nafter").startswith("Before\n")
    assert redact(f"{text}\nafter").endswith("\nafter")


@pytest.mark.parametrize(
    "text",
    [
        "The token is expired, and the password is wrong.",
        "max_tokens=4096 and token: string",
        "export API_KEY=$API_KEY or password=${DB_PASSWORD}",
        "token = os.environ.get(name)",
        "commit e53647ba1f1e5203bedff558b482f178db045555 in 123e4567-e89b-12d3-a456-426614174000",
        "/Users/user/Work/shop2/cmd/internal/Strategy/manual_commit_condensation.go",
        "TestRunEnableWithStrategy_PreservesExistingSettings2 failed",
        "see https://example.com:8080/a@b and task-management-for-everyone-today",
        "mkdir -p build/out && docker run -u 1000:1000 -p 8080:80 app && ssh -p 2222 deploy@build.acme.com uptime",
        "docker login -u bob --password-stdin && mysql -u root -p shop && redis-cli -a $REDIS_PASSWORD ping",
        "PWD=/home/shop PASSWORD_FILE=secrets.txt TOKEN=<your-token> SECRET={{ vault_secret }} PASS=%PASS%",
        'Pass `CheckpointID` to load(root / "printers/LK5_Pro.json")',
        "--- PASS: TestLogin_Expired2 (0.01s)",
        "git clone git@github.com:acme/shop.git && scp a.txt deploy@build.acme.com:/srv && npm i pkg@1.2.3-beta.rc",
        "https://registry.test:4873/@scope/pkg and logo@2x.png and ssh -i key.pem ubuntu@host.acme.com",
        "2027-01-02 09:00:00 +0100, 01-02-2027 10:30, 1798907507916, v10.200.3000, 192.168.100.200 and +12,345 lines",
        "Log in with Web3Auth, then press Shift+F1 to run testAuth0Connection with the key from HEAD~1",
        "Fix the token refresh in commit e53647ba1f1e5203bedff558b482f178db045555 (a1b2c3d4e) for PR#1234",
        "The API key works with claude-sonnet-4-5-20250929, gpt-4o-mini, Qwen2.5-Coder-32B and react@18.3.1",
        "auth failed for request_id: 123e4567-e89b-12d3-a456-426614174000 in toolu_01A09q90qw90lq917835lq9",
        "See /root/.npm/_logs/2025-10-08T16_08_48_364Z-debug-0.log and src/auth/1739800000000-AddTokenPrefix.ts",
        "Hash the password with argon2id or PBKDF2, and encrypt the key with AES-256-GCM on x86_64",
        "| name | token |\n|---|---|\n| comma | Punctuation |",
        "run 21456789012 of order_id=4111111111111111 took 0.4111111111111111 s",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert redact(text) == text


@given(st.sampled_from(TEXTS_WITH_SECRETS), st.integers(0, 400), st.integers(0, 400), st.integers(30, 400))
def test_truncation_does_not_leak_secrets(planted, before, after, limit):
    text = f"{'word ' * before}\n{planted}\n{'word ' * after}"
    assert not find_leaks(message("key", 1, None, "owner", text).excerpt(limit))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("./provision.sh db1 {} --force", "q7ZkP2vXw9Lm"),
        ("try {} instead", "Harbor!Lamp42"),
        ('client = Client("{}")', "9f86d081884c7d659a2feaa0c55ad015"),
        ("unknownctl add-user orders {}", "Otter2027"),
        ("unknownctl sync -w {} now", "maple4711"),
        ('cipher = Cipher(mode, "{}")', "kqimmskzqsvsrh"),
        ("Here is the key for staging:\n\n{}\n", "b01307c607d5c7bb200b"),
        ("| host | password |\n|---|---|\n| nas | {} |", "sunflower"),
        ("name,password,role\njo,{},editor", "sunflower"),
        ("https://status.acme.test/api/push/{}?up=1", "q7ZkP2vXw9LmT4bN"),
    ],
)
def test_secret_in_unknown_syntax_is_found_by_shape_and_context(template, value):
    assert redact(template.format(value)) == template.format("[REDACTED]")


@given(st.text())
def test_any_text_can_be_redacted(text):
    assert not find_leaks(redact(f"{text}\n{TEXTS_WITH_SECRETS[0]}"))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("Reply to {}.", "jane.o'neil+shop@customer.co.uk"),
        ("ssh build 'mail -s hello {}'", "jürgen@example.com"),
        ("Call {} today", "+44 20 7946 0958"),
        ("Call {} today", "(415) 555-0132"),
        ("Her number is {}.", "415-555-0132"),
        ("Try {} first", "020 7946 0958"),
        ('{{"phone": "{}"}}', "4155550132"),
        ("Refund {} now", "4111 1111 1111 1111"),
        ("Refund {} now", "378282246310005"),
        ("Pay {} today", "DE89 3704 0044 0532 0130 00"),
        ("account number: {}", "00123456789"),
        ("Check {} too", "078-05-1120"),
    ],
)
def test_personal_data_is_masked_and_refused_but_passes_lint(template, value):
    text = template.format(value)
    assert redact(text) == template.format("[REDACTED]")
    assert "personal data" in next(find_hazards(text))
    assert list(scan_text(text)) == []
    assert redact_secrets(text) == text


@pytest.mark.parametrize(
    "unit",
    [
        "docker login ",
        "password ",
        "pass=",
        "://a:",
        "a@b.",
        "1 ",
        "ssh -a ",
        "<token>",
        "a.",
        "key ab12cd ",
        "a,pwd\n",
        "1" * 190 + "_! ",
        "ab" * 90 + "1! ",
    ],
)
def test_repetitive_text_is_redacted_in_linear_time(unit):
    start = time.process_time()
    redact(f"{unit * (200_000 // len(unit))} -p secret1 a@b.com")
    assert time.process_time() - start < 5


def test_token_after_empty_user_name():
    assert redact("curl -u :tk_plainword -d done") == "curl -u :[REDACTED] -d done"


@pytest.mark.parametrize("text", ["tool12 --token $TOKEN", '"9c2fa1e07b3d4a56",\n"7d1e5b09c4a8f3e2"'])
def test_program_names_and_ids_are_unchanged(text):
    assert redact(text) == text
