"""Validates each source with Great Expectations before analysis, to detect a transcript format that has changed."""

import json
import time
from importlib.resources import files
from pathlib import Path

import pandas as pd

from darwin.errors import InputError
from darwin.transcripts.events import FAILURE_OUTCOMES
from darwin.utils.files import read_text
from darwin.utils.text import format_line

_MIN_TIME = pd.Timestamp("2022-01-01").timestamp()
_MAX_CLOCK_SKEW = 2 * 86400
# In a shorter transcript, a missing turn or result is as likely to be an interruption as a format change.
_MIN_SAMPLE_SIZE = 3


def _compute_source_statistics(events: pd.DataFrame) -> pd.DataFrame:
    """Return one row per source, with the columns that the suites test."""
    flags = pd.DataFrame(
        {
            "path": events["path"],
            "events": 1,
            "turns": events["speaker"].isin(["owner", "sender", "harness"]),
            "agent_events": events["speaker"].eq("agent"),
            "calls": events["kind"].eq("call"),
            "results": events["kind"].eq("result"),
            "failures": events["kind"].eq("result") & events["outcome"].isin(FAILURE_OUTCOMES),
            "impossible_times": ~events["time"].between(_MIN_TIME, time.time() + _MAX_CLOCK_SKEW),
        }
    )
    sums = flags.groupby("path").sum()
    return (
        sums.join(events.groupby("path")[["harness", "agent", "workspace"]].first())
        .assign(
            share_of_calls_answered=(sums["results"] / sums["calls"]).where(sums["calls"] >= _MIN_SAMPLE_SIZE),
            share_of_times_impossible=sums["impossible_times"] / sums["events"],
            turns=sums["turns"].where(sums["agent_events"] >= _MIN_SAMPLE_SIZE - 1),
            agent_events=sums["agent_events"].where(sums["turns"] >= 2 * _MIN_SAMPLE_SIZE),
        )
        .reset_index()
    )


def _list_suite_files(home: Path) -> list[Path]:
    """Return the built-in suites and those in `home`, which override built-in suites of the same name."""
    directories = Path(str(files("darwin.data"))), home
    paths = (path for directory in directories for path in sorted(directory.glob("expectations/*.json")))
    return list({path.name: path for path in paths}.values())


def find_invalid_sources(events: pd.DataFrame, home: Path) -> dict[str, str]:
    """Return the reasons by path, for each source that fails an expectation."""
    if events.empty:
        return {}
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.exceptions.exceptions import GreatExpectationsError
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("ledger").add_dataframe_asset("sources")
    sources = _compute_source_statistics(events)
    batch = asset.add_batch_definition_whole_dataframe("window").get_batch({"dataframe": sources})

    reasons: dict[str, list[str]] = {}
    for file in _list_suite_files(home):
        try:
            # Built individually, because a suite silently omits an unknown expectation.
            configs = [ExpectationConfiguration(**fields) for fields in json.loads(read_text(file))["expectations"]]
            suite = gx.ExpectationSuite(file.stem, [config.to_domain_obj() for config in configs])
        except (ValueError, KeyError, TypeError, GreatExpectationsError) as error:
            raise InputError(f"{file} is not a suite of expectations: {format_line(repr(error))}") from None
        for result in batch.validate(suite, result_format="COMPLETE").results:
            expectation = result.expectation_config
            assert expectation
            if not result.success and "unexpected_index_list" not in result.result:
                columns = ", ".join(sources.columns)
                raise InputError(
                    f"{expectation.type} in {file} must test each row, by one of these columns: {columns}."
                )
            for row in [] if result.success else result.result["unexpected_index_list"]:
                reason = expectation.description or f"it fails {expectation.type} in {file.name}"
                reasons.setdefault(str(sources.at[row, "path"]), []).append(reason)
    return {path: "; ".join(messages) for path, messages in reasons.items()}
