"""The share of labelled secret forms that redaction removes, and the share of real shell commands that it changes.

python -m benchmarks.redaction [TRANSCRIPT_DIRECTORY ...] [--forms PATH] [--json]
"""

import random
import re
import string
import time
from pathlib import Path

import yaml

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.harnesses.discovery import discover_files
from darwin.signals.loader import read_conversations
from darwin.transcripts.events import FAILURE_OUTCOMES
from darwin.transcripts.source import Source
from darwin.utils.redaction import REDACTED, redact

FORMS_PATH = Path(__file__).parent / "planted" / "secrets.yaml"
# A secret counts as leaked if this many consecutive characters of it remain.
FRAGMENT_LENGTH = 5
_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase,
    "digits": string.digits,
    "base32": string.ascii_uppercase + "234567",
    "symbols": string.ascii_letters + string.digits + "!#%*+-=?@^_~",
}


def load_forms(path):
    """Yield the label, text and secret of each form. `«hex 8»` in a form stands for 8 seeded random hex digits."""
    for label, form in yaml.safe_load(path.read_text("utf-8")).items():
        before, secret, after = re.split("[«»]", form)
        if (generated := re.fullmatch(r"(\w+) (\d+)", secret)) and generated[1] in _ALPHABETS:
            secret = "".join(random.Random(label).choices(_ALPHABETS[generated[1]], k=int(generated[2])))
        yield label, before + secret + after, secret


def is_leaked(secret, text):
    """Return whether a fragment of `secret` survives redaction, other than one that the rest of `text` also has."""
    redacted, context = redact(text), text.replace(secret, "\0")
    fragments = (secret[index : index + FRAGMENT_LENGTH] for index in range(len(secret) - FRAGMENT_LENGTH + 1))
    return secret in redacted or any(fragment in redacted and fragment not in context for fragment in fragments)


def measure_recall(path):
    forms = list(load_forms(path))
    missed = [label for label, text, secret in forms if is_leaked(secret, text)]
    return {"forms": len(forms), "removed": len(forms) - len(missed), "missed": missed}


def measure_false_positives(directories, darwin_home):
    """Every distinct text with a redaction counts as a false positive, even if it held a real secret."""
    events = [
        event
        for path in discover_files(tuple(directories), darwin_home).sources
        for conversation in read_conversations(Source(path), darwin_home)
        for event in conversation.events
    ]
    groups = {
        "commands": [event for event in events if event.access == "shell"],
        "owner_messages": [event for event in events if event.speaker == "owner"],
        "error_outputs": [event for event in events if event.outcome in FAILURE_OUTCOMES],
    }
    results = {}
    for name, group in groups.items():
        start = time.process_time()
        texts = {event.excerpt() for event in group}
        seconds = time.process_time() - start
        changed_count = sum(REDACTED in text for text in texts)
        results[name] = {
            "count": len(texts),
            "changed": changed_count,
            "changed_percent": round(100 * changed_count / len(texts), 2),
            "microseconds_each": round(1e6 * seconds / len(group)),
        }
    return results


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("directories", nargs="*", type=lambda text: Path(text).resolve())
    parser.add_argument("--forms", type=Path, default=FORMS_PATH)
    options = parser.parse_args()
    results = measure_recall(options.forms)
    if options.directories:
        with create_temporary_directory() as directory:
            results |= measure_false_positives(options.directories, directory)
    print_results(results, options.json)
