"""Writes a draft from an agent's own summary of a task, which needs no model."""

import re

from darwin.changes.proposals import Package
from darwin.harvest.drafts.provenance import find_external_references
from darwin.signals.names import find_proper_nouns
from darwin.skills.edits import MAIN_FILE, quote_yaml_string
from darwin.utils.redaction import REDACTED
from darwin.utils.text import format_line
from darwin.utils.words import split_sentences

_MAX_STEP_COUNT = 15


def list_summary_steps(summary: str) -> list[str]:
    """Return the clauses of `summary`, with placeholders for its proper nouns, email addresses and redacted values."""
    text = re.sub(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", "<address>", summary.replace(REDACTED, "<secret>"))
    for noun in find_proper_nouns(summary):
        text = re.sub(rf"(?i)(?<![^\W_]|<){noun}(?![^\W_])", "<name>", text)
    parts = (part for sentence in split_sentences(text) for part in re.split(r"[,;] (?:and )?then |; ", sentence))
    return [format_line(part.lstrip("-*# ")) for part in parts][:_MAX_STEP_COUNT]


def build_summary_package(name: str, summary: str) -> Package:
    steps = list_summary_steps(summary)
    description = quote_yaml_string(re.sub("[<>]", "", f"Use for a task like this one: {steps[0]}"))
    lines = [
        f'---\nname: {name}\ndescription: {description}\nmetadata:\n  author: "darwin"\n---\n',
        "An agent reported that these steps worked. Skip any that the request does not need.\n",
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
    ]
    files = {MAIN_FILE: "\n".join(lines) + "\n"}
    return Package(files=files, outside=find_external_references(files, summary))
