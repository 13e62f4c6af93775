"""The edit search. Each round generates edits, runs them on a few cases in the sandbox, and keeps the best set."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from darwin.changes.evaluation import CandidateEvaluation
from darwin.changes.proposals import Revision
from darwin.changes.revisions import apply_revision
from darwin.errors import ModelError, ModelUnavailableError
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.runs import CachedRunner
from darwin.evaluation.scoring import SCORED_COMPLETIONS, Scorer, classify_run
from darwin.ledger.context import Context
from darwin.maintenance.optimizer.assertions import Sample
from darwin.maintenance.optimizer.budget import RUNS_PER_ROUND, RunBudget, allocate_runs, scale_default_call_limit
from darwin.maintenance.optimizer.diagnosis import collect_failures, generate_mutations
from darwin.maintenance.optimizer.edit_validation import EditValidator, detect_reward_hack
from darwin.maintenance.optimizer.estimates import EditEffectModel, is_shorter_version_equivalent, iter_shorter_versions
from darwin.maintenance.optimizer.records import (
    TARGET_PASS_RATE,
    Mutation,
    OptimizationState,
    SearchRun,
    Version,
)
from darwin.maintenance.optimizer.repository import get_optimization, save_optimization
from darwin.maintenance.optimizer.target import OptimizationTarget
from darwin.models import create_model_client
from darwin.models.budget import Budget
from darwin.signals.records import Output
from darwin.skills.edits import InvalidEditError, SkillTexts, TextEdit, apply_text_edits
from darwin.utils.text import format_count, format_line

_MIN_RUNS_PER_EDIT = 16
_PLATEAU_ROUNDS, _PLATEAU_GAIN = 12, 0.01
_MAX_EMPTY_DIAGNOSES = 4
_BUDGET_EXHAUSTED = "the search budget was exhausted"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OptimizationJob:
    """What the tasks of one optimization exchange. Its mutable state is in the ledger, under `id`."""

    id: str
    target: OptimizationTarget
    max_runs: int


def load_search(context: Context, job: OptimizationJob) -> EditSearch:
    state = get_optimization(context.ledger, job.id)
    return EditSearch(context.with_settings(optimize_runs=job.max_runs), job.target, state)


class EditSearch:
    """Advances `state`. `begin_round`, `diagnose` and `run_round` save it on success, so each can be retried."""

    def __init__(self, context: Context, target: OptimizationTarget, state: OptimizationState) -> None:
        self.settings = settings = scale_default_call_limit(context.settings)
        self.context, self.target, self.state = Context(settings), target, state
        self.budget, self.model = Budget(settings, state.id), create_model_client(settings, state.id)
        self.cases = {case.id: case for case in target.cases.trial_cases}
        # A transcript may have expired since the optimization started.
        self.seen = [self.cases[case_id] for case_id in state.seen if case_id in self.cases]
        self.held_out = [self.cases[case_id] for case_id in state.held_out if case_id in self.cases]
        self.scorer = Scorer(settings, self.model, [target.skill.path.parent, *{case.workspace for case in self.seen}])
        self._last_error = ""

    @property
    def checklist(self) -> Checklist:
        assert self.state.checklist
        return self.state.checklist

    @property
    def run_budget(self) -> RunBudget:
        return allocate_runs(self.settings, len(self.cases), self.checklist)

    def fit_effects(self) -> EditEffectModel:
        assertion_ids = [assertion.id for assertion in self.checklist.assertions]
        return EditEffectModel(assertion_ids, self.state.mutations, self.state.runs)

    def save_state(self) -> None:
        save_optimization(self.context.ledger, self.state)

    def apply_version(self, version: Version) -> SkillTexts:
        return apply_text_edits(self.target.texts, [self.state.mutations[index] for index in version])

    def build_revision(self, version: Version) -> Revision:
        edits = [TextEdit.model_validate(self.state.mutations[index].model_dump()) for index in version]
        checklist = self.state.checklist if self.state.is_checklist_new else None
        return Revision(edits=edits, description=self.state.description, checklist=checklist)

    def build_evaluation(self, version: Version, **setting_overrides: object) -> CandidateEvaluation:
        texts = apply_revision(self.target.texts, self.build_revision(version))
        candidate = self.target.stage_candidate(self.settings, texts)
        context = self.context.with_settings(**setting_overrides)
        return CandidateEvaluation(context, candidate, self.target.cases, self.state.id)

    def begin_round(self) -> bool:
        """Update `state.stopped`, and return whether to run another round.

        A stopped search adds no edits, but continues until the kept edits have enough runs.
        """
        state = self.state
        has_budget = state.spent + RUNS_PER_ROUND <= self._get_run_limit()
        state.stopped = state.stopped or (self._find_stop_reason() if has_budget else _BUDGET_EXHAUSTED)
        self.save_state()
        return has_budget and (not state.stopped or not self._has_enough_runs() or self._find_ablation() is not None)

    def _has_enough_runs(self) -> bool:
        run_counts = Counter(index for run in self.state.runs for index in run.version)
        return all(run_counts[index] >= _MIN_RUNS_PER_EDIT for index in self.state.kept)

    def _find_ablation(self) -> Version | None:
        versions = iter_shorter_versions(self.state) if self.state.stopped and self._has_enough_runs() else []
        return next(filter(self._can_apply, versions), None)

    def _get_run_limit(self) -> int:
        """Return the search's run limit, or 0 once the remaining calls, tokens or dollars are needed to confirm."""
        if not self.seen:
            return 0
        spent, settings, runs = self.budget.spent, self.settings, self.run_budget
        is_half_spent = 2 * spent.tokens > settings.max_tokens or 2 * spent.dollars > settings.max_dollars
        has_calls = spent.calls <= settings.max_calls * (runs.search + RUNS_PER_ROUND) / runs.total
        return runs.search if has_calls and not is_half_spent else 0

    def _find_stop_reason(self) -> str:
        if (state := self.state).untried:
            return ""
        effects, history = self.fit_effects(), [[], *state.rounds][-_PLATEAU_ROUNDS - 1 :]
        score = effects.estimate_score(state.kept)
        if score >= TARGET_PASS_RATE and state.count_runs(state.kept) >= _MIN_RUNS_PER_EDIT:
            return f"it reached {TARGET_PASS_RATE:.0%}"
        if state.fruitless >= _MAX_EMPTY_DIAGNOSES:
            return "no new edit was found"
        if len(history) > _PLATEAU_ROUNDS and score - effects.estimate_score(history[0]) < _PLATEAU_GAIN:
            return "it reached a plateau"
        reserved_runs = 2 * RUNS_PER_ROUND
        return _BUDGET_EXHAUSTED if state.spent >= max(reserved_runs, self.run_budget.search - reserved_runs) else ""

    def diagnose(self) -> None:
        """Generate edits for the open failures, unless the search has stopped or has untried edits."""
        if (state := self.state).stopped or state.untried:
            return
        pass_rates = self.fit_effects().estimate_pass_rates(state.kept)
        if failures := collect_failures(state, pass_rates, self.cases, self._get_output):
            texts, tags = self.apply_version(state.kept), [format_line(tag.text, 300) for tag in self.target.tags[-5:]]
            current_text = " ".join(" ".join(texts.values()).split())
            tried = [text for text in self._list_tried_edits() if text not in current_text]
            mutations = self._try_call(
                lambda: generate_mutations(self.model, texts, self.checklist, failures, tags, tried)
            )
            if mutations is None:
                state.refused.append(self._last_error)
            self.enqueue_mutations(mutations or [])
        state.fruitless = state.fruitless + 1 if failures and not state.untried else 0
        self.save_state()

    def _list_tried_edits(self) -> list[str]:
        texts = [mutation.normalized_text for mutation in self.state.mutations]
        return list(dict.fromkeys(self.state.failed_before + texts))

    def enqueue_mutations(self, mutations: list[Mutation]) -> None:
        """Add the valid `mutations` to `state.untried`, and the reasons against the others to `state.refused`."""
        state, validator = self.state, EditValidator(self.target.texts, self.checklist, self.seen, self.held_out)
        for mutation in mutations:
            if problem := validator.validate_mutation(mutation) or self._find_conflict(mutation):
                state.refused.append(f"An edit for {format_line(mutation.assertion, 60)}: {problem}.")
            else:
                state.untried.append(len(state.mutations))
                state.mutations.append(mutation)

    def _find_conflict(self, mutation: Mutation) -> str:
        if not mutation.cases:
            return "it cites no failure of its assertion"
        if mutation.normalized_text in self._list_tried_edits():
            return "it was tried before"
        try:
            apply_text_edits(self.apply_version(self.state.kept + self.state.untried), [mutation])
        except InvalidEditError as error:
            return str(error)
        return ""

    def run_round(self) -> None:
        """Run the untried edits, or an ablation, on the next seen cases, and update `state.kept`."""
        state = self.state
        if state.fruitless and state.count_runs(state.kept) and not (state.untried or state.stopped):
            return  # More runs would only repeat the same failures.
        if shorter := self._find_ablation():
            self.record_samples(shorter, self.run_batch(shorter))
            if is_shorter_version_equivalent(state, shorter):
                state.kept = shorter
        else:
            self._evaluate_version(state.kept + state.untried)
        state.untried = []
        state.rounds.append(state.kept)
        self.save_state()
        edits, percent = format_count(len(state.kept), "edit"), 100 * self.fit_effects().estimate_score(state.kept)
        log.info("Round %d, after %d runs: %s kept, about %.0f%%", len(state.rounds), state.spent, edits, percent)

    def _evaluate_version(self, version: Version) -> None:
        state, samples = self.state, self.run_batch(version)
        problem = self._try_call(lambda: self._detect_reward_hack(samples)) if samples else self._last_error
        if not problem:
            self.record_samples(version, samples)
            state.kept = self.fit_effects().find_best_version(version, self._can_apply)
        elif state.untried:
            # The untried edits are the last in the list, so deleting them shifts no other index.
            state.failed_before += [mutation.normalized_text for mutation in state.mutations[state.untried[0] :]]
            del state.mutations[state.untried[0] :]
            state.refused.append(f"The edits of round {len(state.rounds) + 1}: {problem.rstrip('.')}.")
        else:
            raise ModelError(f"{self.target.name} cannot be run. {problem}")

    def run_batch(self, version: Version) -> list[Sample]:
        """Run `version` on the next seen cases, round-robin. A run that ends in an error gives no sample."""
        runner = CachedRunner(self.budget, self.checklist)
        arm = self.target.stage_candidate(self.settings, self.apply_version(version)).arms["changed"]

        def run_case(run_index: int) -> Sample | None:
            case = self.seen[run_index % len(self.seen)]
            key = runner.build_cache_key(case, "search", arm, run_index)
            return self._try_call(lambda: Sample(case, runner.run_case(key, case, arm), key))

        samples = runner.map_jobs(run_case, range(self.state.spent, self.state.spent + RUNS_PER_ROUND))
        self.state.spent += RUNS_PER_ROUND
        return [sample for sample in samples if sample]

    def record_samples(self, version: Version, samples: list[Sample]) -> None:
        """Score `samples`, and add them to `state.runs`. A run that did not complete its task fails every assertion."""

        def score_sample(sample: Sample) -> SearchRun:
            is_completed = (
                classify_run(sample.output, sample.request, self.checklist, self.scorer) in SCORED_COMPLETIONS
            )
            passed = {}
            for assertion in self.checklist.assertions:
                check = partial(self.scorer.passes, assertion, sample.output, sample.request)
                result: bool | None = self._try_call(check) if is_completed else False
                if result is not None:
                    passed[assertion.id] = result
            return SearchRun(case=sample.case.id, version=version, passed=passed, key=sample.key)

        self.state.runs += CachedRunner(self.budget, self.checklist).map_jobs(score_sample, samples)

    def _detect_reward_hack(self, samples: list[Sample]) -> str:
        if not (added_text := "\n".join(self.state.mutations[index].new for index in self.state.untried)):
            return ""
        baseline = [output for run in self.state.runs if not run.version and (output := self._get_output(run))]
        return detect_reward_hack(self.checklist, added_text, baseline, samples, self.scorer)

    def _can_apply(self, version: Version) -> bool:
        try:
            return bool(self.apply_version(version))
        except InvalidEditError:
            return False

    def _get_output(self, run: SearchRun) -> Output | None:
        if run.key:
            return CachedRunner(self.budget, self.checklist).get_cached_output(run.key)
        return self.cases[run.case].case.output if run.case in self.cases else None

    def _try_call[T](self, function: Callable[[], T]) -> T | None:
        """Return None on an invalid model reply. ModelUnavailableError propagates: the search can resume later."""
        try:
            return function()
        except ModelUnavailableError:
            raise
        except ModelError as error:
            self._last_error = str(error)
            return None
