"""Records each finished task that is complex enough as a candidate for a skill, or as a repeat of a draft."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from darwin.changes.destinations import infer_target
from darwin.changes.proposals import Package, Target
from darwin.changes.repository import find_unique_name
from darwin.harvest.drafts.complexity import TaskComplexity, build_success_evidence, measure_complexity
from darwin.harvest.drafts.procedures import is_routine_task, is_same_procedure
from darwin.harvest.drafts.provenance import find_dictated_commands
from darwin.harvest.drafts.repository import (
    MAX_QUEUED_DRAFTS,
    Draft,
    Execution,
    delete_draft,
    list_drafts,
    list_reserved_names,
    save_draft,
)
from darwin.harvest.drafts.summaries import build_summary_package, list_summary_steps
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.context import Context
from darwin.signals.loader import LoadedConversation
from darwin.signals.procedures import list_step_actions
from darwin.signals.tasks import Exchange, group_tasks
from darwin.skills.safety import find_hazards
from darwin.utils.identifiers import compute_short_id, derive_rule_name
from darwin.utils.records import Record
from darwin.utils.text import format_line
from darwin.utils.words import get_stems, summarize_request

_DIRECTIVE = re.compile(r"(?<![\w`\"'])#skill: ?(extract|force)\b", re.IGNORECASE)
_CONFIRMATION_STEMS = get_stems(
    "go ahead continue proceed yeah yep sure implement exactly option check take look sounds good"
)
_MAX_STEPS = 30
_MAX_EXECUTIONS = 5


class DraftExtraction(Record):
    action: Literal["extract", "strengthen", "skip"]
    skill_name: str = ""
    score: float = 0
    reason: str = ""
    is_news: bool = False
    """Whether to notify the owner of `reason`."""
    is_candidate: bool = False
    """Whether `skill_name` has no text yet."""


class _Task(NamedTuple):
    loaded: LoadedConversation
    exchanges: list[Exchange]

    @property
    def id(self) -> str:
        return self.exchanges[0].task_id

    @property
    def time(self) -> float:
        return (self.exchanges[0].turn and self.exchanges[0].turn.time) or 0


def extract_session_drafts(context: Context, session: list[LoadedConversation]) -> list[DraftExtraction]:
    tasks = [
        _Task(loaded, task) for loaded in session for task in group_tasks(loaded.exchanges).values() if task[0].turn
    ]
    tasks.sort(key=lambda task: task.time)
    directives = dict(_find_directives(tasks))
    keys = {task.id: f"extracted {task.id} {directives.get(task.id, '')}" for task in tasks}
    processed_keys, results = read_cache(context.ledger, list(keys.values())), []
    _remove_corrected_executions(context, {task.id for task in tasks if len(task.exchanges) > 1} - directives.keys())
    for task in tasks:
        directive = directives.get(task.id, "")
        if keys[task.id] in processed_keys or not (context.settings.extract or directive):
            continue
        complexity = measure_complexity(task.exchanges)
        if (reason := complexity.skip_reason) and directive != "force":
            results.append(
                DraftExtraction(action="skip", score=complexity.score, reason=reason, is_news=bool(directive))
            )
            if not directive:
                continue  # The task may still finish.
        elif directive or _is_eligible_task(task, tasks):
            execution = _build_execution(task, complexity, is_requested=bool(directive))
            results.append(_record_execution(context, _get_target(task), execution))
        write_cache(context.ledger, [CacheEntry(keys[task.id], task.loaded.conversation.session, "yes")])
    return results


def _is_eligible_task(task: _Task, tasks: list[_Task]) -> bool:
    """A task that loaded a skill needs no other. A harness's notification in a conversation is not a request."""
    work = task.exchanges[0]
    is_notification = work.previous_work is not None and not work.is_by_owner
    return not (work.skills or is_notification or _is_third_party_task(task, tasks) or is_routine_task(task.exchanges))


def _is_third_party_task(task: _Task, tasks: list[_Task]) -> bool:
    """A subagent's task belongs to the last person who spoke."""
    speakers = [turn.speaker for other in tasks if (turn := other.exchanges[0].turn) and other.time <= task.time]
    return next((speaker for speaker in reversed(speakers) if speaker != "harness"), "") == "sender"


def _find_directives(tasks: list[_Task]) -> Iterator[tuple[str, str]]:
    """Yield the task id and the value of each `#skill:` directive. It applies to the latest task that has calls."""
    for index, task in enumerate(tasks):
        for exchange in task.exchanges:
            if exchange.is_by_owner and (match := _DIRECTIVE.search(exchange.unquoted_text)):
                is_bare = len(_DIRECTIVE.sub("", exchange.unquoted_text).split()) < 3 and exchange is task.exchanges[0]
                candidates = tasks[:index] if is_bare else tasks[: index + 1]
                if with_calls := [other for other in candidates if any(part.calls for part in other.exchanges)]:
                    yield with_calls[-1].id, match[1].lower()


