"""Lessons replace patterns. Model calls record their output tokens, and cached replies their time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# A record as it is stored. The product's classes are not imported, because they change and this format does not.
type Document = dict[str, Any]

_PATTERNS = sa.table("patterns", sa.column("id"), sa.column("cause"), sa.column("signal_ids", sa.JSON))
_LOG_ENTRY = "log entry"
_ERASED_QUOTE = "(forgotten)"


def upgrade() -> None:
    op.add_column("model_calls", sa.Column("output_tokens", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("model_calls", sa.Column("deadline", sa.Float(), nullable=False, server_default="0"))
    op.add_column("answers", sa.Column("time", sa.Float(), nullable=False, server_default="0"))
    lessons = op.create_table(
        "lessons",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    lesson_evidence = op.create_table(
        "lesson_evidence",
        sa.Column("lesson_id", sa.Text(), sa.ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "extracted_segments",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("session", sa.Text(), nullable=False),
    )
    for lesson, signals in _convert_to_lessons(op.get_bind()):
        state = lesson.pop("state")
        op.bulk_insert(lessons, [{"id": lesson["id"], "state": state, "body": json.dumps(lesson)}])
        op.bulk_insert(lesson_evidence, [_build_evidence_row(lesson["id"], signal) for signal in signals])
    op.drop_table("patterns")


def _convert_to_lessons(connection: sa.Connection) -> Iterator[tuple[Document, list[Document]]]:
    """Yield a lesson and its signals for each pattern, and for each rule that has no pattern."""
    patterns = {row.id: row for row in connection.execute(sa.select(_PATTERNS))}
    # By lesson id: each proposal that applies it, with the rules that do. A proposal in effect or waiting is last.
    uses: dict[str, list[tuple[Document, list[Document]]]] = defaultdict(list)
    query = "SELECT body FROM proposals ORDER BY status IN ('pending', 'approved', 'live'), id"
    for proposal in map(json.loads, connection.scalars(sa.text(query)).all()):
        rules_by_lesson = defaultdict(list)
        for rule in proposal["rules"]:
            derived_id = sha256(f"{proposal['id']} {rule['id']}".encode()).hexdigest()[:16]
            rules_by_lesson[rule.get("pattern") or derived_id].append(rule)
        for lesson_id, rules in rules_by_lesson.items():
            uses[lesson_id].append((proposal, rules))

    for lesson_id in sorted(patterns.keys() | uses.keys()):
        pattern = patterns.get(lesson_id)
        signals = _load_signals(connection, pattern.signal_ids) if pattern else {}
        if lesson_id not in uses:
            yield _build_dropped_lesson(lesson_id, patterns[lesson_id].cause), list(signals.values())
            continue
        # Evidence from an agent that no proposal was for would have the old wording proposed to that agent.
        agents = {target["agent"] for proposal, _ in uses[lesson_id] for target in proposal["targets"]}
        signals = {key: signal for key, signal in signals.items() if signal["agent"] in agents}
        for proposal, rules in uses[lesson_id]:
            cited_ids = {key for rule in rules for key in rule.get("evidence", [])}
            signals |= _load_signals(connection, list(cited_ids)) | _convert_log_entries(proposal, cited_ids)
        yield _build_lesson(lesson_id, *uses[lesson_id][-1], list(signals.values())), list(signals.values())


def _load_signals(connection: sa.Connection, ids: list[str]) -> dict[str, Document]:
    """Of several copies of a signal, return the one from the latest conversation that is still on disk."""
    query = sa.text(
        "SELECT signals.id, signals.body FROM signals JOIN conversations ON conversations.id = signals.conversation_id "
        "WHERE signals.id IN :ids ORDER BY conversations.present, conversations.ended, conversations.id"
    ).bindparams(sa.bindparam("ids", expanding=True, type_=sa.Text()))
    return {row.id: json.loads(row.body) for row in connection.execute(query, {"ids": ids})}


def _convert_log_entries(proposal: Document, cited_ids: set[str]) -> dict[str, Document]:
    """Return a signal for each cited log entry, since only the proposal stores those."""
    target = proposal["targets"][0] if proposal["targets"] else {"agent": "", "workspace": ""}
    return {
        entry["id"]: {name: entry[name] for name in ("id", "session", "task", "path", "line", "time")}
        | {"kind": "correction", "text": entry["quote"], "harness": ""}
        | {"agent": target["agent"], "workspace": target["workspace"]}
        for entry in proposal["evidence"]
        if entry["id"] in cited_ids and entry["kind"] == _LOG_ENTRY and entry["quote"] != _ERASED_QUOTE
    }


def _build_lesson(lesson_id: str, proposal: Document, rules: list[Document], signals: list[Document]) -> Document:
    """`rules` are those of `proposal` that share `lesson_id`, such as the steps of one procedure."""
    texts = [rule["text"] for rule in rules]
    scope = f"For the {proposal['subject']}: " if proposal.get("subject") and rules[0].get("pattern") else ""
    lesson = {
        "id": lesson_id,
        "state": "open",
        "name": rules[0]["id"] if len(rules) == 1 else proposal["name"],
        "kind": "memory_rule",
        "text": scope + " ".join(texts),
        "topic": proposal["name"],
        "origin": "code",
        "instruction": next((signal["text"] for signal in signals if signal["kind"] == "instruction"), ""),
    }
    if proposal["kind"] == "edit_skill":
        lesson |= {"kind": "edit_skill", "skill": proposal.get("skill_name", "")}
    elif proposal["kind"] == "new_skill" and len(rules) > 1:
        lesson |= {"kind": "new_skill", "text": proposal["trigger"], "trigger": proposal["trigger"], "steps": texts}
    if len(rules) == 1:
        lesson |= {"question": rules[0].get("question", ""), "check": rules[0].get("check")}
    return lesson


def _build_dropped_lesson(lesson_id: str, cause: str) -> Document:
    return {
        "id": lesson_id,
        "state": "dropped",
        "name": "-".join(re.findall("[a-z0-9]+", cause.lower())[:5]) or "pattern",
        "kind": "memory_rule",
        "text": f"A recurring pattern with the cause {cause}",
        "origin": "code",
        "reason": "An earlier version of Darwin found this pattern, and no proposal used it.",
    }


def _build_evidence_row(lesson_id: str, signal: Document) -> Document:
    return {"lesson_id": lesson_id, "body": json.dumps(signal)} | {
        key: signal[key] for key in ("id", "session", "time")
    }
