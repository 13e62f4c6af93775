"""The local English embedding model: all-MiniLM-L6-v2, run by fastembed."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from itertools import batched
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastembed import TextEmbedding


type Vectors = NDArray[np.float32]

MODEL_NAME = "Xenova/all-MiniLM-L6-v2"
_FILE_NAMES = ("config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx")
_DIMENSIONS = 384
_MAX_CHARACTERS = 600
_BATCH_SIZE, _MAX_THREADS = 16, 8

_is_download_allowed = ContextVar("is_download_allowed", default=True)
_load_lock = Lock()
log = logging.getLogger(__name__)

# huggingface_hub reads these when it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")


def is_downloaded() -> bool:
    from huggingface_hub import try_to_load_from_cache

    return all(isinstance(try_to_load_from_cache(MODEL_NAME, name), str) for name in _FILE_NAMES)


def is_model_available() -> bool:
    """Return whether texts can be embedded. It downloads the model, unless `allow_download(False)` is active."""
    return (_is_download_allowed.get() or is_downloaded()) and download_model() is not None


def allow_download(is_allowed: bool) -> AbstractContextManager[object]:
    return _is_download_allowed.set(is_allowed)


@cache
def download_model() -> Path | None:
    """Return the model's directory in the Hugging Face cache, or None if the download fails.

    fastembed's own downloader is not used: offline, it sleeps for 12 s between retries in every process.
    """
    from huggingface_hub import hf_hub_download

    if not (is_cached := is_downloaded()):
        log.info("Downloading the embedding model %s (90 MB), once", MODEL_NAME)
    try:
        paths = [hf_hub_download(MODEL_NAME, name, local_files_only=is_cached) for name in _FILE_NAMES]
    except Exception as error:  # huggingface_hub also passes on the exceptions of its HTTP client and of `socket`.
        log.warning("Failed to download %s (%s). Texts are compared by words only.", MODEL_NAME, type(error).__name__)
        return None
    return Path(paths[0]).parent


@cache
def _load_model() -> TextEmbedding:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    directory = str(download_model())
    TextEmbedding.add_custom_model(MODEL_NAME, PoolingType.MEAN, True, ModelSource(hf=MODEL_NAME), _DIMENSIONS)
    # onnxruntime's own threads spin while they wait, which is slow on a busy machine. Batches run in parallel instead.
    return TextEmbedding(MODEL_NAME, cache_dir=directory, threads=1, specific_model_path=directory)


def encode_texts(texts: list[str]) -> Vectors:
    """Return one unit vector per text. `download_model` must have succeeded."""
    with _load_lock:
        model = _load_model()
    batches = batched((text[:_MAX_CHARACTERS] for text in texts), _BATCH_SIZE, strict=False)
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as pool:
        encoded = pool.map(lambda batch: list(model.embed(batch)), batches)
        return np.array([vector for batch in encoded for vector in batch], dtype=np.float32)
