"""Turns findings into proposals to merge, archive, restore or describe a skill."""

from dataclasses import replace

from darwin.changes.duplicates import find_archived_skill
from darwin.changes.lessons import count_tasks
from darwin.changes.proposals import (
    Cleanup,
    CleanupProposal,
    Evidence,
    Proposal,
    ProposalKind,
    Revision,
    Target,
    parse_proposal,
)
from darwin.changes.protection import SkillProtection
from darwin.changes.repository import (
    find_proposal,
    list_proposals,
    record_verdict,
    save_with_unique_name,
    set_proposal_status,
)
from darwin.changes.repository.journal import Change, list_changes
from darwin.changes.revisions import apply_revision
from darwin.errors import DarwinError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.maintenance.curator.analysis import LibraryAnalysis
from darwin.maintenance.curator.findings import LibraryFinding
from darwin.maintenance.curator.merge import draft_merge
from darwin.maintenance.optimizer.descriptions import build_description_verdict, improve_description
from darwin.maintenance.optimizer.target import load_optimization_target
from darwin.models import Model
from darwin.models.embedding_cache import use_embedding_cache
from darwin.signals.repository import load_requests_since
from darwin.skills.edits import MAIN_FILE, format_diff
from darwin.skills.library import Skill, parse_skill
from darwin.skills.locations import get_skill_location
from darwin.skills.search import match_skill
from darwin.utils.files import normalize_text
from darwin.utils.identifiers import compute_short_id, slugify
from darwin.utils.text import format_count
from darwin.utils.words import summarize_request

_MAX_PROPOSALS_PER_KIND = 10
_MIN_REQUESTS_TO_RESTORE, _MAX_RECENT_REQUESTS = 2, 300


def propose_library_changes(
    context: Context, analysis: LibraryAnalysis, model: Model | None
) -> tuple[list[Proposal], LibraryAnalysis]:
    """Return the new and still pending proposals, and `analysis` with the `action` of each finding set."""
    with use_embedding_cache(context), get_lock(context.settings, "proposals"):
        proposer, findings = _Proposer(context, analysis, model), list(analysis.findings)
        handlers = {
            "duplicate": proposer.propose_merge,
            "unused": proposer.propose_archive,
            "confusion": proposer.propose_description,
        }
        for kind, handler in handlers.items():
            proposal_count = 0
            for index, finding in enumerate(findings):
                if finding.kind != kind:
                    continue
                action = f"Deferred: a run makes at most {_MAX_PROPOSALS_PER_KIND} proposals of a kind."
                try:
                    if proposal_count < _MAX_PROPOSALS_PER_KIND:
                        action = f"Proposed as {handler(finding).name}."
                        proposal_count += 1
                except DarwinError as error:
                    action = str(error)
                findings[index] = finding.model_copy(update={"action": action})
        for change in list_changes(context):
            if change.purpose == "archive" and change.is_active:
                proposer.propose_restore(change)
    return list(proposer.proposals.values()), LibraryAnalysis(analysis.catalog, findings, proposer.notices)