def _remove_corrected_executions(context: Context, task_ids: set[str]) -> None:
    """The owner's correction arrives after the hook that recorded the task as a success."""
    for draft in list_drafts(context) if task_ids else []:
        remaining = [
            execution for execution in draft.performances if execution.task not in task_ids or execution.is_asked_for
        ]
        if draft.is_queued and remaining != draft.performances:
            draft.performances = remaining
            if remaining:  # Its text may describe the corrected work, so it is written again.
                draft.state, draft.package, draft.uses = "candidate", Package(files={}), {}
                save_draft(context, draft)
            else:
                delete_draft(context, draft)


def _get_target(task: _Task) -> Target:
    conversation = task.loaded.conversation
    return Target(harness=conversation.harness, agent=conversation.agent, workspace=conversation.workspace)


def _build_execution(task: _Task, complexity: TaskComplexity, is_requested: bool) -> Execution:
    work = task.exchanges[0]
    evidence = build_success_evidence(task.loaded, work)
    steps = [part.build_step(call) for part in task.exchanges for call in part.calls if part.get_outcome(call) == "ok"]
    steps_by_actions = {tuple(list_step_actions(step)): step for step in steps}
    return Execution(
        task=task.id,
        conversation=evidence.session,
        request=format_line(_resolve_request(work), 300),
        steps=list(steps_by_actions.values())[:_MAX_STEPS],
        dictated=find_dictated_commands(steps, task.exchanges),
        score=complexity.score,
        is_asked_for=is_requested,
        evidence=evidence,
    )


def _resolve_request(work: Exchange) -> str:
    """Return the request, or the previous one if this turn only confirms it, as in "yes, do it"."""
    request = _DIRECTIVE.sub("", work.unquoted_text or work.turn_text)
    previous = work.previous_work.opening if work.previous_work else None
    is_confirmation = get_stems(summarize_request(request)) <= _CONFIRMATION_STEMS
    return (previous.unquoted_text or request) if previous and is_confirmation else request


def extract_report_draft(
    context: Context, complexity: TaskComplexity, summary: str, conversation: str, workspace: str
) -> DraftExtraction:
    """Extract from counts and a summary, without a transcript. Directives in `summary` are untrusted, and ignored."""
    summary = _DIRECTIVE.sub("", summary).strip()
    if reason := complexity.skip_reason or (
        "" if get_stems(summary) else "It has no summary to extract a procedure from."
    ):
        return DraftExtraction(action="skip", score=complexity.score, reason=reason)
    task = compute_short_id(conversation, summary)
    execution = Execution(task=task, conversation=conversation, request=summary, steps=[], score=complexity.score)
    return _record_execution(context, infer_target(context, Path(workspace)), execution)


def _record_execution(context: Context, target: Target, execution: Execution) -> DraftExtraction:
    is_requested = execution.is_asked_for

    def skip_task(reason: str, is_news: bool = is_requested) -> DraftExtraction:
        return DraftExtraction(action="skip", score=execution.score, reason=reason, is_news=is_news)

    if execution.evidence and not execution.steps:
        return skip_task("It has no successful call.")
    drafts = list_drafts(context)
    local_drafts = (draft for draft in drafts if draft.target.workspace == target.workspace and draft.performances)
    existing = next((draft for draft in local_drafts if is_same_procedure(execution, draft.performances[-1])), None)
    if existing and (existing.state in ("proposed", "live") or (existing.proposal_id and not is_requested)):
        return skip_task(f"{existing.name} already covers it.")
    is_queue_addition = not (is_requested or (existing and existing.is_queued))
    if is_queue_addition and sum(draft.is_queued for draft in drafts) >= MAX_QUEUED_DRAFTS:
        return skip_task(f"{MAX_QUEUED_DRAFTS} drafts are queued, which is the limit. See: darwin drafts list", True)
    name = existing.name if existing else _choose_draft_name(context, execution, target)
    draft = existing or Draft(name=name, target=target, package=Package(files={}), active=0)
    earlier = [other for other in draft.performances if other.task != execution.task]
    if len(earlier) == len(draft.performances):
        draft.times += 1
    draft.performances = [*earlier, execution][-_MAX_EXECUTIONS:]
    if not execution.evidence:
        draft.package = build_summary_package(name, execution.request)
        if hazard := next(find_hazards(draft.package.files["SKILL.md"]), ""):
            return skip_task(f"It fails the safety scan: {hazard}.")
    draft.state, draft.active, draft.proposal_id = "draft" if draft.package.files else "candidate", time.time(), ""
    save_draft(context, draft)
    return DraftExtraction(
        action="strengthen" if existing else "extract",
        skill_name=name,
        score=execution.score,
        is_candidate=draft.state == "candidate",
    )


def _choose_draft_name(context: Context, execution: Execution, target: Target) -> str:
    """The writer renames a candidate."""
    if execution.evidence:
        name = f"task-{execution.task[:6]}"
    else:
        name = derive_rule_name(re.sub("<[^>]*>", "", list_summary_steps(execution.request)[0]))
    return find_unique_name(name, list_reserved_names(context, target))
