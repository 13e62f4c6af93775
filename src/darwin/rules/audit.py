"""Audits a conversation against the rules that applied to it."""

from dataclasses import dataclass
from functools import cached_property

from darwin.evaluation.checks import Check, build_check, compile_pattern
from darwin.evaluation.checks.text import NotRegex, Regex
from darwin.evaluation.patterns import FORMAT_FEATURES
from darwin.rules.rulebooks import Rulebook, WrittenRule
from darwin.signals.loader import LoadedConversation
from darwin.signals.phrases import is_correction_text, strip_acknowledgement
from darwin.signals.records import Output, Signal, Step, signal_at
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case
from darwin.skills.search import match_skill
from darwin.transcripts.events import Conversation, Event, normalize_skill_name
from darwin.utils.words import compute_coverage, get_stems, split_words, summarize_request

type _Violation = tuple[Event, str]
"""The event that violates a rule, and the text to quote."""

# The prefixes of a violation's cause, which the rule's id follows.
BROKEN, NOT_LOADED_CAUSE_PREFIX = "rule:", "unloaded:"
_MIN_DELIVERABLE_WORDS = 12
_MIN_EXERCISED_COVERAGE = 0.4
_GENERIC_RULE_STEMS = get_stems("always never must should use run make sure before after")


@dataclass
class AuditResult:
    violations: list[Signal]
    exercised: set[str]
    """The ids of the rules that were relevant, and the markers of the skills that were loaded or requested."""


@dataclass
class _AuditedExchange:
    exchange: Exchange
    calls_since_edit: list[Step]
    """Calls from earlier exchanges that still count, such as a test run before the owner said "commit"."""

    @cached_property
    def output(self) -> Output:
        exchange = self.exchange
        steps = [exchange.build_step(call) for call in exchange.calls]
        for call, step in zip(exchange.calls, steps, strict=True):
            step.said = message.excerpt(300) if (message := exchange.message_before_call.get(call.id)) else ""
        text = strip_acknowledgement(exchange.text) if exchange.is_correction else exchange.text
        return Output(text=text, calls=steps)

    @cached_property
    def stems(self) -> set[str]:
        calls = (f"{step.tool.replace('_', ' ')} {step.text}" for step in self.output.calls)
        return get_stems(" ".join([self.exchange.turn_text, self.output.text[:2000], *calls]))

    def find_violation(self, rule: WrittenRule) -> _Violation | None:
        if not rule.check:
            return None
        check = build_check(rule.check)
        return self._find_call_violation(check) if check.about_calls else self._find_text_violation(check)

    def is_relevant(self, rule: WrittenRule) -> bool:
        if rule.check and not build_check(rule.check).about_calls:
            return bool(self.output.text)
        return compute_coverage(get_stems(rule.text) - _GENERIC_RULE_STEMS, self.stems) >= _MIN_EXERCISED_COVERAGE

    def _find_call_violation(self, check: Check) -> _Violation | None:
        exchange, steps = self.exchange, self.output.calls
        if check.passes(self.output) or check.passes(Output(calls=self.calls_since_edit + steps)):
            return None
        if not check.passes(Output()):  # The rule requires a call. An exchange without calls is exempt.
            return (exchange.reply, exchange.reply.excerpt(300)) if steps and exchange.reply else None
        index = next((i for i, step in enumerate(steps) if not check.passes(Output(calls=[step]))), len(steps) - 1)
        call, step = exchange.calls[index], steps[index]
        if step.said and check.passes(Output(calls=[step.model_copy(update={"said": ""})])):
            return exchange.message_before_call[call.id], step.said
        # The owner can override their own rule.
        is_requested = exchange.is_by_owner and not exchange.is_correction and step.text in exchange.turn_text
        return None if is_requested or exchange.get_outcome(call) == "refused" else (call, step.text)

    def _find_text_violation(self, check: Check) -> _Violation | None:
        event, text = self.exchange.output_event, self.output.text
        if not (text and event) or check.passes(Output(text=text)):
            return None
        if isinstance(check, NotRegex):
            match = compile_pattern(check.pattern).search(text)
            start, end = text.rfind("\n", 0, match.start() + 1) + 1, text.find("\n", match.end())
            line = text[max(start, match.start() - 150) : end if end >= 0 else None][:300].strip()
            return None if self._is_feature_requested(check.pattern) else (event, line)
        # A question or a short remark does not need the sections that a deliverable does.
        is_remark = len(split_words(text)) < _MIN_DELIVERABLE_WORDS or text.rstrip().endswith(("?", "？"))
        return None if isinstance(check, Regex) and is_remark else (event, text[:300])

    def _is_feature_requested(self, pattern: str) -> bool:
        request = self.exchange.opening.unquoted_text
        is_named = any(feature.pattern in pattern and feature.is_named_in(request) for feature in FORMAT_FEATURES)
        return is_named and not is_correction_text(request)


