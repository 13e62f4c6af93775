"""The tables. Everything read from a transcript references its row in `conversations`, or its session."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, MetaData, Table, Text, false

metadata = MetaData()


def _build_column(name: str, column_type: Any, **options: Any) -> Column[Any]:
    return Column(name, column_type, nullable=False, **options)


def _build_foreign_key(table: str, name: str, **options: Any) -> Column[Any]:
    return Column(name, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_column("path", Text, unique=True),
    _build_column("fingerprint", Text),
    _build_column("skipped", JSON),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_foreign_key("sources", "source_id", index=True),
    _build_column("session", Text),
    _build_column("harness", Text),
    _build_column("agent", Text),
    _build_column("workspace", Text),
    _build_column("first_event", Text),
    _build_column("last_event", Text),
    _build_column("ended", Float),
    _build_column("digest", Text),
    # False once the harness has deleted or rewritten it. Its signals still count.
    _build_column("present", Boolean),
    # The detectors and rules that its signals were computed with, and the ids of the rules that applied to it.
    _build_column("studied", Text),
    _build_column("exercised", Text),
    # One working directory per line, for `exclude`.
    _build_column("directories", Text, server_default=""),
)

events = Table(
    "events",
    metadata,
    _build_foreign_key("conversations", "conversation_id", primary_key=True),
    Column("position", Integer, primary_key=True),
    _build_column("id", Text),
    _build_column("kind", Text),
    _build_column("speaker", Text),
    _build_column("line", Integer),
    _build_column("time", Float),
    _build_column("tool", Text),
    _build_column("action", Text),
    _build_column("outcome", Text),
    _build_column("skill", Text),
    sqlite_with_rowid=False,
)

signals = Table(
    "signals",
    metadata,
    _build_foreign_key("conversations", "conversation_id", index=True),
    _build_column("id", Text, index=True),
    _build_column("kind", Text),
    _build_column("time", Float),
    _build_column("body", Text),
)

# The cache of model replies and other small values. It is keyed by session, because a conversation's row is replaced
# when the transcript grows.
answers = Table(
    "answers",
    metadata,
    Column("key", Text, primary_key=True),
    _build_column("session", Text, index=True),
    _build_column("body", Text),
    _build_column("time", Float, server_default="0"),
)

rulebooks = Table(
    "rulebooks",
    metadata,
    Column("path", Text, primary_key=True),
    _build_column("version", Text),
    _build_column("rules", Text),
)

lessons = Table(
    "lessons",
    metadata,
    Column("id", Text, primary_key=True),
    _build_column("state", Text),
    _build_column("body", Text),
)

# Each `body` is a signal. It is keyed by session, because a conversation's row is replaced when the transcript grows.
lesson_evidence = Table(
    "lesson_evidence",
    metadata,
    _build_foreign_key("lessons", "lesson_id", primary_key=True),
    Column("id", Text, primary_key=True),
    _build_column("session", Text),
    _build_column("time", Float),
    _build_column("body", Text),
)

# The content hashes of the digest segments that a model has read.
extracted_segments = Table(
    "extracted_segments",
    metadata,
    Column("key", Text, primary_key=True),
    _build_column("session", Text),
)

harvests = Table(
    "harvests",
    metadata,
    Column("id", Text, primary_key=True),
    _build_column("time", Float),
)

proposals = Table(
    "proposals",
    metadata,
    Column("id", Text, primary_key=True),
    _build_column("name", Text, unique=True),
    _build_column("digest", Text),
    _build_column("status", Text),
    _build_column("detail", Text),
    Column("into", Text),
    _build_column("body", Text),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_foreign_key("proposals", "proposal_id"),
    _build_column("digest", Text),
    _build_column("decision", Text),
    _build_column("route", Text),
    _build_column("note", Text),
    _build_column("time", Float),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_foreign_key("proposals", "proposal_id"),
    _build_column("time", Float),
    _build_column("body", Text),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_column("name", Text, index=True),
    _build_column("purpose", Text),
    _build_column("state", Text),
    Column("undoes", ForeignKey("changes.id")),
    _build_column("time", Float),
    _build_column("proposal_id", Text, server_default=""),
    _build_column("reason", Text, server_default=""),
    _build_column("verdict", Text, server_default=""),
)

edits = Table(
    "edits",
    metadata,
    _build_foreign_key("changes", "change_id", primary_key=True),
    Column("position", Integer, primary_key=True),
    _build_column("path", Text),
    Column("before", LargeBinary),
    Column("after", LargeBinary),
    Column("mode", Integer),
)

model_calls = Table(
    "model_calls",
    metadata,
    Column("id", Integer, primary_key=True),
    _build_column("job", Text, index=True),
    _build_column("model", Text),
    _build_column("tokens", Integer),
    _build_column("dollars", Float),
    _build_column("time", Float),
    _build_column("failed", Boolean, server_default=false()),
    # The part of `tokens` that the model wrote.
    _build_column("output_tokens", Integer, server_default="0"),
    # While the call is in flight, the time by which it will have settled. Zero afterwards.
    _build_column("deadline", Float, server_default="0"),
)

owners_cases = Table(
    "owners_cases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("request", Text, primary_key=True),
    _build_column("time", Float),
)

# The owner's marks on a skill, such as `pinned`, by the path of its SKILL.md.
marks = Table(
    "marks",
    metadata,
    Column("path", Text, primary_key=True),
    Column("mark", Text, primary_key=True),
)

optimizations = Table(
    "optimizations",
    metadata,
    Column("id", Text, primary_key=True),
    _build_column("path", Text, index=True),
    _build_column("time", Float),
    _build_column("body", Text),
)

watches = Table(
    "watches",
    metadata,
    _build_foreign_key("changes", "change_id", primary_key=True),
    _build_column("body", Text),
)

# The monitor's result for one conversation and one change. It is kept after the transcript is deleted.
observations = Table(
    "observations",
    metadata,
    _build_foreign_key("changes", "change_id", primary_key=True),
    Column("session", Text, primary_key=True),
    Column("first_event", Text, primary_key=True),
    _build_column("digest", Text),
    _build_column("uses", JSON),
)

drafts = Table(
    "drafts",
    metadata,
    Column("name", Text, primary_key=True),
    _build_column("body", Text),
)

vectors = Table(
    "vectors",
    metadata,
    Column("key", Text, primary_key=True),
    _build_column("vector", LargeBinary),
)

# Hashes of the conversations that are never to be read again.
forgotten = Table(
    "forgotten",
    metadata,
    Column("key", Text, primary_key=True),
    _build_column("time", Float),
)

# Files outside DARWIN_HOME that quote conversations. `kind` is `report` or `export`, and `time` is the file's mtime.
written_files = Table(
    "written_files",
    metadata,
    Column("path", Text, primary_key=True),
    _build_column("kind", Text),
    _build_column("time", Float),
)
