"""Ranks skills for a query, by embeddings and BM25.

BM25 matches technical terms that a small embedding model confuses, and embeddings match a query that uses none.
The best candidates are re-ranked by their sentences and sections. For a query that is not in English, or without the
embedding model, only BM25 is used.
"""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from darwin.models.embeddings import Vectors
from darwin.models.similarity import can_embed, compute_similarity
from darwin.skills.library import Skill
from darwin.skills.mentions import assign_passages
from darwin.utils.words import compute_coverage, count_stems, get_stems, split_sentences

# For `match_skill`: the share of a request's terms that a listing must have.
_MIN_COVERAGE, _MIN_COVERAGE_IF_NAMED, _MIN_SHARED_TERMS = 0.6, 0.33, 3
_NAME_REPETITIONS = 3
# The weights of the BM25 scores. The embedding similarity has a weight of 1.
_LISTING_WEIGHT, _BODY_WEIGHT = 0.25, 0.3
_RERANK_COUNT = 12
# Added to the top BM25 score when normalizing, so that the best of several weak matches stays low.
_SCORE_SMOOTHING = 0.91


class SkillMatch(NamedTuple):
    skill: Skill
    score: float


class _Bm25Index:
    def __init__(self, texts: Iterable[str]) -> None:
        # Even a disabled tqdm bar creates a semaphore, which Python reports as leaked after Ctrl-C.
        os.environ["DISABLE_TQDM"] = "1"
        import bm25s  # It imports SciPy, which is slow.

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # Its import sets DEBUG.
        self._model = bm25s.BM25(k1=1.2, b=0.75)
        # It cannot index a corpus that has no terms, so an empty document gets one that no query has.
        self._model.index([list(count_stems(text).elements()) or [""] for text in texts], show_progress=False)

    def score_query(self, query: str) -> Vectors:
        """Return a score from 0 to 1 for each text."""
        scores = self._model.get_scores_from_ids(self._model.get_tokens_ids(sorted(get_stems(query))))
        return np.asarray(scores / (scores.max() + _SCORE_SMOOTHING))


class _SearchIndex:
    """`listings` are names with descriptions. `bodies` is empty if only the listings are searched."""

    def __init__(self, listings: tuple[tuple[str, str], ...], bodies: tuple[str, ...]) -> None:
        self.names, self.descriptions = zip(*listings, strict=True)
        self.listing_texts = [format_listing(*listing) for listing in listings]
        self.bodies = bodies

    @cached_property
    def listing_index(self) -> _Bm25Index:
        texts = (
            assign_passages(self.names, map(split_sentences, self.descriptions)) if self.bodies else self.descriptions
        )
        prefixes = (f"{name.replace('-', ' ')} " * _NAME_REPETITIONS for name in self.names)
        return _Bm25Index(prefix + text for prefix, text in zip(prefixes, texts, strict=True))

    @cached_property
    def body_index(self) -> _Bm25Index:
        return _Bm25Index(assign_passages(self.names, (body.split("\n") for body in self.bodies)))

    def score_query(self, query: str) -> Vectors:
        bm25_scores, bm25_weight = _LISTING_WEIGHT * self.listing_index.score_query(query), _LISTING_WEIGHT
        if self.bodies:
            bm25_scores += _BODY_WEIGHT * self.body_index.score_query(query)
            bm25_weight += _BODY_WEIGHT
        if not can_embed(query):
            return bm25_scores / bm25_weight
        scores = compute_similarity([query], self.listing_texts)[0] + bm25_scores
        if self.bodies:
            best = np.argsort(-scores)[:_RERANK_COUNT].tolist()
            # The section similarity is more precise, so BM25 gets half of its weight.
            reranked = np.array([self._score_sections(query, index) for index in best]) + bm25_scores[best] / 2
            scores = np.minimum(scores, reranked.min() - 1e-4)
            scores[best] = reranked
        return np.asarray(scores / (1 + bm25_weight))

    def _score_sections(self, query: str, index: int) -> float:
        """Combine the similarity of the whole description, its closest sentence and the two closest body sections."""
        sentences = split_sentences(self.descriptions[index])[:4]
        texts = [self.listing_texts[index], *(format_listing(self.names[index], sentence) for sentence in sentences)]
        whole, *by_sentence = compute_similarity([query], texts)[0]
        sections = (" ".join(section.split())[:400] for section in re.split(r"\n(?=#{2,3} )", self.bodies[index]))
        long_sections = [section for section in sections if len(section) > 80][:10]
        by_body = np.sort(compute_similarity([query], long_sections)[0])[-2:].mean() if long_sections else whole
        return float(0.3 * whole + 0.3 * max(by_sentence, default=whole) + 0.4 * by_body)


_get_cached_index = lru_cache(maxsize=16)(_SearchIndex)


def _get_index(skills: Sequence[Skill], listed_only: bool) -> _SearchIndex:
    listings = tuple((skill.name, skill.description) for skill in skills)
    return _get_cached_index(listings, () if listed_only else tuple(skill.body for skill in skills))


def format_listing(name: str, description: str) -> str:
    """Return the text by which a skill is embedded."""
    return f"{name.replace('-', ' ')}: {description}"


def search_skills(query: str, skills: Sequence[Skill], listed_only: bool = False) -> list[SkillMatch]:
    """Return `skills` ranked, best first. `listed_only` uses only what a harness lists: names and descriptions."""
    if not skills:
        return []
    scores = _get_index(skills, listed_only).score_query(query)
    return sorted(map(SkillMatch, skills, scores.tolist(), strict=True), key=lambda match: -match.score)


def match_skill(request: str, skills: Sequence[Skill]) -> Skill | None:
    """Return the skill that `request` clearly needs, or None. It never loads the embedding model."""
    request_terms = get_stems(request)
    if not skills or not request_terms:
        return None
    scores = _get_index(skills, listed_only=True).listing_index.score_query(request)
    candidates = (skills[index] for index in np.argsort(-scores, kind="stable")[:3])
    return next((skill for skill in candidates if _is_clear_match(skill, request_terms)), None)


def _is_clear_match(skill: Skill, request_terms: set[str]) -> bool:
    name_terms = get_stems(skill.name.replace("-", " "))
    skill_terms = name_terms | get_stems(skill.description)
    coverage = compute_coverage(request_terms, skill_terms)
    if name_terms and name_terms <= request_terms:
        return len(name_terms) > 1 or coverage >= _MIN_COVERAGE_IF_NAMED
    return len(request_terms & skill_terms) >= _MIN_SHARED_TERMS and coverage >= _MIN_COVERAGE
