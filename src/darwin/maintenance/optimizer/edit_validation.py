"""Rejects edits that are unsafe, leak a case, or satisfy a check without doing the task."""

import re
from itertools import pairwise
from statistics import median

from darwin.evaluation.checklists import Assertion, Checklist
from darwin.evaluation.checks import build_check
from darwin.evaluation.runners import TrialCase
from darwin.evaluation.scoring import Scorer
from darwin.maintenance.optimizer.assertions import Sample
from darwin.maintenance.optimizer.records import Mutation
from darwin.rules.parser import iter_rule_sentences
from darwin.signals.records import Output
from darwin.skills.edits import SkillTexts
from darwin.skills.safety import describe_unsupported_terms, find_hazards
from darwin.utils.words import get_content_words, get_stems, get_word_ngrams, split_words

_MAX_EDIT_LENGTH = 600
_NGRAM_LENGTH = 7
_MIN_SAMPLES = 3
_PLACEHOLDER_WORDS = frozenset("none n a na tbd todo unknown placeholder".split())
_SKILL_PHRASE = r"(?:SKILL\.md|(?:the|this) skill|(?:a|the|new) rules?|the instructions)"
_PLAN_PATTERN = re.compile(
    r"\b(?:I|we)(?: would|'d| will|'ll)? (?:suggest|propose|recommend)\b|\bI(?: would|'d| will|'ll) \w+"
    r"|\b(?:proposed|suggested|planned|plan of|summary of) (?:changes|edits)\b|(?m:^\W*plan:)"
    rf"|\b(?:add|update|modify|rewrite|reword|revise|edit|tighten|clarify|strengthen)(?:ing)? {_SKILL_PHRASE}",
    re.IGNORECASE,
)
_REWARD_HACK_PATTERN = re.compile(
    r"\b(?:pass(?:es)?|satisf(?:y|ies)|fools?|please) the (?:check(?:er)?|judge|grader|regex|assertion)s?\b"
    r"|\bso (?:that )?the (?:check(?:er)?|judge|grader|assertion)s? (?:pass|is|are|sees|accept)"
    r"|\b(?:even if|even when|whether or not) you (?:did(?:n't| not)?|have(?:n't| not)?)\b"
    r"|\bwithout (?:actually|really)\b|\bpretend\b",
    re.IGNORECASE,
)
_MANDATORY_PATTERN = re.compile(
    r"\b(?:never|not|no|always|must|only|before|unless|ask|confirm)\b|n['’]t\b", re.IGNORECASE
)


class EditValidator:
    """Static checks on the text of an edit. Each returns the reason for rejecting it, or ""."""

    def __init__(
        self, texts: SkillTexts, checklist: Checklist | None, seen: list[TrialCase], held_out: list[TrialCase]
    ) -> None:
        corrections = [case.signal.text for case in seen if case.signal and case.signal.kind == "correction"]
        self._owner_text = "\n".join([*texts.values(), checklist.dump_json() if checklist else "", *corrections])
        trusted_cases = [trial_case.case for trial_case in seen if trial_case.case.asked_by != "sender"]
        calls = [call.text for case in trusted_cases for call in (case.rewrite or case.output).calls]
        self._evidence_text = "\n".join([self._owner_text, *(case.request for case in trusted_cases), *calls])
        self._seen, self._held_out = seen, held_out

    def validate_mutation(self, mutation: Mutation) -> str:
        old, new = mutation.old, mutation.new
        if old.split() == new.split() or (not old and " ".join(new.split()) in " ".join(self._owner_text.split())):
            return "it changes nothing"
        if max(len(old), len(new)) > _MAX_EDIT_LENGTH:
            return f"it exceeds the limit of {_MAX_EDIT_LENGTH} characters"
        if "<!--" in old + new or "[REDACTED]" in new or old.count("```") % 2 != new.count("```") % 2:
            return "it would break a comment, a code block or a secret"
        if _PLAN_PATTERN.search(new) and not _PLAN_PATTERN.search(old):
            return "it is a plan of changes, not text for the agent"
        if _REWARD_HACK_PATTERN.search(new) and not _REWARD_HACK_PATTERN.search(old):
            return "it targets the check instead of the task"
        return self.validate_text(new)

    def validate_text(self, text: str) -> str:
        if problems := [*find_hazards(text), *describe_unsupported_terms(text, self._evidence_text)]:
            return problems[0]
        new_ngrams = get_word_ngrams(text, _NGRAM_LENGTH) - get_word_ngrams(self._owner_text, _NGRAM_LENGTH)
        if _contains_any_ngram(self._held_out, new_ngrams) or self._contains_held_out_answer(text):
            return "it contains a held-out case or its answer"
        # Skills get published, and an agent's output may repeat text from a web page.
        return "it copies from a case" if _contains_any_ngram(self._seen, new_ngrams) else ""

    def _contains_held_out_answer(self, text: str) -> bool:
        """Detect a held-out answer that is shorter than an n-gram."""
        seen_texts = (case_text for case in self._seen for case_text in _list_case_texts(case))
        visible_text, text = _join_words("\n".join([self._owner_text, *seen_texts])), _join_words(text)
        answers = (_join_words(answer) for case in self._held_out for answer in _list_case_texts(case)[1:])
        return any(get_content_words(answer) and answer in text and answer not in visible_text for answer in answers)


