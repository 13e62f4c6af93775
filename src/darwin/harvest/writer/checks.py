"""The checks before approval: lint, the safety screen, the trigger test and the backtest. No script is run."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from darwin.changes.proposals import SkillProposal
from darwin.changes.skill_writer import LINE_LIMIT
from darwin.changes.validation import list_served_requests
from darwin.evaluation.scoring import Scorer
from darwin.harvest.assertions import is_valid_assertion
from darwin.harvest.writer.assembly import (
    TASK_DONE_ID,
    assemble_proposal,
    calibrate_assertion,
    find_edited_template,
    get_task_signals,
)
from darwin.harvest.writer.brief import Brief, Template
from darwin.harvest.writer.replies import SkillDraft
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.models.embedding_cache import use_embedding_cache
from darwin.models.embeddings import allow_download
from darwin.skills.edits import MAIN_FILE, InvalidEditError
from darwin.skills.library import Skill, parse_skill
from darwin.skills.lint import has_load_commands, validate_skill_format
from darwin.skills.safety import describe_unsupported_terms, find_hazards, find_unsupported_terms
from darwin.skills.triggers import validate_triggers
from darwin.transcripts.commands import READ_ONLY_COMMANDS, is_known_program
from darwin.utils.redaction import REDACTED

_MIN_ASSERTION_COUNT = 3
# These need no evidence: they only inspect, or they run a script that the owner is shown.
_ALWAYS_TRUSTED = " ".join([*sorted(READ_ONLY_COMMANDS), "bash sh python3 node printf mkdir basename dirname"])


class CheckResult(NamedTuple):
    errors: list[str]
    """Each prevents the proposal."""
    warnings: list[str]
    """The defects of assertions. One that remains is answered by the judge instead of its pattern."""


def check_draft(context: Context, brief: Brief, draft: SkillDraft) -> CheckResult:
    try:
        proposal = assemble_proposal(context, brief, draft)
    except InvalidEditError as error:
        return CheckResult([str(error)], [])
    template = find_edited_template(brief, draft)
    text = proposal.written.files[MAIN_FILE].removeprefix("\ufeff").replace("\r\n", "\n")
    skill = parse_skill(Path(proposal.name, MAIN_FILE), text)
    errors = skill.errors or [
        *_lint_proposal(proposal, skill, template),
        *_scan_files(brief, proposal, template),
        *_test_triggers(context, brief, draft, proposal, skill, template),
    ]
    if brief.request.source == "conversation" and not proposal.evidence:  # `forget` finds a proposal by its evidence.
        errors = [*errors, "it needs `tasks`: the numbers of the tasks that it draws on"]
    defects = ((drafted.id, calibrate_assertion(context, brief, drafted)[1]) for drafted in draft.assertions)
    warnings = [f"the assertion `{name}` {defect}" for name, defect in defects if defect]
    return CheckResult(list(dict.fromkeys(errors)), warnings)


def _lint_proposal(proposal: SkillProposal, skill: Skill, template: Template | None) -> Iterator[str]:
    """Problems that the skill had before an edit are not reported."""
    known_errors = set(validate_skill_format(template.skill)) if template else set()
    yield from (error for error in validate_skill_format(skill) if error not in known_errors)
    files, assertions = proposal.written.files, proposal.checklist.assertions if proposal.checklist else []
    if not template:
        if len(files[MAIN_FILE].splitlines()) >= LINE_LIMIT:
            yield f"it must be under {LINE_LIMIT} lines"
        if not ("ERRORS.md" in skill.body and "LEARNINGS.md" in skill.body):
            yield "its first step must read ERRORS.md and LEARNINGS.md"
    has_own_checklist = template and template.skill.path.with_name("checklist.json").exists()
    if not has_own_checklist and (len(assertions) < _MIN_ASSERTION_COUNT or assertions[0].id != TASK_DONE_ID):
        yield "it needs `done_question`, and 2 to 5 `assertions` with distinct ids"
    if not (proposal.written.trigger_tasks or proposal.written.synthetic_requests):
        yield "it needs `synthetic_requests`, since no task in `trigger_tasks` has a request from the owner"
    for name, text in files.items():
        if name.startswith("scripts/") and name not in skill.body:
            yield f"no step uses {name}"
        if name.endswith(".py"):
            try:
                ast.parse(text)
            except SyntaxError as error:
                yield f"{name} has a syntax error at line {error.lineno}: {error.msg}"


def _scan_files(brief: Brief, proposal: SkillProposal, template: Template | None) -> Iterator[str]:
    """Yield the hazards of the added lines, and each program or address in them that has no evidence."""
    files, originals = proposal.written.files, template.texts if template else {}
    existing_text = "\n".join(text for shown in brief.templates for text in shown.texts.values())
    sources = [brief.request.goal, brief.instructions, brief.evidence.trusted_text, existing_text]
    trusted_text = "\n".join([*sources, *files, _ALWAYS_TRUSTED])
    for name, text in files.items():
        original = originals.get(name, "")
        original_lines = set(original.splitlines())
        added = "\n".join(line for line in text.splitlines() if line not in original_lines)
        yield from find_hazards(added)
        if REDACTED in added:
            yield f"it contains {REDACTED}: use a parameter instead"
        if name == MAIN_FILE and has_load_commands(added):
            yield "it has !`, which would run a command when the skill is loaded"
        code = f"```sh\n{text}```" if name.endswith(".sh") else text
        # The owner may describe a job that no task has done yet, so common developer tools need no evidence.
        terms = find_unsupported_terms(code, trusted_text) if brief.request.source == "description" else set()
        yield from describe_unsupported_terms(code, " ".join([trusted_text, *filter(is_known_program, terms)]))
    yield from find_hazards("\n".join(proposal.written.synthetic_requests))
    for assertion in proposal.checklist.assertions if proposal.checklist else []:
        yield from find_hazards(f"{assertion.question}\n{assertion.check or ''}")


def _test_triggers(
    context: Context, brief: Brief, draft: SkillDraft, proposal: SkillProposal, skill: Skill, template: Template | None
) -> list[str]:
    if template and template.skill.description == skill.description:
        return []
    siblings = [other for other in brief.skills if not (template and other.name == template.skill.name)]
    signals = get_task_signals(brief, draft.trigger_tasks)
    requests = [signal.request for signal in signals if signal.task in proposal.written.trigger_tasks]
    requests += proposal.written.synthetic_requests
    with use_embedding_cache(context), allow_download(brief.request.may_download):
        return list(validate_triggers(skill, requests, siblings, list_served_requests(context, siblings)))


def backtest_proposal(context: Context, brief: Brief, draft: SkillDraft, job: str) -> SkillProposal:
    """Return the proposal, in which an assertion cites a lesson's held-out mistakes only if it detects them."""
    proposal, held_out_ids = assemble_proposal(context, brief, draft), brief.request.held_out_ids
    scorer = Scorer(context.settings, Model(context.settings, job))
    for assertion in proposal.checklist.assertions if proposal.checklist else []:
        for lesson in brief.request.lessons:
            held_out = [signal for signal in lesson.evidence if signal.id in held_out_ids and signal.case]
            is_testable = any(signal.case and signal.case.rewrite for signal in held_out)
            is_about_lesson = any(signal.id in assertion.evidence for signal in lesson.evidence)
            if is_testable and is_about_lesson and is_valid_assertion(assertion, lesson, held_out_ids, scorer):
                assertion.evidence += [signal.id for signal in held_out]
    return proposal
