"""Ranks the recurring problems from which code cannot derive a rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from darwin.changes.lessons import MIN_TASK_COUNT, count_tasks
from darwin.harvest.batches import format_day
from darwin.harvest.code_extractors import extract_lessons_by_code
from darwin.harvest.code_extractors.call_edits import is_unsafe_fix
from darwin.harvest.occurrences import group_signals, merge_retries
from darwin.harvest.records import Finding
from darwin.signals.failures import normalize_error
from darwin.signals.outcomes import get_fix_pair, select_successes
from darwin.signals.records import Signal
from darwin.transcripts.commands import READ_ONLY_COMMANDS, get_action
from darwin.transcripts.events import PROVIDER_CAUSE, decode_embedded_json, extract_text, get_nested
from darwin.utils.text import format_code_span, format_count, format_line

if TYPE_CHECKING:
    import pandas as pd


_MIN_CALL_SIMILARITY = 0.6
_JOB_CAUSE = "cron:"
# After one of these, a later success shows that the setup was repaired.
_SETUP_ERROR = re.compile(
    r"(?i)api.?key|auth(?!ors?\b)|credential|log ?in\b|\b40[123]\b|credit|billing|permission"
    r"|not (?:available|configured|installed)|no module|cannot find module|refused"
)
_MISTAKE_PHRASE = re.compile(
    r"(?i)\byou (?:forgot|missed|broke|didn.?t|did not|keep|ignored|never)|why (?:did|are|would) you|\bi (?:told|said)"
    r"|\bwrong\b|\bfalsch|schon wieder|違う|間違|やめて|不对|错了"
)
_SETUP_ADVICE = "Supply the credential, permission or dependency that the error names, or disable the tool."
_CALL_ADVICE = "Fix the cause of this error, or add the call that works to the agent's instructions."
_FILE_NOT_FOUND = re.compile(r"(?i)ENOENT|no such file|does not exist")


def rank_findings(signals: list[Signal], events: pd.DataFrame) -> list[Finding]:
    """Return what recurs in `signals` and is in no code extractor's lesson, the most frequent first."""
    cited = [signal for lesson in extract_lessons_by_code(signals, events) for signal in lesson.evidence]
    cited_ids, explained = {signal.id for signal in cited}, {(signal.agent, signal.cause) for signal in cited}
    by_kind = defaultdict[str, list[Signal]](list)
    for signal in signals:
        if signal.id not in cited_ids and not signal.is_from_log:
            by_kind[signal.kind].append(signal)
    job_failures, provider_errors, call_failures = list[Signal](), list[Signal](), list[Signal]()
    for signal in by_kind["tool_failure"]:
        if not signal.cause or (signal.agent, signal.cause) in explained:
            continue
        if signal.cause.startswith(_JOB_CAUSE):
            job_failures.append(signal)
        else:
            (provider_errors if signal.cause == PROVIDER_CAUSE else call_failures).append(signal)
    findings = [
        *_find_failed_jobs(job_failures),
        *_find_provider_errors(provider_errors, events),
        *_find_failed_calls(call_failures, events),
        *_find_unanswered(by_kind["unanswered"]),
        *_find_corrections([signal for signal in by_kind["correction"] if signal.by == "owner"]),
    ]
    return sorted(findings, key=lambda finding: -finding.task_count)


def _find_failed_jobs(failures: list[Signal]) -> Iterator[Finding]:
    for cause, runs in group_signals(failures, lambda signal: signal.cause).items():
        if len(runs) >= MIN_TASK_COUNT:
            job = format_code_span(cause.removeprefix(_JOB_CAUSE))
            summary = f"The scheduled job {job} failed {len(runs)} times, last on {format_day(runs[-1].time)}"
            yield Finding(
                title=f"The scheduled job {job} fails",
                summary=f"{summary}{_quote_error(runs[-1])}.",
                advice=f"Fix the cause of this error and run {job} once, or disable the job if you no longer need it.",
                is_setup_error=True,
                evidence=runs,
            )


def _find_provider_errors(errors: list[Signal], events: pd.DataFrame) -> Iterator[Finding]:
    for group in group_signals(errors, lambda signal: normalize_error(get_error_message(signal.text))).values():
        latest = group[-1]
        replies = events[events["speaker"].eq("agent") & events["agent"].eq(latest.agent)]
        is_repaired = _SETUP_ERROR.search(latest.text) and replies["time"].gt(latest.time).any()
        if len(group) < MIN_TASK_COUNT or is_repaired:
            continue
        summary = f"The model provider failed {len(group)} requests of {_list_agents(group)}"
        # The retries within one hour of one session are one occurrence.
        evidence = [signal.model_copy(update={"task": f"{signal.session} {signal.time // 3600}"}) for signal in group]
        yield Finding(
            title="The model provider fails requests",
            summary=f"{summary}, last on {format_day(latest.time)}{_quote_error(latest)}.",
            advice="Check the provider's key, credit and rate limit, or configure a fallback model in the harness.",
            is_setup_error=True,
            evidence=evidence,
        )


