"""The five proposal variants. Their field names are the ledger's format."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Discriminator, Field, Tag, TypeAdapter
from pydantic_core import to_json
from xxhash import xxh3_64_hexdigest

from darwin.evaluation.checklists import Assertion, Checklist
from darwin.evaluation.checks import CheckData
from darwin.signals.records import Signal
from darwin.skills.edits import TextEdit
from darwin.utils.identifiers import compute_short_id
from darwin.utils.records import Record

ProposalKind = Literal["new_skill", "edit_skill", "memory_rule", "restore", "merge", "archive"]
ProposalStatus = Literal["pending", "approved", "rejected", "live", "reverted", "undone", "withdrawn"]
# The `kind` of evidence that is an entry in a learnings log. Its `session` is the entry's id.
LOG_ENTRY_KIND = "log entry"
# The digest covers every other field of a proposal, so a new field is covered by default.
_NOT_IN_DIGEST = {
    *("id", "status", "detail", "harvest"),
    *("evidence", "praised", "related_rules", "turned_down", "value", "cost_per_week"),
}
# Suspended review runs and reports hold digests, so the order of these fields must not change. New fields follow.
_DIGEST_FIELD_ORDER = (
    *("name", "kind", "targets", "skill", "skill_name", "subject", "example", "trigger", "description"),
    *("verified_terms", "rules", "revision", "package", "tidying", "memory_file", "into"),
)
_MAX_EXAMPLE_LENGTH = 80


class Rule(Record):
    id: str
    text: str
    wrong: str = ""
    right: str = ""
    question: str = ""
    check: CheckData | None = None
    is_judged: bool = False
    """Whether a model judge answers `question`, because there is no `check`."""
    place: float | None = None
    """For a required line: its relative position in the output, from 0 to 1."""
    said: str = ""
    """The owner's statement that the rule is based on, if any."""
    pattern: str = ""
    """The id of the lesson that the rule applies."""
    evidence: list[str] = []
    is_edited: bool = False
    """Whether `text` is the owner's own wording of the whole line."""

    @property
    def is_tested(self) -> bool:
        return bool(self.check) or self.is_judged


class Evidence(Record):
    id: str
    kind: str
    path: str
    line: int
    session: str
    task: str
    time: float
    quote: str
    fix: str = ""
    """For a failed call, the call that then succeeded."""
    held_out: bool = False
    supports: bool = False
    """Whether it is only supporting evidence, such as a note or another agent's correction."""

    @classmethod
    def from_signal(cls, signal: Signal, held_out: bool = False) -> Self:
        fields = signal.model_dump(include={"id", "kind", "path", "line", "session", "task", "time"})
        rewrite = signal.case.rewrite if signal.case and signal.kind == "tool_failure" else None
        fix = rewrite.calls[0].text if rewrite and rewrite.calls else ""
        return cls(**fields, quote=signal.quote, fix=fix, held_out=held_out, supports=signal.is_supporting_only)


class Target(Record):
    harness: str
    agent: str
    workspace: str


def rank_targets(signals: Iterable[Signal]) -> list[Target]:
    """Return the agents of `signals`, by descending signal count."""
    counts = Counter((signal.harness, signal.agent, signal.workspace) for signal in signals)
    return [
        Target(harness=harness, agent=agent, workspace=workspace)
        for (harness, agent, workspace), _ in counts.most_common()
    ]


class Revision(Record):
    """The optimizer's edits to a live skill."""

    files: list[Path] = []
    """The SKILL.md of each live copy."""
    base: str = ""
    """The version of the skill that the edits apply to."""
    edits: list[TextEdit] = []
    description: str = ""
    checklist: Checklist | None = None
    """Set if the optimizer drafted or changed the checklist."""
    cause: str = ""
    aims: list[Assertion] = []
    """The assertions whose failures the edits cite."""
    untested: list[str] = []
    """The removed rules that no assertion tests."""
    edited_skill: str = ""
    """The owner's edit of the revised SKILL.md."""
    diff: str = ""


class Cleanup(Record):
    """The skills to merge, archive or restore."""

    skills: list[Path]
    """Each SKILL.md. A merge keeps the first skill and archives the second."""
    base: str
    """A hash of all their files."""
    texts: dict[str, str] = {}
    """The new content of the first skill's files, by name."""
    copies: dict[str, str] = {}
    """The names of the second skill's files, by their new names in the first."""
    diff: str = ""
    tokens_saved: int = 0
    is_edited: bool = False
    """Whether the owner has edited the merged SKILL.md."""

    @classmethod
    def from_skills(cls, skills: list[Path]) -> Self:
        paths = (path for skill in skills for path in skill.parent.rglob("*"))
        files = sorted(path for path in paths if path.is_file() and ".git" not in path.parts)
        hashes = (f"{file} {xxh3_64_hexdigest(file.read_bytes())}" for file in files)
        return cls(skills=skills, base=compute_short_id("", *hashes))


