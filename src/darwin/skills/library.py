"""Parses SKILL.md files. An invalid file yields a skill with an error, so it is never silently omitted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from darwin.utils.files import STAGING_DIRECTORY
from darwin.utils.redaction import redact
from darwin.utils.tokens import count_tokens
from darwin.utils.yaml import parse_yaml

MAX_SKILL_BYTES = 1 << 20
_FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


class SkillProblem(NamedTuple):
    severity: Literal["error", "warning"]
    message: str


@dataclass
class Skill:
    name: str
    path: Path
    description: str = ""
    body: str = ""
    frontmatter: dict[str, Any] = field(default_factory=dict)
    problems: list[SkillProblem] = field(default_factory=list)
    header: str = ""
    """The unparsed frontmatter."""

    @property
    def aliases(self) -> set[str]:
        """The lower-case names by which a harness may load it: its own and its directory's."""
        return {self.name.lower(), self.path.parent.name.lower()}

    @property
    def listing_tokens(self) -> int:
        """The tokens that it adds to every request, including 10 for the harness's markup."""
        return 10 + count_tokens(f"{self.name} {self.description}")

    @property
    def body_tokens(self) -> int:
        return count_tokens(self.body)

    @property
    def is_archived(self) -> bool:
        """Whether it is in a directory such as `.archive` or `_archived`."""
        return any(part.lower().lstrip("._") in ("archive", "archived") for part in self.path.parts[-4:-2])

    @property
    def errors(self) -> list[str]:
        return [problem.message for problem in self.problems if problem.severity == "error"]


def load_skill(path: Path) -> Skill:
    try:
        if path.stat().st_size <= MAX_SKILL_BYTES:
            return parse_skill(path, path.read_text("utf-8-sig"))
        reason = f"it is larger than {MAX_SKILL_BYTES >> 20} MB"
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text"
    except OSError as error:
        reason = error.strerror or str(error)
    return Skill(path.parent.name, path, problems=[SkillProblem("error", reason)])


def parse_skill(path: Path, text: str) -> Skill:
    skill = Skill(path.parent.name, path, body=text)
    try:
        _read_frontmatter(skill)
    except ValueError as error:
        skill.problems.append(SkillProblem("error", str(error)))
    return skill


def _read_frontmatter(skill: Skill) -> None:
    match = _FRONTMATTER.match(skill.body)
    if not match:
        raise ValueError("it has no frontmatter between two --- lines at the top")
    skill.header, skill.body = match[1], skill.body[match.end() :]
    try:
        values = parse_yaml(match[1])
    except ValueError as error:
        raise ValueError(f"its frontmatter {error}") from None
    if not isinstance(values, dict):
        raise ValueError("its frontmatter is not a mapping of `key: value` lines")
    skill.frontmatter = values
    if isinstance(values.get("name"), str):
        skill.name = redact(values["name"])
    else:
        skill.problems.append(SkillProblem("warning", "it has no `name`, so its directory's name is used"))
    if not isinstance(values.get("description"), str) or not values["description"].strip():
        raise ValueError("it has no description, so no agent will know when to load it")
    skill.description = redact(values["description"])


def load_skills(directories: Iterable[Path]) -> list[Skill]:
    """Return the skills that are one or two levels below `directories`."""
    paths = {path for root in directories for depth in ("*", "*/*") for path in root.glob(f"{depth}/SKILL.md")}
    return [load_skill(path) for path in sorted(paths) if STAGING_DIRECTORY not in path.parts]
