"""Decides a change's outcome from its validation errors, backtest and trial."""

from collections.abc import Sequence
from typing import Literal

from darwin.evaluation.backtest import Backtest
from darwin.evaluation.checklists import PASS_THRESHOLD
from darwin.evaluation.trial import EPSILON, MIN_CASES_FOR_PROOF, Trial
from darwin.utils.records import Record
from darwin.utils.text import format_count

# `draft` is the stored name of `untested` in older verdicts.
Outcome = Literal[
    "proven",
    "improved",
    "backtested",
    "owner-stated",
    "untested",
    "draft",
    "reverted",
    "merged",
    "archived",
    "restored",
]
TrialFinding = Literal["proven", "improved", "falls short", "cannot tell"]

_OUTCOME_BY_FINDING: dict[TrialFinding, Outcome] = {
    "proven": "proven",
    "improved": "improved",
    "falls short": "reverted",
}
_MERGE_LOSS_TOLERANCE = 0.1


class Verdict(Record):
    outcome: Outcome
    reason: str
    pass_rate: float | None = None
    backtest: Backtest | None = None
    trial: Trial | None = None


def decide_verdict(
    backtest: Backtest | None, trial: Trial | None = None, is_owner_stated: bool = False, errors: Sequence[str] = ()
) -> Verdict:
    """Return the verdict on a change. Any of `errors`, from the safety scan or the trigger test, reverts it.

    `backtest` is None if no recorded output can test the change.
    """
    if errors:
        return Verdict(outcome="reverted", reason=" ".join(errors), backtest=backtest)
    verdict = _decide_backtest_verdict(backtest, is_owner_stated)
    if trial and verdict.outcome != "reverted":
        finding, reason = classify_trial(trial)
        if synthetic_count := trial.cases.count("synthetic"):
            reason += f" It used {format_count(synthetic_count, 'synthetic case')}, which the model drafted."
        reason = f"{reason} {trial.caveat}".strip()
        verdict.outcome, verdict.trial = _OUTCOME_BY_FINDING.get(finding, verdict.outcome), trial
        verdict.reason = f"{verdict.reason} {reason}" if backtest else reason
        if not trial.is_invalid:
            verdict.pass_rate = trial.compute_pass_rate("changed")
    elif verdict.outcome == "backtested":
        verdict.reason += " This validates the checks only. Set a model to test that an agent complies."
    return verdict


def classify_trial(trial: Trial) -> tuple[TrialFinding, str]:
    """Return the finding of `trial` alone, and the reason for it."""
    if trial.is_invalid:
        return "cannot tell", f"The trial is inconclusive. {trial.error}"
    scores = f"In a trial on {format_count(len(trial.group_by_case()), 'case')} {_format_pass_rates(trial)} without it."
    is_harmless = not (trial.prevents_completion or trial.has_regression)
    if not trial.passes and trial.has_significant_gain and trial.is_verified and is_harmless:
        return "improved", f"{scores} The gain is statistically significant, but proof needs {PASS_THRESHOLD:.0%}."
    if failure := _describe_failure(trial):
        return "falls short", f"{scores} {failure}"
    if not trial.reproduced_count:
        return "cannot tell", "The trial is inconclusive: the agent did not repeat the mistake without the change."
    if unmet_condition := _describe_unmet_proof_condition(trial):
        return "cannot tell", f"{scores} This is inconclusive: {unmet_condition}."
    return "proven", f"{scores} The gain is statistically significant."


def decide_merge_verdict(trials: dict[str, Trial | None]) -> Verdict:
    """Return the verdict on a merge, which needs no gain. `trials` has its trial against each source skill, by name."""
    reasons = ["It keeps the statements, files and requests of both skills."]
    for name, trial in trials.items():
        if trial is None:
            reasons.append(f"No case of {name} was run: a trial needs a checklist, cases and a model.")
            continue
        scores = f"On the cases of {name} {_format_pass_rates(trial)}."
        tolerance = _MERGE_LOSS_TOLERANCE if trial.passes else 0
        if trial.has_regression or trial.prevents_completion or trial.gain < -tolerance - EPSILON:
            return Verdict(outcome="reverted", reason=f"{scores} Nothing was changed.", trial=trial)
        reasons.append(scores)
    return Verdict(outcome="merged", reason=" ".join(reasons))


def _format_pass_rates(trial: Trial) -> str:
    return f"it passed {trial.compute_pass_rate('changed'):.0%}, against {trial.compute_pass_rate('baseline'):.0%}"


def _describe_failure(trial: Trial) -> str | None:
    if trial.prevents_completion:
        return f"{trial.incomplete_count} of its {len(trial.pairs)} runs did not do the task."
    # A low score counts only if it is also low without the cases whose baseline never failed.
    reproduced = trial.select_reproduced()
    if reproduced.pairs and not trial.passes and not reproduced.passes:
        return f"It needs {PASS_THRESHOLD:.0%}."
    if trial.has_regression:
        return "It caused a regression in tasks that had succeeded."
    if trial.has_significant_loss or (reproduced.pairs and max(trial.gain, reproduced.gain) < -EPSILON):
        return "That is below the baseline."
    return None


def _describe_unmet_proof_condition(trial: Trial) -> str | None:
    if len(trial.group_by_case()) < MIN_CASES_FOR_PROOF:
        return f"proof needs {MIN_CASES_FOR_PROOF} cases"
    if not trial.has_significant_gain:
        return "the gain is not statistically significant"
    if not trial.passes:
        return f"proof needs {PASS_THRESHOLD:.0%}"
    if not trial.is_verified:
        return "nothing shows that the task was done. Set a model as the judge, or add a check that a refusal fails"
    if trial.held_out_gain is None:
        return "proof needs a held-out case. Add one with `darwin cases add`"
    return "the held-out cases showed no gain" if trial.held_out_gain <= 0 else None


def _decide_backtest_verdict(backtest: Backtest | None, is_owner_stated: bool) -> Verdict:
    if backtest is None and is_owner_stated:
        return Verdict(outcome="owner-stated", reason="This is your own instruction. No check was run.")
    if backtest is None:
        return Verdict(outcome="untested", reason="No check could test it.")
    reason = (
        f"Its checks caught {backtest.caught} of {format_count(backtest.failures, 'held-out failure')}, "
        f"and {backtest.passed} of {format_count(backtest.accepted, 'check')} on accepted work passed."
    )
    if not backtest.is_successful:
        problems = ", ".join(dict.fromkeys(backtest.problems)) or "there was no held-out case"
        reason += f" That fails the backtest: {problems}."
    outcome: Outcome = "backtested" if backtest.is_successful else "reverted"
    return Verdict(outcome=outcome, reason=reason, pass_rate=backtest.pass_rate, backtest=backtest)