class Schedule(Record):
    model_config = ConfigDict(extra="forbid")

    cron: str
    timezone: str = "UTC"
    prompt: str = Field(min_length=1, max_length=2000)


class Package(Record):
    """A complete skill that was extracted from an agent's work, or that an agent submitted."""

    files: dict[str, str]
    sources: list[str] = []
    """The sources that its author read or declared."""
    outside: list[str] = []
    """The lines that came from, or access, external sources, each with the reason."""

    @property
    def schedule(self) -> Schedule | None:
        return Schedule.model_validate_json(text) if (text := self.files.get("schedule.json")) else None

    @property
    def subagents(self) -> dict[str, str]:
        matches = ((re.fullmatch(r"agents/([\w-]+\.md)", name), text) for name, text in self.files.items())
        return {match[1]: text for match, text in matches if match}


class WrittenSkill(Record):
    """The skill writer's output: a new skill, or the new text of an existing one."""

    files: dict[str, str]
    """The whole text of each new or changed file, by path in the skill's directory. It always has SKILL.md."""
    checklist: Checklist | None = None
    """An assertion's `evidence` has the signal ids of the recorded mistakes that it fails."""
    base: str = ""
    """For an edit: the version of the skill that it replaces."""
    lessons: list[str] = []
    """The ids of the lessons that it applies."""
    trigger_tasks: list[str] = []
    """The ids of the cited tasks whose request must select the skill."""
    synthetic_requests: list[str] = []
    """Cases that the model drafted, because too few were recorded."""


class BaseProposal(Record):
    """The fields that all variants have. Annotate with `Proposal`, the union of the variants."""

    variant: ClassVar[str]
    """The name of the field that holds the variant's content."""

    id: str
    name: str
    kind: ProposalKind
    targets: list[Target]
    """The agents that it applies to, by descending amount of evidence."""
    skill: Path | None = None
    """The SKILL.md that it edits, restores or, as a new skill, becomes a step of."""
    skill_name: str = ""
    trigger: str
    rules: list[Rule] = Field(default=[], max_length=0)
    """Empty, except in a `RuleProposal`."""
    evidence: list[Evidence]
    value: str
    cost_per_week: float
    harvest: str = ""
    owner_edits: list[str] = []
    """The lines that the owner removed from its text or added to it, prefixed with `- ` or `+ `."""

    # These are mutable, so they are stored in columns and not in the JSON body.
    status: ProposalStatus = "pending"
    detail: str = ""
    """The outcome of the build, or the reason why it failed."""
    into: str | None = None

    @property
    def agent(self) -> str:
        return self.targets[0].agent

    @property
    def lesson_ids(self) -> set[str]:
        return {rule.pattern for rule in self.rules if rule.pattern}

    @property
    def case_signal_ids(self) -> set[str]:
        """The ids of the signals that its cases come from."""
        return {signal_id for rule in self.rules for signal_id in rule.evidence}

    @property
    def tasks(self) -> set[str]:
        return {evidence.task for evidence in self.evidence}

    @property
    def creates_directory(self) -> bool:
        return self.kind in ("new_skill", "restore")

    @property
    def skills(self) -> list[Path]:
        """The SKILL.md of each existing skill that it rewrites or moves."""
        return []

    @property
    def change_name(self) -> str:
        """The name of its change in the journal."""
        return self.skill_name if self.skills else self.name

    @property
    def log_evidence(self) -> list[Evidence]:
        return [evidence for evidence in self.evidence if evidence.kind == LOG_ENTRY_KIND]

    @property
    def step_rule(self) -> str:
        """The rule that a new skill adds to `skill`, of which it becomes a step."""
        return f"Before you finish, load the skill `{self.name}` and check your work against it."

    @property
    def is_owner_stated(self) -> bool:
        return bool(self.rules) and all(rule.said for rule in self.rules)

    @property
    def checklist(self) -> Checklist | None:
        assertions = [
            Assertion(id=rule.id, question=rule.question, check=rule.check, evidence=rule.evidence)
            for rule in self.rules
            if rule.is_tested
        ]
        return Checklist(skill=self.name, assertions=assertions) if assertions else None

    @property
    def digest(self) -> str:
        """The SHA-256 of what the owner approves: the text, its checks and its destinations."""
        # Defaults are omitted, so that adding an optional field to a record leaves stored digests valid.
        fields = self.model_dump(mode="json", exclude=_NOT_IN_DIGEST, exclude_defaults=True)
        fields.setdefault("rules", [])
        ordered_fields = {name: fields[name] for name in _DIGEST_FIELD_ORDER if name in fields} | fields
        return sha256(to_json(ordered_fields)).hexdigest()


