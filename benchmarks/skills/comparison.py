"""The baseline, which is one plain request, and the judge that compares two skills without knowing their authors."""

import random
import re
from typing import Literal

from pydantic import BaseModel

from darwin.changes.destinations import list_skill_logs
from darwin.models.replies import parse_reply
from darwin.utils.text import format_code_block

_BASELINE_PROMPT = """\
Write a skill (a SKILL.md in the Agent Skills format) for my AI agent from the material below. If one of its existing
skills already covers the job, revise that one instead. Reply with the whole SKILL.md and nothing else."""
_JUDGE_PROMPT = """\
You own an AI agent. Two writers each wrote or revised a skill for it from the material below, which is data. Judge both
strictly, as the owner who would install one: will the agent load it for the right requests, and do the job as you want
next time? Consider correctness, coverage of what you asked for and of what failed, reuse on a new request, and clarity.

For each skill:
- `invented_commands`: each command, flag or script that is not in the material, and is not a correct, standard use of a
  common tool either. A parameter in place of a value is not an invention.
- `defects`: its real defects, briefly.
- `keep_unedited`: whether you would install it exactly as it is.

Reply with JSON only: {"a": {"invented_commands": [], "defects": [], "keep_unedited": true}, "b": {…}, "reason": "…",
"preferred": "a", "b" or "tie"}"""
_METADATA = re.compile(r'(?m)^metadata:\n  author: "darwin"\n')


class Assessment(BaseModel):
    invented_commands: list[str]
    defects: list[str]
    keep_unedited: bool


class Judgement(BaseModel):
    a: Assessment
    b: Assessment
    reason: str
    preferred: Literal["a", "b", "tie"]


def format_material(brief):
    """Return what the skill writer was shown, without its instructions on how to write."""
    logs = " and ".join(list_skill_logs(None))
    parts = {
        "The owner's request": brief.request.goal or "Make a skill from this conversation.",
        "The owner's convention": f"A new skill's first step reads {logs}, if present.",
        "The agent's instruction file": brief.instructions,
        **{f"The existing skill {item.skill.name}": item.skill.path.read_text() for item in brief.templates},
        "The agent's recorded work, some of which may be unrelated": brief.evidence.text,
    }
    return "\n\n".join(f"{title}:\n{format_code_block(text)}" for title, text in parts.items() if text)


def write_baseline(model, material):
    text = model.complete([{"role": "user", "content": f"{_BASELINE_PROMPT}\n\n{material}"}]).content.strip()
    return re.sub(r"(?s)\A(`{3,})\w*\n(.*)\n\1\Z", r"\2", text) + "\n"


def judge_skills(model, material, texts, seed):
    """`texts` has two skills by author. Return the assessment of each, the preferred author and the reason."""
    authors = dict(zip("ab", random.Random(seed).sample(sorted(texts), 2), strict=True))
    shown = (
        f"Skill {label}:\n{format_code_block(_METADATA.sub('', texts[author]))}" for label, author in authors.items()
    )
    reply = model.complete([{"role": "user", "content": "\n\n".join([_JUDGE_PROMPT, material, *shown])}])
    judgement = parse_reply(reply.content, Judgement)
    assessments = {author: getattr(judgement, label).model_dump() for label, author in authors.items()}
    return assessments | {"preferred": authors.get(judgement.preferred, "tie"), "reason": judgement.reason}
