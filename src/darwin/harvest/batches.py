"""Packs segments into requests that fit the model's context, and renders them."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct, structs

from darwin.harvest.agent_context import AgentContext
from darwin.harvest.digest import Entry, Segment, truncate_entries
from darwin.models.catalog import get_max_prompt_tokens
from darwin.settings import Settings
from darwin.utils.tokens import count_tokens

# Above this size, a model finds fewer of the lessons in a request, whatever its context window.
_MAX_BATCH_TOKENS = 30_000
_INSTRUCTION_TOKENS = 2500
_MIN_BATCH_TOKENS = 500
_REFERENCE_LENGTH = 5
_MIN_LINE_LENGTH = 40
# A failure is shown in full this many times, since the second example often has the working call.
_FULL_FAILURE_COUNT = 2


class Batch(Struct, frozen=True):
    """The input of one extraction or audit request."""

    segments: tuple[Segment, ...]
    contexts: dict[str, AgentContext]
    """By agent."""

    def split(self) -> tuple[Batch, Batch]:
        middle = len(self.segments) // 2
        first, second = self.segments[:middle], self.segments[middle:]
        return structs.replace(self, segments=first), structs.replace(self, segments=second)


class DigestRenderer:
    """Renders segments in order, with a short reference for each line and without repeating text."""

    def __init__(self) -> None:
        self.targets: dict[str, tuple[Segment, str]] = {}
        """By reference: the segment, and the id of the event or signal."""
        self._references: dict[str, str] = {}
        self._first_references: dict[str, str] = {}
        self._signature_counts = Counter[str]()
        self._previous: Segment | None = None

    def render_segment(self, segment: Segment) -> str:
        previous, lines = self._previous, []
        is_same_source = previous and (previous.session, previous.title) == (segment.session, segment.title)
        if not (previous and is_same_source and previous.conversation == segment.conversation):
            lines.append(f"# {segment.title}, {format_day(segment.time)}")
        elif format_day(previous.time) != format_day(segment.time):
            lines.append(f"({format_day(segment.time)})")
        if segment.context and not (previous and previous.key == segment.previous_key):
            lines += [line for entry in segment.context for line in self._render_entry(segment, Entry(entry.lines))]
            lines.append("(the lines above were read before)")
        lines += [line for entry in segment.entries for line in self._render_entry(segment, entry)]
        self._previous = segment
        return "\n".join(lines)

    def _render_entry(self, segment: Segment, entry: Entry) -> Iterator[str]:
        first = entry.lines[0]
        if entry.signature:
            reference = self._assign_reference(segment, first.id)
            original = self._first_references.setdefault(entry.signature, reference)
            self._signature_counts[entry.signature] += 1
            is_verbatim = entry.signature == first.text
            if self._signature_counts[entry.signature] > (1 if is_verbatim else _FULL_FAILURE_COUNT):
                yield f"[{reference}] {first.label} like [{original}]"
                return
        for line in entry.lines:
            yield f"[{self._assign_reference(segment, line.id)}] {line.label}: {line.text}"

    def _assign_reference(self, segment: Segment, event_id: str) -> str:
        if event_id not in self._references:
            prefixes = (event_id[:length] for length in range(_REFERENCE_LENGTH, len(event_id) + 1))
            reference = next(prefix for prefix in prefixes if prefix not in self.targets)
            self._references[event_id], self.targets[reference] = reference, (segment, event_id)
        return self._references[event_id]


def get_max_batch_tokens(settings: Settings) -> int:
    return max(_MIN_BATCH_TOKENS, min(_MAX_BATCH_TOKENS, get_max_prompt_tokens(settings) - _INSTRUCTION_TOKENS))


def format_day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def render_digests(segments: Iterable[Segment], renderer: DigestRenderer) -> dict[str, str]:
    """Return the digest of each agent's segments, by agent."""
    by_agent = groupby(segments, lambda segment: segment.agent)
    return {agent: "\n".join(map(renderer.render_segment, group)) for agent, group in by_agent}


def _fit_segment(segment: Segment, max_tokens: int) -> Segment:
    """Shorten the longest lines of a segment that alone exceeds a small context window."""
    limit = max(len(line.text) for entry in segment.entries for line in entry.lines)
    # A token is at least one byte, so most segments need no token count.
    while len((text := DigestRenderer().render_segment(segment)).encode(errors="replace")) > max_tokens:
        if (limit := limit * 4 // 5) < _MIN_LINE_LENGTH or count_tokens(text) <= max_tokens:
            break
        segment = structs.replace(segment, entries=truncate_entries(segment.entries, limit))
    return segment


def build_batches(
    segments: Sequence[Segment], get_context: Callable[[str], AgentContext], max_tokens: int
) -> list[Batch]:
    """Pack `segments`, which are sorted by agent, in order. The batches are of similar size, at most `max_tokens`."""
    segments = [_fit_segment(segment, max_tokens - get_context(segment.agent).token_count) for segment in segments]

    def pack_segments(token_limit: int) -> Iterator[tuple[Batch, int]]:
        renderer, token_count = DigestRenderer(), 0
        packed: list[Segment] = []
        contexts: dict[str, AgentContext] = {}

        def measure_segment(segment: Segment) -> int:
            context_tokens = 0 if segment.agent in contexts else get_context(segment.agent).token_count
            return context_tokens + count_tokens(renderer.render_segment(segment))

        for segment in segments:
            if token_count + (size := measure_segment(segment)) > token_limit and packed:
                yield Batch(tuple(packed), contexts), token_count
                renderer, token_count, packed, contexts = DigestRenderer(), 0, [], {}
                size = measure_segment(segment)
            packed.append(segment)
            contexts[segment.agent] = get_context(segment.agent)
            token_count += size
        if packed:
            yield Batch(tuple(packed), contexts), token_count

    greedy = list(pack_segments(max_tokens))
    if len(greedy) > 1:
        # A small last batch would repeat the instructions and show too little to reveal a recurrence.
        even = list(pack_segments(min(max_tokens, int(1.1 * sum(size for _, size in greedy) / len(greedy)))))
        greedy = even if len(even) == len(greedy) else greedy
    return [batch for batch, _ in greedy]
