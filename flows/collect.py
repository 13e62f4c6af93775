"""collect: read"""

from darwin.flows.policy import define_flow
from darwin.tasks.harvest import read
from darwin.tasks.upkeep import put_in_order


@define_flow
def collect(paths: list[str] | None = None) -> None:
    """Read new transcripts for the weekly harvest. Harnesses delete gateway logs after 1 day, transcripts after 30."""
    put_in_order()
    read(paths or [], "all")
