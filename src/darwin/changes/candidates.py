"""A change under test, and the two arms of its trial."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path

from darwin.changes.files import read_optional_bytes
from darwin.changes.proposals import Proposal, SkillProposal
from darwin.changes.rule_blocks import add_rules, format_rule, remove_rules
from darwin.changes.sandbox import RULES_FILE, list_skill_files
from darwin.errors import DarwinError, ModelError
from darwin.evaluation.checklists import Checklist, load_checklist
from darwin.evaluation.runners import Arm, TrialCase
from darwin.evaluation.trial import ArmName
from darwin.harnesses import (
    Harness,
    list_shared_skill_directories,
    load_harnesses,
    load_instructions,
    select_memory_file,
)
from darwin.harnesses.instructions import FileView
from darwin.skills.edits import get_redacted_bodies, read_skill_texts
from darwin.skills.library import Skill, load_skill
from darwin.utils.files import read_text
from darwin.utils.identifiers import compute_short_id
from darwin.utils.redaction import redact, redact_secrets
from darwin.utils.text import clip_text

_MAX_INSTRUCTION_FILE_LENGTH = 20_000
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".ts")


@dataclass
class Candidate:
    """A skill directory or a list of rules, in a sandbox or live."""

    name: str
    proposal: Proposal | None
    skill: Skill | None
    rules: list[str]
    checklist: Checklist | None
    destinations: list[Path]
    """The skill directories or rule files where it is, or would be, live."""
    incumbent: Skill | None = None
    """The live version, if the baseline is that version and not the absence of the skill."""

    @cached_property
    def host(self) -> Skill | None:
        """The existing skill that the candidate extends. Both arms load it."""
        proposal = self.proposal
        is_extension = proposal and proposal.kind != "restore" and not proposal.skills
        return load_skill(proposal.skill) if proposal and proposal.skill and is_extension else None

    @property
    def arms(self) -> dict[ArmName, Arm]:
        text = _render_instructions(self.skill) if self.skill else "".join(f"- {rule}\n" for rule in self.rules)
        host_text = remove_rules(self.host.body.encode(), self._added_rules).decode().strip() if self.host else ""
        changed_text = redact_secrets(f"{host_text}\n\n{text}".strip())
        contents = map(read_optional_bytes, list_skill_files(self.skill.path.parent)) if self.skill else []
        identity = compute_short_id(changed_text, *contents)
        changed = Arm(changed_text, identity, partial(self._install_arm, True), self._load_context)
        if self.incumbent:
            live = replace(self, skill=self.incumbent, incumbent=None).arms["changed"]
            # Each candidate gets new runs of the incumbent, or one unlucky sample would bias every comparison.
            baseline = replace(live, identity=compute_short_id(live.identity, changed.identity))
        else:
            baseline_text = redact_secrets(host_text)
            install = partial(self._install_arm, False)
            baseline = Arm(baseline_text, compute_short_id(baseline_text), install, self._load_context)
        return {"baseline": baseline, "changed": changed}

    @property
    def _added_rules(self) -> list[str]:
        return [self.proposal.step_rule] if self.skill and self.proposal and self.host else self.rules

    @property
    def scripts(self) -> list[str]:
        """The names of the skill's program files that its body refers to."""
        if not (skill := self.skill):
            return []
        paths = list_skill_files(skill.path.parent)
        return [path.name for path in paths if path.suffix in _SCRIPT_SUFFIXES and path.name in skill.body]

    def _load_context(self, case: TrialCase) -> str:
        """Return the instruction files that the agent of `case` loads now, without the candidate's rules."""
        names = [case.signal.harness] if case.signal else []
        names += [target.harness for target in self.proposal.targets] if self.proposal else []
        if not (case.workspace and (harness := next(filter(None, map(load_harnesses().get, names)), None))):
            return ""
        sections = [
            f"The file {file.path.name}:\n\n{redact(clip_text(text, _MAX_INSTRUCTION_FILE_LENGTH))}"
            for file in load_instructions(harness, case.workspace, FileView())
            if (text := self._remove_own_rules(file.loaded_text).strip())
        ]
        return "\n\n".join(sections)

    def _remove_own_rules(self, text: str) -> str:
        """A rule may also be outside the block: the owner can move it, and a harness can strip the markers."""
        with suppress(DarwinError):
            text = remove_rules(text.encode(), self._added_rules).decode()
        own_lines = {format_rule(rule).decode() for rule in self._added_rules}
        return "".join(line for line in text.splitlines(keepends=True) if line.strip() not in own_lines)

    def _remove_live_copies(self, workspace: Path, harness: Harness) -> None:
        """Remove the candidate from the copy `workspace`. Raise ModelError if `harness` also loads it from outside."""
        names = [self.destinations[0].name] if self.skill else []
        for name, other in product(names, load_harnesses().values()):
            shutil.rmtree(workspace / other.skills_folder / name, ignore_errors=True)
        names += [self.host.path.parent.name] if self.host else []
        shared = (directory / name for directory, name in product(list_shared_skill_directories(harness), names))
        external = [directory for directory in shared if (directory / "SKILL.md").exists()]
        for file in load_instructions(harness, workspace, FileView()):
            if self._remove_own_rules(file.loaded_text) == file.loaded_text:
                continue
            if file.path.resolve().is_relative_to(workspace.resolve()):
                file.path.write_text(self._remove_own_rules(read_text(file.path)))
            else:
                external.append(file.path)
        if external:
            raise ModelError(f"{harness.name} would load {external[0]} in both arms. Use the runner `replay`.")

    def _install_arm(self, is_changed: bool, workspace: Path, harness: Harness) -> None:
        self._remove_live_copies(workspace, harness)
        library, rule_file = workspace / harness.skills_folder, workspace / select_memory_file(harness, workspace)
        if self.skill and is_changed:
            shutil.copytree(self.skill.path.parent, library / self.destinations[0].name)
        if self.host:
            host_directory = self.host.path.parent
            rule_file = shutil.copytree(host_directory, library / host_directory.name, dirs_exist_ok=True) / "SKILL.md"
        if self._added_rules:
            transform = add_rules if is_changed else remove_rules
            rule_file.write_bytes(transform(read_optional_bytes(rule_file) or b"", self._added_rules))


def _render_instructions(skill: Skill) -> str:
    """Return the skill's body and its reference files, which a replayed agent cannot open."""
    _, *references = get_redacted_bodies(read_skill_texts(skill.path)).items()
    return "\n\n".join([skill.body.strip(), *(f"The file {name}:\n\n{text}" for name, text in references)])


def load_candidate(directory: Path, name: str, proposal: Proposal | None, destinations: list[Path]) -> Candidate:
    """Load the skill or the rules in `directory`. Raise DarwinError if no harness could load the skill."""
    skill, rules = None, []
    if (directory / RULES_FILE).exists() and not (directory / "SKILL.md").exists():
        rules = [line.removeprefix("- ") for line in read_text(directory / RULES_FILE).splitlines() if line.strip()]
    elif (skill := load_skill(directory / "SKILL.md")).errors:
        raise DarwinError(f"{skill.path} cannot go live: {skill.errors[0]}.")
    checklist_path = directory / "checklist.json"
    if proposal and (proposal.kind == "restore" or not proposal.checklist):
        checklist = proposal.checklist  # A restored skill's own checklist is for other cases.
    else:
        checklist = load_checklist(checklist_path) if proposal or checklist_path.exists() else None
    incumbent = load_skill(proposal.skill) if isinstance(proposal, SkillProposal) and proposal.skill else None
    return Candidate(name, proposal, skill, rules, checklist, destinations, incumbent)
