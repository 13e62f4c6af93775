"""Stores model calls and embeddings. A call is recorded before it is sent, so a budget holds across processes."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true, update

from darwin.ledger import Ledger, begin_transaction, is_in, upsert_rows
from darwin.ledger.schema import model_calls, vectors

_ROUNDING_DOLLARS = 1e-9


class ModelUsage(NamedTuple):
    calls: int
    tokens: int
    dollars: float
    output_tokens: int = 0
    """The part of `tokens` that the model wrote."""


class Reservation(NamedTuple):
    model: str
    tokens: int
    dollars: float
    timeout: float
    """Seconds within which the call settles. After that it stays charged in full, and no other call waits for it."""

    def is_within_limits(self, used: ModelUsage, limits: ModelUsage) -> bool:
        has_dollars = used.dollars + self.dollars <= limits.dollars + _ROUNDING_DOLLARS
        return used.calls < limits.calls and used.tokens + self.tokens <= limits.tokens and has_dollars


def _sum_calls(connection: Connection, condition: ColumnElement[bool], is_counted: ColumnElement[bool]) -> ModelUsage:
    sums = (func.coalesce(func.sum(model_calls.c[name]), 0) for name in ModelUsage._fields[1:])
    return ModelUsage._make(connection.execute(select(func.count().filter(is_counted), *sums).where(condition)).one())


def _build_count_filter(counts_failures: bool) -> ColumnElement[bool]:
    return true() if counts_failures else ~model_calls.c.failed


def _build_settled_filter(job: str) -> ColumnElement[bool]:
    return (model_calls.c.job == job) & (model_calls.c.deadline <= time.time())


def reserve_call(
    ledger: Ledger, job: str, reservation: Reservation, limits: ModelUsage, counts_failures: bool
) -> int | None:
    """Record a call and return its id, or None if it would exceed `limits` together with the calls in flight."""
    with begin_transaction(ledger) as connection:
        if not reservation.is_within_limits(
            _sum_calls(connection, model_calls.c.job == job, _build_count_filter(counts_failures)), limits
        ):
            return None
        model, tokens, dollars, timeout = reservation
        now = time.time()
        row = {"job": job, "model": model, "tokens": tokens, "dollars": dollars, "time": now, "deadline": now + timeout}
        return int(connection.execute(insert(model_calls).returning(model_calls.c.id), row).scalar_one())


def get_settled_usage(ledger: Ledger, job: str, counts_failures: bool) -> ModelUsage:
    """Return the job's totals without its calls in flight."""
    with ledger.connect() as connection:
        return _sum_calls(connection, _build_settled_filter(job), _build_count_filter(counts_failures))


def get_peak_usage(ledger: Ledger, job: str, model: str) -> ModelUsage:
    """Return the number of successful calls to `model`, and the most tokens and dollars of any one settled call."""
    peaks = (func.coalesce(func.max(model_calls.c[name]), 0) for name in ModelUsage._fields[1:])
    query = select(func.count().filter(~model_calls.c.failed), *peaks)
    with ledger.connect() as connection:
        return ModelUsage._make(
            connection.execute(query.where(_build_settled_filter(job), model_calls.c.model == model)).one()
        )


def settle_call(ledger: Ledger, call_id: int, **values: float) -> None:
    with begin_transaction(ledger) as connection:
        connection.execute(update(model_calls).filter_by(id=call_id).values(**values, deadline=0))


def get_job_usage(ledger: Ledger, job: str) -> ModelUsage:
    with ledger.connect() as connection:
        return _sum_calls(connection, model_calls.c.job == job, true())


def get_usage_since(ledger: Ledger, start: float) -> ModelUsage:
    with ledger.connect() as connection:
        return _sum_calls(connection, model_calls.c.time >= start, true())


def load_vectors(ledger: Ledger, keys: Collection[str]) -> dict[str, bytes]:
    with ledger.connect() as connection:
        return {row.key: row.vector for row in connection.execute(select(vectors).where(is_in(vectors.c.key, keys)))}


def save_vectors(ledger: Ledger, vectors_by_key: dict[str, bytes]) -> None:
    upsert_rows(ledger, vectors, [{"key": key, "vector": data} for key, data in vectors_by_key.items()], replace=False)


def erase_vectors(connection: Connection) -> None:
    """Delete every embedding. Much of a text can be reconstructed from one, and none records its source."""
    connection.execute(delete(vectors))
