"""The `find`, `log` and `submit` tools, shared by the command line and the MCP server."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from darwin.changes.inventory import list_known_skills
from darwin.changes.log_entry_writer import NewLogEntry, add_log_entry
from darwin.errors import InputError
from darwin.harnesses import load_harnesses
from darwin.harvest.drafts.repository import load_available_drafts
from darwin.harvest.drafts.submission import submit_draft
from darwin.harvest.log_rules import propose_log_rules
from darwin.ledger.context import Context
from darwin.models.embedding_cache import use_embedding_cache
from darwin.skills.library import load_skills
from darwin.skills.search import search_skills
from darwin.utils.hashing import hash_session_id
from darwin.utils.records import Record

_SESSION_ID_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


class SkillMatch(Record):
    name: str
    score: float
    description: str
    path: Path
    draft: bool
    """Whether it is an unapproved draft."""


class LoggedEntry(Record):
    id: str
    path: str
    line: int
    priority: str
    recurrence_count: int
    see_also: list[str]
    proposals: list[str]


def search_available_skills(
    context: Context, query: str, workspace: Path, paths: Sequence[Path] = (), limit: int = 10
) -> list[SkillMatch]:
    """Search the skills under `paths`, or by default the workspace's skills, the installed skills and the drafts."""
    if not query.strip():
        raise InputError("The query is empty. Describe the task that the skill should cover.")
    if paths:
        skills, drafts = list_known_skills(context, paths), []
    else:
        skills = load_skills({workspace / harness.skills_folder for harness in load_harnesses().values()})
        drafts = load_available_drafts(context)
        with suppress(InputError):  # No harness is installed.
            skills += list_known_skills(context)
    usable = {skill.path.resolve(): skill for skill in skills + drafts if not (skill.errors or skill.is_archived)}
    with use_embedding_cache(context):
        matches = search_skills(query, list(usable.values()))[:limit]
    return [
        SkillMatch(
            name=skill.name,
            score=round(score, 3),
            description=skill.description,
            path=skill.path,
            draft=skill in drafts,
        )
        for skill, score in matches
    ]


def log_learning(context: Context, workspace: Path, new_entry: NewLogEntry) -> LoggedEntry:
    """Add `new_entry` to the logs. Entries count as one task if the harness reports the same session id for them."""
    task = new_entry.task or next(filter(None, map(os.environ.get, _SESSION_ID_VARIABLES)), uuid4().hex)
    entry = add_log_entry(context.settings, workspace, replace(new_entry, task=hash_session_id(task)[:12]))
    return LoggedEntry(
        id=entry.id,
        path=entry.path,
        line=entry.line,
        priority=entry.fields["priority"],
        recurrence_count=entry.recurrences,
        see_also=entry.fields.get("see also", "").replace(",", " ").split(),
        proposals=[proposal.name for proposal in propose_log_rules(context, workspace)]
        if entry.recurrences > 2
        else [],
    )


def submit_agent_skill(
    context: Context, files: dict[str, str], workspace: Path, sources: list[str], harness: str = ""
) -> str:
    """Submit `files` for approval, and return the skill's name."""
    with use_embedding_cache(context):
        return submit_draft(context, files, workspace, sources, harness).name


def format_submission_receipt(name: str) -> str:
    return f"Submitted {name}. It waits for the owner's approval, and until then `find` offers it as a draft."
