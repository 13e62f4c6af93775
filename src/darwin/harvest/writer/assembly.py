"""Turns the model's draft into a proposal: its files, its checklist and its evidence."""

import re

from pydantic import ValidationError

from darwin.changes.cases import MIN_CASE_COUNT
from darwin.changes.proposals import SkillProposal, WrittenSkill
from darwin.changes.repository import find_unique_name
from darwin.evaluation.backtest import find_assertion_defect
from darwin.evaluation.checklists import Assertion, Checklist, load_skill_checklist
from darwin.evaluation.scoring import Scorer
from darwin.harvest.assertions import build_assertion
from darwin.harvest.drafts.repository import list_target_skills
from darwin.harvest.proposal_builder import resolve_targets, summarize_evidence, summarize_signals
from darwin.harvest.replies import WrittenAssertion
from darwin.harvest.writer.brief import Brief, Template
from darwin.harvest.writer.replies import DraftAssertion, SkillDraft
from darwin.ledger.context import Context
from darwin.signals.records import Signal
from darwin.skills.edits import MAIN_FILE, InvalidEditError, apply_text_edits, quote_yaml_string, replace_description
from darwin.utils.identifiers import compute_short_id, slugify
from darwin.utils.text import format_line
from darwin.utils.words import split_sentences

TASK_DONE_ID = "task-done"
_MAX_ASSERTION_COUNT = 6
_SCRIPT_PATH = re.compile(r"scripts/\w[\w-]{0,60}\.(?:sh|py|js|mjs)", re.ASCII)


def find_edited_template(brief: Brief, draft: SkillDraft) -> Template | None:
    if draft.action != "edit":
        return None
    if template := next(
        (template for template in brief.templates if draft.name.lower() in template.skill.aliases), None
    ):
        return template
    raise InvalidEditError("`name` must be that of a skill that is shown in full")


def assemble_proposal(context: Context, brief: Brief, draft: SkillDraft) -> SkillProposal:
    """Raise InvalidEditError if the edits of `draft` do not apply, or a script's path is invalid."""
    request, template = brief.request, find_edited_template(brief, draft)
    # A skill that does not load, or that only another target has, also occupies its directory.
    installed = [skill for target in request.targets for skill in list_target_skills(context.settings, target)]
    used_names = {alias for skill in [*brief.skills, *installed] for alias in skill.aliases}
    name = find_unique_name(slugify(f"{draft.name} update" if template else draft.name, 8), used_names)
    files = _edit_files(template, draft) if template else {MAIN_FILE: _render_skill(name, draft)}
    for script in draft.scripts:
        if not _SCRIPT_PATH.fullmatch(script.path) or (
            template and (template.skill.path.parent / script.path).exists()
        ):
            raise InvalidEditError(f"a script must be a new file such as scripts/check.sh, not {script.path!r}")
        files[script.path] = script.text.strip() + "\n"
    cited = get_task_signals(brief, draft.tasks + draft.trigger_tasks)
    triggering = get_task_signals(brief, draft.trigger_tasks)
    trigger_tasks = sorted({signal.task for signal in triggering if signal.case and signal.case.asked_by == "owner"})
    targets = list(request.targets)
    if request.default_target:
        targets = resolve_targets(context, cited)[:1] or [request.default_target]
    written = WrittenSkill(
        files=files,
        checklist=_build_checklist(context, brief, draft, template.skill.name if template else name),
        base=template.version if template else "",
        lessons=[lesson.id for lesson in request.lessons],
        trigger_tasks=trigger_tasks,
        synthetic_requests=[format_line(text, 1000) for text in draft.synthetic_requests][
            : max(0, MIN_CASE_COUNT - len(trigger_tasks))
        ],
    )
    description = draft.description or (template.skill.description if template else "")
    summary = summarize_evidence(request.lessons, request.held_out_ids) if request.lessons else summarize_signals(cited)
    return SkillProposal(
        id=compute_short_id(targets, written.model_dump_json()),
        name=name,
        kind="edit_skill" if template else "new_skill",
        targets=targets,
        skill=template.skill.path if template else None,
        skill_name=template.skill.name if template else "",
        trigger=format_line(next(iter(split_sentences(description)), ""), 300).rstrip("."),
        written=written,
        **summary,
    )


def get_task_signals(brief: Brief, task_numbers: list[int]) -> list[Signal]:
    return [signal for number, signals in brief.evidence.tasks.items() if number in task_numbers for signal in signals]


def _render_skill(name: str, draft: SkillDraft) -> str:
    description = quote_yaml_string(" ".join(draft.description.split()))
    return (
        f'---\nname: {name}\ndescription: {description}\nmetadata:\n  author: "darwin"\n---\n\n{draft.body.strip()}\n'
    )


def _edit_files(template: Template, draft: SkillDraft) -> dict[str, str]:
    texts = apply_text_edits(template.texts, draft.edits)
    if draft.description and draft.description != template.skill.description:
        texts = replace_description(texts, " ".join(draft.description.split()))
    if texts == template.texts:
        raise InvalidEditError("the edits change nothing")
    return {name: text for name, text in texts.items() if name == MAIN_FILE or text != template.texts[name]}


def _build_checklist(context: Context, brief: Brief, draft: SkillDraft, name: str) -> Checklist | None:
    """An edited skill keeps its own assertions, and gains those that detect a recorded mistake."""
    template = find_edited_template(brief, draft)
    existing = load_skill_checklist(template.skill.path) if template else None
    assertions = {assertion.id: assertion for assertion in existing.assertions} if existing else {}
    if not existing and draft.done_question.strip():
        assertions[TASK_DONE_ID] = Assertion(id=TASK_DONE_ID, question=format_line(draft.done_question, 300))
    for drafted in draft.assertions[: _MAX_ASSERTION_COUNT - 1]:
        if drafted.question.strip() and (drafted.fails or not existing):
            assertion, _ = calibrate_assertion(context, brief, drafted)
            assertions.setdefault(assertion.id, assertion)
    return Checklist(skill=name, assertions=list(assertions.values())) if assertions else None


def calibrate_assertion(context: Context, brief: Brief, drafted: DraftAssertion) -> tuple[Assertion, str]:
    """Return the assertion, and the defect of its pattern on the tasks shown, if any. A judge then replaces it."""
    written = WrittenAssertion(rule=slugify(drafted.id), **drafted.model_dump(exclude={"id", "fails"}))
    judged = build_assertion(written.model_copy(update={"type": "judge"}))
    try:
        assertion = build_assertion(written)
    except ValidationError:
        return judged, "has a pattern that is empty or is not valid RE2"
    mistakes = [signal for signal in get_task_signals(brief, drafted.fails) if signal.case]
    scorer, cases = Scorer(context.settings, None), [signal.case for signal in mistakes if signal.case]
    if assertion.check and (defect := find_assertion_defect(assertion, cases, scorer) if cases else "is untested"):
        return judged, f"{defect} on the recorded tasks" if cases else ""
    return assertion.model_copy(update={"evidence": [signal.id for signal in mistakes]}), ""
