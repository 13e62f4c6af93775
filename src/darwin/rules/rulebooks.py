"""Finds the skills and memory files that apply to an agent, and parses each version of them into rules once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from darwin.errors import InputError
from darwin.evaluation.checklists import load_checklist
from darwin.evaluation.checks import CheckData, build_check
from darwin.harnesses import find_existing_workspace, load_harnesses, select_memory_file
from darwin.ledger.context import Context
from darwin.rules.compiler import compile_rule
from darwin.rules.parser import iter_rule_sentences
from darwin.rules.repository import load_rulebook, save_rulebook, was_edited_by_darwin
from darwin.skills.library import MAX_SKILL_BYTES, Skill, load_skill, load_skills
from darwin.utils.files import read_text
from darwin.utils.identifiers import compute_short_id
from darwin.utils.records import Record
from darwin.utils.redaction import redact

# Increment it when the parser or the compiler changes.
_RULES_VERSION = 3
_MEMORY_FILES = ("AGENTS.md", "CLAUDE.md", "SOUL.md")


class WrittenRule(Record):
    id: str
    text: str
    check: CheckData | None = None
    context: str = ""
    """Its heading, or the line that introduces its list."""
    since: float = 0
    """When it was added: earlier work cannot violate it. 0 if it existed when Darwin first read the file."""


@dataclass
class Rulebook:
    """The rules of one skill or memory file."""

    name: str
    path: Path
    version: str
    rules: list[WrittenRule]
    skill: Skill | None
    """None for a memory file, which is always loaded."""


class RulebookIndex:
    """The rulebooks of `agents`, each a harness name and a workspace.

    Those of `skill_files` that are outside every workspace apply to all of the agents.
    """

    def __init__(self, context: Context, agents: Iterable[tuple[str, str]], skill_files: Iterable[Path]) -> None:
        self._context = context
        self._get_rulebook = cache(self._load_rulebook)
        self._unsaved: list[Rulebook] = []
        self.problems: list[str] = []
        self.skills = {path: load_skill(path) for path in skill_files}
        workspaces = {agent: find_existing_workspace(agent[1]) for agent in agents}
        shared = [skill for path, skill in self.skills.items() if set(path.parents).isdisjoint(workspaces.values())]
        if context.settings.skills_dir:
            shared += load_skills([context.settings.skills_dir])
        self.skills |= {skill.path: skill for skill in shared}
        self.books = {agent: self._collect_rulebooks(agent[0], path, shared) for agent, path in workspaces.items()}

    def get_version(self, harness: str, workspace: str) -> str:
        """Return an id that changes with any of the agent's rulebooks."""
        return compute_short_id("", *(book.version for book in self.books[harness, workspace]))

    def save_changes(self) -> None:
        """Store the rules of the files that are new or changed, so that a later index knows when each was added."""
        while self._unsaved:
            book = self._unsaved.pop()
            save_rulebook(self._context.ledger, book.path, book.version, [rule.model_dump() for rule in book.rules])

    def _collect_rulebooks(self, harness_name: str, workspace: Path | None, shared: list[Skill]) -> list[Rulebook]:
        harnesses = load_harnesses()
        if not (harness := harnesses.get(harness_name)):
            return []
        directories = {other.skills_folder for other in harnesses.values()} - {harness.skills_folder}
        foreign = [f"/{directory}/" for directory in directories if directory.startswith(".")]
        skills = [skill for skill in shared if not any(directory in skill.path.as_posix() for directory in foreign)]
        memory_paths = []
        if workspace:
            skills += load_skills([workspace / harness.skills_folder])
            memory_paths = [workspace / name for name in (select_memory_file(harness, workspace), *_MEMORY_FILES)]
        self.skills |= {skill.path: skill for skill in skills}
        # A workspace's skill overrides a shared one with the same name.
        skill_paths = {skill.name: skill.path for skill in skills if not skill.errors and not skill.is_archived}
        paths = dict.fromkeys([*(path.resolve() for path in memory_paths if path.is_file()), *skill_paths.values()])
        return [book for path in paths if (book := self._get_rulebook(path))]

    def _load_rulebook(self, path: Path) -> Rulebook | None:
        """Return the rulebook of `path`. The file is parsed only if it differs from the stored version."""
        skill, checklist_path, ledger = self.skills.get(path), path.with_name("checklist.json"), self._context.ledger
        try:
            text = skill.body if skill else read_text(path)[:MAX_SKILL_BYTES]
        except InputError as error:
            self.problems.append(str(error))
            return None
        checklist_rules = self._load_checklist_rules(checklist_path) if skill and checklist_path.is_file() else []
        subject = _get_subject(skill) if skill else ""
        version = compute_short_id(_RULES_VERSION, path, text, subject, *checklist_rules)

        stored_version, rows = load_rulebook(ledger, path)
        book = Rulebook(skill.name if skill else path.name, path, version, [WrittenRule(**row) for row in rows], skill)
        if version != stored_version:
            added_times, modified_time = {rule.id: rule.since for rule in book.rules}, 0.0
            if stored_version or was_edited_by_darwin(ledger, path):
                modified_time = max(file.stat().st_mtime for file in (path, checklist_path) if file.exists())
            book.rules = _extract_rules(path, redact(text), subject, checklist_rules)
            for rule in book.rules:
                rule.since = added_times.get(rule.id, modified_time)
            self._unsaved.append(book)
        return book

    def _load_checklist_rules(self, path: Path) -> list[WrittenRule]:
        try:
            assertions = load_checklist(path).assertions
        except InputError as error:
            self.problems.append(str(error))
            return []
        return [
            WrittenRule(id=compute_short_id(path, check), text=redact(assertion.question or assertion.id), check=check)
            for assertion in assertions
            if (check := assertion.check) and not build_check(check).looks_around
        ]


def extract_skill_rules(skill: Skill) -> list[WrittenRule]:
    return _extract_rules(skill.path, redact(skill.body), _get_subject(skill), [])


def _get_subject(skill: Skill) -> str:
    return f"{skill.name.replace('-', ' ')} {skill.description}"


def _extract_rules(path: Path, text: str, subject: str, checklist_rules: list[WrittenRule]) -> list[WrittenRule]:
    """Return `checklist_rules` and the rules in `text`. A rule whose check is already present is omitted."""
    checks = [rule.check for rule in checklist_rules]
    rules = {rule.id: rule for rule in checklist_rules}
    for sentence in iter_rule_sentences(text):
        check = compile_rule(sentence.text, sentence.context, subject)
        if check is None or (check not in checks and _is_valid_check(check)):
            checks.append(check)
            rule_id = compute_short_id(path, sentence.text)
            rules[rule_id] = WrittenRule(id=rule_id, text=sentence.text, check=check, context=sentence.context)
    return list(rules.values())


def _is_valid_check(check: CheckData) -> bool:
    try:
        build_check(check)
    except ValueError:  # Such as a list of phrases too long for one pattern.
        return False
    return True
