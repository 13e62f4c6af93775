"""Tests a proposal to merge, archive or restore skills."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from darwin.changes.candidates import Candidate
from darwin.changes.cases import gather_skill_cases, list_skill_requests
from darwin.changes.evaluation import CandidateEvaluation, Evaluation
from darwin.changes.proposals import Cleanup, CleanupProposal
from darwin.changes.protection import SkillProtection
from darwin.changes.sandbox import Sandbox
from darwin.changes.validation import list_served_requests, list_sibling_skills
from darwin.errors import DarwinError
from darwin.evaluation.checklists import load_checklist
from darwin.evaluation.trial import Trial
from darwin.evaluation.verdict import Verdict, decide_merge_verdict
from darwin.ledger.context import Context
from darwin.models.similarity import compute_similarity
from darwin.skills.edits import MAIN_FILE
from darwin.skills.library import Skill, load_skill, parse_skill
from darwin.skills.safety import find_addresses, find_hazards
from darwin.skills.triggers import validate_triggers
from darwin.utils.files import normalize_text
from darwin.utils.text import format_code_span, format_line
from darwin.utils.words import get_stems, is_negative, split_sentences, split_words

MERGE_FILES = (MAIN_FILE, "checklist.json")
_MIN_RESTATEMENT_SIMILARITY = 0.8
_LITERAL_PATTERN = re.compile(r"`[^`\n]+`|\d+(?:\.\d+)?|[\w-]+[/.][\w./-]*\w")
# A merge only has to show no regression, which takes fewer runs than showing a gain.
_RUNS_PER_CASE = 4


@dataclass(frozen=True)
class CleanupEvaluation(Evaluation):
    context: Context
    proposal: CleanupProposal
    job: str

    def validate(self) -> Verdict:
        if self.proposal.kind == "restore":
            return Verdict(outcome="restored", reason="It is back as it was.")
        if self.proposal.kind == "archive":
            reason = f"To put it back: darwin skills restore {self.proposal.skill_name}"
            return Verdict(outcome="archived", reason=reason)
        if problems := validate_merge(self.context, self.proposal.tidying):
            return Verdict(outcome="reverted", reason=" ".join(problems))
        return decide_merge_verdict({})

    def run_trial(self, verdict: Verdict) -> Verdict:
        if verdict.outcome != "merged":
            return verdict
        merged = load_skill(Sandbox.from_name(self.context.settings, self.proposal.name).directory / MAIN_FILE)
        parents = map(load_skill, self.proposal.skills)
        return decide_merge_verdict({parent.name: self._run_parent_trial(merged, parent) for parent in parents})

    def _run_parent_trial(self, merged: Skill, parent: Skill) -> Trial | None:
        """Compare `merged` with `parent`, on the cases and the checklist of `parent`."""
        directory = parent.path.parent
        if not (directory / "checklist.json").exists():
            return None
        checklist = load_checklist(directory / "checklist.json")
        candidate = Candidate(parent.name, None, merged, [], checklist, [directory], parent)
        cases = gather_skill_cases(self.context, parent.name, directory)
        run_count = min(self.context.settings.trial_runs, _RUNS_PER_CASE * len(cases.trial_cases))
        context = self.context.with_settings(trial_runs=run_count)
        trial = CandidateEvaluation(context, candidate, cases, f"{self.job} {parent.name}").run_experiment(checklist)
        if trial and trial.is_invalid:
            raise DarwinError(f"The merge could not be tried, so nothing was changed. {trial.error}")
        return trial


def find_cleanup_blocker(context: Context, proposal: CleanupProposal) -> str:
    """Return why the skills of `proposal` must not be changed now, or "" if they may be."""
    if proposal.kind == "restore":
        return ""
    if Cleanup.from_skills(proposal.skills).base != proposal.tidying.base:
        return "The skill has changed since this was proposed. Run `darwin curate` again."
    protection = SkillProtection(context, list_sibling_skills([path.parent for path in proposal.skills]))
    reasons = (protection.find_reason(load_skill(path), proposal.skills) for path in proposal.skills)
    return " ".join(f"It was not changed, since {reason}." for reason in reasons if reason)


def validate_merge(context: Context, cleanup: Cleanup) -> list[str]:
    """Return the problems of the merged skill that can be found without a trial."""
    parents = [load_skill(path) for path in cleanup.skills]
    merged = parse_skill(parents[0].path, normalize_text(cleanup.texts[MAIN_FILE]))
    return [
        *(f"The merged skill could not load: {error}." for error in merged.errors),
        # The owner may remove or add any statement, and an edit is scanned when it is saved.
        *([] if cleanup.is_edited else _iter_content_problems(merged.body, parents, cleanup.copies)),
        *_iter_trigger_problems(context, merged, parents),
    ]


def _iter_content_problems(body: str, parents: list[Skill], copies: dict[str, str]) -> Iterator[str]:
    for new_name, old_name in copies.items():
        body = body.replace(new_name, old_name)
    for parent in parents:
        if missing := find_missing_statements(parent.body, body):
            yield f"The merge drops this from {parent.name}: {format_code_span(format_line(missing[0], 120))}"
    parent_text = "\n".join(parent.body for parent in parents)
    added_text = "\n".join(find_missing_statements(body, parent_text))
    for hazard in find_hazards(added_text):
        yield f"The merge adds something unsafe: {hazard}."
    for address in find_addresses(added_text) - find_addresses(parent_text):
        yield f"The merge adds the address {format_code_span(address)}."


def _iter_trigger_problems(context: Context, merged: Skill, parents: list[Skill]) -> Iterator[str]:
    """Requests that were already routed wrongly before the merge do not count."""
    siblings = list_sibling_skills([parent.path.parent for parent in parents])
    sibling_requests = [
        served
        for served in list_served_requests(context, siblings)
        if not any(any(validate_triggers(parent, [], siblings, [served])) for parent in parents)
    ]
    for parent in parents:
        requests = [
            request
            for request in list_skill_requests(context, parent) or [parent.description]
            if not any(validate_triggers(parent, [request], siblings, []))
        ]
        for problem in validate_triggers(merged, requests, siblings, sibling_requests):
            yield f"For {parent.name}'s requests, {problem}."


def find_missing_statements(text: str, other_text: str) -> list[str]:
    """Return the statements of `text` that `other_text` neither contains nor restates. Headings are ignored."""
    stems_by_statement = {statement: get_stems(statement) for statement in _split_statements(other_text)}
    normalized_statements = set(map(_normalize_statement, stems_by_statement))
    return [
        statement
        for statement in _split_statements(text)
        if _normalize_statement(statement) not in normalized_statements
        and not _is_restated(statement, stems_by_statement)
    ]


def _split_statements(markdown: str) -> list[str]:
    lines = (re.sub(r"^\s*(?:[-*>]|\d+[.)])\s+|\*\*", "", line) for line in markdown.splitlines() if line[:3] != "```")
    sentences = (sentence for line in lines if not re.match(r"#+ ", line) for sentence in split_sentences(line))
    return [sentence for sentence in sentences if split_words(sentence)]


def _normalize_statement(statement: str) -> str:
    return " ".join(statement.lower().rstrip(".").split())


def _is_restated(statement: str, stems_by_statement: dict[str, set[str]]) -> bool:
    stems = get_stems(statement) - get_stems("always please should must")
    literals = set(_LITERAL_PATTERN.findall(statement))
    # "In euros" and "in dollars" have similar embeddings, so a restatement must also contain the same words.
    candidates = [
        other
        for other, other_stems in stems_by_statement.items()
        if stems <= other_stems
        and is_negative(other) == is_negative(statement)
        and literals <= set(_LITERAL_PATTERN.findall(other))
    ]
    if not (stems and candidates):
        return False
    return bool(compute_similarity([statement], candidates).max() >= _MIN_RESTATEMENT_SIMILARITY)
