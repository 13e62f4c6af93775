"""Stores the parsed rules of each file, and the violations that the model found, in the ledger."""

import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlalchemy import select

from darwin.ledger import Ledger, upsert_rows
from darwin.ledger.cache import CacheEntry, list_cache_keys, read_cache
from darwin.ledger.schema import edits, rulebooks
from darwin.signals.records import Signal

_VIOLATION_PREFIX = "violation "


def load_rulebook(ledger: Ledger, path: Path) -> tuple[str | None, list[dict[str, Any]]]:
    """Return the stored version and rules of `path`. The version is None if it was never stored."""
    with ledger.connect() as connection:
        row = connection.execute(select(rulebooks).filter_by(path=str(path))).first()
    return (row.version, json.loads(row.rules)) if row else (None, [])


def save_rulebook(ledger: Ledger, path: Path, version: str, rules: list[dict[str, Any]]) -> None:
    upsert_rows(ledger, rulebooks, [{"path": str(path), "version": version, "rules": json.dumps(rules)}])


def build_violation_entry(violation: Signal) -> CacheEntry:
    return CacheEntry(_VIOLATION_PREFIX + violation.id, violation.session, violation.model_dump_json())


def load_model_violations(ledger: Ledger, sessions: Collection[str]) -> dict[tuple[str, str], list[Signal]]:
    """Return the violations that the model found in `sessions`, by session and workspace."""
    keys = [_VIOLATION_PREFIX + key for key in list_cache_keys(ledger, sessions, _VIOLATION_PREFIX)]
    violations = defaultdict(list)
    for signal in map(Signal.model_validate_json, read_cache(ledger, keys).values()):
        violations[signal.session, signal.workspace].append(signal)
    return violations


def was_edited_by_darwin(ledger: Ledger, path: Path) -> bool:
    with ledger.connect() as connection:
        return connection.scalar(select(edits.c.path).filter_by(path=str(path)).limit(1)) is not None