def _find_failed_calls(failures: list[Signal], events: pd.DataFrame) -> Iterator[Finding]:
    for cause, signals in group_signals(failures, lambda signal: signal.cause).items():
        group = merge_retries(signals)
        if count_tasks(group) < MIN_TASK_COUNT or _is_repaired(group, events):
            continue
        tool, _, error = cause.partition(":")
        # Looking for a different file each time is a probe.
        if _FILE_NOT_FOUND.search(group[-1].text) and len({signal.text for signal in group}) >= count_tasks(group):
            continue
        occurrences = f"{format_count(count_tasks(group), 'task')} of {_list_agents(group)}"
        is_setup_error = tool == "missing" or bool(_SETUP_ERROR.search(group[-1].text))
        if tool == "missing":
            title = f"{format_code_span(error)} is not installed"
            summary = f"{title}, which failed {occurrences}."
            advice = f"Install {format_code_span(error)}, or name its replacement in the agent's instructions."
        else:
            subject = "A shell command" if tool == "shell" else format_code_span(tool)
            title, summary = f"{subject} keeps failing", f"{subject} failed in {occurrences}{_quote_error(group[-1])}."
            advice = _SETUP_ADVICE if is_setup_error else _CALL_ADVICE
        summary = f"{summary} {_describe_workaround(group)}".strip()
        yield Finding(title=title, summary=summary, advice=advice, is_setup_error=is_setup_error, evidence=group)


def _is_repaired(failures: list[Signal], events: pd.DataFrame) -> bool:
    tool, _, error = failures[-1].cause.partition(":")
    if tool != "missing" and not _SETUP_ERROR.search(failures[-1].text):
        return False
    agents = {signal.agent for signal in failures}
    times = select_successes(events, agents, error if tool == "missing" else tool)["time"]
    # If it also worked between the failures, a later success says nothing about this error.
    is_intermittent = tool != "missing" and times.between(failures[0].time, failures[-1].time).any()
    return bool(times.gt(failures[-1].time).any() and not is_intermittent)


def _describe_workaround(failures: list[Signal]) -> str:
    pairs = list(filter(None, map(get_fix_pair, failures)))
    if unsafe := [fix for failed, fix in pairs if is_unsafe_fix(failed, fix)]:
        return f"The agent's workaround may bypass a safeguard: {format_code_span(format_line(unsafe[-1].text, 100))}."
    similarities = {
        fix.text: SequenceMatcher(None, failed.text, fix.text).ratio()
        for failed, fix in pairs[-10:]
        if get_action(fix.text) not in READ_ONLY_COMMANDS or get_action(fix.text) == get_action(failed.text)
    }
    closest = max(similarities, key=similarities.__getitem__, default="")
    is_similar = closest and similarities[closest] >= _MIN_CALL_SIMILARITY
    return f"This call then worked: {format_code_span(format_line(closest, 160))}." if is_similar else ""


def _find_unanswered(messages: list[Signal]) -> Iterator[Finding]:
    for agent, group in group_signals(messages, lambda signal: signal.agent).items():
        if count_tasks(group) >= MIN_TASK_COUNT:
            summary = f"{format_code_span(agent)} left {format_count(count_tasks(group), 'message')} unanswered"
            yield Finding(
                title="Messages get no reply",
                summary=f"{summary}, last on {format_day(group[-1].time)}.",
                advice="Check the harness's log at those times for a crash, a timeout or a model error.",
                evidence=group,
            )


def _find_corrections(corrections: list[Signal]) -> Iterator[Finding]:
    for agent, signals in group_signals(corrections, lambda signal: signal.agent).items():
        if count_tasks(group := merge_retries(signals)) >= MIN_TASK_COUNT:
            tasks, example = format_count(count_tasks(group), "task"), max(reversed(group), key=_rank_example)
            summary = f"In {tasks}, your reply to {format_code_span(agent)} reads like a correction, such as"
            yield Finding(
                title="You often correct the agent",
                summary=f"{summary} {format_code_span(format_line(example.quote, 160))}.",
                advice="Add what you had to repeat to the agent's instructions, or set a model to write the rules.",
                evidence=group,
            )


def _rank_example(correction: Signal) -> tuple[bool, int]:
    """Prefer a correction that names a mistake, and then a short one."""
    return bool(_MISTAKE_PHRASE.search(correction.quote[:100])), -len(correction.text) // 200


def get_error_message(error: str) -> str:
    """Return `error` without the JSON around its message."""
    status, brace, body = error.partition("{")
    if message := extract_text(get_nested(decode_embedded_json(brace + body), "error", "message")):
        return status + message
    field = re.fullmatch(r'"(?:error|message)": *"(.*?)"?,?', error)
    return field[1].replace('\\"', '"').replace("\\n", " ") if field else error


def _quote_error(signal: Signal) -> str:
    message = format_line(get_error_message(signal.text), 200).rstrip(".")
    return f": {format_code_span(message)}" if signal.text.strip() else ""


def _list_agents(signals: list[Signal]) -> str:
    agents = [format_code_span(agent) for agent, _ in Counter(signal.agent for signal in signals).most_common()]
    return " and ".join(agents) if len(agents) <= 2 else f"{agents[0]} and {len(agents) - 1} other agents"
