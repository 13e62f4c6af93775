"""Lists each skill with its owner, usage, last verdict and token cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from darwin.changes.repository import list_proposals
from darwin.changes.repository.journal import list_changes
from darwin.changes.repository.skills import list_marked_paths
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.signals.repository import (
    FULL_SCOPE,
    Scope,
    SkillLoad,
    StoredConversation,
    list_conversations,
    list_skill_loads,
)
from darwin.skills.library import Skill
from darwin.skills.locations import SkillLocation, find_shadowed_skills, get_skill_location
from darwin.transcripts.events import normalize_skill_name


@dataclass(frozen=True)
class CatalogEntry:
    skill: Skill
    owner: Literal["darwin", "adopted", "you"] = "you"
    is_pinned: bool = False
    uses: int | None = None
    """The number of conversations that loaded it. None if Darwin has read none of an agent that has it."""
    last_use: float | None = None
    conversations: Sequence[StoredConversation] = ()
    """The conversations of the agents that have it, newest first."""
    label: str = ""
    pass_rate: float | None = None
    shadowed_by: Path | None = None

    def to_document(self) -> dict[str, object]:
        skill, fields = self.skill, ("owner", "uses", "last_use", "label", "pass_rate", "shadowed_by")
        return {
            "name": skill.name,
            "path": skill.path,
            "problems": [problem._asdict() for problem in skill.problems],
            "harness": harness.name if (harness := get_skill_location(skill).harness) else None,
            **{name: getattr(self, name) for name in fields},
            "pinned": self.is_pinned,
            "archived": skill.is_archived,
            "tokens": skill.listing_tokens,
            "tokens_when_loaded": skill.body_tokens,
        }


def build_catalog(context: Context, skills: Sequence[Skill], roots: Sequence[Path] = ()) -> list[CatalogEntry]:
    """Return an entry per skill. For a skill outside any harness's directories, only conversations in `roots` count."""
    shadowing_skills = find_shadowed_skills(skills)
    adopted, pinned = list_marked_paths(context, "adopted"), list_marked_paths(context, "pinned")
    created, verdicts = _load_change_history(context)
    all_conversations = list_conversations(context.ledger, FULL_SCOPE)
    root_conversations = list_conversations(context.ledger, Scope(tuple(roots)))
    loads_by_name: dict[str, list[SkillLoad]] = defaultdict(list)
    for load in list_skill_loads(context.ledger):
        loads_by_name[normalize_skill_name(load.skill)].append(load)
    conversations_by_location = {
        location: root_conversations if location.is_standalone else _select_conversations(all_conversations, location)
        for location in set(map(get_skill_location, skills))
    }
    entries = []
    for skill in skills:
        path, location = skill.path.parent.resolve() / skill.path.name, get_skill_location(skill)
        conversations, verdict = conversations_by_location[location], verdicts.get(path)
        loads = [load for name in skill.aliases for load in loads_by_name[name] if not _is_other_copy(load, location)]
        entry = CatalogEntry(
            skill,
            owner="darwin" if path in created else "adopted" if path in adopted else "you",
            is_pinned=path in pinned,
            uses=len({load.session for load in loads}) if loads or conversations else None,
            last_use=max((load.time for load in loads), default=None),
            conversations=conversations,
            label=verdict.outcome if verdict else "",
            pass_rate=verdict.pass_rate if verdict and verdict.trial and not verdict.trial.is_invalid else None,
            shadowed_by=shadowing_skills[skill.path].path if skill.path in shadowing_skills else None,
        )
        entries.append(entry)
    return entries


def _select_conversations(conversations: list[StoredConversation], location: SkillLocation) -> list[StoredConversation]:
    """Return the conversations of the agents that load skills from `location`."""
    return [
        stored
        for stored in conversations
        if (stored.harness == location.harness.name if location.harness else stored.harness != "claude-code")
        if not location.workspace or stored.workspace == str(location.workspace)
    ]


def _is_other_copy(load: SkillLoad, location: SkillLocation) -> bool:
    """Return whether `load` is from an unrelated workspace that still exists. A missing one may have moved here."""
    workspace = Path(load.workspace)
    if not location.workspace or workspace.is_relative_to(location.workspace):
        return False
    return workspace.is_dir() and workspace not in location.workspace.parents


def _load_change_history(context: Context) -> tuple[set[Path], dict[Path, Verdict]]:
    """Return the skills that Darwin created, and the last verdict on each skill as a whole."""
    new_skill_ids = {proposal.id for proposal in list_proposals(context.ledger) if proposal.kind == "new_skill"}
    created, verdicts = set[Path](), dict[Path, Verdict]()
    for change in (change for change in list_changes(context) if change.is_active and change.metadata.verdict):
        for file in (file for file in change.files if file.path.name == "SKILL.md" and not file.is_removed):
            if change.metadata.proposal_id in new_skill_ids and file.is_created:
                created.add(file.path)
            if file.is_created or change.purpose != "promote":
                verdicts[file.path] = Verdict.model_validate_json(change.metadata.verdict)
    return created, verdicts
