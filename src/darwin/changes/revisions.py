"""Applies the optimizer's edits to a skill's text, and detects that the skill has changed since their trial."""

from dataclasses import dataclass
from pathlib import Path

from darwin.changes.evaluation import Evaluation
from darwin.changes.files import read_optional_bytes
from darwin.changes.proposals import Proposal, Revision, RevisionProposal, SkillProposal
from darwin.changes.repository import get_latest_verdict, record_verdict, set_proposal_status
from darwin.errors import DarwinError
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.skills.edits import MAIN_FILE, SkillTexts, apply_text_edits, read_skill_texts, replace_description
from darwin.utils.identifiers import compute_short_id


def compute_skill_version(file: Path) -> str:
    """Return a hash of the skill's texts and checklist, or "" if `file` does not exist."""
    if not file.is_file():
        return ""
    return compute_short_id(read_skill_texts(file), read_optional_bytes(file.with_name("checklist.json")))


def apply_revision(texts: SkillTexts, revision: Revision) -> SkillTexts:
    texts = apply_text_edits(texts, revision.edits)
    texts = replace_description(texts, revision.description) if revision.description else texts
    texts = texts | {MAIN_FILE: revision.edited_skill} if revision.edited_skill else texts
    return texts | {"checklist.json": revision.checklist.dump_json()} if revision.checklist else texts


def find_revision_blocker(proposal: RevisionProposal) -> str:
    """Return why the trial of `proposal` no longer applies, or "" if the skill is unchanged."""
    if all(compute_skill_version(file) == proposal.revision.base for file in proposal.revision.files):
        return ""
    return f"The skill has changed since this was tested. Run it again: darwin optimize {proposal.skill_name}"


def find_edit_blocker(proposal: SkillProposal) -> str:
    """Return why the new text in `proposal` would overwrite a later change, or "" if the skill is unchanged."""
    if all(compute_skill_version(file) == proposal.written.base for file in proposal.skills):
        return ""
    command = f"darwin create --lesson {min(proposal.lesson_ids)}" if proposal.lesson_ids else "darwin create"
    return f"The skill has changed since this edit was written. Write it again: {command}"


def find_text_blocker(proposal: Proposal) -> str:
    """Return why `proposal` no longer applies to the text of the live skill that it edits, or ""."""
    if isinstance(proposal, RevisionProposal):
        return find_revision_blocker(proposal)
    return find_edit_blocker(proposal) if isinstance(proposal, SkillProposal) else ""


def retire_if_outdated(context: Context, proposal: RevisionProposal) -> bool:
    """Set `proposal` to reverted if its skill has changed, and return whether it has."""
    if reason := find_revision_blocker(proposal):
        record_verdict(context.ledger, proposal, Verdict(outcome="reverted", reason=reason))
        set_proposal_status(context.ledger, proposal.id, "reverted", reason)
    return bool(reason)


@dataclass(frozen=True)
class RevisionEvaluation(Evaluation):
    """Returns the recorded verdict: a revision is tested before it is proposed."""

    context: Context
    proposal: RevisionProposal

    def validate(self) -> Verdict:
        if self.proposal.revision.edited_skill:
            reason = f"You edited it after its trial. To test your version: darwin trial {self.proposal.skill_name}"
            return Verdict(outcome="untested", reason=reason)
        if verdict := get_latest_verdict(self.context.ledger, self.proposal):
            return verdict
        raise DarwinError(f"{self.proposal.name} has no verdict. Run: darwin optimize {self.proposal.skill_name}")