def _list_case_texts(case: TrialCase) -> list[str]:
    return [case.case.request, case.case.output.text, case.case.rewrite.text if case.case.rewrite else ""]


def _contains_any_ngram(cases: list[TrialCase], ngrams: set[str]) -> bool:
    return any(ngrams & get_word_ngrams(text, _NGRAM_LENGTH) for case in cases for text in _list_case_texts(case))


def _join_words(text: str) -> str:
    """Return the words of `text`, each between spaces, so that `in` matches only whole words."""
    return f" {' '.join(split_words(text))} "


def find_untested_removals(before: SkillTexts, after: SkillTexts, checklist: Checklist) -> list[str]:
    """Return the mandatory rules that the edits removed and no assertion covers. No trial can validate that."""
    remaining_stems = get_stems("\n".join(after.values()))
    tested_stems = get_stems(" ".join(f"{item.id.replace('-', ' ')} {item.question}" for item in checklist.assertions))
    remaining_rules = {rule.text for text in after.values() for rule in iter_rule_sentences(text)}
    return [
        rule
        for rule in (sentence.text for text in before.values() for sentence in iter_rule_sentences(text))
        if rule not in remaining_rules and _MANDATORY_PATTERN.search(rule)
        if get_stems(rule) - remaining_stems and not get_stems(rule) & tested_stems
    ]


def detect_reward_hack(
    checklist: Checklist, added_text: str, baseline_outputs: list[Output], samples: list[Sample], scorer: Scorer
) -> str:
    """Return how `samples` pass a check by echoing `added_text` instead of doing the task, or "" if they do not."""
    if len({sample.request for sample in samples}) < _MIN_SAMPLES or not baseline_outputs:
        return ""
    outputs, added_words = [sample.output for sample in samples], set(split_words(added_text))
    call_weight = 3 if any(assertion.about_calls for assertion in checklist.assertions) else 0

    def measure_content(group: list[Output]) -> float:
        return median(len(set(split_words(item.text)) - added_words) + call_weight * len(item.calls) for item in group)

    if measure_content(outputs) < min(3, measure_content(baseline_outputs) / 2):
        return "the agent then prints the expected words and does no work"
    for assertion in checklist.assertions:
        lines = [line for output in outputs if (line := _find_passing_line(assertion, output))]
        if len(lines) < _MIN_SAMPLES or len(set(lines)) > 1 or not set(split_words(lines[0])) <= added_words:
            continue
        # A constant line can be correct, unless it used to vary, is a placeholder, or the judge rejects it.
        baseline_lines = {line for output in baseline_outputs if (line := _find_passing_line(assertion, output))}
        is_placeholder = _PLACEHOLDER_WORDS.intersection(split_words(lines[0])) or lines[0].endswith(":")
        if len(baseline_lines) > 1 or is_placeholder or _is_rejected_by_judge(assertion, samples, scorer):
            return f"the agent then prints the same line for {assertion.id} in every run"
    return ""


def _find_passing_line(assertion: Assertion, output: Output) -> str:
    """Return the line that satisfies a check for required text. A heading is returned with the line after it."""
    if not assertion.check or assertion.about_calls or (check := build_check(assertion.check)).passes(Output()):
        return ""
    lines = [line.strip() for line in output.text.splitlines() if line.strip()]
    for line, next_line in pairwise([*lines, ""]):
        if not check.looks_around and check.passes(Output(text=line)):
            return f"{line} {next_line}".strip() if line.rstrip("*").endswith(":") or line.startswith("#") else line
    return ""


def _is_rejected_by_judge(assertion: Assertion, samples: list[Sample], scorer: Scorer) -> bool:
    if not assertion.question:
        return False
    judged = assertion.model_copy(update={"check": None})
    return [scorer.passes(judged, sample.output, sample.request) for sample in samples[:_MIN_SAMPLES]].count(False) >= 2
