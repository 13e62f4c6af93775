"""Files one pending proposal of each variant, in `machine.project`."""

import os
import time

from darwin.changes.proposals import (
    Cleanup,
    CleanupProposal,
    Revision,
    RevisionProposal,
    SkillProposal,
    Target,
    WrittenSkill,
)
from darwin.changes.repository import record_verdict, save_with_unique_name
from darwin.changes.revisions import compute_skill_version
from darwin.evaluation.verdict import Verdict
from darwin.harvest.drafts.submission import submit_draft
from darwin.skills.edits import TextEdit
from support.skill_library import install_duplicate_skills, run_curator

DIGEST_SKILL = "---\nname: digest\ndescription: Sends a digest of the news.\n---\nCollect the links.\nSend it.\n"


def _build_fields(machine, name):
    target = Target(harness="claude-code", agent="claude-code:project", workspace=str(machine.project))
    fields = {"trigger": "When asked", "evidence": [], "value": "It saves time.", "cost_per_week": 1}
    return fields | {"id": name, "name": name, "targets": [target]}


def propose_submitted_skill(machine):
    files = {"SKILL.md": DIGEST_SKILL, "agents/skimmer.md": "---\nname: skimmer\ndescription: Skims.\n---\nSkim it.\n"}
    return submit_draft(machine.context, files, machine.project, ["a blog"])


def propose_written_skill(machine):
    written = WrittenSkill(files={"SKILL.md": DIGEST_SKILL, "references/sites.md": "The local paper.\n"})
    proposal = SkillProposal(kind="new_skill", written=written, **_build_fields(machine, "digest"))
    return save_with_unique_name(machine.context.ledger, proposal)


def propose_written_edit(machine):
    path = machine.install_skill("agenda", "Drafts a meeting's agenda.", "List the topics.")
    written = WrittenSkill(files={"SKILL.md": f"{path.read_text()}Add times.\n"}, base=compute_skill_version(path))
    fields = _build_fields(machine, "agenda-times") | {"skill": path, "skill_name": "agenda"}
    return save_with_unique_name(machine.context.ledger, SkillProposal(kind="edit_skill", written=written, **fields))


def propose_revision(machine):
    """The skill has CRLF line endings, which an edit must keep."""
    path = machine.install_skill("briefing", "Writes the morning briefing.", "- Make it lively.\n- Name the sources.")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    edits = [TextEdit(old="Make it lively.", new="Do not use bold.")]
    revision = Revision(files=[path], base=compute_skill_version(path), edits=edits, cause="It invites bold.")
    fields = _build_fields(machine, "briefing-v2") | {"skill": path, "skill_name": "briefing"}
    ledger = machine.context.ledger
    proposal = save_with_unique_name(ledger, RevisionProposal(kind="edit_skill", revision=revision, **fields))
    record_verdict(ledger, proposal, Verdict(outcome="proven", reason="It passed its trial."))
    return proposal


def propose_merge(machine):
    install_duplicate_skills(machine)
    run_curator(machine)
    return machine.get_proposal("merge-make-bill")


def propose_archive(machine):
    path = machine.install_skill("weather", "Gives the weather forecast for a town.", "Look it up.")
    os.utime(path, (time.time() - 90 * 86400,) * 2)
    fields = _build_fields(machine, "archive-weather") | {"skill": path, "skill_name": "weather"}
    proposal = CleanupProposal(kind="archive", tidying=Cleanup.from_skills([path]), **fields)
    return save_with_unique_name(machine.context.ledger, proposal)


def propose_restoration(machine):
    archived = propose_archive(machine)
    machine.approve_proposal(archived)
    fields = _build_fields(machine, "restore-weather") | {"skill": archived.skill, "skill_name": "weather"}
    proposal = CleanupProposal(kind="restore", tidying=archived.tidying, **fields)
    return save_with_unique_name(machine.context.ledger, proposal)
