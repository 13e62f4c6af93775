"""Runs cases with the configured runner, and caches the outputs in the ledger."""

from collections.abc import Callable, Sequence
from functools import partial

from darwin.errors import InputError
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.runners import Arm, Runner, TrialCase
from darwin.ledger import open_ledger
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.models.budget import Budget
from darwin.signals.records import Output
from darwin.utils.concurrency import current_cluster, map_concurrently
from darwin.utils.identifiers import compute_short_id
from darwin.utils.plugins import get_entry_points, load_plugin
from darwin.utils.redaction import redact_secrets


class CachedRunner:
    """The runner that the `runner` setting names. If `reuse` is false, it ignores cached outputs."""

    def __init__(self, budget: Budget, checklist: Checklist, reuse: bool = True) -> None:
        self._settings, self._reuse = budget.settings, reuse
        self._ledger = open_ledger(budget.settings)
        self._runner = _create_runner(budget, checklist)
        self._cluster, self._run_remotely = current_cluster.get(), partial(_run_on_worker, budget, checklist)
        self.reused_keys: list[str] = []

    def build_cache_key(self, case: TrialCase, purpose: str, arm: Arm, round_number: int) -> str:
        conditions = (self._settings.runner, self._runner.identity, purpose, arm.identity, arm.load_context(case))
        return f"run {compute_short_id(*conditions, case.id, case.case.model_dump_json(), round_number)}"

    def get_cached_output(self, key: str) -> Output | None:
        body = read_cache(self._ledger, [key]).get(key)
        return Output.model_validate_json(body) if body else None

    def run_case(self, key: str, case: TrialCase, arm: Arm) -> Output:
        """Return the redacted output of `case` in `arm`, cached under `key`."""
        if self._reuse and (cached := self.get_cached_output(key)):
            self.reused_keys.append(key)
            return cached
        if self._cluster:
            output = self._cluster.submit(partial(self._run_remotely, case, arm)).result()
        else:
            output = _redact_output(self._runner.run(case, arm))
        write_cache(self._ledger, [CacheEntry(key, case.session, output.model_dump_json())])
        return output

    def map_jobs[Job, Result](self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        return map_concurrently(function, jobs, self._settings.workers, "runs in this round")


def _create_runner(budget: Budget, checklist: Checklist) -> Runner:
    if (name := budget.settings.runner) not in (names := get_entry_points("runners")):
        raise InputError(f"Unknown runner {name!r}. Set DARWIN_RUNNER to one of: {', '.join(names)}.")
    runner: Runner = load_plugin("runners", name)(budget, checklist)
    return runner


def _run_on_worker(budget: Budget, checklist: Checklist, case: TrialCase, arm: Arm) -> Output:
    """Create the runner on the worker, because a runner may not be picklable."""
    return _redact_output(_create_runner(budget, checklist).run(case, arm))


def _redact_output(output: Output) -> Output:
    output = output.model_copy(deep=True)  # It may share steps with the case.
    # The request was redacted, so an address in the output is from the skill, and a check may require it.
    output.text = redact_secrets(output.text)
    for call in output.calls:
        call.text, call.said, call.result = redact_secrets(call.text), redact_secrets(call.said), ""
        call.content = redact_secrets(call.content)
    return output
