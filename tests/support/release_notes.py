"""A scripted model for the transcripts of `Machine.correct_release_notes`: it harvests a skill, and runs its trial."""

import re

from support.model_server import find_references, make_harvest_script
from support.scratch_home import RELEASE_NOTES_CORRECTIONS, format_bad_notes, format_good_notes

SKILL_LESSON = {
    "kind": "new_skill",
    "name": "release-notes",
    "text": "Writes release notes in plain sentences.",
    "trigger": "When asked to write the release notes for a version",
    "steps": [
        "Do not use emoji.",
        "Give each change a sentence of its own, with no table.",
        'Do not write "thrilled to announce".',
    ],
}
ASSERTION = {
    "id": "no-emoji",
    "question": "Is it free of emoji?",
    "type": "not_regex",
    "pattern": r"[\x{1F000}-\x{1FAFF}]",
    "fails": [1, 2],
}
SKILL_DRAFT = {
    "action": "create",
    "tasks": [1, 2, 3],
    "name": "release-notes",
    "description": "Writes release notes. Use when asked to write the release notes for a version.",
    "body": "# Release notes\n\n## Steps\n\n1. Read `.learnings/ERRORS.md` and `.learnings/LEARNINGS.md`.\n"
    + "".join(f"{number}. {step}\n" for number, step in enumerate(SKILL_LESSON["steps"], 2)),
    "done_question": "Were the release notes written?",
    "assertions": [
        ASSERTION,
        ASSERTION | {"id": "no-tables", "question": "Has it no table?", "pattern": r"\|---"},
    ],
    "trigger_tasks": [1, 2, 3],
}


def extract_skill(prompt):
    """Return the extracted lessons: one that cites each digest line with a complaint, if there is such a line."""
    references = [
        reference for complaint in RELEASE_NOTES_CORRECTIONS for reference in find_references(prompt, complaint[:25])
    ]
    occurrences = [{"events": [reference], "fix": find_next_reply(prompt, reference)} for reference in references]
    return [SKILL_LESSON | {"occurrences": occurrences}] if occurrences else []


def find_next_reply(prompt, reference):
    return re.search(rf"(?ms)^\[{reference}\] .*?^\[(\w+)\] AGENT", prompt)[1]


def merge_equal_candidates(prompt):
    labels_by_text = {}
    for label, text in re.findall(r"(?m)^(N\d+) \(.*?\): (.*?) \| ", prompt):
        labels_by_text.setdefault(text, []).append(label)
    return {"lessons": [{"ids": labels, "verdict": "keep"} for labels in labels_by_text.values()]}


def make_release_notes_script(extract_more=lambda prompt: []):
    """Return the script. `extract_more` takes an extraction prompt, and returns further lessons."""
    harvest = make_harvest_script(
        extract=lambda prompt: {"lessons": extract_skill(prompt) + extract_more(prompt)},
        consolidate=merge_equal_candidates,
        action=lambda prompt: SKILL_DRAFT,
        answer=lambda prompt: {"answer": "yes"},
    )

    def write_reply(request):
        if "response_format" in request:
            return harvest(request)
        return (format_good_notes if "emoji" in request["messages"][0]["content"] else format_bad_notes)(
            "2.0", "It is faster"
        )

    return write_reply
