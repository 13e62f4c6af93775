"""Records working directories and written files, and redacts stored text again with the current rules."""

import json
import logging
import re
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from darwin.utils.redaction import redact, redact_secrets

revision = "0005"
down_revision = "0004"

# By table: its text columns, each holding JSON or plain text.
_TEXT_COLUMNS = {
    **dict.fromkeys(["signals", "answers", "lessons", "lesson_evidence", "verdicts", "optimizations"], "body"),
    **dict.fromkeys(["watches", "drafts"], "body"),
    "rulebooks": "rules",
    "changes": "verdict",
    "decisions": "note",
}
_IDENTITY_KEYS = {"id", "path", "session", "task", "workspace", "agent", "name", "skill", "skills", "skill_name"}
# These hold the text of the owner's own skills.
_OWNER_TEXT_KEYS = {"revision", "tidying"}
_APPROVED_KEYS = ("subject", "example", "trigger", "rules", "revision", "package", "tidying")

logger = logging.getLogger("darwin.ledger")


def upgrade() -> None:
    op.add_column("conversations", sa.Column("directories", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "written_files",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("time", sa.Float(), nullable=False),
    )
    connection = op.get_bind()
    changed_count = _redact_proposals(connection)
    changed_count += sum(_redact_column(connection, table, column) for table, column in _TEXT_COLUMNS.items())
    if changed_count:  # Reports and Prefect's records from before this time are then removed.
        connection.execute(sa.text("INSERT INTO forgotten VALUES ('redaction 0005', :time)"), {"time": time.time()})


def _redact_column(connection: sa.Connection, table_name: str, column_name: str) -> int:
    table = sa.Table(table_name, sa.MetaData(), autoload_with=connection)
    key_columns = list(table.primary_key) or [table.c.conversation_id, table.c.id]
    updates = []
    for *key, text in connection.execute(sa.select(*key_columns, table.c[column_name])):
        try:
            stored = json.loads(text) if text.startswith(("{", "[")) else text
        except ValueError:
            stored = text
        if (redacted := _redact_value(stored)) != stored:
            condition = sa.and_(*(column == value for column, value in zip(key_columns, key, strict=True)))
            updates.append(table.update().where(condition).values({column_name: _serialize(redacted)}))
    for statement in updates:
        connection.execute(statement)
    return len(updates)


def _redact_proposals(connection: sa.Connection) -> int:
    """A proposal that is not yet live is withdrawn if its own text changes. A harvest proposes its lesson again."""
    changed_count = 0
    for row in connection.execute(sa.text("SELECT id, name, status, body FROM proposals")).all():
        stored = json.loads(row.body)
        if (redacted := _redact_value(stored)) == stored:
            continue
        changed_count += 1
        is_text_changed = any(redacted.get(key) != stored.get(key) for key in _APPROVED_KEYS)
        if is_text_changed and row.status in ("pending", "approved"):
            logger.warning("Withdrew the proposal %s: it held a secret or personal data.", row.name)
            connection.execute(sa.text("DELETE FROM proposals WHERE id = :id"), {"id": row.id})
            continue
        if is_text_changed and row.status == "live":
            logger.warning("The live change %s may hold a secret or personal data. Check its file.", row.name)
        values = {"id": row.id, "body": _serialize(redacted)}
        connection.execute(sa.text("UPDATE proposals SET body = :body WHERE id = :id"), values)
    return changed_count


def _redact_value(value: Any, redact_text: Callable[[str], str] = redact) -> Any:
    if isinstance(value, str):
        is_identifier = re.fullmatch(r"[0-9a-f]{12,64}|/\S*/SKILL\.md", value)
        return value if is_identifier else redact_text(value)
    if isinstance(value, list):
        return [_redact_value(item, redact_text) for item in value]
    if not isinstance(value, dict):
        return value
    return value | {
        key: _redact_value(item, redact_secrets if key in _OWNER_TEXT_KEYS else redact_text)
        for key, item in value.items()
        if key not in _IDENTITY_KEYS
    }


def _serialize(value: Any) -> str:
    """Match pydantic's output, because some queries search the JSON as text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
