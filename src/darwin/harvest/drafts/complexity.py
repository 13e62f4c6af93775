"""Scores the complexity of a finished task, which decides whether it becomes a draft."""

import re

from darwin.changes.proposals import Evidence
from darwin.signals.loader import LoadedConversation
from darwin.signals.records import signal_at
from darwin.signals.tasks import Exchange
from darwin.transcripts.events import FAILURE_OUTCOMES, Event
from darwin.utils.hashing import hash_session_id
from darwin.utils.records import Record

_MIN_CALL_COUNT = 3
_MIN_SCORE = 4
_WEB_TOOL = re.compile(r"web|fetch|browser|http|curl|wget", re.IGNORECASE)


class TaskComplexity(Record):
    succeeded: bool
    calls: int
    multi_domain: bool = False
    error_recovery: bool = False
    fail_then_succeed: bool = False

    @property
    def score(self) -> float:
        bonus = 2 * self.multi_domain + 2 * self.error_recovery + self.fail_then_succeed
        return round(min(5, 0.7 * min(self.calls, 100)) + bonus, 1)

    @property
    def skip_reason(self) -> str:
        """Why the task yields no draft, or an empty string."""
        if not self.succeeded:
            return "It did not succeed."
        if self.calls < _MIN_CALL_COUNT:
            return f"It made fewer than {_MIN_CALL_COUNT} tool calls."
        return f"Its score {self.score:g} is below {_MIN_SCORE}." if self.score < _MIN_SCORE else ""


def is_web_call(call: Event) -> bool:
    return bool(_WEB_TOOL.search(call.action or call.tool))


def _classify_domain(call: Event) -> str:
    if is_web_call(call):
        return "web"
    if call.access == "shell":
        return "system"
    return "files" if call.path or call.tool.lower() in ("glob", "grep") else ""


def is_successful_task(task: list[Exchange]) -> bool:
    """Return whether the agent finished, its last call succeeded, and the owner did not correct it."""
    work = task[0]
    is_finished = work.reply is not None and (not work.calls or work.reply.line >= work.calls[-1].line)
    return len(task) == 1 and is_finished and (not work.calls or work.get_outcome(work.calls[-1]) == "ok")


def build_success_evidence(loaded: LoadedConversation, work: Exchange) -> Evidence:
    assert work.turn
    signal = signal_at(work.turn, loaded.conversation, "success", work.task_id, work.turn_text)
    signal.path = signal.path or loaded.stored.path
    signal.session = hash_session_id(signal.session)
    return Evidence.from_signal(signal)


def measure_complexity(task: list[Exchange]) -> TaskComplexity:
    """`error_recovery` means that a failed call was followed by a successful call to the same tool."""
    calls = [(call, exchange.get_outcome(call)) for exchange in task for call in exchange.calls]
    last_success = {call.tool: index for index, (call, outcome) in enumerate(calls) if outcome == "ok"}
    failed = [(index, call) for index, (call, outcome) in enumerate(calls) if outcome in FAILURE_OUTCOMES]
    return TaskComplexity(
        succeeded=is_successful_task(task),
        calls=len(calls),
        multi_domain=len({_classify_domain(call) for call, _ in calls} - {""}) > 1,
        error_recovery=any(last_success.get(call.tool, -1) > index for index, call in failed),
        fail_then_succeed=bool(failed) and calls[-1][1] == "ok",
    )
