"""The trigger test: whether a skill's description selects it for its own requests, and for no sibling's."""

from collections.abc import Iterator, Sequence

from darwin.models.similarity import compute_similarity
from darwin.skills.library import Skill
from darwin.skills.search import search_skills
from darwin.utils.text import format_code_span, format_line
from darwin.utils.words import get_stems, is_english_text, split_sentences, summarize_request

_MIN_MATCH_RATE = 0.8
_MIN_SIMILARITY = 0.33


def validate_triggers(
    skill: Skill, requests: Sequence[str], siblings: Sequence[Skill], sibling_requests: Sequence[tuple[str, Skill]]
) -> Iterator[str]:
    """Yield an error if `skill` misses too many of its `requests`, and one if it takes a request from a sibling."""
    queries = [query for query in dict.fromkeys(map(summarize_request, requests)) if _is_comparable(query, skill)]
    misses = [(query, reason) for query in queries if (reason := _describe_mismatch(query, skill, siblings))]
    if len(queries) - len(misses) < _MIN_MATCH_RATE * len(queries):
        query, reason = misses[0]
        example = f"for {_quote_request(query)} {reason}"
        yield f"its description misses {len(misses)} of its {len(queries)} requests; {example}"
    for request, sibling in sibling_requests:
        query = summarize_request(request)
        best = search_skills(query, siblings, listed_only=True)[0]
        selects_sibling = best.skill is sibling and best.score > 0
        if selects_sibling and query not in queries and not _describe_mismatch(query, skill, [sibling]):
            yield f"its description takes {_quote_request(request)} from {format_code_span(sibling.name)}"
            return


def _is_comparable(query: str, skill: Skill) -> bool:
    """An agent can match a request to a description in another language, but the search cannot."""
    return bool(get_stems(query)) and is_english_text(query) == is_english_text(skill.description)


def _describe_mismatch(query: str, skill: Skill, others: Sequence[Skill]) -> str | None:
    """Return why `query` does not select `skill` over `others`, or None if it does."""
    # A matching name does not compensate for an irrelevant description.
    shared_stems = get_stems(query) & get_stems(skill.description)
    if not shared_stems and compute_similarity([query], split_sentences(skill.description)).max() < _MIN_SIMILARITY:
        return "it is not relevant"
    best = search_skills(query, [*others, skill], listed_only=True)[0].skill
    return None if best is skill else f"{format_code_span(best.name)} ranks higher"


def _quote_request(request: str) -> str:
    return format_code_span(format_line(request, 80))
