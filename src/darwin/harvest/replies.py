"""The schemas of the model's replies. The prompts explain the fields, so the classes have no docstrings to send."""

from typing import Annotated, Literal

from pydantic import ConfigDict, model_validator

from darwin.changes.lessons import Diagnosis, Importance, LessonKind
from darwin.models import build_list_field
from darwin.utils.records import Record


class Reply(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_null_fields(cls, fields: object) -> object:
        return (
            {name: value for name, value in fields.items() if value is not None} if isinstance(fields, dict) else fields
        )


class Occurrence(Reply):
    events: list[str] = build_list_field(4)
    fix: str = ""


class ExtractedLesson(Reply):
    occurrences: Annotated[list[Occurrence], build_list_field(10)] = []
    instruction: str = ""
    quote: str = ""
    known: str = ""
    kind: LessonKind = "memory_rule"
    diagnosis: Diagnosis = "missing"
    skill: str = ""
    name: str = ""
    problem: str = ""
    text: str = ""
    trigger: str = ""
    steps: list[str] = []


class FixedLesson(Reply):
    known: str
    event: str


class ExtractionReply(Reply):
    lessons: list[ExtractedLesson] = build_list_field(40)
    fixed: list[FixedLesson] = []


class ReportedViolation(Reply):
    rule: int
    event: str
    quote: str = ""


class AuditReply(Reply):
    violations: list[ReportedViolation] = build_list_field(40)


class ReviewedLesson(Reply):
    ids: list[str] = build_list_field(20)
    verdict: Literal["keep", "drop"]
    reason: str = ""
    text: str = ""
    topic: str = ""
    importance: Importance = "medium"


class ConsolidationReply(Reply):
    lessons: list[ReviewedLesson] = build_list_field(100)


class WrittenAssertion(Reply):
    rule: str
    question: str
    type: Literal["no_call", "call", "call_after_edit", "not_regex", "regex", "judge"]
    pattern: str = ""
    unless: str = ""


class AssertionsReply(Reply):
    assertions: list[WrittenAssertion] = build_list_field(6)
