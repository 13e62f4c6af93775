"""Checks the citations, provenance and safety of the model's lessons. It never judges their wording."""

import re
from collections.abc import Container, Mapping

from darwin.changes.lessons import Lesson
from darwin.harvest.agent_context import AgentContext
from darwin.harvest.evidence import Citation, EvidenceResolver, build_case
from darwin.harvest.occurrences import merge_occurrences
from darwin.harvest.replies import ExtractedLesson, ExtractionReply
from darwin.signals.records import Signal
from darwin.skills.safety import find_addresses, find_hazards, find_unsupported_terms
from darwin.utils.identifiers import compute_short_id, slugify
from darwin.utils.redaction import REDACTED, redact
from darwin.utils.text import format_code_span, format_line

# In characters. Six rules must fit in Darwin's block of an instruction file.
MAX_RULE_LENGTH = 600
_MAX_STEP_COUNT = 15
_PROBLEM_LIMIT = 200
_INSTRUCTION_LIMIT = 1500


def verify_reply(
    reply: ExtractionReply,
    resolver: EvidenceResolver,
    contexts: Mapping[str, AgentContext],
    harvest_id: str,
    stored_ids: Container[str],
) -> list[Lesson]:
    """Return a candidate, or a dropped lesson with its reason, for each lesson and each reported fix."""
    known_texts = {key: text for context in contexts.values() for key, text in context.lessons.items()}
    existing_text = "\n".join(text for context in contexts.values() for text in (context.instructions, *context.skills))
    lessons = [_verify_lesson(lesson, resolver, known_texts, existing_text, stored_ids) for lesson in reply.lessons]
    for fix in reply.fixed:
        citation = resolver.resolve(fix.event)
        if fix.known in known_texts and citation and citation.is_trusted and citation.signal.kind != "tool_failure":
            signal, lesson_id = citation.signal, compute_short_id(fix.known, citation.signal.id)
            fields = {"duplicate_of": fix.known, "closed_time": signal.time, "evidence": [signal], "state": "candidate"}
            lessons.append(Lesson(id=lesson_id, name="", kind="setup_fix", text="", **fields))
    return list({lesson.id: lesson.model_copy(update={"harvest": harvest_id}) for lesson in lessons}.values())


def _verify_lesson(
    extracted: ExtractedLesson,
    resolver: EvidenceResolver,
    known_texts: Mapping[str, str],
    existing_text: str,
    stored_ids: Container[str],
) -> Lesson:
    cited = (reference for occurrence in extracted.occurrences for reference in (*occurrence.events, occurrence.fix))
    references = list(filter(str.strip, [extracted.instruction, *cited]))
    citations = {reference: resolved for reference in references if (resolved := resolver.resolve(reference))}
    instruction = citations.get(extracted.instruction)
    instruction = _find_instruction(instruction, extracted.quote) if instruction else None
    text = _clean_text(extracted.text) or known_texts.get(extracted.known, "")
    lesson_id = compute_short_id(text, *sorted(citation.signal.id for citation in citations.values()))
    while lesson_id in stored_ids:  # A stored lesson can have the same text and citations, and must not be overwritten.
        lesson_id = compute_short_id(lesson_id)
    lesson = Lesson(
        id=lesson_id,
        name=slugify(redact(extracted.name or text), 6),
        kind=extracted.kind,
        diagnosis=extracted.diagnosis,
        text=text,
        trigger=_clean_text(extracted.trigger).rstrip("."),
        steps=[*filter(None, map(_clean_text, extracted.steps))],
        skill=format_line(redact(extracted.skill), 64),
        instruction=instruction.signal.quote if instruction else "",
        duplicate_of=extracted.known if extracted.known in known_texts else "",
        evidence=_build_evidence(extracted, citations, instruction, lesson_id),
    )
    if not lesson.evidence:
        examples = ", ".join(format_code_span(format_line(redact(reference), 20)) for reference in references[:3])
        reason = f"It cites no event that exists{f' ({examples})' if examples else ''}."
    elif lesson.kind != "setup_fix" and not any(citation.is_trusted for citation in citations.values()):
        reason = "It cites none of your messages, your logs or the agent's own calls."
    elif lesson.duplicate_of and text == known_texts[lesson.duplicate_of]:
        reason = ""
    else:
        trusted_text = "\n".join([*map(resolver.get_trusted_text, lesson.agents), existing_text])
        reason = validate_lesson_text(lesson, trusted_text)
        problem = format_line(redact(extracted.problem), _PROBLEM_LIMIT)
        if not any(find_hazards(problem)) and find_addresses(problem) <= find_addresses(trusted_text):
            lesson = lesson.model_copy(update={"problem": problem})
    state = {"state": "dropped" if reason else "candidate", "reason": reason}
    return lesson.model_copy(update=state | {"text": redact(text)})


def _clean_text(text: str) -> str:
    return " ".join(text.split())


def _find_instruction(citation: Citation, first_words: str) -> Citation | None:
    """Return `citation` quoted from `first_words` onward, if they occur in it. Return None unless the owner spoke."""
    signal = citation.signal
    if signal.by != "owner" or signal.is_from_log:
        return None
    message = citation.event.excerpt() if citation.event else signal.text
    if match := re.search(r"\s+".join(map(re.escape, first_words.split()[:8])), message):
        signal.text = message[match.start() :][:_INSTRUCTION_LIMIT]
    return citation


def _build_evidence(
    extracted: ExtractedLesson, citations: Mapping[str, Citation], instruction: Citation | None, lesson_id: str
) -> list[Signal]:
    occurrences = []
    for occurrence in extracted.occurrences:
        if cited := [citations[reference] for reference in occurrence.events if reference in citations]:
            case = build_case(cited[0], citations.get(occurrence.fix), is_procedure=extracted.kind == "new_skill")
            first = cited[0].signal.model_copy(update={"case": case})
            occurrences.append([first, *(citation.signal for citation in cited[1:])])
    evidence = merge_occurrences([*occurrences, [instruction.signal] if instruction else []])
    for signal in evidence:
        if instruction and signal.id == instruction.signal.id:
            signal.kind, signal.text = "instruction", instruction.signal.text
        if not signal.is_from_log:  # Two lessons can cite one event with different cases.
            signal.id = compute_short_id(lesson_id, signal.id)
    return evidence


def validate_lesson_text(lesson: Lesson, trusted_text: str) -> str:
    """Return why the text of `lesson` must not be used, or an empty string."""
    if not lesson.text or (lesson.kind == "new_skill" and not (lesson.trigger and lesson.steps)):
        return "It has no text, or it is a skill without a trigger and steps."
    if max(map(len, [lesson.text, lesson.trigger, *lesson.steps])) > MAX_RULE_LENGTH:
        return f"It has a rule or step longer than {MAX_RULE_LENGTH} characters."
    if len(lesson.steps) > _MAX_STEP_COUNT:
        return f"It has more than {_MAX_STEP_COUNT} steps."
    text = lesson.full_text
    if hazard := next(find_hazards(text), "it depends on a redacted value" if REDACTED in text else ""):
        return f"It fails the safety scan: {hazard}."
    # Repair advice is for the owner, and may name a program that has never been run.
    if lesson.kind == "setup_fix":
        terms = find_addresses(text) - find_addresses(trusted_text)
    else:
        terms = find_unsupported_terms(text, trusted_text)
    reason = "It names {}, which is not in your messages, your logs or the agent's own calls."
    return reason.format(format_code_span(min(terms))) if terms else ""
