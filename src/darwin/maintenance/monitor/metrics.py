"""Finds the failure that a change should prevent, in the same way before and after the change."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from darwin.changes.lessons import MIN_TASK_COUNT, Lesson
from darwin.changes.proposals import RevisionProposal, RuleProposal
from darwin.changes.repository import find_proposal, list_lessons
from darwin.changes.repository.journal import Change
from darwin.errors import InputError
from darwin.evaluation.checklists import Assertion, load_checklist
from darwin.evaluation.checks import build_check
from darwin.harnesses import find_existing_workspace, load_harnesses, select_memory_file
from darwin.ledger.context import Context
from darwin.maintenance.monitor.records import DAY, Use
from darwin.rules.audit import audit_conversation, is_skill_in_preamble
from darwin.rules.rulebooks import Rulebook, WrittenRule
from darwin.signals.failures import detect_failures
from darwin.signals.loader import LoadedConversation
from darwin.signals.repository import StoredConversation, load_signals_by_id
from darwin.signals.tasks import Exchange, group_tasks
from darwin.skills.library import Skill, load_skill
from darwin.skills.search import match_skill
from darwin.transcripts.events import normalize_skill_name
from darwin.utils.words import is_similar_request, summarize_request


def _is_about_failure(lesson: Lesson) -> bool:
    """A procedure's lesson recurs whenever its job is requested, which is not a failure."""
    return lesson.kind != "new_skill" and bool(lesson.evidence)