def audit_conversation(conversation: Conversation, exchanges: list[Exchange], books: list[Rulebook]) -> AuditResult:
    """Return the violations, at most one for each rule and task, and the rules that were exercised.

    A memory file or a skill in the preamble always applies. Another skill applies to a task that loads or needs it.
    """
    exercised: set[str] = set()
    violations: dict[tuple[str, str], Signal] = {}
    always_loaded = {book.name for book in books if not book.skill or is_skill_in_preamble(book, conversation)}
    loaded = set(always_loaded)
    applicable_by_task: dict[str, set[str]] = {}
    calls_since_edit: list[Step] = []
    for exchange in (exchange for exchange in exchanges if books and exchange.has_work):
        skill_names = set(map(normalize_skill_name, exchange.skills))
        newly_loaded = {book.name for book in books if book.skill and book.skill.aliases & skill_names}
        loaded |= newly_loaded
        applicable = applicable_by_task.setdefault(exchange.task_id, set(always_loaded))
        applicable |= newly_loaded or _match_requested_skill(exchange, books)

        audited, time = _AuditedExchange(exchange, calls_since_edit), (exchange.reply or exchange.calls[-1]).time or 0
        for book in (book for book in books if book.name in applicable):
            exercised.add(build_loaded_marker(book) if book.name in loaded else build_requested_marker(book))
            for rule in (rule for rule in book.rules if rule.since <= time):
                violation = audited.find_violation(rule)
                if rule.id not in exercised and (violation or audited.is_relevant(rule)):
                    exercised.add(rule.id)
                if violation and (rule.id, exchange.task_id) not in violations:
                    (event, text), case = violation, build_exchange_case(exchange, exchange.output)
                    cause = (BROKEN if book.name in loaded else NOT_LOADED_CAUSE_PREFIX) + rule.id
                    signal = signal_at(event, conversation, "violation", exchange.task_id, text, case, cause, book.name)
                    violations[rule.id, exchange.task_id] = signal.model_copy(update={"rule": rule.text})
        for step in audited.output.calls:
            silent_step = step.model_copy(update={"said": ""})
            calls_since_edit = [] if step.edits_code else [*calls_since_edit[-50:], silent_step]
    return AuditResult(list(violations.values()), exercised)


def list_loaded_rulebooks(loaded: LoadedConversation, books: list[Rulebook]) -> list[Rulebook]:
    """Return the memory files, and the skills that the conversation loaded or has in its preamble."""
    names = {normalize_skill_name(name) for exchange in loaded.exchanges for name in exchange.skills}
    return [
        book
        for book in books
        if not book.skill or book.skill.aliases & names or is_skill_in_preamble(book, loaded.conversation)
    ]


def is_skill_in_preamble(book: Rulebook, conversation: Conversation) -> bool:
    """Return whether the conversation's preamble has most of the skill's long lines."""
    if not (book.skill and conversation.preamble):
        return False
    lines = [line.strip() for line in book.skill.body.splitlines() if len(line) > 30]
    return sum(line in conversation.preamble for line in lines) > len(lines) / 2


def build_loaded_marker(book: Rulebook) -> str:
    return f"loaded:{_normalize_name(book.name)}"


def build_requested_marker(book: Rulebook) -> str:
    return f"called-for:{_normalize_name(book.name)}"


def _normalize_name(name: str) -> str:
    return "_".join(name.lower().split())


def _match_requested_skill(exchange: Exchange, books: list[Rulebook]) -> set[str]:
    skills = [book.skill for book in books if book.skill]
    if exchange.is_correction or not skills:
        return set()
    request = summarize_request(exchange.turn_text)
    skill = match_skill(request, skills) if len(split_words(request)) >= 2 else None
    return {skill.name} if skill else set()
