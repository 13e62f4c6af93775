"""Finds skills that do the same job. Each is compared only with the few whose listings are most similar."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from math import log
from typing import Literal, NamedTuple

import numpy as np

from darwin.models.similarity import compute_similarity
from darwin.skills.library import Skill
from darwin.skills.mentions import has_skill_mention
from darwin.skills.search import format_listing
from darwin.utils.words import get_index_terms

type _IndexPair = tuple[int, int]
type _PairFilter = Callable[[Skill, Skill], bool]

_MAX_NEIGHBORS, _BATCH_SIZE = 4, 1000
_MIN_SIMILARITY, _CONFUSION_SIMILARITY, _SIMILARITY_WEIGHT = 0.4, 0.8, 0.6
# Reworded listings share few stems. This maps their similarity by stems to the scale of the embeddings.
_STEM_EXPONENT = 0.6
_DUPLICATE_MARGIN, _OVERLAP_MARGIN, _COPY_CONTAINMENT = 0.42, 0.39, 0.9
# The typical score of two skills in one domain. It is the minimum that a pair's margin is measured against.
_BASELINE_SCORE = 0.55
# Added to the number of skills in the IDF, because in a small library every term would seem common.
_IDF_SMOOTHING = 20


class Overlap(NamedTuple):
    kind: Literal["duplicate", "overlap", "confusion"]
    """`confusion`: the descriptions are similar, but the bodies are not."""
    one: Skill
    other: Skill
    score: float


def find_overlaps(skills: Sequence[Skill], should_compare: _PairFilter = lambda skill, other: True) -> list[Overlap]:
    """Return the overlapping pairs among those that `should_compare` accepts, closest first."""
    similarities = dict(_iter_neighbors(skills, should_compare)) if len(skills) > 1 else {}
    if not similarities:
        return []
    containments = _compute_containments(skills, similarities)
    scores = {pair: containments[pair] + _SIMILARITY_WEIGHT * similarities[pair] for pair in similarities}
    overlaps = []
    for pair, margin in _compute_margins(scores).items():
        one, other = skills[pair[0]], skills[pair[1]]
        is_copy = containments[pair] >= _COPY_CONTAINMENT
        if margin >= _DUPLICATE_MARGIN and (is_copy or not _has_cross_reference(one, other)):
            overlaps.append(Overlap("duplicate", one, other, margin))
        elif similarities[pair] >= _CONFUSION_SIMILARITY:
            overlaps.append(Overlap("confusion", one, other, margin))
        elif margin >= _OVERLAP_MARGIN:
            overlaps.append(Overlap("overlap", one, other, margin))
    return sorted(overlaps, key=lambda overlap: -overlap.score)


def find_duplicate_skill(skill: Skill, others: Sequence[Skill]) -> Skill | None:
    """Return the valid skill in `others` that `skill` duplicates, or None."""
    valid = [other for other in others if not other.errors]
    overlaps = find_overlaps([*valid, skill], lambda one, other: skill is one or skill is other)
    return next((overlap.one for overlap in overlaps if overlap.kind == "duplicate"), None)


def _iter_neighbors(skills: Sequence[Skill], should_compare: _PairFilter) -> Iterator[tuple[_IndexPair, float]]:
    """Yield each skill's pairs with its nearest neighbors, and the similarity of their listings."""
    texts = [format_listing(skill.name, skill.description) for skill in skills]
    candidate_count = min(3 * _MAX_NEIGHBORS + 1, len(skills))
    for start in range(0, len(skills), _BATCH_SIZE):
        rows = compute_similarity(texts[start : start + _BATCH_SIZE], texts, _STEM_EXPONENT)
        nearest = np.argpartition(rows, -candidate_count, axis=1)[:, -candidate_count:]
        for index, (row, candidates) in enumerate(zip(rows, nearest, strict=True), start):
            ranked = sorted(zip(row[candidates].tolist(), candidates.tolist(), strict=True), reverse=True)
            neighbors = (
                ((min(index, other), max(index, other)), similarity)
                for similarity, other in ranked
                if similarity >= _MIN_SIMILARITY and other != index and should_compare(skills[index], skills[other])
            )
            yield from islice(neighbors, _MAX_NEIGHBORS)


def _compute_containments(skills: Sequence[Skill], pairs: Iterable[_IndexPair]) -> dict[_IndexPair, float]:
    """Return the IDF-weighted share of the smaller skill's terms in the larger: a duplicate is often an abridgment."""
    terms = [get_index_terms(f"{skill.name} {skill.description} {skill.body}") for skill in skills]
    skill_counts = Counter(chain.from_iterable(terms))
    weights = {term: log((len(skills) + _IDF_SMOOTHING) / count) ** 2 for term, count in skill_counts.items()}

    def sum_weights(term_set: set[str]) -> float:
        return sum(map(weights.__getitem__, term_set))

    totals = [max(sum_weights(term_set), 1e-9) for term_set in terms]
    return {(i, j): sum_weights(terms[i] & terms[j]) / min(totals[i], totals[j]) for i, j in pairs}


def _compute_margins(scores: dict[_IndexPair, float]) -> dict[_IndexPair, float]:
    """Return each score minus half of the next best score of one of its skills, whichever is lower."""
    pairs_by_index = defaultdict(list)
    for pair in scores:
        for index in pair:
            pairs_by_index[index].append(pair)

    def get_next_best(pair: _IndexPair, index: int) -> float:
        return max([_BASELINE_SCORE, *(scores[other] for other in pairs_by_index[index] if other != pair)])

    return {pair: score - min(get_next_best(pair, index) for index in pair) / 2 for pair, score in scores.items()}


def _has_cross_reference(skill: Skill, other: Skill) -> bool:
    """A reference from one skill to the other shows that the author intended them to be separate."""
    return has_skill_mention(skill, other.name) or has_skill_mention(other, skill.name)
