"""Stores drafts in the ledger. An available draft also has a directory, from which agents read it."""

import shutil
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection, delete, select, update

from darwin.changes.destinations import list_target_skill_directories
from darwin.changes.files import write_file
from darwin.changes.proposals import Evidence, Package, Target
from darwin.changes.repository import list_proposals
from darwin.changes.repository.erasure import ErasureScope, erase_quote, list_journaled_paths
from darwin.changes.sandbox import Sandbox, generate_archive_path
from darwin.errors import InputError
from darwin.harnesses import list_shared_skill_directories, load_harnesses
from darwin.ledger import begin_transaction, upsert_rows
from darwin.ledger.context import Context
from darwin.ledger.schema import drafts
from darwin.settings import Settings
from darwin.signals.records import Step
from darwin.skills.library import Skill, load_skill, load_skills
from darwin.utils.records import Record

MAX_QUEUED_DRAFTS = 50

DraftState = Literal["candidate", "draft", "proposed", "live", "archived"]
"""A candidate has no files until the skill writer makes it a draft."""


class Execution(Record):
    """One recorded execution of a draft's procedure."""

    task: str
    conversation: str
    """The hash of the session id."""
    request: str
    steps: list[Step]
    """One successful call for each distinct action."""
    dictated: list[str] = []
    """The commands that were copied from a tool's output."""
    score: float
    is_asked_for: bool = False
    evidence: Evidence | None = None


class Draft(Record):
    name: str
    state: DraftState = "draft"
    target: Target
    package: Package
    performances: list[Execution] = []
    """The latest executions. Empty for a submitted draft."""
    times: int = 0
    uses: dict[str, Evidence] = {}
    """The tasks in which an agent read it and succeeded."""
    active: float
    """The time of its last extraction or use."""
    proposal_id: str = ""

    @property
    def is_queued(self) -> bool:
        return self.state in ("candidate", "draft")

    @property
    def is_available(self) -> bool:
        return self.state in ("draft", "proposed")


def get_draft_directory(settings: Settings, name: str) -> Path:
    return settings.home / "drafts" / Sandbox.from_name(settings, name).name  # Rejects a name with a path.


def list_drafts(context: Context) -> list[Draft]:
    with context.ledger.connect() as connection:
        return [*map(Draft.model_validate_json, connection.scalars(select(drafts.c.body).order_by(drafts.c.name)))]


def get_draft(context: Context, name: str) -> Draft:
    for draft in list_drafts(context):
        if draft.name == name.strip().lower():
            return draft
    raise InputError(f"There is no draft named {name!r}. `darwin drafts list` shows them.")


def save_draft(context: Context, draft: Draft) -> None:
    """Write the ledger row first, since the directory can be rebuilt from it."""
    upsert_rows(context.ledger, drafts, [{"name": draft.name, "body": draft.model_dump_json()}])
    directory = get_draft_directory(context.settings, draft.name)
    if draft.state == "archived" and directory.exists():
        archive_path = generate_archive_path(context.settings, draft.name)
        archive_path.parent.mkdir(parents=True, exist_ok=True)
        directory.rename(archive_path)
    shutil.rmtree(directory, ignore_errors=True)
    if draft.is_available:
        for name, text in draft.package.files.items():
            write_file(directory / name, text.encode())


def delete_draft(context: Context, draft: Draft) -> None:
    """Delete without archiving, because `darwin forget` cannot find a copy that has no row."""
    shutil.rmtree(get_draft_directory(context.settings, draft.name), ignore_errors=True)
    with begin_transaction(context.ledger) as connection:
        connection.execute(delete(drafts).filter_by(name=draft.name))


def list_target_skills(settings: Settings, target: Target) -> list[Skill]:
    """Return the skills that the agent loads, from its workspace and from its harness."""
    harness = load_harnesses().get(target.harness)
    shared = list_shared_skill_directories(harness) if harness else []
    skills = load_skills(list_target_skill_directories(settings, [target]) + shared)
    return [skill for skill in skills if not skill.is_archived]


def load_available_drafts(context: Context) -> list[Skill]:
    """Omit a draft whose proposal is decided, even if `process_drafts` has not yet updated it."""
    proposals = list_proposals(context.ledger)
    decided_ids = {proposal.id for proposal in proposals if proposal.status not in ("pending", "approved")}
    return [
        load_skill(get_draft_directory(context.settings, draft.name) / "SKILL.md")
        for draft in list_drafts(context)
        if draft.is_available and draft.proposal_id not in decided_ids
    ]


def list_reserved_names(context: Context, target: Target) -> set[str]:
    names = {name for skill in list_target_skills(context.settings, target) for name in skill.aliases}
    names |= {proposal.name for proposal in list_proposals(context.ledger)}
    return names | {draft.name for draft in list_drafts(context)}


def erase_drafts(connection: Connection, scope: ErasureScope) -> list[str]:
    """Erase what `scope` covers. Return the directories of the deleted drafts, relative to DARWIN_HOME."""
    directories = []
    for draft in map(Draft.model_validate_json, connection.scalars(select(drafts.c.body)).all()):
        has_erased_source = any(
            execution.conversation in scope.session_hashes
            or (execution.evidence and scope.should_erase(execution.evidence))
            for execution in draft.performances
        )
        is_excluded = scope.is_excluded(draft.target.workspace) or scope.is_excluded(draft.target.agent)
        erased_uses = list(filter(scope.should_erase, draft.uses.values()))
        if (has_erased_source or is_excluded) and draft.state != "live":
            connection.execute(delete(drafts).filter_by(name=draft.name))
            directories.append(f"drafts/{draft.name}")
            if not list_journaled_paths(connection, draft.name):  # The archive of a promoted skill is kept.
                directories.append(f"archive/{draft.name}")
        elif has_erased_source or erased_uses:
            draft.performances = [] if has_erased_source else draft.performances
            for evidence in erased_uses:
                erase_quote(evidence)
            connection.execute(update(drafts).filter_by(name=draft.name).values(body=draft.model_dump_json()))
    return directories
