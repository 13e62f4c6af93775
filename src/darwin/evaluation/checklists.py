"""The assertions that test a skill or rule, and their file, checklist.json."""

from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from darwin.errors import InputError
from darwin.evaluation.checks import CheckData, build_check
from darwin.settings import Settings, format_validation_error
from darwin.utils.files import read_text
from darwin.utils.records import Record

PASS_THRESHOLD = 0.8


class Assertion(Record):
    # A misspelled `check` key would otherwise silently send the question to the judge.
    model_config = ConfigDict(extra="forbid")

    id: str = Field(min_length=1)
    question: str = ""
    check: CheckData | None = None
    evidence: list[str] = []

    @field_validator("check")
    @classmethod
    def _validate_check(cls, check: CheckData | None) -> CheckData | None:
        if check is not None:
            build_check(check)
        return check

    @model_validator(mode="after")
    def _require_check_or_question(self) -> Self:
        if self.check is None and not self.question.strip():
            raise ValueError("an assertion needs a check or a question")
        return self

    @property
    def about_calls(self) -> bool:
        return self.check is not None and build_check(self.check).about_calls


class Checklist(Record):
    skill: str = ""
    assertions: list[Assertion] = Field(min_length=1, max_length=200)

    @model_validator(mode="after")
    def _require_unique_ids(self) -> Self:
        if len({assertion.id for assertion in self.assertions}) < len(self.assertions):
            raise ValueError("two assertions have the same id")
        return self

    def count_calls_per_run(self, settings: Settings) -> int:
        """Return the minimum: the agent's call, the completion check, and one for each judged question."""
        return 1 + bool(settings.model) + sum(assertion.check is None for assertion in self.assertions)

    def dump_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"


def load_checklist(path: Path) -> Checklist:
    try:
        return Checklist.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is not a valid checklist: {format_validation_error(error)}") from None


def load_skill_checklist(skill_file: Path) -> Checklist | None:
    """Return the checklist in the directory of `skill_file`, or None if there is none."""
    path = skill_file.with_name("checklist.json")
    return load_checklist(path) if path.exists() else None
