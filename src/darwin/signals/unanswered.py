"""Finds the owner's messages that got neither a reply nor a tool call."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from darwin.signals.records import Signal, signal_at
from darwin.signals.tasks import Exchange
from darwin.transcripts.events import Conversation
from darwin.utils.words import split_words

# A turn that follows another within this many seconds adds to it or retracts it.
_REPLY_TIMEOUT = 300
_REMINDER = re.compile(
    r"\W*(?:hello|hey|ping|are you (?:still )?there|any(?:one|body| news| update))?\W*\?+\W*$", re.IGNORECASE
)


def detect_unanswered(conversation: Conversation, exchanges: list[Exchange]) -> Iterator[Signal]:
    for exchange, following in zip_longest(exchanges, exchanges[1:]):
        if exchange.turn and _is_unanswered(exchange, following):
            yield signal_at(exchange.turn, conversation, "unanswered", exchange.task_id, exchange.turn_text)


def _is_unanswered(exchange: Exchange, following: Exchange | None) -> bool:
    """A reply such as NO_REPLY is an answer, because the agent chose it."""
    if not exchange.is_by_owner or exchange.messages or exchange.calls or exchange.intent == "praise":
        return False
    if len(split_words(exchange.unquoted_text)) < 3 or exchange.turn_text.startswith(("/", "!")):
        return False
    if not (following and following.turn and exchange.turn):
        return True
    delay = (following.turn.time or 0) - (exchange.turn.time or 0)
    return delay > _REPLY_TIMEOUT or bool(_REMINDER.match(following.turn_text))
