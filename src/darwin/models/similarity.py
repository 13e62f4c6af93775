"""Text similarity: by embeddings for English, and by shared word stems for other languages or without the model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from darwin.models.embedding_cache import embed_texts
from darwin.models.embeddings import Vectors, is_model_available
from darwin.utils.words import get_stems, is_english_text


def can_embed(text: str) -> bool:
    """Return whether `text` is English and the model is available. The first call may download the model."""
    return is_english_text(text) and is_model_available()


def compute_similarity(texts: Sequence[str], others: Sequence[str], stem_exponent: float = 1) -> Vectors:
    """Return the cosine similarities, with a row per text and a column per item of `others`.

    A pair is compared by embeddings if both can be embedded, and otherwise by stems: the English model gives
    unrelated texts in another language nearly equal vectors. A similarity by stems is raised to `stem_exponent`.
    """
    if not texts or not others:
        return np.zeros((len(texts), len(others)), dtype=np.float32)
    rows, columns = ([index for index, text in enumerate(side) if can_embed(text)] for side in (texts, others))
    if (len(rows), len(columns)) == (len(texts), len(others)):
        return np.asarray(embed_texts(texts) @ embed_texts(others).T)
    similarity: Vectors = _compute_stem_similarity(texts, others) ** stem_exponent
    if rows and columns:
        similarity[np.ix_(rows, columns)] = compute_similarity([texts[i] for i in rows], [others[i] for i in columns])
    return similarity


def _compute_stem_similarity(texts: Sequence[str], others: Sequence[str]) -> Vectors:
    row_stems, column_stems = ([get_stems(text) for text in side] for side in (texts, others))
    columns_by_stem = defaultdict(list)
    for column, terms in enumerate(column_stems):
        for term in terms:
            columns_by_stem[term].append(column)
    indices_by_stem = {term: np.array(columns) for term, columns in columns_by_stem.items()}
    shared_counts = np.zeros((len(texts), len(others)), dtype=np.float32)
    for row, terms in enumerate(row_stems):
        for term in terms & indices_by_stem.keys():
            shared_counts[row, indices_by_stem[term]] += 1
    norms = np.sqrt(np.outer([*map(len, row_stems)], [*map(len, column_stems)]).clip(1), dtype=np.float32)
    return np.asarray(shared_counts / norms)
