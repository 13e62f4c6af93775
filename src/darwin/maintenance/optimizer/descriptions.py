"""Rewrites the description of a skill that agents fail to load."""

from collections import Counter
from statistics import fmean

from darwin.changes.validation import list_sibling_skills, run_trigger_test
from darwin.evaluation.verdict import Verdict
from darwin.ledger.context import Context
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.optimizer.edit_validation import EditValidator
from darwin.maintenance.optimizer.target import OptimizationTarget
from darwin.models import Model
from darwin.models.similarity import compute_similarity
from darwin.skills.edits import MAIN_FILE, InvalidEditError, get_redacted_bodies, replace_description
from darwin.skills.library import Skill
from darwin.skills.search import format_listing, search_skills
from darwin.utils.records import Record
from darwin.utils.text import format_line
from darwin.utils.words import compute_coverage, get_stems, get_word_ngrams, summarize_request

_MAX_DESCRIPTION_LENGTH = 1000
_MAX_EXAMPLES = 8


class _Description(Record):
    description: str


def build_description_verdict() -> Verdict:
    reason = "The new description passes the trigger test. No trial has shown that an agent loads it more."
    return Verdict(outcome="untested", reason=reason)


def needs_better_description(context: Context, target: OptimizationTarget) -> bool:
    if target.is_draft:
        return bool(run_trigger_test(context, target.stage_candidate(context.settings, target.texts), target.cases))
    has_new_evidence = any(signal.time >= target.last_change_time for signal in target.not_triggered_signals)
    watches = list_watches(context.ledger, target.name)
    return has_new_evidence or bool(watches and watches[-1].never_loads)


def improve_description(context: Context, target: OptimizationTarget, model: Model | None) -> tuple[str, str]:
    """Return a better description and "", or "" and the reason why there is none.

    The model sees half of the owner's requests. The trigger test uses all of them, and the score the other half.
    """
    cases = [trial_case for trial_case in target.cases.trial_cases if trial_case.case.asked_by == "owner"]
    if not (requests := list(dict.fromkeys(summarize_request(trial_case.case.request) for trial_case in cases))):
        return "", "no request is recorded to test one on"
    skill = target.skill
    if model:
        description = _generate_description(model, target, requests[::2])
    else:
        phrase = _find_shared_phrase(requests)
        description = phrase and f'Use when a request mentions "{phrase}". {skill.description}'
    if (description := format_line(description, _MAX_DESCRIPTION_LENGTH)) in ("", skill.description):
        return "", "the model returned none" if model else "its requests share no phrase, and no model is set"
    try:
        candidate = target.stage_candidate(context.settings, replace_description(target.texts, description))
    except InvalidEditError as error:
        return "", str(error)
    if problem := EditValidator(target.texts, None, cases, []).validate_text(description):
        return "", problem
    if problems := run_trigger_test(context, candidate, target.cases):
        return "", problems[0]
    assert candidate.skill
    held_out = requests[1::2] or requests
    if _score_description(candidate.skill, held_out) <= _score_description(skill, held_out):
        return "", "it matches the requests no better"
    return description, ""


def _generate_description(model: Model, target: OptimizationTarget, requests: list[str]) -> str:
    skill = target.skill
    siblings = search_skills(skill.description, list_sibling_skills([file.parent for file in target.files]))
    reply = model.query_with_cache(
        "describe",
        _Description,
        name=skill.name,
        description=skill.description,
        body=get_redacted_bodies(target.texts)[MAIN_FILE][:1500],
        requests=requests[:_MAX_EXAMPLES],
        siblings=[f"{sibling.name}: {format_line(sibling.description)}" for sibling, _ in siblings[:_MAX_EXAMPLES]],
    )
    return reply.description if reply else ""


def _score_description(skill: Skill, requests: list[str]) -> float:
    """Return embedding similarity plus word recall on `requests`. Embeddings alone favour short descriptions."""
    description_stems = get_stems(skill.description)
    recall = fmean(compute_coverage(stems, description_stems) for stems in map(get_stems, requests))
    return float(compute_similarity(requests, [format_listing(skill.name, skill.description)]).mean()) + recall


def _find_shared_phrase(requests: list[str]) -> str:
    """Return the longest phrase of up to 4 words in at least 2, and 60%, of `requests`, or "" if there is none."""
    counts = Counter(
        phrase for request in requests for length in range(1, 5) for phrase in get_word_ngrams(request, length)
    )
    shared = [phrase for phrase, count in counts.items() if count >= max(2, 0.6 * len(requests))]
    trimmed = [phrase for phrase in shared if get_stems(phrase.split()[0]) and get_stems(phrase.split()[-1])]
    return max(sorted(trimmed), key=len, default="")
