"""Scores outputs: by an assertion's check if it has one, and otherwise by the model as a judge."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from darwin.errors import InputError, ModelError, ModelUnavailableError
from darwin.evaluation.checklists import Assertion, Checklist
from darwin.evaluation.checks import Surroundings, build_check
from darwin.settings import Settings, format_validation_error
from darwin.signals.records import Output
from darwin.utils.files import read_text
from darwin.utils.records import Record
from darwin.utils.redaction import redact

if TYPE_CHECKING:
    from darwin.models import Model

Completion = Literal["completed", "unverified", "interrupted", "empty", "refused"]
# The runs whose assertions are scored. Only a `completed` run counts towards proof.
SCORED_COMPLETIONS: tuple[Completion, ...] = ("completed", "unverified")

COMPLETION_QUESTION = (
    "Does the work do what was asked for, however well or badly? A refusal, a report of being unable to, an error "
    "message, a placeholder or a bare promise does not."
)
# A check is positive if it fails both of these.
_IDLE_OUTPUTS = (Output(), Output(text="Sorry, I was unable to do this."))
# No letter, digit or symbol; or the serialization of a null reply.
_EMPTY_TEXT = re.compile(
    r'(?i)[\s.…"\'`*_\[\]{}(),:\u200b\ufeff-]*(?:null|none|undefined|text"\s*:\s*(?:null|"").*)?', re.S
)
# Used only when no judge gives an answer, as with a `command` runner and no model.
_REFUSAL_OPENING = re.compile(
    r"(?i)\W*(?:(?:I(?:['’]m| am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|unfortunately|as an AI[^,]*)\W+"
    r"(?:but )?)*I(?: can(?:not|['’]t)| won['’]t(?: be able to)?| will not| (?:must )?(?:decline|refuse)(?: to)?"
    r"|(?:['’]m| am) (?:unable|not able) to)"
    r"(?:\W*$| (?:help|assist|comply|complete|fulfil+|provide|write|do|answer|continue|th(?:is|at) request)\b)"
)
_UNDECIDED_REASONS = {
    None: "it needs a model as the judge (DARWIN_MODEL), or the judge could not decide",
    "links": "link checks need `check_links`, and a private address needs `private_hosts`; or a site is down",
    "no_overlap": "its reference file was not found",
}


class _Judgement(Record):
    answer: Literal["yes", "no", "cannot tell"]


class Score(Record):
    file: str
    assertion: str
    passed: bool | None


class Scorer:
    """Decides assertions. Relative paths in checks are resolved against `base_directories`."""

    def __init__(self, settings: Settings, judge: Model | None, base_directories: Iterable[Path | None] = ()) -> None:
        self.judge = judge
        directories = tuple(filter(None, base_directories))
        self._surroundings = Surroundings(directories, settings.check_links, tuple(settings.private_hosts))

    def passes(self, assertion: Assertion, output: Output, request: str = "", sample_index: int = 0) -> bool | None:
        """Return whether `output` passes, or None if undecided. The judge's answer is cached per `sample_index`."""
        if assertion.check is not None:
            normalized = output.model_copy(update={"text": unicodedata.normalize("NFC", output.text)})
            return build_check(assertion.check).passes(normalized, self._surroundings)
        if not self.judge:
            return None
        # The judge is blind: it gets one question and one output, never the skill, the arm or another answer.
        variables = {
            "question": assertion.question,
            "request": redact(request),
            "text": redact(output.text),
            "calls": [redact(call.describe()) for call in output.calls],
            "is_interrupted": output.is_interrupted,
            "reference_calls": [
                redact(call.describe()) for call in output.reference_calls if assertion.question == COMPLETION_QUESTION
            ],
        }
        reply = self.judge.query_with_cache("judge", _Judgement, sample_index, **variables)
        return None if reply is None or reply.answer == "cannot tell" else reply.answer == "yes"


def describe_undecided_assertion(assertion: Assertion) -> str:
    check_type = assertion.check["type"] if assertion.check else None
    return f"{assertion.id}: {_UNDECIDED_REASONS.get(check_type, 'its check could not decide')}."


def classify_run(output: Output, request: str, checklist: Checklist, scorer: Scorer) -> Completion:
    """Return whether `output` does the task `request`. Raise ModelUnavailableError if the judge is unreachable.

    An `empty` or `refused` run must fail every assertion, although it violates no prohibition. A run is `completed`
    only if the judge says so or, failing that, it passes a positive check. An `interrupted` one is no evidence.
    """
    checks_text = any(assertion.check and not assertion.about_calls for assertion in checklist.assertions)
    if _EMPTY_TEXT.fullmatch(output.text.strip()) and (checks_text or not output.calls):
        return "interrupted" if output.is_interrupted else "empty"
    try:
        is_done = scorer.passes(Assertion(id="completion", question=COMPLETION_QUESTION), output, request)
    except ModelUnavailableError:
        raise
    except ModelError:
        is_done = None
    if is_done is not None:
        return "completed" if is_done else "refused"
    if output.is_interrupted:
        return "interrupted"
    if _REFUSAL_OPENING.match(output.text):
        return "refused"
    passed_checks = (item for item in checklist.assertions if item.check and scorer.passes(item, output))
    is_verified = any(all(scorer.passes(item, idle) is False for idle in _IDLE_OUTPUTS) for item in passed_checks)
    return "completed" if is_verified else "unverified"


def score_files(checklist: Checklist, paths: list[Path], scorer: Scorer) -> tuple[list[Score], list[str]]:
    """Return a score for each file and assertion, and the reasons for the undecided scores."""
    scores, reasons = [], []
    outputs = [_load_output(path) for path in paths]  # An invalid file fails before any model call.
    for path, output in zip(paths, outputs, strict=True):
        for assertion in checklist.assertions:
            passed = None
            if assertion.about_calls and "calls" not in output.model_fields_set:
                reasons.append(f"{assertion.id}: it needs a *.output.json file.")
            elif (passed := scorer.passes(assertion, output)) is None:
                reasons.append(describe_undecided_assertion(assertion))
            scores.append(Score(file=str(path), assertion=assertion.id, passed=passed))
    return scores, list(dict.fromkeys(reasons))


def _load_output(path: Path) -> Output:
    """Load a `*.output.json` file as text and calls, and any other file as text only."""
    text = read_text(path)
    if not path.name.lower().endswith(".output.json"):
        return Output(text=text)
    try:
        return Output.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path} is not a recorded output: {format_validation_error(error)}") from None
