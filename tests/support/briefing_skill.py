"""A hand-written skill whose outputs fail its checklist, and a scripted model that fixes it."""

import json
import re

from support.transcripts import AgentTurn, SkillCall, UserTurn

TOPICS = "hiring rent shipping pricing payroll security parking training travel suppliers refunds storage".split()
NO_BOLD = "- Write in plain text, with no asterisks."
SOURCES = "- End with a line that starts with Sources: and names what you used."
CHECKLIST = {
    "skill": "briefing",
    "assertions": [
        {"id": "no-bold", "question": "Is it free of bold?", "check": {"type": "not_regex", "pattern": r"\*\*"}},
        {"id": "sources", "question": "Does it list sources?", "check": {"type": "regex", "pattern": "(?m)^Sources:"}},
    ],
}
BODY = "Brief the team in a paragraph.\n\n- Make it lively.\n- Never mention salaries."


def format_briefing(topic, instructions=""):
    emphasis = "" if NO_BOLD in instructions else "**"
    sources = f"\nSources: the {topic} ledger" * (SOURCES in instructions)
    return f"Spending on {topic} is {emphasis}up{emphasis} this quarter, and {topic} needs a closer look.{sources}"


def install_briefing_skill(machine, use_count=12, checklist=CHECKLIST, body=BODY, should_scan=True):
    path = machine.install_skill("briefing", "Writes a briefing for the team. Use when asked for a briefing.", body)
    if checklist:
        path.with_name("checklist.json").write_text(json.dumps(checklist))
    write_briefing_transcripts(machine, TOPICS[:use_count])
    if should_scan:
        machine.scan_transcripts()
    return path


def write_briefing_transcripts(machine, topics, instructions="", age=None, loads_skill=True):
    for topic in topics:
        steps = [SkillCall("briefing")] * loads_skill
        machine.write_transcript(
            UserTurn(f"Write a briefing on {topic}."), *steps, AgentTurn(format_briefing(topic, instructions)), age=age
        )


def make_edit(assertion, new, old="", **overrides):
    return {"assertion": assertion, "failures": list(range(1, 11)), "old": old, "new": new, **overrides}


GOOD_EDITS = [make_edit("no-bold", NO_BOLD, old="- Make it lively."), make_edit("sources", SOURCES)]


def is_trial_run(request):
    return "response_format" not in request


def make_optimizer_script(*diagnoses, write_output=format_briefing, **answers):
    """Return a model script. Each diagnosis is a list of edits, or a raw reply. The last one repeats."""
    remaining = list(diagnoses)

    def write_reply(request):
        prompt = request["messages"][-1]["content"]
        if is_trial_run(request):
            return write_output(re.search(r"on (\w+)", prompt)[1], request["messages"][0]["content"])
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        if "edits" not in fields:
            [field] = fields
            return json.dumps({field: answers[field](prompt)})
        diagnosis = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        if isinstance(diagnosis, list):
            return json.dumps({"cause": "The skill leaves the format open.", "edits": diagnosis})
        return dict(diagnosis) if isinstance(diagnosis, dict) else diagnosis

    return write_reply
