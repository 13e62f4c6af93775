"""Has the model audit conversations against the written rules that code cannot check. Each segment is sent once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from msgspec import structs

from darwin.errors import ModelError
from darwin.harvest.agent_context import AgentContext, take_token_prefix
from darwin.harvest.batches import Batch, DigestRenderer, build_batches, get_max_batch_tokens, render_digests
from darwin.harvest.digest import Segment, build_conversation_segments, truncate_entries
from darwin.harvest.evidence import EvidenceResolver
from darwin.harvest.replies import AuditReply, ReportedViolation
from darwin.harvest.retention_policy import get_retention_cutoff
from darwin.ledger.cache import CacheEntry, list_cache_keys, write_cache
from darwin.ledger.context import Context
from darwin.models import DryRunModel, Model
from darwin.models.transports import Messages
from darwin.rules.audit import BROKEN, list_loaded_rulebooks
from darwin.rules.repository import build_violation_entry
from darwin.rules.rulebooks import Rulebook, RulebookIndex, WrittenRule
from darwin.signals.loader import iter_conversations
from darwin.signals.records import Signal
from darwin.signals.repository import Scope, StoredConversation, list_conversations
from darwin.signals.turns import build_exchange_case
from darwin.utils.concurrency import map_concurrently
from darwin.utils.identifiers import compute_short_id
from darwin.utils.text import format_line
from darwin.utils.tokens import count_tokens

# The audit follows extraction, and stops at this share of the harvest's budget. The rest is for the proposals.
_BUDGET_SHARE = 0.6
_MAX_LINE_LENGTH = 300
_MAX_HEADING_LENGTH = 80
_AUDITED_PREFIX = "audited "


class _AuditPlan(NamedTuple):
    batches: list[Batch]
    books: dict[StoredConversation, list[Rulebook]]
    """The rulebooks that each conversation loaded."""
    rules: dict[str, list[tuple[str, WrittenRule]]]
    """By agent, the name of the rulebook and the rule for each rule number."""
    completed: list[CacheEntry]
    """Marks the conversations with nothing to send, so that they are not parsed again until they grow."""


def audit_with_model(context: Context, scope: Scope, rulebooks: RulebookIndex, harvest_id: str) -> list[str]:
    """Store the violations that the model finds, for the next detection to load. Return a notice if it stopped."""
    plan = _plan_audit(context, scope, rulebooks)
    write_cache(context.ledger, plan.completed)
    audit = partial(_audit_batch, context, Model(context.settings, harvest_id, _BUDGET_SHARE), plan)
    errors = map_concurrently(audit, plan.batches, context.settings.workers, "audit requests answered")
    return [f"The rule audit is incomplete; the next harvest continues it. {error}" for error in errors if error][:1]


def list_audit_requests(context: Context, scope: Scope, rulebooks: RulebookIndex) -> list[Messages]:
    """Return the requests that `audit_with_model` would send, without sending them."""
    model = DryRunModel(context.settings, "dry run")
    for batch in _plan_audit(context, scope, rulebooks).batches:
        with suppress(ModelError):
            _request_violations(model, batch, DigestRenderer())
    return model.requests


def _list_unchecked_rules(books: Sequence[Rulebook]) -> list[tuple[str, WrittenRule]]:
    return [(book.name, rule) for book in books for rule in book.rules if not rule.check]


def _plan_audit(context: Context, scope: Scope, rulebooks: RulebookIndex) -> _AuditPlan:
    settings, model_name = context.settings, context.settings.model or ""
    start_time = max(scope.start or 0, get_retention_cutoff(settings))
    conversations = list_conversations(context.ledger, scope)
    audited_keys = set(list_cache_keys(context.ledger, {stored.session for stored in conversations}, _AUDITED_PREFIX))
    pending: dict[StoredConversation, str] = {}
    for stored in sorted(conversations, key=attrgetter("ended", "session", "first_event", "path")):
        if stored.present and _list_unchecked_rules(rulebooks.books.get((stored.harness, stored.workspace), [])):
            version = rulebooks.get_version(stored.harness, stored.workspace)
            key = compute_short_id(model_name, stored.path, stored.session, stored.digest, version)
            if key not in audited_keys:
                pending[stored] = key

    plan, segments = _AuditPlan([], {}, defaultdict(list), []), dict[str, Segment]()
    for loaded in iter_conversations(pending, settings.home):
        stored = loaded.stored
        plan.books[stored] = list_loaded_rulebooks(loaded, rulebooks.books[stored.harness, stored.workspace])
        rules = _list_unchecked_rules(plan.books[stored])
        unaudited = [
            segment
            for segment in build_conversation_segments(loaded, model_name)
            if segment.key not in audited_keys and any(rule.since <= segment.time for _, rule in rules)
        ]
        if not unaudited:
            plan.completed.append(CacheEntry(_AUDITED_PREFIX + pending[stored], stored.session, ""))
        for segment in (segment for segment in unaudited if segment.time >= start_time):
            entries = truncate_entries(segment.entries, _MAX_LINE_LENGTH)
            segments.setdefault(segment.key, structs.replace(segment, entries=entries))
        known_texts = {(name, rule.text) for name, rule in plan.rules[stored.agent]}
        plan.rules[stored.agent] += [(name, rule) for name, rule in rules if (name, rule.text) not in known_texts]

    max_tokens = get_max_batch_tokens(settings)
    contexts = {agent: _build_rule_context(rules, max_tokens // 2) for agent, rules in plan.rules.items()}
    plan.batches.extend(
        build_batches(sorted(segments.values(), key=attrgetter("agent")), contexts.__getitem__, max_tokens)
    )
    plan.batches.sort(key=lambda batch: -max(segment.time for segment in batch.segments))
    return plan


def _build_rule_context(rules: list[tuple[str, WrittenRule]], max_tokens: int) -> AgentContext:
    def format_rules() -> Iterator[str]:
        for (name, heading), group in groupby(enumerate(rules, 1), lambda item: (item[1][0], item[1][1].context)):
            title = name if name.endswith(".md") else f"Skill {name}"
            yield f"{title} ({format_line(heading, _MAX_HEADING_LENGTH)})" if heading else title
            yield from (f"{number}. {rule.text}" for number, (_, rule) in group)

    text = "\n".join(take_token_prefix(format_rules(), max_tokens))
    return AgentContext(text, (), {}, count_tokens(text))


def _request_violations(model: Model, batch: Batch, renderer: DigestRenderer) -> list[ReportedViolation]:
    digests = render_digests(batch.segments, renderer)
    return model.query("audit_rules", AuditReply, digests=digests, contexts=batch.contexts).violations


def _audit_batch(context: Context, model: Model, plan: _AuditPlan, batch: Batch) -> str:
    """Store the violations in `batch` and mark its segments as audited. Return the model's error, if any."""
    renderer = DigestRenderer()
    try:
        reported = _request_violations(model, batch, renderer)
    except ModelError as error:
        return str(error)
    resolver = EvidenceResolver(context.settings.home, renderer.targets if reported else {})
    violations = filter(None, (_verify_violation(plan, resolver, violation) for violation in reported))
    entries = {entry.key: entry for entry in map(build_violation_entry, violations)}
    markers = [CacheEntry(_AUDITED_PREFIX + segment.key, segment.session, "") for segment in batch.segments]
    write_cache(context.ledger, [*entries.values(), *markers])
    return ""


