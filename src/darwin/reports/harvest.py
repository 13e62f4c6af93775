"""Measures a finished harvest for its report."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd

from darwin.harvest.agent_context import load_collection_rules
from darwin.harvest.collection import Collection
from darwin.harvest.findings import rank_findings
from darwin.harvest.proposer import HarvestResult
from darwin.harvest.records import Finding
from darwin.ledger.context import Context
from darwin.maintenance.optimizer.queue import build_optimization_queue
from darwin.models.repository import ModelUsage
from darwin.reports.failure_cases import save_failure_cases
from darwin.reports.snapshot import HarvestSnapshot, StoredFinding, Trends, UnexercisedRules
from darwin.rules.audit import build_loaded_marker, build_requested_marker
from darwin.rules.rulebooks import Rulebook
from darwin.signals.records import Signal
from darwin.signals.repository import list_conversations, list_event_times, load_event_frame, load_signals
from darwin.skills.library import Skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.text import escape_markdown, format_code_span, format_count

_MAX_PERIODS = 26
_MAX_FAILURE_CASES = 10
_NO_MODEL_NOTICE = (
    "No model is set, so this harvest has only the lessons that code can establish."
    " For the full harvest, run `darwin init` and choose a model or a logged-in harness."
)


def build_snapshot(
    context: Context, collection: Collection, invalid_sources: dict[str, str], result: HarvestResult
) -> HarvestSnapshot:
    """`collection` includes `invalid_sources`, which the analysis in `result` has excluded."""
    ledger, analysis = context.ledger, result.analysis
    scope, agent_rules = analysis.collection.scope, load_collection_rules(context, analysis.collection)
    signals, events = load_signals(ledger, scope), load_event_frame(ledger, scope)
    books = list({book.path: book for books in agent_rules.books.values() for book in books}.values())
    markers = Counter(marker for stored in list_conversations(ledger, scope) for marker in stored.exercised.split())
    unread_paths = list(dict.fromkeys(path for unread in analysis.unread for path in unread.paths))
    notices = list(analysis.notices)
    if analysis.unread:
        reasons = " ".join(list(dict.fromkeys(unread.reason for unread in analysis.unread))[:2])
        summary = f"The model did not finish reading {format_count(len(unread_paths), 'file')}"
        notices.insert(0, f"{summary}; the next harvest continues there. {reasons}")
    if not context.settings.model:
        notices.append(_NO_MODEL_NOTICE)
    # A model that read everything reports what recurs as lessons.
    findings = _list_findings(result, signals, events) if not context.settings.model or unread_paths else []
    save_failure_cases(context, scope, [finding.evidence[-1] for finding in findings[:_MAX_FAILURE_CASES]])
    turn_times, failure_times = list_event_times(ledger, collection.scope)
    corrections = [signal for signal in signals if signal.kind == "correction" and not signal.is_supporting_only]
    queue = build_optimization_queue(context, signals)
    times = {
        "Human turns": turn_times,
        "Corrections": [signal.time for signal in corrections],
        "Failed calls": failure_times,
        "Rule violations": [signal.time for entry in queue for signal in entry.violations],
    }
    return HarvestSnapshot(
        time=time.time(),
        roots=list(scope.roots),
        start=scope.start or 0,
        notices=notices,
        summary=collection.summary,
        findings=list(map(StoredFinding.from_finding, findings)),
        violation_ids=[signal.id for entry in queue for signal in (*entry.violations, *entry.tags, *entry.errors)],
        skill_names=[skill.name.lower() for skill in agent_rules.skills.values()],
        rule_count=sum(len(book.rules) for book in books),
        checked_rule_count=sum(rule.check is not None for book in books for rule in book.rules),
        unloaded_skills=_count_missed_requests(books, markers, events),
        unexercised=_list_unexercised_rules(books, markers),
        trends=_count_by_period(times),
        unread_paths=unread_paths,
        skipped=list(_describe_skipped_inputs(collection, invalid_sources, agent_rules.skills.values())),
        usage=_describe_usage(result.usage),
    )


def _list_findings(result: HarvestResult, signals: list[Signal], events: pd.DataFrame) -> list[Finding]:
    cited_ids = {signal.id for ranked in result.lessons for signal in ranked.lesson.evidence}
    return rank_findings([signal for signal in signals if signal.id not in cited_ids], events)


def _count_missed_requests(books: list[Rulebook], markers: Counter[str], events: pd.DataFrame) -> dict[str, int]:
    loaded_names = {normalize_skill_name(name) for name in events["skill"].unique()}
    counts = [
        (book.name, markers[build_requested_marker(book)])
        for book in books
        if book.skill and not markers[build_loaded_marker(book)]
        if loaded_names.isdisjoint((book.name.lower(), book.path.parent.name.lower()))
    ]
    return dict(Counter(dict(sorted(counts))).most_common())


def _list_unexercised_rules(books: list[Rulebook], markers: Counter[str]) -> list[UnexercisedRules]:
    unexercised = [
        UnexercisedRules(path=book.path, count=len(rules), total=len(book.rules), example=rules[0].text)
        for book in books
        if markers[build_loaded_marker(book)]
        if (rules := [rule for rule in book.rules if not markers[rule.id]])
    ]
    return sorted(unexercised, key=lambda rules: (-rules.count, rules.path))


def _count_by_period(times: dict[str, list[float]]) -> Trends:
    """Count by day for up to 21 days, by week for up to 180 days, and otherwise by month.

    The first period also counts earlier and missing times, so each series adds up to its total.
    """
    dates = {
        name: pd.to_datetime(pd.Series(values, dtype=float).where(lambda series: series > 0), unit="s", errors="coerce")
        for name, values in times.items()
    }
    if not (bounds := [bound for series in dates.values() if series.count() for bound in (series.min(), series.max())]):
        return Trends()
    days = (max(bounds) - min(bounds)).days
    period, frequency = ("day", "D") if days <= 21 else ("week", "W") if days <= 180 else ("month", "M")
    periods = pd.period_range(min(bounds), max(bounds), freq=frequency)[-_MAX_PERIODS:]
    counts = {}
    for name, series in dates.items():
        later = series.dt.to_period(frequency).value_counts().reindex(periods[1:], fill_value=0).to_list()
        counts[name] = [len(series) - sum(later), *later]
    return Trends(period=period, starts=periods.start_time.strftime("%Y-%m-%d").to_list(), counts=counts)


def _describe_skipped_inputs(
    collection: Collection, invalid_sources: dict[str, str], skills: Iterable[Skill]
) -> Iterator[str]:
    for skill in skills:
        if skill.errors:
            yield f"The skill {format_code_span(skill.path)} cannot load: {escape_markdown(skill.errors[0])}."
    for path, reason in invalid_sources.items():
        yield f"Excluded as invalid: {format_code_span(path)}: {reason}."
    for skipped in collection.skipped:
        line = "" if skipped.line is None else f", line {skipped.line}"
        yield f"Skipped {format_code_span(skipped.path)}{line}: {escape_markdown(skipped.reason)}."


def _describe_usage(usage: ModelUsage) -> str:
    if not usage.calls:
        return "No request was sent to a model."
    tokens = f"{usage.tokens - usage.output_tokens:,} input and {usage.output_tokens:,} output tokens"
    cost = f" (${usage.dollars:.2f})" if usage.dollars else ""
    return f"Sent {format_count(usage.calls, 'request')}: {tokens}{cost}."
