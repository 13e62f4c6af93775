"""Caches embeddings in memory and in the ledger. Computing them takes most of the time of a search."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import batched
from typing import NamedTuple

import numpy as np

from darwin.ledger import Ledger
from darwin.ledger.context import Context
from darwin.models.embeddings import MODEL_NAME, Vectors, encode_texts
from darwin.models.repository import load_vectors, save_vectors
from darwin.utils.identifiers import compute_short_id

_PROGRESS_INTERVAL = 1000

log = logging.getLogger(__name__)


class _LedgerCache(NamedTuple):
    ledger: Ledger
    used_texts: set[str]
    loaded_texts: set[str]


_current_cache: ContextVar[_LedgerCache | None] = ContextVar("embedding_cache", default=None)
_vectors_by_text: dict[str, Vectors] = {}


@contextmanager
def use_embedding_cache(context: Context) -> Iterator[None]:
    """Within the block, load embeddings from the ledger. Store the new ones at its end."""
    cache = _LedgerCache(context.ledger, set(), set())
    with _current_cache.set(cache):
        yield
    new_texts = cache.used_texts - cache.loaded_texts
    save_vectors(cache.ledger, {_compute_key(text): _vectors_by_text[text].tobytes() for text in new_texts})


def embed_texts(texts: Sequence[str]) -> Vectors:
    """Return one unit vector per text. The model must be available."""
    cache = _current_cache.get()
    if cache and (texts_by_key := {_compute_key(text): text for text in texts if text not in _vectors_by_text}):
        for key, data in load_vectors(cache.ledger, texts_by_key).items():
            _vectors_by_text[texts_by_key[key]] = np.frombuffer(data, dtype=np.float32)
            cache.loaded_texts.add(texts_by_key[key])
    # Sorted by length, so that a batch needs little padding.
    new_texts = sorted({text: None for text in texts if text not in _vectors_by_text}, key=len)
    for index, batch in enumerate(batched(new_texts, _PROGRESS_INTERVAL, strict=False)):
        if len(new_texts) > _PROGRESS_INTERVAL:
            log.info("  Embedding texts: %d of %d", index * _PROGRESS_INTERVAL, len(new_texts))
        _vectors_by_text.update(zip(batch, encode_texts(list(batch)), strict=True))
    if cache:
        cache.used_texts.update(texts)
    return np.array([_vectors_by_text[text] for text in texts], dtype=np.float32)


def _compute_key(text: str) -> str:
    return compute_short_id(MODEL_NAME, text)
