"""A trial's results, their statistics and its stopping rule. `experiments` executes the runs."""

from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from darwin.evaluation.checklists import PASS_THRESHOLD
from darwin.evaluation.statistics import compute_confidence_interval, get_alpha_spending_schedule, is_significant
from darwin.utils.records import Record

ArmName = Literal["baseline", "changed"]
CaseKind = Literal["held out", "yours", "synthetic", "went well", "seen", "similar"]

MIN_CASES_FOR_PROOF = 6
EPSILON = 1e-9
_MAX_ERROR_RATE = 0.2
_MAX_ROUNDS_WITHOUT_PROOF = 3
_MIN_REGRESSION = 0.25
# The kinds of case that were never shown to the model that wrote the change.
_HELD_OUT_KINDS: tuple[CaseKind, ...] = ("held out", "yours")


class Slot(NamedTuple):
    """The position of a pair in the schedule. `case` is an index into `Trial.cases`."""

    round: int
    case: int


class Pair(Record):
    """One run of a case in each arm, with the result of each assertion."""

    slot: Slot
    baseline: dict[str, bool]
    changed: dict[str, bool]
    is_completed: bool = True
    """False if the run with the change was empty or a refusal. It then fails every assertion."""
    is_verified: bool = True
    """Whether the judge or a positive check showed that the run with the change did the task."""

    def score(self, arm: ArmName) -> float:
        return fmean(getattr(self, arm).values())

    @property
    def gain(self) -> float:
        return self.score("changed") - self.score("baseline")


class Example(Record):
    request: str
    baseline: str
    changed: str


class Cost(Record):
    runs: int = 0
    reused: int = 0
    """How many of `runs` came from the cache."""
    calls: int = 0
    tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    seconds: float = 0


