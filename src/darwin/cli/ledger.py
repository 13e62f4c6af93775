"""The `scan`, `signals` and `export` commands."""

from pathlib import Path
from typing import Annotated

import typer

from darwin.cli.console import JsonFlag, Paths, Since, load_context_with_retention, print_json, print_notice, print_text
from darwin.transcripts.window import DEFAULT_WINDOW
from darwin.utils.text import format_count, format_line

app = typer.Typer()
_MAX_SKIPS_SHOWN = 20


@app.command("scan")
def scan_transcripts(paths: Paths = None, since: Since = DEFAULT_WINDOW, as_json: JsonFlag = False) -> None:
    """Read transcripts into the ledger, and print counts."""
    import msgspec

    from darwin.harvest.collection import collect_sources

    collection = collect_sources(load_context_with_retention(), paths or [], since)
    if as_json:
        print_json(collection.counts._asdict() | {"skipped": msgspec.to_builtins(collection.skipped)})
        return
    print_text(collection.summary)
    for skipped in collection.skipped[:_MAX_SKIPS_SHOWN]:
        print_text(f"Skipped {skipped}")
    if len(collection.skipped) > _MAX_SKIPS_SHOWN:
        print_text(f"And {len(collection.skipped) - _MAX_SKIPS_SHOWN:,} more, which --json lists.")


@app.command("signals")
def print_signals(paths: Paths = None, since: Since = DEFAULT_WINDOW, as_json: JsonFlag = False) -> None:
    """List corrections, instructions, failures and violations."""
    from darwin.harvest.collection import collect_sources
    from darwin.harvest.detection import detect_collection_signals
    from darwin.signals.repository import load_signals

    context = load_context_with_retention()
    collection = collect_sources(context, paths or [], since)
    for notice in detect_collection_signals(context, collection):
        print_notice(notice)
    signals = load_signals(context.ledger, collection.scope)
    # A message between agents is shown only as evidence in a proposal.
    signals = [signal for signal in signals if signal.is_from_log or not signal.is_supporting_only]
    if as_json:
        fields = {"id", "kind", "agent", "session", "path", "line", "text", "skill", "cause", "rule"}
        print_json([signal.model_dump(include=fields) for signal in signals])
        return
    for signal in signals:
        print_text(f"{signal.kind:<13}{signal.agent}  {Path(signal.path).name}:{signal.line}")
        print_text(f"{'':<13}{format_line(signal.text, 100)}")
    print_text(f"{format_count(len(signals), 'signal')}. {collection.summary}")


@app.command("export")
def export_tables(
    tables: Annotated[
        list[str] | None,
        typer.Argument(metavar="TABLE", help="Default: events signals proposals trials decisions."),
    ] = None,
    file_format: Annotated[str, typer.Option("--format", help="jsonl, csv or parquet.")] = "jsonl",
    output_directory: Annotated[Path, typer.Option("--to", "--out", metavar="DIR", help="Output directory.")] = Path(
        "darwin-export"
    ),
    as_json: JsonFlag = False,
) -> None:
    """Export the ledger's tables for analysis."""
    from darwin.export import write_tables

    exported_tables = write_tables(load_context_with_retention(), tables or [], file_format, output_directory)
    if as_json:
        print_json([table._asdict() for table in exported_tables])
        return
    for table in exported_tables:
        print_text(f"{table.path}: {format_count(table.rows, 'row')}")
