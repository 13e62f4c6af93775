"""One job's hard limits in calls, tokens and money."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from darwin.errors import ModelUnavailableError
from darwin.ledger import Ledger, open_ledger
from darwin.models.repository import (
    ModelUsage,
    Reservation,
    get_job_usage,
    get_peak_usage,
    get_settled_usage,
    reserve_call,
    settle_call,
)
from darwin.settings import Settings

# Added to a call's timeout for its preparation, and for its update in the ledger.
_SETTLE_SECONDS = 60
_POLL_SECONDS = 0.1
_MIN_RUN_DOLLARS = 0.01
# A harness stops after the request that passes its limit, so it is given only this share of its reservation.
RUN_STOP_SHARE = 0.8


@dataclass(frozen=True)
class Budget:
    settings: Settings
    job: str
    share: float = 1.0
    """The fraction of each limit at which this instance stops. All calls of the job count toward it."""

    @property
    def _ledger(self) -> Ledger:
        return open_ledger(self.settings)

    @property
    def limits(self) -> ModelUsage:
        settings = self.settings
        max_calls = max(int(settings.max_calls * self.share), min(settings.max_calls, 1))
        return ModelUsage(max_calls, int(settings.max_tokens * self.share), settings.max_dollars * self.share)

    def reserve(self, name: str, tokens: int = 0, dollars: float = 0, timeout: float = 0) -> int:
        """Record a call at its maximum cost before it is made, and return its id.

        If `timeout` is given, the caller must `settle` or `fail` the call within that many seconds.
        """
        return self._wait_for_reservation(name, lambda settled: (tokens, dollars), timeout)[0]

    def reserve_run(self, model: str, timeout: float) -> tuple[int, Reservation]:
        """Record an agent run, whose cost is known only afterwards. Return its id and what was reserved for it.

        The first run reserves all that is left, so it runs alone. A later run reserves `get_run_allowance`, or what is
        left if that still covers the most expensive run so far.
        """

        def get_cost(settled: ModelUsage) -> tuple[int, float]:
            peak = get_peak_usage(self._ledger, self.job, model)
            tokens, dollars = self.limits.tokens - settled.tokens, self.limits.dollars - settled.dollars
            if peak.calls:
                allowed_tokens, allowed_dollars = self.get_run_allowance(model)
                tokens, dollars = min(tokens, allowed_tokens), min(dollars, allowed_dollars)
            return max(tokens, peak.tokens, 1), max(dollars, peak.dollars / RUN_STOP_SHARE, _MIN_RUN_DOLLARS)

        return self._wait_for_reservation(model, get_cost, timeout)

    def get_run_allowance(self, model: str) -> tuple[int, float]:
        """Return the tokens and dollars of one run: a worker's share, or twice the most expensive run if greater."""
        peak, workers = get_peak_usage(self._ledger, self.job, model), self.settings.workers
        return max(2 * peak.tokens, self.limits.tokens // workers), max(2 * peak.dollars, self.limits.dollars / workers)

    def _wait_for_reservation(
        self, model: str, get_cost: Callable[[ModelUsage], tuple[int, float]], timeout: float
    ) -> tuple[int, Reservation]:
        """Wait while the call exceeds a limit only because of calls in flight, which usually settle for less."""
        # An explicit max_calls limits what is sent. Under the default, a flaky server must not end the job early.
        counts_failures = "max_calls" in self.settings.model_fields_set
        while True:
            settled = get_settled_usage(self._ledger, self.job, counts_failures)
            reservation = Reservation(model, *get_cost(settled), timeout and timeout + _SETTLE_SECONDS)
            if not reservation.is_within_limits(settled, self.limits):
                raise ModelUnavailableError(self._describe_overrun(settled, reservation.tokens, reservation.dollars))
            if (call_id := reserve_call(self._ledger, self.job, reservation, self.limits, counts_failures)) is not None:
                return call_id, reservation
            time.sleep(_POLL_SECONDS)

    def _describe_overrun(self, used: ModelUsage, tokens: int, dollars: float) -> str:
        limits = self.limits
        if used.tokens + tokens > limits.tokens:
            limit, usage, unit = f"{limits.tokens:,} tokens", f"{used.tokens:,} used, {tokens:,} required", "TOKENS"
        elif used.dollars + dollars > limits.dollars:
            limit, usage, unit = f"${limits.dollars:g}", f"${used.dollars:.2f} used, ${dollars:.2f} required", "DOLLARS"
        else:
            limit, usage, unit = f"{limits.calls} calls", "all used", "CALLS"
        return f"The budget of {limit} has no room for another call ({usage}). Increase DARWIN_MAX_{unit}."

    def settle(self, call_id: int, tokens: int, dollars: float, output_tokens: int = 0) -> None:
        settle_call(self._ledger, call_id, tokens=tokens, dollars=dollars, output_tokens=output_tokens)

    def fail(self, call_id: int, is_billed: bool) -> None:
        settle_call(self._ledger, call_id, failed=True, **{} if is_billed else {"tokens": 0, "dollars": 0})

    @property
    def spent(self) -> ModelUsage:
        return get_job_usage(self._ledger, self.job)
