"""What the last harvest measured, stored so that the report can be rendered again without reading any transcript."""

from pathlib import Path
from typing import Self

from darwin.harvest.records import Finding
from darwin.ledger import Ledger
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.utils.records import Record

_CACHE_KEY = "harvest snapshot"


class Trends(Record):
    period: str = "week"
    starts: list[str] = []
    counts: dict[str, list[int]] = {}


class StoredFinding(Record):
    finding: Finding
    """Without its evidence."""
    tasks: dict[str, str]
    """The task of each signal in its evidence, by signal id."""

    @classmethod
    def from_finding(cls, finding: Finding) -> Self:
        tasks = {signal.id: signal.task for signal in finding.evidence}
        return cls(finding=finding.model_copy(update={"evidence": []}), tasks=tasks)


class UnexercisedRules(Record):
    """The rules of one loaded file that applied to no task."""

    path: Path
    count: int
    total: int
    example: str


class HarvestSnapshot(Record):
    """Lessons and evidence are referenced, not copied, so a new rendering has nothing that retention has erased."""

    time: float = 0
    """Zero if no snapshot is stored."""
    roots: list[Path] = []
    start: float = 0
    output_directory: Path | None = None
    notices: list[str] = []
    summary: str = ""
    findings: list[StoredFinding] = []
    violation_ids: list[str] = []
    skill_names: list[str] = []
    rule_count: int = 0
    checked_rule_count: int = 0
    unloaded_skills: dict[str, int] = {}
    """For each skill that was never loaded, the number of conversations with a request that it covers."""
    unexercised: list[UnexercisedRules] = []
    trends: Trends = Trends()
    unread_paths: list[str] = []
    skipped: list[str] = []
    """One line of Markdown for each input that was skipped or is invalid."""
    usage: str = ""


def save_snapshot(ledger: Ledger, snapshot: HarvestSnapshot) -> None:
    # An entry without a session expires with `keep_days`, and is erased by any `forget`.
    write_cache(ledger, [CacheEntry(_CACHE_KEY, "", snapshot.model_dump_json())])


def load_snapshot(ledger: Ledger) -> HarvestSnapshot:
    return HarvestSnapshot.model_validate_json(read_cache(ledger, [_CACHE_KEY]).get(_CACHE_KEY, "{}"))
