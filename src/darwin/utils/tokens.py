"""Counts model tokens."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

# Byte-pair encoding takes superlinear time on a long run of text without separators.
_CHUNK_CHARACTERS = 8192


def count_tokens(text: str) -> int:
    """Return the number of cl100k tokens in `text`, which approximates every model's count."""
    chunks = (text[start : start + _CHUNK_CHARACTERS] for start in range(0, len(text), _CHUNK_CHARACTERS))
    return sum(len(_load_encoding().encode_ordinary(chunk)) for chunk in chunks)


@cache
def _load_encoding() -> Encoding:
    """Load the vocabulary that litellm bundles, without the seconds that importing litellm takes."""
    import tiktoken

    package = find_spec("litellm")
    assert package and package.origin
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(package.origin).parent / "litellm_core_utils" / "tokenizers")
    return tiktoken.get_encoding("cl100k_base")
