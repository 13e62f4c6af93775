"""The state of one optimization. It is saved after every step, so an interrupted optimization can resume."""

from pathlib import Path

from darwin.changes.results import ChangeResult
from darwin.evaluation.checklists import Checklist
from darwin.skills.edits import TextEdit
from darwin.utils.records import Record

TARGET_PASS_RATE = 0.95

Version = list[int]
"""The applied edits, as indexes into `OptimizationState.mutations`."""


class Mutation(TextEdit):
    assertion: str
    cases: list[str]
    """The ids of the cases whose failures it cites."""
    cause: str

    @property
    def normalized_text(self) -> str:
        """The text that identifies this edit, whatever its position in the skill."""
        return " ".join((self.new.lstrip("-* ") or f"Deleting: {self.old}").split())


class SearchRun(Record):
    case: str
    version: Version
    passed: dict[str, bool]
    """The result by assertion id. Undecided assertions are omitted."""
    key: str = ""
    """The cache key of the output. Empty for an output recorded in a transcript."""


class OptimizationResult(ChangeResult):
    """`outcome` is `proven`, `proposed`, `not confirmed`, `no change` or `skipped`."""

    proposal: str = ""
    stopped: str = ""
    rounds: int = 0
    runs: int = 0
    confirmation_runs: int = 0
    score: float | None = None
    """The pass rate of the version that is live afterwards."""
    diff: str = ""
    refused: list[str] = []
    checklist: Checklist | None = None
    """Set if the checklist was drafted or rewritten."""


class OptimizationState(Record):
    id: str
    file: Path
    base: str
    evidence: str
    """A hash of the cases, tags and lesson evidence at the start."""
    seen: list[str] = []
    held_out: list[str] = []
    checklist: Checklist | None = None
    is_checklist_new: bool = False
    was_missed: bool = False
    """Whether the skill was not being loaded when it should be."""
    description: str = ""
    is_prepared: bool = False

    mutations: list[Mutation] = []
    kept: Version = []
    untried: Version = []
    failed_before: list[str] = []
    """The normalized texts of edits that must not be tried again."""
    refused: list[str] = []
    runs: list[SearchRun] = []
    spent: int = 0
    """The number of runs started, including those that ended in an error."""
    rounds: list[Version] = []
    """The kept version after each round."""
    fruitless: int = 0
    """The number of consecutive diagnoses without a valid edit."""
    stopped: str = ""
    """Why the search stopped. Empty while it continues."""
    proposal_id: str = ""
    result: OptimizationResult | None = None

    def count_runs(self, version: Version) -> int:
        return sum(run.version == version for run in self.runs)
