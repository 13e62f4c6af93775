"""Rules for secrets that have a vendor's own format. Most come from the detect-secrets rules that Checkov maintains."""

import re
from importlib import import_module

from darwin.utils.redaction.matcher import Rule
from darwin.utils.redaction.values import has_digit_or_capitals

# The other plugins match `name = value`, which the rules in `secrets` cover for any name.
_PLUGIN_NAMES = (
    "artifactory aws azure_storage_key discord github_token jwt mailchimp npm sendgrid slack square_oauth stripe twilio"
)
_PREFIXES = (
    r"sk-|[rs]k_(?:live|test)_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|hf_|gsk_|xai-|pplx-|r8_"
    r"|npm_|pypi-|whsec_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|dapi|hv[sb]\.|dckr_pat_|sbp_|tvly-|nvapi-"
    r"|GOCSPX-|ya29\.|AGE-SECRET-KEY-|PMAK-|key-|sntry[su]_|gl(?:c|sa)_|tskey-|pscale_(?:pw|tkn)_|sb_secret_|xkeysib-"
    r"|dp\.(?:st|pt|ct|sa)\.(?:\w+\.)?|pul-|figd_|NRAK-|sq[apu]_|rubygems_|ATATT|pcsk_|lsv2_|rnd_|nfp_|sk_|pat-na1-"
)
_WEBHOOK_PREFIXES = (
    r"hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+|hooks\.zapier\.com/hooks"
    r"|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook|infura\.io/v3|alchemy\.com/v2"
)
_RULES = (
    Rule(r"(?s)-----BEGIN[ A-Z0-9]*PRIVATE KEY.*?(?:-----END[ A-Z0-9]*-----|\z)"),
    Rule(rf"\b(?:{_PREFIXES})[A-Za-z0-9_-]{{20,}}", has_digit_or_capitals),
    Rule(r"AIza[\w-]{30,}|\d{8,10}:[\w-]{35,}"),
    Rule(rf"(?:{_WEBHOOK_PREFIXES})/([\w/@-]{{20,}})"),
)


def load_vendor_rules() -> list[Rule]:
    modules = [import_module(f"detect_secrets.plugins.{name}") for name in _PLUGIN_NAMES.split()]
    maintained_rules = [
        Rule(f"{'(?i)' if pattern.flags & re.IGNORECASE else ''}{_remove_groups(pattern.pattern)}")
        for module in modules
        for plugin in vars(module).values()
        if getattr(plugin, "__module__", None) == module.__name__
        for pattern in getattr(plugin, "denylist", ())
    ]
    return [rule._replace(category="vendor_secret") for rule in (*_RULES, *maintained_rules)]


def _remove_groups(pattern: str) -> str:
    """Make every group non-capturing, so that the whole match is the value."""
    return re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern)
