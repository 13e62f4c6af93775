"""Collects the open failures, and asks the model for edits that fix them."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import NamedTuple

from pydantic import Field, create_model

from darwin.evaluation.checklists import Checklist
from darwin.evaluation.experiments import summarize_output
from darwin.evaluation.runners import TrialCase
from darwin.maintenance.optimizer.records import Mutation, OptimizationState, SearchRun
from darwin.models import Model, build_list_field
from darwin.signals.records import Output
from darwin.skills.edits import MAIN_FILE, SkillTexts, get_redacted_bodies
from darwin.utils.records import Record
from darwin.utils.text import format_line

_MAX_EDITS = 5
_MAX_FAILURES = 10
_MAX_TRIED_EDITS = 40
# A single failure may be noise, and an edit to a rule that nearly always holds is more likely to harm than help.
_MIN_FAILURES, _MAX_PASS_RATE = 2, 0.88
_EMPTY_VALUES = ("", "none", "null", "n/a", "empty")


class Failure(NamedTuple):
    """The field names are variables of the `mutate` prompt, which owners can override."""

    case: str
    assertions: list[str]
    request: str
    work: str
    """The agent's output."""
    said: str
    """The owner's correction, if the output is from a transcript."""


class _Edit(Record):
    assertion: str
    failures: list[int] = build_list_field(_MAX_FAILURES)
    new: str
    old: str
    file: str = MAIN_FILE


class _Diagnosis(Record):
    cause: str
    edits: list[_Edit] = build_list_field(_MAX_EDITS)


def collect_failures(
    state: OptimizationState,
    pass_rates: dict[str, float],
    cases: dict[str, TrialCase],
    get_output: Callable[[SearchRun], Output | None],
) -> list[Failure]:
    """Return the recurring failures, newest first. One expires when an edit for its assertion is kept or removed."""

    def list_open_failures(run: SearchRun) -> list[str]:
        edited_ids = {state.mutations[index].assertion for index in {*run.version} ^ {*state.kept}}
        failed_ids = (assertion_id for assertion_id, passed in run.passed.items() if not passed)
        return [name for name in failed_ids if pass_rates[name] < _MAX_PASS_RATE and name not in edited_ids]

    # A third party's message must not influence a skill.
    runs = [run for run in state.runs[::-1] if run.case in cases and cases[run.case].case.asked_by != "sender"]
    failed_ids = [list_open_failures(run) for run in runs]
    counts = Counter(chain.from_iterable(failed_ids))
    recurring = [name for name, count in counts.most_common() if count >= _MIN_FAILURES]
    # Round-robin over the assertions, so that one that always fails does not displace the others.
    columns = ([index for index, names in enumerate(failed_ids) if name in names] for name in recurring)
    indexes = dict.fromkeys(index for row in zip_longest(*columns) for index in row if index is not None)
    failures = []
    for index in list(indexes)[:_MAX_FAILURES]:
        run, case = runs[index], cases[runs[index].case]
        correction = case.signal.text if case.signal and case.signal.kind == "correction" and not run.key else ""
        if output := get_output(run):
            texts = format_line(case.case.request), summarize_output(output), format_line(correction)
            failures.append(Failure(case.id, [name for name in failed_ids[index] if name in recurring], *texts))
    return failures


def generate_mutations(
    model: Model | None,
    texts: SkillTexts,
    checklist: Checklist,
    failures: list[Failure],
    tags: list[str],
    tried: list[str],
) -> list[Mutation]:
    """Return edits for `failures`. An edit that cites no failure gets all the failures of its assertion.

    A mutation has no `cases` if it cites only failures of other assertions.
    """
    failure_numbers: dict[str, list[int]] = {}
    for number, failure in enumerate(failures, 1):
        for assertion_id in failure.assertions:
            failure_numbers.setdefault(assertion_id, []).append(number)
    bodies, failing_ids = get_redacted_bodies(texts), list(failure_numbers)
    if model:
        diagnosis = model.query(
            "mutate",
            _build_reply_schema(failing_ids, list(texts)),
            files=bodies,
            assertions=checklist.assertions,
            failing=failing_ids,
            numbers=failure_numbers,
            failures=failures,
            tags=tags,
            tried=tried[-_MAX_TRIED_EDITS:],
            most=_MAX_EDITS,
        )
    else:
        diagnosis = _build_self_check_edits(checklist, failing_ids)
    return [
        Mutation(
            file=edit.file or MAIN_FILE,
            old=_find_exact_text(edit.old.strip(), bodies.get(edit.file or MAIN_FILE, "")),
            new=edit.new.strip(),
            assertion=edit.assertion,
            cases=[
                failures[number - 1].case
                for number in failure_numbers.get(edit.assertion, [])
                if number in edit.failures or not edit.failures
            ],
            cause=format_line(diagnosis.cause, 300),
        )
        for edit in diagnosis.edits[:_MAX_EDITS]
    ]


def _find_exact_text(quote: str, body: str) -> str:
    """Return the text in `body` that `quote` means. Weak models alter case and spacing, and write "none" for ""."""
    if quote.lower().strip("\"'.()") in _EMPTY_VALUES:
        return ""
    if quote in body:
        return quote
    pattern = r"\s+".join(map(re.escape, quote.strip("\"'.").split()))
    matches = re.findall(rf"{pattern}\.?", body, re.IGNORECASE)
    return matches[0] if len(matches) == 1 else quote


def _build_reply_schema(assertion_ids: list[str], file_names: list[str]) -> type[_Diagnosis]:
    """Add enums to the schema, so that a server with constrained decoding permits only valid ids and file names."""
    edit = create_model(
        "Edit",
        __base__=_Edit,
        assertion=(str, Field(json_schema_extra={"enum": [*assertion_ids]})),
        file=(str, Field(MAIN_FILE, json_schema_extra={"enum": [*file_names]})),
    )
    return create_model("Diagnosis", __base__=_Diagnosis, edits=(list[edit], build_list_field(_MAX_EDITS)))


def _build_self_check_edits(checklist: Checklist, failing_ids: list[str]) -> _Diagnosis:
    """Return the edits that need no model: the agent is told to check each failing assertion's question."""
    prefix = "- Before you finish, make sure that the answer is yes: "
    questions = {assertion.id: assertion.question for assertion in checklist.assertions if assertion.question}
    edits = [
        _Edit(assertion=name, failures=[], old="", new=prefix + questions[name])
        for name in failing_ids
        if name in questions
    ]
    return _Diagnosis(cause="The agent does not check its output against these assertions.", edits=edits)
