"""The monitor's records: a change's measured effect, and the observations that it is computed from."""

import time
from typing import NamedTuple

from darwin.evaluation.statistics import WATCH_DAYS, Effect
from darwin.utils.records import Record

DAY = 86400
_MIN_CONVERSATIONS_TO_LOAD = 5


class Use(NamedTuple):
    """One conversation that is relevant to a change. A conversation that spans several days counts once per day."""

    task: str
    time: float
    failed: bool
    loaded: bool


class Observation(NamedTuple):
    """The uses of one change in one version of a conversation."""

    change_id: int
    session: str
    first_event: str
    digest: str
    uses: list[Use]


class FailureCount(Record):
    conversations: int = 0
    failed: int = 0

    @property
    def rate(self) -> float:
        return self.failed / max(self.conversations, 1)

    def __str__(self) -> str:
        return f"{self.failed} of {self.conversations}" + (f" ({self.rate:.0%})" if self.conversations else "")


class Watch(Record):
    change_id: int
    name: str
    proposal_id: str = ""
    """Empty for the owner's own edit."""
    time: float
    effect: Effect = "not enough data"
    failure: str = ""
    """What was counted. Empty if the change has no code check, failure cause or lesson."""
    is_counted_by_code: bool = True
    """Whether both sides were counted by the same code. Only such a count can cause a rollback."""
    before: FailureCount = FailureCount()
    after: FailureCount = FailureCount()
    relevant_count: int = 0
    """The relevant conversations after the change, including those in which the failure could not be counted."""
    loaded: int | None = None
    """How many of those loaded the skill. None for a file that is always loaded."""
    weeks: dict[int, FailureCount] = {}
    """Week 0 is the first after the change. The first and last week also count the uses beyond them."""
    action: str = ""
    """The response to a harmful change: a rollback, or why there was none."""
    is_closed: bool = False
    stands: bool = True
    """Whether the change has not been undone. It is computed on load, and not stored."""

    @property
    def never_loads(self) -> bool:
        return self.loaded == 0 and max(self.relevant_count, self.after.conversations) >= _MIN_CONVERSATIONS_TO_LOAD

    @property
    def is_collecting_data(self) -> bool:
        return self.stands and self.effect == "not enough data" and time.time() < self.time + WATCH_DAYS * DAY

    @property
    def summary(self) -> str:
        text = f"{self.effect}: {self.failure} in {self.before} conversations before, and {self.after} after."
        if not self.failure:
            text = f"{self.effect}: it has no code check, failed call or lesson to count."
        elif not self.is_counted_by_code:
            text += " Only conversations that a model has read are counted."
        if self.never_loads:
            text += " It was never loaded, so it is queued for a better description."
        elif self.loaded is not None and self.relevant_count:
            text += f" It was loaded in {self.loaded} of {self.relevant_count}."
        return f"{text} {self.action}".strip()

    @property
    def chart(self) -> str:
        """The summary with a text bar chart, for a terminal."""
        sides = {"before": self.before, "after": self.after} if self.failure else {}
        bars = (f"  {side:<7}{'#' * round(20 * count.rate):.<20} {count}" for side, count in sides.items())
        return "\n".join([f"  {self.summary}", *bars])
