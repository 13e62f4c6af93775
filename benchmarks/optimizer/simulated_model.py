"""A Simulation behind a prompt-and-reply interface. Every optimizer gets the same edits, in the format it requests."""

import json
import re

from darwin.evaluation.scoring import COMPLETION_QUESTION


def generate_reply(simulation, system, prompt):
    if system:
        return simulation.generate_output(f"{system}\n{prompt}")
    if COMPLETION_QUESTION in prompt:
        return json.dumps({"answer": "yes"})  # No simulated agent refuses.
    if (start := prompt.find("Answer one question about a piece of work")) >= 0:
        # Darwin marks its own prompts with a comment, whose "!" is not part of the judged output.
        return json.dumps({"answer": "yes" if simulation.judge_output(prompt[start:]) else "no"})
    if "Write one yes-or-no question" in prompt:
        return json.dumps({"question": _extract_fenced_text(prompt)})  # Rewording does not reduce this judge's noise.
    if "You are SkillOpt's optimizer" in prompt:
        changes = simulation.propose_edits(prompt.partition("# Current skill")[2], prompt)
        return json.dumps(
            [
                {"op": "replace" if change.old else "add", "content": change.new, "anchor": change.old}
                for change in changes
            ]
        )
    skill = _extract_fenced_text(prompt)
    changes = simulation.propose_edits(skill, prompt)
    if "Provide the new instructions within" in prompt:
        for change in changes:
            skill = skill.replace(change.old, change.new) if change.old else f"{skill}\n- {change.new}"
        return f"```\n{skill}\n```"
    failures = re.findall(r"Failure (\d+)\. It failed: (.*)", prompt)
    edits = [
        {
            "assertion": change.rule,
            "failures": [int(number) for number, names in failures if change.rule in names],
            "old": change.old,
            "new": change.new if change.old else f"- {change.new}",
        }
        for change in changes
    ]
    return json.dumps({"cause": "The skill does not spell these rules out.", "edits": edits})


def _extract_fenced_text(prompt):
    return re.search(r"(?s)```\w*\n(.*?)\s*```", prompt)[1]
