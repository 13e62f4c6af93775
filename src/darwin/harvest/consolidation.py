"""Merges candidates with each other and with the known lessons, and has the model review them once."""

from collections.abc import Mapping, Sequence

from darwin.changes.feedback import list_owner_feedback
from darwin.changes.lessons import Lesson
from darwin.changes.repository import list_lessons, list_proposals
from darwin.errors import ModelError
from darwin.harvest.agent_context import take_token_prefix
from darwin.harvest.batches import format_day
from darwin.harvest.occurrences import group_signals_by_task, merge_occurrences
from darwin.harvest.ranking import rank_lessons
from darwin.harvest.replies import ConsolidationReply, ReviewedLesson
from darwin.harvest.repository import count_results_since, save_lessons
from darwin.harvest.verification import validate_lesson_text
from darwin.ledger import Ledger
from darwin.models import Model
from darwin.models.catalog import get_max_prompt_tokens
from darwin.utils.identifiers import slugify
from darwin.utils.redaction import redact
from darwin.utils.text import format_count, format_line

_MAX_LIST_TOKENS = 16_000
_MAX_CANDIDATES_PER_REQUEST = 100
_QUOTE_LIMIT = 110


def consolidate_lessons(ledger: Ledger, model: Model) -> list[str]:
    """Turn every candidate into an open or dropped lesson. If the model fails, return a notice instead."""
    _apply_known_ids(ledger)
    max_tokens = min(_MAX_LIST_TOKENS, get_max_prompt_tokens(model.settings) // 3)
    while candidates := list_lessons(ledger, "candidate"):
        candidates.sort(key=lambda lesson: (lesson.agent, lesson.name, lesson.id))
        try:
            _review_candidates(ledger, model, candidates[:_MAX_CANDIDATES_PER_REQUEST], max_tokens)
        except ModelError as error:
            return [f"{error} The next harvest will review {format_count(len(candidates), 'extracted lesson')}."]
    return []


def _apply_known_ids(ledger: Ledger) -> None:
    """Apply the candidates that the extractor has already matched to a known lesson, oldest first."""
    known = {lesson.id: lesson for lesson in list_lessons(ledger, "open", "closed")}
    matched = [lesson for lesson in list_lessons(ledger, "candidate") if lesson.duplicate_of]
    for candidate in sorted(matched, key=lambda lesson: lesson.last_time):
        if not (lesson := known.get(candidate.duplicate_of)):
            continue
        if not candidate.closed_time:
            known[lesson.id] = _merge_lessons(lesson, [candidate])
        elif candidate.closed_time >= lesson.last_time:
            reason = f"Its cause was fixed by {format_day(candidate.closed_time)}."
            closed = {"state": "closed", "closed_time": candidate.closed_time, "reason": reason}
            known[lesson.id] = lesson.model_copy(update=closed)
    updated = [known[lesson_id] for lesson_id in {candidate.duplicate_of for candidate in matched} & known.keys()]
    save_lessons(ledger, updated, removed_ids=[candidate.id for candidate in matched])


def _merge_lessons(survivor: Lesson, others: Sequence[Lesson]) -> Lesson:
    lessons = [survivor, *others]
    evidence = merge_occurrences(group for lesson in lessons for group in group_signals_by_task(lesson.evidence))
    instruction = next((lesson.instruction for lesson in lessons if lesson.instruction), "")
    merged = survivor.model_copy(update={"evidence": evidence, "instruction": instruction})
    if merged.state == "closed" and merged.last_time > merged.closed_time:
        return merged.model_copy(update={"state": "open", "reason": ""})
    return merged


def _review_candidates(ledger: Ledger, model: Model, candidates: list[Lesson], max_tokens: int) -> None:
    """Review as many of `candidates` as fit in one request, and at least one."""
    statuses = {key: proposal.status for proposal in list_proposals(ledger) for key in proposal.lesson_ids}
    agents = {agent for lesson in candidates for agent in lesson.agents}
    known = rank_lessons(list_lessons(ledger, "open", "closed"))
    # If the list is cut, a decided lesson of the same agents must remain, or a rewording would be proposed again.
    known.sort(key=lambda lesson: (agents.isdisjoint(lesson.agents), lesson.id not in statuses))
    known_lines = [
        f"K{number} ({lesson.kind}, {statuses.get(lesson.id, lesson.state)}, topic {lesson.topic or lesson.name}): "
        f"{lesson.text}"
        for number, lesson in enumerate(known, 1)
    ]
    known_lines = take_token_prefix(known_lines, max_tokens)
    lines = [f"N{number} {_describe_candidate(ledger, lesson)}" for number, lesson in enumerate(candidates, 1)]
    lines = take_token_prefix(lines, max_tokens) or lines[:1]
    feedback = take_token_prefix(list_owner_feedback(ledger, agents), max_tokens // 4)
    reply = model.query(
        "consolidate_lessons", ConsolidationReply, known=known_lines, candidates=lines, feedback=feedback
    )

    unreviewed = {f"N{number}": lesson for number, lesson in enumerate(candidates[: len(lines)], 1)}
    known_by_label = {f"K{number}": lesson for number, lesson in enumerate(known[: len(known_lines)], 1)}
    reviewed_ids, updated = list[str](), dict[str, Lesson]()
    for review in reply.lessons:
        labels = [f"N{label}" if label.isdigit() else label.strip().upper() for label in review.ids]
        if members := [unreviewed.pop(label) for label in labels if label in unreviewed]:
            matches = [updated.get(match.id, match) for label in labels if (match := known_by_label.get(label))]
            lesson = _apply_review(review, members, matches, statuses)
            updated[lesson.id] = lesson
            reviewed_ids += [member.id for member in members]
    if not updated:
        raise ModelError("The model's review named none of the extracted lessons.")
    # A candidate that the reply omitted stays a candidate, and goes into the next request.
    save_lessons(ledger, list(updated.values()), removed_ids=reviewed_ids)


def _describe_candidate(ledger: Ledger, lesson: Lesson) -> str:
    latest = lesson.evidence[-1]
    facts = [lesson.kind, format_line(lesson.agent, 60), format_count(lesson.task_count, "task")]
    facts.append(f"last {format_day(latest.time)}")
    failures = (signal for signal in lesson.evidence if signal.kind == "tool_failure")
    failed_calls = [signal.case.output.calls[0] for signal in failures if signal.case]
    if lesson.kind == "setup_fix" and failed_calls:
        success_count, failure_count = count_results_since(ledger, latest, failed_calls[-1])
        facts.append(f"since then {success_count} such calls worked and {failure_count} failed")
    owner_quotes = (signal.quote for signal in reversed(lesson.evidence) if signal.by == "owner")
    quote = lesson.instruction or next(owner_quotes, "")
    source = f"Owner{' (standing)' if lesson.instruction else ''}" if quote else "Output"
    return f"({', '.join(facts)}): {lesson.text} | {source}: {format_line(quote or latest.quote, _QUOTE_LIMIT)}"


def _apply_review(
    review: ReviewedLesson, members: list[Lesson], matches: list[Lesson], statuses: Mapping[str, str]
) -> Lesson:
    """Return the lesson that `members` become. `matches` are the known lessons that the model equated them with."""
    members.sort(key=lambda lesson: -lesson.task_count)
    if matches:
        return _merge_lessons(min(matches, key=lambda lesson: lesson.id not in statuses), members)
    lesson = _merge_lessons(members[0], members[1:])
    if review.verdict == "drop":
        reason = format_line(redact(review.reason), 300) or "no reason was given"
        return lesson.model_copy(update={"state": "dropped", "reason": f"On review: {reason}"})
    topic = slugify(redact(review.topic), 4) if review.topic else ""
    lesson = lesson.model_copy(update={"state": "open", "topic": topic, "importance": review.importance})
    reworded = lesson.model_copy(update={"text": " ".join(review.text.split())})
    # The members' texts are verified, so a new wording may name only what they name.
    return lesson if validate_lesson_text(reworded, "\n".join(member.full_text for member in members)) else reworded