class RecurrenceMetric:
    """Counts one change's failure by its code checks, or else by its failed calls, or else by its lessons."""

    def __init__(self, context: Context, change: Change) -> None:
        self.change = change
        self._proposal = proposal = find_proposal(context.ledger, change.metadata.proposal_id)
        self.skill = None if proposal and proposal.kind == "memory_rule" else _load_changed_skill(change)
        evidence = proposal.evidence if proposal and proposal.lesson_ids else []
        signals = load_signals_by_id(context.ledger, [item.id for item in evidence if not item.supports])
        self._cited_requests = {signal.request for signal in signals if signal.request}
        self._causes = {signal.cause for signal in signals if signal.kind == "tool_failure" and signal.cause}
        self._assertions = [
            assertion
            for assertion in self._list_assertions()
            if assertion.check and not build_check(assertion.check).looks_around
        ]
        self.is_counted_by_code = bool(self._assertions or self._causes)
        lesson_ids = proposal.lesson_ids if proposal and not self.is_counted_by_code else set()
        lessons = list_lessons(context.ledger) if lesson_ids else []
        self.lessons = [lesson for lesson in lessons if lesson.id in lesson_ids and _is_about_failure(lesson)]

    def _list_assertions(self) -> list[Assertion]:
        proposal = self._proposal
        if isinstance(proposal, RevisionProposal) and proposal.revision.aims:
            return proposal.revision.aims
        if proposal and proposal.rules:
            return proposal.checklist.assertions if proposal.checklist else []
        try:
            return load_checklist(self.skill.path.with_name("checklist.json")).assertions if self.skill else []
        except InputError:
            return []

    @property
    def failure(self) -> str:
        """What is counted, or "" if nothing can be."""
        if self._assertions:
            return f"{' or '.join(assertion.id for assertion in self._assertions)} failed"
        if self._causes:
            return "the same call failed"
        return "its lesson recurred" if self.lessons else ""

    def select_affected_conversations(self, conversations: list[StoredConversation]) -> list[StoredConversation]:
        """Return the conversations of the agents that load the change, in any harness."""
        agents_by_location = {(stored.harness, stored.workspace): stored.agent for stored in conversations}
        agents = {agent for location, agent in agents_by_location.items() if self._is_loaded_by(*location)}
        if self.skill and not agents and not (self._proposal and self._proposal.into):
            return conversations  # The skill is outside every workspace, so any agent may load it.
        if self._proposal:
            agents |= {target.agent for target in self._proposal.targets}
        return [stored for stored in conversations if stored.agent in agents]

    def _is_loaded_by(self, harness_name: str, workspace_path: str) -> bool:
        harness, workspace = load_harnesses().get(harness_name), find_existing_workspace(workspace_path)
        if not (harness and workspace) or workspace == Path.home():
            return False
        skills_directory = (workspace / harness.skills_folder).resolve()
        memory_file = (workspace / select_memory_file(harness, workspace)).resolve()
        return any(path == memory_file or skills_directory in path.parents for path in self.change.paths)

    def find_uses(self, loaded: LoadedConversation) -> list[Use]:
        """Return one use for each day, and each side of the change, that has a relevant task."""
        tasks = group_tasks(loaded.exchanges)
        relevant_ids = {task_id for task_id, exchanges in tasks.items() if self._is_relevant(exchanges)}
        failed_ids = self._find_failed_tasks(loaded) if relevant_ids else set()
        rulebook = Rulebook(self.skill.name, self.skill.path, "", [], self.skill) if self.skill else None
        is_loaded = rulebook is not None and is_skill_in_preamble(rulebook, loaded.conversation)
        uses_by_day: dict[tuple[bool, float], Use] = {}
        for task_id, exchanges in tasks.items():
            is_loaded = is_loaded or self._has_skill_load(exchanges)
            if task_id in relevant_ids and exchanges[0].turn and (start_time := exchanges[0].turn.time):
                day = (start_time >= self.change.time, start_time // DAY)
                use = uses_by_day.get(day, Use(task_id, start_time, False, False))
                uses_by_day[day] = use._replace(failed=use.failed or task_id in failed_ids, loaded=is_loaded)
        return list(uses_by_day.values())

    def _has_skill_load(self, exchanges: list[Exchange]) -> bool:
        aliases = self.skill.aliases if self.skill else set()
        return any(normalize_skill_name(name) in aliases for exchange in exchanges for name in exchange.skills)

    def _is_relevant(self, exchanges: list[Exchange]) -> bool:
        first, proposal = exchanges[0], self._proposal
        if not (first.turn and first.has_work):
            return False
        request_matches = (is_similar_request(first.turn_text, request) for request in self._cited_requests)
        if self.skill:
            # A new skill was never loaded before the change, so a load must not be what makes a task relevant.
            is_match = any(request_matches) if self.change.created_skills else self._has_skill_load(exchanges)
            return is_match or match_skill(summarize_request(first.turn_text), [self.skill]) is not None
        if isinstance(proposal, RuleProposal) and (proposal.subject or proposal.example) and self._cited_requests:
            return any(request_matches)
        is_about_calls = self._causes or (self._assertions and all(item.about_calls for item in self._assertions))
        return bool(first.calls) or not is_about_calls

    def _find_failed_tasks(self, loaded: LoadedConversation) -> set[str]:
        if self._assertions:
            rules = [WrittenRule(id=item.id, text=item.question, check=item.check) for item in self._assertions]
            rulebook = Rulebook(self.change.name, self.change.paths[0], "", rules, None)
            return {
                signal.task
                for signal in audit_conversation(loaded.conversation, loaded.exchanges, [rulebook]).violations
            }
        signals = detect_failures(loaded.conversation, loaded.exchanges) if self._causes else []
        return {signal.task for signal in signals if signal.cause in self._causes}


def _load_changed_skill(change: Change) -> Skill | None:
    enclosing_files = (directory / "SKILL.md" for path in change.paths for directory in path.parents)
    path = next(filter(Path.is_file, [*change.created_skills, *enclosing_files]), None)
    return load_skill(path) if path else None


def mark_recurrences(
    uses_by_session: Mapping[str, Sequence[Use]], lessons: Sequence[Lesson], extracted_sessions: Collection[str]
) -> Iterator[Use]:
    """Yield the uses that can be counted, with `failed` set where one of `lessons` has evidence.

    A session that no model has read cannot have evidence, so it is excluded. So is every use up to the occurrence
    that established the lessons: those occurrences were selected, and would inflate the baseline.
    """
    established_time = max(map(_get_established_time, lessons))
    evidence = [signal for lesson in lessons for signal in lesson.evidence]
    for session, uses in uses_by_session.items():
        if session in extracted_sessions:
            cited_uses = {_find_use_at(uses, signal.time) for signal in evidence if signal.session == session}
            yield from (use._replace(failed=use in cited_uses) for use in uses if use.time > established_time)


def _get_established_time(lesson: Lesson) -> float:
    task_count = 1 if lesson.instruction else MIN_TASK_COUNT
    tasks = list(dict.fromkeys(signal.task for signal in lesson.evidence))[:task_count]
    return next(signal.time for signal in lesson.evidence if signal.task == tasks[-1])


def _find_use_at(uses: Sequence[Use], time: float) -> Use | None:
    """Return the last use that started in the 24 hours up to `time`."""
    return max((use for use in uses if 0 <= time - use.time < DAY), key=lambda use: use.time, default=None)
