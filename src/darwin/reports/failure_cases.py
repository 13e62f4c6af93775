"""Looks up the request and the call behind a failure. A failure's signal has a case only if a retry fixed it."""

from collections.abc import Sequence

from darwin.ledger import Ledger
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.context import Context
from darwin.signals.loader import iter_conversations
from darwin.signals.records import Case, Output, Signal
from darwin.signals.repository import Scope, list_conversations
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case

_KEY_PREFIX = "failure case "


def save_failure_cases(context: Context, scope: Scope, signals: Sequence[Signal]) -> None:
    """Read the transcripts of the failures in `signals` that have no case. Each case is erased with its session."""
    ledger, entries = context.ledger, []
    failures = [signal for signal in attach_cases(ledger, signals) if signal.kind == "tool_failure" and not signal.case]
    keys = {(signal.path, signal.session) for signal in failures}
    conversations = [stored for stored in list_conversations(ledger, scope) if (stored.path, stored.session) in keys]
    for loaded in iter_conversations(conversations, context.settings.home):
        for signal in failures:
            is_source = (signal.path, signal.session) == (loaded.stored.path, loaded.stored.session)
            if is_source and (case := _find_case(loaded.exchanges, signal.line)):
                entries.append(CacheEntry(_KEY_PREFIX + signal.id, signal.session, case.model_dump_json()))
    write_cache(ledger, list({entry.key: entry for entry in entries}.values()))


def attach_cases(ledger: Ledger, signals: Sequence[Signal]) -> list[Signal]:
    """Return `signals`, each with its saved case if it has one."""
    bodies = read_cache(ledger, [_KEY_PREFIX + signal.id for signal in signals])
    return [
        signal.model_copy(update={"case": Case.model_validate_json(body)})
        if (body := bodies.get(_KEY_PREFIX + signal.id))
        else signal
        for signal in signals
    ]


def _find_case(exchanges: list[Exchange], line: int) -> Case | None:
    earlier = [exchange for exchange in exchanges if exchange.turn and exchange.turn.line < line]
    if not earlier:
        return None
    exchange = earlier[-1]
    call_ids = [call_id for call_id, result in exchange.results.items() if result.line == line]
    # A provider's error has no call, and parallel calls whose results share a line cannot be told apart.
    steps = [exchange.build_step(call) for call in exchange.calls if [call.call_id] == call_ids]
    return build_exchange_case(exchange, Output(calls=steps))
