"""Finds why a skill must not be merged or archived: it is pinned, or something refers to it."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from darwin.changes.repository import get_live_schedules
from darwin.changes.repository.skills import list_marked_paths
from darwin.errors import InputError
from darwin.harnesses import list_shared_skill_directories, load_harnesses
from darwin.ledger.context import Context
from darwin.skills.library import Skill
from darwin.skills.locations import has_common_agent
from darwin.skills.mentions import contains_skill_name, has_skill_mention
from darwin.utils.files import read_text

# Relative to the ancestor directories of a skill.
_SCHEDULE_PATTERNS = (
    *("cron/jobs.json", "schedules.json", "context/schedules.json"),
    *(".claude/scheduled_tasks.json", "HEARTBEAT.md"),
)
_INSTRUCTION_PATTERNS = (
    *("AGENTS.md", "CLAUDE.md", "SOUL.md", "TOOLS.md"),
    *(".claude/agents/*.md", ".claude/commands/*.md"),
)
_MAX_ANCESTOR_DEPTH = 5


class _Document(NamedTuple):
    source: str
    text: str
    is_schedule: bool

    def contains_name(self, name: str) -> bool:
        """In a schedule, which is short and runs unattended, any mention counts."""
        if self.is_schedule:
            return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", self.text))
        return contains_skill_name(self.text, name)


class SkillProtection:
    def __init__(self, context: Context, library: Sequence[Skill]) -> None:
        self._library = library
        self._pinned_paths = list_marked_paths(context, "pinned")
        self._schedules = get_live_schedules(context.ledger)
        self._read_documents = cache(_read_documents)

    def find_reason(self, skill: Skill, ignored_paths: Sequence[Path] = ()) -> str:
        """Return why `skill` is protected, or "". References from the skills in `ignored_paths` do not count."""
        if skill.path.parent.resolve() / skill.path.name in self._pinned_paths:
            return f"{skill.name} is pinned"
        if skill.name in self._schedules:
            return f"{skill.name} has a schedule"
        names = {skill.name, skill.path.parent.name}
        homes = [
            path.parent for harness in load_harnesses().values() for path in list_shared_skill_directories(harness)
        ]
        homes = [home for home in homes if home.parent in skill.path.parents]
        for directory in dict.fromkeys([*skill.path.parents[1:_MAX_ANCESTOR_DEPTH], *homes]):
            for document in self._read_documents(directory):
                if any(map(document.contains_name, names)):
                    return f"{document.source} names {skill.name}"
        for other in self._library:
            if other.is_archived or other.name == skill.name or other.path in (skill.path, *ignored_paths):
                continue
            if any(has_skill_mention(other, name) for name in names) and has_common_agent(other, skill):
                return f"the skill {other.name} names {skill.name}"
        return ""


def _read_documents(directory: Path) -> list[_Document]:
    """Return the schedules and instructions in `directory`. An unreadable one raises, since it may name any skill."""
    documents = [
        _Document(str(file), read_text(file).replace("\\n", " "), pattern in _SCHEDULE_PATTERNS)
        for pattern in (*_SCHEDULE_PATTERNS, *_INSTRUCTION_PATTERNS)
        for file in filter(Path.is_file, directory.glob(pattern))
    ]
    if (path := directory / "state/openclaw.sqlite").is_file():
        try:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                has_jobs = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'cron_jobs'").fetchone()
                jobs = database.execute("SELECT job_json FROM cron_jobs").fetchall() if has_jobs else []
        except sqlite3.Error as error:
            raise InputError(f"The schedules in {path} cannot be read: {error}.") from None
        text = " ".join(str(job) for (job,) in jobs).replace("\\n", " ")
        documents.append(_Document(f"a schedule in {path}", text, True))
    return documents
