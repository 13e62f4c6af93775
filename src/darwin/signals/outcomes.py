"""Finds the recorded calls that worked, which show whether a failure is constant and whether it has been fixed."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from darwin.signals.records import Signal, Step

if TYPE_CHECKING:
    import pandas as pd


# A command with one of these can exit with 0 although a program in it failed.
_HIDES_EXIT_CODE = re.compile(r"[|;\n]")


def get_fix_pair(signal: Signal) -> tuple[Step, Step] | None:
    """Return the failed call of a `tool_failure` and the call that then worked, if there was one."""
    case = signal.case
    if signal.kind == "tool_failure" and case and case.output.calls and case.rewrite and case.rewrite.calls:
        return case.output.calls[0], case.rewrite.calls[0]
    return None


def list_working_calls(signals: Iterable[Signal]) -> Iterator[tuple[float, Step]]:
    """Yield the time and the call for each call in `signals` that is known to have worked."""
    for signal in signals:
        if signal.kind == "success" and signal.case and signal.cause:
            calls = signal.case.output.calls
        else:
            calls = [pair[1]] if (pair := get_fix_pair(signal)) else []
        yield from ((signal.time, call) for call in calls if not _HIDES_EXIT_CODE.search(call.text))


def select_successes(events: pd.DataFrame, agents: Collection[str], name: str) -> pd.DataFrame:
    """Return the successful results of `agents` for the tool or the program `name`, with any subcommand."""
    results = events[events["outcome"].eq("ok") & events["agent"].isin(agents)].drop_duplicates("id")
    return results[results["tool"].eq(name) | (results["action"].astype(str) + " ").str.startswith(f"{name} ")]
