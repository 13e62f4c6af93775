"""Finds rules in two skills that cannot both be followed. Code pairs similar rules, and a model may judge them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, product, starmap
from typing import NamedTuple

from darwin.errors import ModelError
from darwin.models import Model, build_list_field
from darwin.skills.library import Skill
from darwin.utils.records import Record
from darwin.utils.redaction import redact
from darwin.utils.words import compute_dice, get_stems

_RULE = re.compile(
    r"\n[ \t>*_\d.)\[\]x-]*((?:[A-Z][^\n.:|]{0,70}?\b(?:must|should|never|always|at most|at least|no more than)\b"
    r"|(?:Always|Never|NEVER|ALWAYS|Do not|Do NOT|Don't|Avoid"
    r"|Use|Prefer|Keep|Limit|Only|Put|Write|Run|Set|Wait|Send|Cap)\b)[^\n|]{8,240})(?=\n)"
)
_NEGATION = re.compile(r"\b(?:never|not|avoid|no(?! (?:more|fewer|less|longer|later)))\b|n['’]t\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"[,;] (?:and )?(?:not|never)\b|\binstead of\b|\brather than\b|; ", re.IGNORECASE)
_NUMBER = re.compile(r"\b(?:\d+(?:[.,]\d+)*|one|two|three|four|five|six|seven|eight|nine|ten|twelve|single)\b", re.I)
_LIMIT = re.compile(r"under|at most|no more than|at least")
_CHOICE = re.compile(r"(?:Always use|Use|Prefer) (.{1,30}?) (?:for|to|in|as) ")
_GENERIC_STEMS = get_stems(
    "always never must should avoid don't use prefer keep make sure every each any only limit least most"
)
_MIN_CONFLICT_SIMILARITY, _MIN_JUDGED_SIMILARITY = 0.6, 0.25
_RAREST_TERM_COUNT, _MAX_POSTINGS, _MAX_SKILLS_PER_RULE = 3, 30, 20
_PAIRS_PER_REQUEST, _MAX_JUDGED_PAIRS = 15, 300


class _Rule:
    def __init__(self, text: str, skills: list[Skill]) -> None:
        self.text, self.skills = text, skills
        clause, *alternative = _ALTERNATIVE.split(text, maxsplit=1)
        self.is_negated, self.numbers = bool(_NEGATION.search(clause)), frozenset(_NUMBER.findall(clause.lower()))
        self.terms = get_stems(_NUMBER.sub("", clause)) - _GENERIC_STEMS
        self.rejected_terms = get_stems(alternative[0]) - self.terms - _GENERIC_STEMS if alternative else set()


class Contradiction(NamedTuple):
    """The field names are variables of the `find_contradictions` prompt, which owners can override."""

    one: Skill
    other: Skill
    rules: tuple[str, str]


class _Judged(Record):
    contradictions: list[int] = build_list_field(_PAIRS_PER_REQUEST)


def find_contradictions(
    skills: Sequence[Skill], has_common_agent: Callable[[Skill, Skill], bool], model: Model | None = None
) -> list[Contradiction]:
    """Return the contradictory rule pairs. `model` decides the likeliest ones, so its calls are bounded.

    Raise ModelError if it reports implausibly many.
    """
    min_similarity = _MIN_JUDGED_SIMILARITY if model else _MIN_CONFLICT_SIMILARITY / 2
    detected, similar = list[Contradiction](), list[Contradiction]()
    for similarity, first, second in sorted(
        _iter_pairs(_extract_rules(skills), min_similarity), key=lambda pair: -pair[0]
    ):
        is_conflict = _is_conflict(first, second, similarity)
        if is_conflict or (model and first.text != second.text):
            skill_pairs = product(first.skills[:_MAX_SKILLS_PER_RULE], second.skills[:_MAX_SKILLS_PER_RULE])
            if pair := next((pair for pair in skill_pairs if pair[0] is not pair[1] and has_common_agent(*pair)), None):
                contradiction = Contradiction(*pair, (redact(first.text), redact(second.text)))
                (detected if is_conflict else similar).append(contradiction)
    if not model:
        return detected
    candidates = (detected + similar)[:_MAX_JUDGED_PAIRS]
    confirmed = list(_judge_pairs(model, candidates))
    if len(confirmed) > len(detected) + max(_PAIRS_PER_REQUEST, len(candidates) / 3):
        raise ModelError(f"The model marked {len(confirmed)} of {len(candidates)} pairs, which is implausibly many.")
    return confirmed + detected[_MAX_JUDGED_PAIRS:]


def _extract_rules(skills: Sequence[Skill]) -> list[_Rule]:
    skills_by_text: dict[str, list[Skill]] = defaultdict(list)
    for skill in skills:
        for line in _RULE.findall("\n" + "\n".join(skill.body.split("```")[::2]) + "\n"):
            skills_by_text[line.replace("**", "").partition(". ")[0].strip()].append(skill)
    return [rule for rule in starmap(_Rule, skills_by_text.items()) if len(rule.terms) > 1 or rule.rejected_terms]


def _iter_pairs(rules: list[_Rule], min_similarity: float) -> Iterator[tuple[float, _Rule, _Rule]]:
    """Yield similar pairs in linear time: a rule is compared only with rules that have one of its rarest terms."""
    postings: dict[str, list[int]] = defaultdict(list)
    for index, rule in enumerate(rules):
        for term in rule.terms | rule.rejected_terms:
            postings[term].append(index)
    seen_pairs = set()
    for index, rule in enumerate(rules):
        terms = [term for term in rule.terms | rule.rejected_terms if len(postings[term]) > 1]
        rarest_terms = sorted(terms, key=lambda term: (len(postings[term]), term))[:_RAREST_TERM_COUNT]
        for other in {other for term in rarest_terms for other in postings[term][:_MAX_POSTINGS]} - {index}:
            other_terms, pair = rules[other].terms, (min(index, other), max(index, other))
            similarity = compute_dice(rule.terms, other_terms)
            if (similarity >= min_similarity or rule.rejected_terms & other_terms) and pair not in seen_pairs:
                seen_pairs.add(pair)
                yield similarity, rules[pair[0]], rules[pair[1]]


def _is_conflict(first: _Rule, second: _Rule, similarity: float) -> bool:
    is_same_topic = similarity >= _MIN_CONFLICT_SIMILARITY
    only_first, only_second = first.terms - second.terms, second.terms - first.terms
    if first.is_negated != second.is_negated:
        # "Never log secrets" does not conflict with "always log errors".
        return is_same_topic and not (only_first if first.is_negated else only_second)
    if first.rejected_terms & second.terms and second.rejected_terms & first.terms:
        return True
    if first.numbers and second.numbers:
        has_same_bound = _LIMIT.findall(first.text.lower()) == _LIMIT.findall(second.text.lower()) != []
        return is_same_topic and first.numbers.isdisjoint(second.numbers) and not has_same_bound
    # "Use A for this" conflicts with "use B for this".
    choices = [match and get_stems(match[1]) for match in (_CHOICE.match(first.text), _CHOICE.match(second.text))]
    return is_same_topic and [only_first, only_second] == choices and all(choices) and not first.is_negated


def _judge_pairs(model: Model, pairs: list[Contradiction]) -> Iterator[Contradiction]:
    for batch in batched(pairs, _PAIRS_PER_REQUEST, strict=False):
        reply = model.query_with_cache("find_contradictions", _Judged, pairs=batch)
        yield from (pair for number, pair in enumerate(batch, 1) if reply and number in reply.contradictions)
