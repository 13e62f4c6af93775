"""Requests from the model the lessons in one batch, verifies them, and stores them as candidates."""

from itertools import chain
from typing import NamedTuple

from darwin.errors import ModelError, ModelUnavailableError, PromptTooLongError, ReplyTooLongError
from darwin.harvest.batches import Batch, DigestRenderer, render_digests
from darwin.harvest.evidence import EvidenceResolver
from darwin.harvest.replies import ExtractionReply
from darwin.harvest.repository import list_lesson_ids, save_lessons
from darwin.harvest.verification import verify_reply
from darwin.ledger.context import Context
from darwin.models import Model

# The rest of the budget is reserved for consolidation and assertions, so that what was read becomes proposals.
_BUDGET_SHARE = 0.8
_MAX_SPLIT_DEPTH = 4


class UnreadSources(NamedTuple):
    """Sources that the model did not read completely. The next harvest sends them again."""

    paths: tuple[str, ...]
    start_time: float
    reason: str
    is_model_unavailable: bool = False

    @classmethod
    def from_batch(cls, batch: Batch, reason: str, is_model_unavailable: bool = False) -> UnreadSources:
        paths = (
            segment.conversation.path if segment.conversation else segment.signals[0].path for segment in batch.segments
        )
        start_time = min(segment.time for segment in batch.segments)
        return cls(tuple(dict.fromkeys(paths)), start_time, reason, is_model_unavailable)


def request_lessons(model: Model, batch: Batch, renderer: DigestRenderer) -> ExtractionReply:
    digests = render_digests(batch.segments, renderer)
    return model.query("extract_lessons", ExtractionReply, digests=digests, contexts=batch.contexts)


def extract_batch(context: Context, harvest_id: str, batch: Batch, split_depth: int = 0) -> list[UnreadSources]:
    """Store the candidates of `batch` and mark it as read, in one transaction. Return what could not be read."""
    renderer = DigestRenderer()
    model = Model(context.settings, harvest_id, budget_share=_BUDGET_SHARE)
    try:
        reply = request_lessons(model, batch, renderer)
    except ModelError as error:
        is_too_long = isinstance(error, PromptTooLongError | ReplyTooLongError)
        if is_too_long and len(batch.segments) > 1 and split_depth < _MAX_SPLIT_DEPTH:
            results = (extract_batch(context, harvest_id, half, split_depth + 1) for half in batch.split())
            return list(chain.from_iterable(results))
        is_unavailable = isinstance(error, ModelUnavailableError) and not is_too_long
        return [UnreadSources.from_batch(batch, str(error), is_unavailable)]
    resolver = EvidenceResolver(context.settings.home, renderer.targets if reply.lessons or reply.fixed else {})
    candidates = verify_reply(reply, resolver, batch.contexts, harvest_id, list_lesson_ids(context.ledger))
    segment_sessions = {segment.key: segment.session for segment in batch.segments}
    save_lessons(context.ledger, candidates, segment_sessions=segment_sessions)
    return []
