"""The test steps: validation, backtest and trial. Every flow and command reaches its verdict through them."""

import logging
from abc import ABC, abstractmethod

from darwin.changes.candidates import Candidate
from darwin.changes.cases import CaseSet
from darwin.changes.proposals import RuleProposal, SkillProposal
from darwin.changes.validation import validate_candidate
from darwin.errors import DarwinError
from darwin.evaluation.backtest import Backtest, find_assertion_defect, run_backtest
from darwin.evaluation.checklists import Assertion, Checklist
from darwin.evaluation.experiments import Experiment
from darwin.evaluation.scoring import Scorer
from darwin.evaluation.trial import Trial
from darwin.evaluation.verdict import Verdict, decide_verdict
from darwin.ledger.context import Context
from darwin.models import create_model_client
from darwin.models.budget import Budget
from darwin.models.embedding_cache import use_embedding_cache
from darwin.settings import Settings

_MAX_CALIBRATION_CASES = 3

log = logging.getLogger(__name__)


def can_run_trials(settings: Settings) -> bool:
    return bool(settings.model or settings.trial_model) or settings.runner != "replay"


class Evaluation(ABC):
    """Each step takes the verdict so far and returns the next. A `reverted` verdict passes through unchanged.

    No step mutates the evaluation, so each can be a task that is retried on a new instance.
    """

    @abstractmethod
    def validate(self) -> Verdict: ...

    def run_backtest(self, verdict: Verdict) -> Verdict:
        return verdict

    def run_trial(self, verdict: Verdict) -> Verdict:
        return verdict

    def run_all(self) -> Verdict:
        return self.run_trial(self.run_backtest(self.validate()))


class CandidateEvaluation(Evaluation):
    """Tests a skill or rules. `job` names the budget, which a retry shares. `reuse` allows cached run outputs."""

    def __init__(self, context: Context, candidate: Candidate, cases: CaseSet, job: str, reuse: bool = True) -> None:
        self.context, self.candidate, self.cases, self.reuse = context, candidate, cases, reuse
        self.budget = Budget(context.settings, job)
        skill_directory = candidate.skill.path.parent if candidate.skill else None
        directories = [skill_directory, *{case.workspace for case in cases.trial_cases}]
        self.scorer = Scorer(context.settings, create_model_client(context.settings, job), directories)

    def validate(self) -> Verdict:
        with use_embedding_cache(self.context):
            return self._decide_verdict(None, None, validate_candidate(self.context, self.candidate, self.cases))

    def run_backtest(self, verdict: Verdict) -> Verdict:
        checklist, proposal = self.candidate.checklist, self.candidate.proposal
        if verdict.outcome == "reverted" or not (checklist and proposal and proposal.checklist):
            return verdict
        if isinstance(proposal, SkillProposal) and not any(case.expected_failures for case in self.cases.held_out):
            return verdict  # No recorded mistake was held out.
        if not self.scorer.judge and any(rule.is_judged for rule in proposal.rules):
            raise DarwinError(f"{proposal.name} has a question for a model to judge. Set DARWIN_MODEL to build it.")
        checklist, defects = self._calibrate_checklist(checklist)
        for assertion_id, defect in defects.items():
            log.warning("The assertion %s is left out of the test: on the recorded work it %s.", assertion_id, defect)
        return self._decide_verdict(run_backtest(checklist, self.cases.held_out, self.scorer), None, [])

    def run_trial(self, verdict: Verdict) -> Verdict:
        checklist = self.candidate.checklist
        if verdict.outcome == "reverted" or not checklist:
            return verdict
        trial = self.run_experiment(self._calibrate_checklist(checklist)[0] if verdict.backtest else checklist)
        return self._decide_verdict(verdict.backtest, trial, [])

    def run_experiment(self, checklist: Checklist) -> Trial | None:
        """Run both arms on the trial cases. Return None if there are no cases, or no model or runner."""
        if not (self.cases.trial_cases and can_run_trials(self.context.settings)):
            return None
        has_commands = any(call.access == "shell" for item in self.cases.trial_cases for call in item.case.output.calls)
        checks_calls = any(assertion.about_calls for assertion in checklist.assertions)
        # Against an incumbent, a replay still compares the two texts.
        needs_scripts = self.candidate.scripts and not self.candidate.incumbent
        if self.context.settings.runner == "replay" and needs_scripts and not (has_commands or checks_calls):
            advice = "Run it in a harness: set DARWIN_RUNNER."
            return Trial(
                error=f"A replay cannot execute {self.candidate.scripts[0]}, and no case recorded it. {advice}"
            )
        arms = self.candidate.arms
        return Experiment(self.budget, checklist, self.scorer, self.cases.trial_cases, arms, self.reuse).run()

    def build_judged_checklist(self) -> Checklist | None:
        """Return a question for the judge about each rule of a proposal that has cases and no assertion.

        Raise DarwinError if no question separates its rule's recorded mistakes from the work that resolved them.
        """
        assertions, defects = [], []
        for rule in self.candidate.proposal.rules if self.candidate.proposal and self.scorer.judge else []:
            assertion = Assertion(id=rule.id, question=f"Is the work free of any violation of this rule? {rule.text}")
            if mistakes := [item.case for item in self.cases.evidence if item.case and item.id in rule.evidence]:
                if defect := find_assertion_defect(assertion, mistakes[-_MAX_CALIBRATION_CASES:], self.scorer):
                    defects.append(f"On the recorded work, a question about {rule.id} {defect}.")
                else:
                    assertions.append(assertion)
        if defects and not assertions:
            raise DarwinError(f"{self.candidate.name} cannot be scored. {' '.join(defects)}")
        return Checklist(assertions=assertions) if assertions else None

    def _calibrate_checklist(self, checklist: Checklist) -> tuple[Checklist, dict[str, str]]:
        """Return `checklist` without the defective assertions that the owner added, and their defects by id.

        The proposal's own assertions were calibrated when it was created.
        """
        proposed = self.candidate.proposal and self.candidate.proposal.checklist
        calibrated_ids = {assertion.id for assertion in proposed.assertions} if proposed else set()
        defects: dict[str, str] = {
            assertion.id: defect
            for assertion in checklist.assertions
            if assertion.id not in calibrated_ids
            and (defect := find_assertion_defect(assertion, self.cases.mistakes, self.scorer))
        }
        assertions = [assertion for assertion in checklist.assertions if assertion.id not in defects]
        return checklist.model_copy(update={"assertions": assertions}), defects

    def _decide_verdict(self, backtest: Backtest | None, trial: Trial | None, problems: list[str]) -> Verdict:
        proposal = self.candidate.proposal
        verdict = decide_verdict(backtest, trial, not proposal or proposal.is_owner_stated, problems)
        has_assertions = isinstance(proposal, RuleProposal) and proposal.checklist and not proposal.description
        rules = proposal.rules if proposal and has_assertions else []
        if untested_count := sum(not rule.is_tested for rule in rules):
            verdict.reason += f" No assertion tests {untested_count} of its {len(rules)} rules."
        return verdict
