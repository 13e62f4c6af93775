"""The schemas of the skill writer's replies. `prompts/skill_brief.md.j2` explains the fields."""

from typing import Annotated, Literal

from darwin.harvest.replies import Reply
from darwin.models import build_list_field
from darwin.skills.edits import TextEdit


class DraftScript(Reply):
    path: str
    text: str


class DraftAssertion(Reply):
    id: str
    question: str
    type: Literal["no_call", "call", "not_regex", "regex", "judge"] = "judge"
    pattern: str = ""
    unless: str = ""
    fails: list[int] = []


class SkillDraft(Reply):
    action: Literal["create", "edit", "decline"]
    reason: str = ""
    tasks: list[int] = []
    name: str = ""
    description: str = ""
    body: str = ""
    edits: Annotated[list[TextEdit], build_list_field(12)] = []
    scripts: Annotated[list[DraftScript], build_list_field(3)] = []
    done_question: str = ""
    assertions: Annotated[list[DraftAssertion], build_list_field(5)] = []
    trigger_tasks: list[int] = []
    synthetic_requests: Annotated[list[str], build_list_field(3)] = []


class CritiqueReply(Reply):
    findings: Annotated[list[str], build_list_field(20)] = []
    revision: SkillDraft | None = None
