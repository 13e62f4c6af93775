"""The steps of the harvest flow without Prefect. `benchmarks.commands` runs it to measure Prefect's overhead."""

import gc
import sys


def main():
    gc.set_threshold(100_000)  # As the `darwin` command does, before its imports.
    from darwin.harvest.collection import collect_sources
    from darwin.ledger.context import load_context

    context = load_context()
    collection = collect_sources(context, sys.argv[1:])

    from darwin.harvest.pipeline import analyze_collection
    from darwin.harvest.proposer import propose_lessons
    from darwin.harvest.validation import find_invalid_sources
    from darwin.maintenance.monitor.updates import update_watches
    from darwin.reports.harvest import build_snapshot
    from darwin.reports.writer import write_reports
    from darwin.signals.repository import load_event_frame

    invalid_sources = find_invalid_sources(load_event_frame(context.ledger, collection.scope), context.settings.home)
    analysis = analyze_collection(context, collection.exclude_sources(invalid_sources), "harvest")
    result = propose_lessons(context, analysis, "harvest")
    update_watches(context)
    write_reports(context, build_snapshot(context, collection, invalid_sources, result))
    gc.freeze()


if __name__ == "__main__":
    main()