class Trial(Record):
    cases: list[CaseKind] = []
    planned: int = 0
    """The maximum number of pairs."""
    schedule: list[Slot] = []
    pairs: list[Pair] = []
    """Omits a pair with an error in either arm: an error is never scored."""
    error: str = ""
    """The first error."""
    caveat: str = ""
    """What played the agent, if that may not be its own model or harness."""
    example: Example | None = None
    cost: Cost = Cost()

    @property
    def scheduled_count(self) -> int:
        return len(self.schedule)

    def select_next_slots(self, total_count: int) -> list[Slot]:
        """Return the slots that extend the schedule to `total_count`.

        A round runs every case, starting with those whose arms have differed least. That order does not change when a
        case's arms are swapped, so the permutation test stays exact.
        """
        case_count = len(self.cases)
        slots = {Slot(index, case) for index in range(total_count // case_count + 1) for case in range(case_count)}
        differences = {
            pairs[0].slot.case: round(abs(sum(pair.gain for pair in pairs)), 9) for pairs in self.group_by_case()
        }
        pending = sorted(slots - set(self.schedule), key=lambda slot: (slot.round, differences.get(slot.case, 0), slot))
        return pending[: total_count - self.scheduled_count]

    def group_by_case(self, kind: CaseKind | None = None) -> list[list[Pair]]:
        """Return the pairs of each case that has any, optionally only for cases of `kind`."""
        indices = (index for index, case_kind in enumerate(self.cases) if kind in (None, case_kind))
        return [pairs for index in indices if (pairs := [pair for pair in self.pairs if pair.slot.case == index])]

    def select_reproduced(self) -> Trial:
        """Return a copy with only the cases in which the baseline failed at least once."""
        failed_cases = {pair.slot.case for pair in self.pairs if pair.score("baseline") < 1}
        return self.model_copy(update={"pairs": [pair for pair in self.pairs if pair.slot.case in failed_cases]})

    def compute_pass_rate(self, arm: ArmName, assertion: str | None = None, kind: CaseKind | None = None) -> float:
        """Return the mean over cases, so that each case has equal weight whatever its number of runs."""
        return fmean(
            fmean(getattr(pair, arm)[assertion] if assertion else pair.score(arm) for pair in pairs)
            for pairs in self.group_by_case(kind)
        )

    @property
    def passes(self) -> bool:
        return self.compute_pass_rate("changed") >= PASS_THRESHOLD - EPSILON

    @property
    def gain(self) -> float:
        return self.compute_pass_rate("changed") - self.compute_pass_rate("baseline")

    @property
    def gain_interval(self) -> tuple[float, float]:
        return compute_confidence_interval([fmean(pair.gain for pair in pairs) for pairs in self.group_by_case()])

    @property
    def held_out_gain(self) -> float | None:
        """The mean gain on the held-out cases, or None if none was scored."""
        gains = [fmean(pair.gain for pair in pairs) for kind in _HELD_OUT_KINDS for pairs in self.group_by_case(kind)]
        return round(fmean(gains), 9) if gains else None

    @property
    def is_invalid(self) -> bool:
        """Whether too many of the scheduled pairs ended in an error."""
        return not self.pairs or self.scheduled_count - len(self.pairs) > _MAX_ERROR_RATE * self.scheduled_count

    @property
    def reproduced_count(self) -> int:
        """The number of cases in which the baseline failed. The rates include the others, to avoid selection bias."""
        return len(self.select_reproduced().group_by_case())

    @property
    def incomplete_count(self) -> int:
        return sum(not pair.is_completed for pair in self.pairs)

    @property
    def is_verified(self) -> bool:
        return fmean(pair.is_verified for pair in self.pairs) >= PASS_THRESHOLD - EPSILON

    @property
    def prevents_completion(self) -> bool:
        """Whether more than one run with the change, and more than a fifth of them, did not do the task."""
        return self.incomplete_count > max(1, _MAX_ERROR_RATE * len(self.pairs))

    @property
    def has_significant_gain(self) -> bool:
        return self._is_significant(sign=1)

    @property
    def has_significant_loss(self) -> bool:
        return self._is_significant(sign=-1)

    def _is_significant(self, sign: int) -> bool:
        groups = self.group_by_case()
        if self.is_invalid or len(groups) < MIN_CASES_FOR_PROOF:
            return False
        analyses = []
        for pair_count, alpha in get_alpha_spending_schedule(len(self.cases), self.planned).items():
            if pair_count <= self.scheduled_count:
                slots = set(self.schedule[:pair_count])
                gains = [sign * sum(pair.gain for pair in pairs if pair.slot in slots) for pairs in groups]
                analyses.append((gains, alpha))
        return bool(analyses) and is_significant(analyses)

    @property
    def has_regression(self) -> bool:
        """Whether the change fails tasks that had succeeded, in more than one run."""
        loss_count = sum(pair.gain < 0 for pairs in self.group_by_case("went well") for pair in pairs)
        return self._may_regress and loss_count > 1

    @property
    def _may_regress(self) -> bool:
        if not self.group_by_case("went well"):
            return False
        before, after = (self.compute_pass_rate(arm, kind="went well") for arm in get_args(ArmName))
        return after < PASS_THRESHOLD and before - after >= _MIN_REGRESSION

    @property
    def should_stop(self) -> bool:
        """Whether more runs are unlikely to change the finding."""
        if self.is_invalid or self.prevents_completion or not (self.reproduced_count or self._may_regress):
            return True
        if not self.has_significant_gain:
            return self.scheduled_count >= 2 * len(self.cases) and self.gain <= 0
        if not self.passes:
            rates = [fmean(pair.score("changed") for pair in pairs) for pairs in self.group_by_case()]
            return compute_confidence_interval(rates)[1] < PASS_THRESHOLD
        return not self._may_regress and (self.held_out_gain is None or self.held_out_gain > 0)

    def summarize(self) -> dict[str, object]:
        """Return the trial as `--json` prints it."""
        details = self.model_dump(include={"cases", "error", "caveat", "example", "cost"})
        if self.is_invalid:
            return details

        def compute_rates(assertion: str | None = None) -> dict[str, float]:
            return {arm: self.compute_pass_rate(arm, assertion) for arm in get_args(ArmName)}

        assertions = {assertion: compute_rates(assertion) for assertion in self.pairs[0].baseline}
        gain = {"gain": self.gain, "interval": self.gain_interval, "beyond_chance": self.has_significant_gain}
        return {**compute_rates(), **gain, "assertions": assertions, **details}


def run_sequential_trial(
    cases: list[CaseKind], max_runs: int, run_pairs: Callable[[list[Slot]], Iterable[Pair | str]]
) -> Trial:
    """Run pairs until the stopping rule holds. `run_pairs` returns a pair or an error message for each slot."""
    planned = max_runs // 2
    if len(cases) < MIN_CASES_FOR_PROOF:
        planned = min(planned, _MAX_ROUNDS_WITHOUT_PROOF * len(cases))
    trial = Trial(cases=cases, planned=planned)
    for pair_count in get_alpha_spending_schedule(len(cases), planned):
        previous, slots = trial, trial.select_next_slots(pair_count)
        results = list(run_pairs(slots))
        trial = Trial(cases=cases, planned=planned, schedule=previous.schedule + slots)
        trial.pairs = previous.pairs + [result for result in results if isinstance(result, Pair)]
        trial.error = previous.error or next((result for result in results if isinstance(result, str)), "")
        if trial.is_invalid and previous.pairs:
            # For example, the budget ran out. The earlier analyses remain valid.
            return previous.model_copy(update={"error": trial.error})
        if trial.should_stop:
            break
    return trial
