"""Stores the owner's marks and manual cases for skills, and queries where agents have worked."""

import time
from pathlib import Path
from typing import Literal

from sqlalchemy import delete, select, union

from darwin.ledger import begin_transaction, upsert_rows
from darwin.ledger.context import Context
from darwin.ledger.schema import conversations, edits, marks, owners_cases, rulebooks
from darwin.utils.redaction import redact

Mark = Literal["adopted", "pinned"]


def list_marked_paths(context: Context, mark: Mark) -> set[Path]:
    with context.ledger.connect() as connection:
        return set(map(Path, connection.scalars(select(marks.c.path).filter_by(mark=mark))))


def set_mark(context: Context, files: list[Path], mark: Mark, is_set: bool = True) -> None:
    paths = list(map(str, files))
    if is_set:
        upsert_rows(context.ledger, marks, [{"path": path, "mark": mark} for path in paths])
    else:
        with begin_transaction(context.ledger) as connection:
            connection.execute(delete(marks).where(marks.c.mark == mark, marks.c.path.in_(paths)))


def list_manual_requests(context: Context, name: str) -> list[str]:
    with context.ledger.connect() as connection:
        return list(connection.scalars(select(owners_cases.c.request).filter_by(name=name).order_by("time", "request")))


def list_all_manual_requests(context: Context) -> list[tuple[str, str]]:
    """Return the skill name and request of each case that `darwin cases add` stored."""
    with context.ledger.connect() as connection:
        return [(row.name, row.request) for row in connection.execute(select(owners_cases).order_by("time"))]


def add_manual_requests(context: Context, name: str, requests: list[str]) -> None:
    rows = [{"name": name, "request": redact(request.strip()), "time": time.time()} for request in requests]
    upsert_rows(context.ledger, owners_cases, rows, replace=False)


def remove_manual_request(context: Context, name: str, request: str) -> None:
    with begin_transaction(context.ledger) as connection:
        connection.execute(delete(owners_cases).filter_by(name=name, request=request))


def list_recorded_workspaces(context: Context) -> list[tuple[str, str]]:
    """Return each distinct harness and workspace of the stored conversations."""
    query = select(conversations.c.harness, conversations.c.workspace).distinct()
    with context.ledger.connect() as connection:
        return [(row.harness, row.workspace) for row in connection.execute(query)]


def list_recorded_paths(context: Context) -> list[Path]:
    """Return each file that Darwin has parsed for rules, changed or marked."""
    query = union(*(select(table.c.path) for table in (rulebooks, edits, marks)))
    with context.ledger.connect() as connection:
        return list(map(Path, connection.scalars(query)))


def list_workspace_agents(context: Context, workspace: Path) -> list[tuple[str, str]]:
    """Return the harness and name of each agent that has worked in `workspace`, the most recent first."""
    query = select(conversations.c.harness, conversations.c.agent).filter_by(workspace=str(workspace))
    with context.ledger.connect() as connection:
        rows = connection.execute(query.where(conversations.c.harness != "").order_by(conversations.c.ended.desc()))
        return list(dict.fromkeys((row.harness, row.agent) for row in rows))