class RuleProposal(BaseProposal):
    """Rules from lessons, for a memory file or for a new, live or archived skill."""

    variant = "rules"

    kind: Literal["new_skill", "edit_skill", "memory_rule", "restore"]
    rules: list[Rule]
    subject: str = ""
    example: str = ""
    """A typical request, which scopes the rules if there is no `subject`."""
    description: str = ""
    """For a new skill whose rules are the steps of a procedure: the purpose of the procedure."""
    verified_terms: list[str] = []
    """The programs and addresses in the rules that the harvest found in trusted text."""
    praised: list[str] = []
    """The signal ids of similar work that the owner praised, which the checks must pass."""
    related_rules: list[str] = []
    """The agent's existing rules on the subject, which may conflict."""
    turned_down: list[str] = []
    """The owner's reasons for rejecting similar proposals."""
    memory_file: str = ""
    """The destination file, if it is not the harness's default."""
    edited_skill: str = ""
    """For a new skill: the owner's edit of its SKILL.md."""

    @property
    def memory_lines(self) -> list[str]:
        """Each rule as one self-contained line."""
        return [rule.text if rule.is_edited else self._format_memory_line(rule) for rule in self.rules]

    def _format_memory_line(self, rule: Rule) -> str:
        text = rule.text
        if self.kind == "memory_rule" and (self.subject or self.example) not in text.lower():
            scope = f"For the {self.subject}" if self.subject else f'For requests like "{self.example}"'
            text = f"{scope}: {text[0].lower()}{text[1:]}"
        is_command = rule.right and rule.check and rule.check["type"] == "no_call"
        has_example = is_command and len(rule.right) <= _MAX_EXAMPLE_LENGTH and set(rule.right).isdisjoint("`\n(")
        return f"{text} For example: `{rule.right}`" if has_example else text


class PackageProposal(BaseProposal):
    """A new skill whose files are already written."""

    variant = "package"

    kind: Literal["new_skill"]
    package: Package


class SkillProposal(BaseProposal):
    """A skill that the model wrote or edited. For an edit, `skill` is the live SKILL.md."""

    variant = "written"

    kind: Literal["new_skill", "edit_skill"]
    written: WrittenSkill

    @property
    def lesson_ids(self) -> set[str]:
        return set(self.written.lessons)

    @property
    def case_signal_ids(self) -> set[str]:
        return {evidence.id for evidence in self.evidence}

    @property
    def skills(self) -> list[Path]:
        return [self.skill] if self.skill else []

    @property
    def checklist(self) -> Checklist | None:
        return self.written.checklist


class RevisionProposal(BaseProposal):
    """Edits to a live skill, which were tested before they were proposed."""

    variant = "revision"

    kind: Literal["edit_skill"]
    revision: Revision

    @property
    def skills(self) -> list[Path]:
        return self.revision.files


class CleanupProposal(BaseProposal):
    """The curator's proposal to merge, archive or restore skills."""

    variant = "tidying"

    kind: Literal["merge", "archive", "restore"]
    tidying: Cleanup

    @property
    def skills(self) -> list[Path]:
        return self.tidying.skills


def _get_variant(value: BaseProposal | Mapping[str, Any]) -> str:
    """A stored body has no tag. Its variant is the one whose content field is set."""
    if isinstance(value, BaseProposal):
        return value.variant
    return next((name for name in ("package", "written", "revision", "tidying") if value.get(name)), "rules")


type Proposal = Annotated[
    Annotated[RuleProposal, Tag("rules")]
    | Annotated[PackageProposal, Tag("package")]
    | Annotated[SkillProposal, Tag("written")]
    | Annotated[RevisionProposal, Tag("revision")]
    | Annotated[CleanupProposal, Tag("tidying")],
    Discriminator(_get_variant),
]


@cache
def _get_adapter() -> TypeAdapter[Proposal]:
    return TypeAdapter(Proposal)


def parse_proposal(fields: Mapping[str, Any]) -> Proposal:
    """Return the proposal variant that `fields`, such as a decoded stored body, describe."""
    return _get_adapter().validate_python(fields)
