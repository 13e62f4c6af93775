"""The ledger's events, signals, proposals, trials and decisions, as pandas frames and as files."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import jsonlines
import pandas as pd

from darwin.changes.repository import list_decisions, list_proposals, list_verdicts
from darwin.errors import DarwinError, InputError
from darwin.evaluation.trial import ArmName
from darwin.ledger import Ledger, open_ledger
from darwin.ledger.context import Context
from darwin.ledger.written_files import record_written_file
from darwin.settings import Settings, load_settings
from darwin.signals.repository import FULL_SCOPE, load_event_frame, load_signals
from darwin.utils.plugins import require_extra


def _load_events(ledger: Ledger) -> pd.DataFrame:
    return load_event_frame(ledger, FULL_SCOPE).drop_duplicates("id").drop(columns=["conversation_id", "position"])


def _load_signals(ledger: Ledger) -> pd.DataFrame:
    columns = "id kind harness agent workspace session task path line time text cause skill".split()
    rows = [signal.model_dump(include=set(columns)) for signal in load_signals(ledger, FULL_SCOPE)]
    return pd.DataFrame(rows, columns=columns)


def _load_proposals(ledger: Ledger) -> pd.DataFrame:
    columns = "id name kind agent status detail trigger value cost_per_week harvest".split()
    rows = [
        [
            *(getattr(proposal, name) for name in columns),
            "\n".join(rule.text for rule in proposal.rules),
            " ".join(evidence.id for evidence in proposal.evidence),
        ]
        for proposal in list_proposals(ledger)
    ]
    return pd.DataFrame(rows, columns=[*columns, "rules", "evidence"])


def _load_trials(ledger: Ledger) -> pd.DataFrame:
    """Return one row per run."""
    rows = [
        (verdict_id, name, time, verdict.outcome, pair.slot.case + 1, arm, pair.score(arm))
        for verdict_id, name, time, verdict in list_verdicts(ledger)
        if (trial := verdict.trial)
        for pair in trial.pairs
        for arm in get_args(ArmName)
    ]
    return pd.DataFrame(rows, columns=["trial", "proposal", "time", "outcome", "case", "arm", "score"])


def _load_decisions(ledger: Ledger) -> pd.DataFrame:
    return pd.DataFrame(list_decisions(ledger), columns=["proposal", "decision", "route", "time", "note", "digest"])


_TABLES = {
    "events": _load_events,
    "signals": _load_signals,
    "proposals": _load_proposals,
    "trials": _load_trials,
    "decisions": _load_decisions,
}


def frames(*tables: str, settings: Settings | None = None) -> dict[str, pd.DataFrame]:
    """Return the named tables, or all of them. Times are in UTC, and text is already redacted."""
    if unknown := set(tables) - _TABLES.keys():
        raise InputError(f"There is no table {min(unknown)!r}; there are {', '.join(_TABLES)}.")
    ledger = open_ledger(settings or load_settings())
    frames_by_name = {name: _TABLES[name](ledger).reset_index(drop=True) for name in tables or _TABLES}
    for frame in frames_by_name.values():
        if "time" in frame:
            milliseconds = (frame["time"].astype(float) * 1000).round()
            frame["time"] = pd.to_datetime(milliseconds, unit="ms", utc=True, errors="coerce")
    return frames_by_name


def _write_jsonl(frame: pd.DataFrame, path: Path) -> None:
    with jsonlines.open(path, "w") as writer:
        for start in range(0, len(frame), 10_000):
            writer.write_all(json.loads(frame[start : start + 10_000].to_json(orient="records", date_format="iso")))


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Escape cells that a spreadsheet would run as formulas. The byte-order mark makes it decode UTF-8."""
    frame.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True).to_csv(path, index=False, encoding="utf-8-sig")


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
}


class ExportedTable(NamedTuple):
    table: str
    path: Path
    rows: int


def write_tables(context: Context, tables: Sequence[str], file_format: str, directory: Path) -> list[ExportedTable]:
    if (file_format := file_format.lower()) not in _WRITERS:
        raise InputError(f"There is no format {file_format!r}; there are {', '.join(_WRITERS)}.")
    if file_format == "parquet":
        require_extra("pyarrow", "parquet", "--format parquet")
    exported = []
    for name, frame in frames(*tables, settings=context.settings).items():
        path = Path(os.path.abspath(directory / f"{name}.{file_format}"))
        try:
            directory.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It contains text from conversations.
            _WRITERS[file_format](frame, path)
        except OSError as error:
            raise DarwinError(f"{path} cannot be written: {error.strerror}.") from None
        record_written_file(context.ledger, path, "export")
        exported.append(ExportedTable(name, path, len(frame)))
    return exported