def _verify_violation(plan: _AuditPlan, resolver: EvidenceResolver, reported: ReportedViolation) -> Signal | None:
    """Return None unless it cites the agent's own message or call, and a rule that was loaded at that time."""
    citation, stored = resolver.resolve(reported.event), resolver.get_conversation(reported.event)
    if not (stored and citation and (exchange := citation.exchange) and (event := citation.event)):
        return None
    if not (exchange.has_work and event.speaker == "agent" and 0 < reported.rule <= len(plan.rules[stored.agent])):
        return None
    name, listed = plan.rules[stored.agent][reported.rule - 1]
    # Each worktree of an agent has its own copy of a rule, with its own id.
    loaded_rules = {(book_name, rule.text): rule for book_name, rule in _list_unchecked_rules(plan.books[stored])}
    if not (rule := loaded_rules.get((name, listed.text))) or rule.since > citation.signal.time:
        return None
    if citation.is_summary:
        event = next((call for call in exchange.calls if reported.quote in call.excerpt(400)), event)
    text = event.excerpt()
    quote_start = text.rfind("\n", 0, max(text.find(reported.quote), 0)) + 1
    fields = {
        "id": compute_short_id(exchange.task_id, rule.id),
        "kind": "violation",
        "by": "agent",
        "line": event.line,
        "text": text[quote_start:][:_MAX_LINE_LENGTH],
        "cause": BROKEN + rule.id,
        "skill": name,
        "rule": rule.text,
        "case": build_exchange_case(exchange, exchange.output),
    }
    return citation.signal.model_copy(update=fields)
