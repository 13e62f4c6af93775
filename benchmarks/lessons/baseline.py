"""The size of digests built to backpass's limits. Only the size is computed: backpass itself is not run."""

from collections import defaultdict
from pathlib import Path

from darwin.harnesses.discovery import discover_files
from darwin.signals.loader import read_conversations
from darwin.transcripts.source import Source

_CHARACTER_LIMITS = {"message": 6000, "call": 160, "result": 200}
_MAX_TOKENS_PER_SESSION = 12_000
_MAX_SESSION_COUNT = 100
BYTES_PER_TOKEN = 4


def count_baseline_tokens(transcript_directory: Path, darwin_home: Path) -> int:
    """Copied events count once, and a subagent shares its parent's limit. Prompts and rules are not counted."""
    sizes: dict[str, int] = defaultdict(int)
    seen_ids = set()
    for path in discover_files([transcript_directory], darwin_home).sources:
        for conversation in read_conversations(Source(path), darwin_home):
            for event in conversation.events:
                if (event.kind, event.id) not in seen_ids:
                    seen_ids.add((event.kind, event.id))
                    text = event.excerpt()[: _CHARACTER_LIMITS[event.kind]]
                    sizes[conversation.session] += len(f"{event.tool} {text}".encode(errors="replace"))
    tokens = [min(size // BYTES_PER_TOKEN, _MAX_TOKENS_PER_SESSION) for size in sizes.values()]
    return sum(tokens[:_MAX_SESSION_COUNT])