class _Proposer:
    """Files proposals. A method that takes a finding raises DarwinError with the reason if it proposes nothing."""

    def __init__(self, context: Context, analysis: LibraryAnalysis, model: Model | None) -> None:
        self._context, self._ledger, self._analysis, self._model = context, context.ledger, analysis, model
        self._entries = {entry.skill.path: entry for entry in analysis.catalog}
        self._protection = SkillProtection(context, [entry.skill for entry in analysis.catalog])
        self.proposals: dict[str, Proposal] = {}
        self.notices = list(analysis.notices)

    def propose_merge(self, finding: LibraryFinding) -> Proposal:
        entries = [self._entries[path] for path in finding.paths]
        entries.sort(key=lambda entry: (-(entry.uses or 0), entry.owner != "you", -len(entry.skill.body)))
        kept, merged = (entry.skill for entry in entries)
        if pending := self._find_pending("merge", [kept, merged]):
            return pending
        contradictions = (other for other in self._analysis.findings if other.kind == "contradiction")
        if any(set(other.paths) == set(finding.paths) for other in contradictions):
            raise DarwinError("They contradict each other, which you must resolve before they can be merged.")
        if kept.path.parents[1] != merged.path.parents[1] and get_skill_location(kept) != get_skill_location(merged):
            raise DarwinError("They are in different libraries, so some agent would lose one.")
        proposal_id = self._derive_new_id("merge", Cleanup.from_skills(sorted(finding.paths)).base)
        cleanup, rejections = draft_merge(self._context, kept, merged, self._model)
        self.notices += [
            f"The model's merge of {kept.name} and {merged.name} was rejected. {reason}" for reason in rejections
        ]
        result = parse_skill(kept.path, normalize_text(cleanup.texts[MAIN_FILE]))
        cleanup.tokens_saved = kept.listing_tokens + merged.listing_tokens - result.listing_tokens
        reason = f"{merged.name} covers the same task as {kept.name}, which gets its remaining content."
        return self._save_proposal(proposal_id, "merge", f"merge {merged.name}", kept, reason, tidying=cleanup)

    def propose_archive(self, finding: LibraryFinding) -> Proposal:
        skill = self._entries[finding.paths[0]].skill
        if pending := self._find_pending("archive", [skill]):
            return pending
        cleanup = Cleanup.from_skills([skill.path])
        cleanup.tokens_saved = skill.listing_tokens
        proposal_id, name = self._derive_new_id("archive", cleanup.base), f"archive {skill.name}"
        return self._save_proposal(proposal_id, "archive", name, skill, finding.message, tidying=cleanup)

    def propose_description(self, finding: LibraryFinding) -> Proposal:
        skill = self._entries[finding.paths[0]].skill
        if pending := self._find_pending("edit_skill", [skill]):
            return pending
        target = load_optimization_target(self._context, skill.name, [skill.path])
        proposal_id = self._derive_new_id("describe", target.base)
        description, problem = improve_description(self._context, target, self._model)
        target.get_sandbox(self._context.settings).discard()
        if not description:
            raise DarwinError(f"There is no better description: {problem}.")
        revision = Revision(files=target.files, base=target.base, description=description, cause=finding.message)
        revision.diff = format_diff(target.texts, apply_revision(target.texts, revision))
        verdict, name = build_description_verdict(), f"describe {skill.name}"
        proposal = self._save_proposal(proposal_id, "edit_skill", name, skill, verdict.reason, revision=revision)
        record_verdict(self._ledger, proposal, verdict)
        return proposal

    def propose_restore(self, archival: Change) -> None:
        """Propose restoring the skill that `archival` removed, if later requests match it better than any live one."""
        proposal_id, path = compute_short_id("restore", archival.id), archival.removed_skills[0] / MAIN_FILE
        if existing := find_proposal(self._ledger, proposal_id):
            if existing.status == "pending":
                self.proposals[existing.id] = existing
            return
        if path.exists() or not (skill := find_archived_skill(self._context.settings, slugify(archival.name, 12))):
            return
        skill = replace(skill, path=path)
        signals = [
            signal
            for signal in load_requests_since(self._ledger, archival.time)[-_MAX_RECENT_REQUESTS:]
            if match_skill(request := summarize_request(signal.request), [skill])
            and match_skill(request, [*self._analysis.loadable_skills, skill]) is skill
        ]
        if (task_count := count_tasks(signals)) >= _MIN_REQUESTS_TO_RESTORE:
            reason = f"{format_count(task_count, 'request')} matched {skill.name} since it was archived."
            fields = {"tidying": Cleanup(skills=[path], base=""), "evidence": [*map(Evidence.from_signal, signals)]}
            self._save_proposal(proposal_id, "restore", f"restore {skill.name}", skill, reason, **fields)

    def _find_pending(self, kind: ProposalKind, skills: list[Skill]) -> Proposal | None:
        """Return the open proposal for this change. Raise if `skills` are protected or in a different proposal."""
        paths = [skill.path for skill in skills]
        for proposal in list_proposals(self._ledger, "pending", "approved"):
            if set(paths) & set(proposal.skills) and not self._retire_outdated_cleanup(proposal):
                if (proposal.kind, set(proposal.skills)) != (kind, set(paths)):
                    raise DarwinError(f"It is blocked by the pending proposal {proposal.name}.")
                return self.proposals.setdefault(proposal.id, proposal)
        if reason := next(filter(None, (self._protection.find_reason(skill, paths) for skill in skills)), ""):
            raise DarwinError(f"It is protected, since {reason}.")
        return None

    def _retire_outdated_cleanup(self, proposal: Proposal) -> bool:
        if not isinstance(proposal, CleanupProposal) or proposal.status != "pending":
            return False
        if Cleanup.from_skills(proposal.skills).base == proposal.tidying.base:
            return False
        set_proposal_status(self._ledger, proposal.id, "reverted", "The skill has changed since.", only_from="pending")
        return True

    def _derive_new_id(self, kind: str, version: str) -> str:
        """Derive the id from the skill's `version`, so a rejected or undone change returns only after an edit."""
        if existing := find_proposal(self._ledger, proposal_id := compute_short_id(kind, version)):
            raise DarwinError(f"It is not proposed again, since {existing.name} was {existing.status}.")
        return proposal_id

    def _save_proposal(
        self, proposal_id: str, kind: ProposalKind, name: str, skill: Skill, reason: str, **fields: object
    ) -> Proposal:
        harness, workspace = get_skill_location(skill)[:2]
        agent = workspace.name if workspace else "any agent"
        defaults = {
            "id": proposal_id,
            "name": slugify(name, 10),
            "kind": kind,
            "targets": [Target(harness=harness.name if harness else "", agent=agent, workspace=str(workspace or ""))],
            "skill": skill.path,
            "skill_name": skill.name,
            "trigger": reason,
            "value": reason,
            "evidence": [],
            "cost_per_week": 0,
        }
        self.proposals[proposal_id] = save_with_unique_name(self._ledger, parse_proposal(defaults | fields))
        return self.proposals[proposal_id]
