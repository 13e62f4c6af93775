"""Writes the report as HTML, Markdown and Word, after a harvest and again after each decision."""

import logging
import math
from pathlib import Path

from darwin.changes.files import write_file
from darwin.changes.repository import pop_withdrawal_notices
from darwin.changes.status_lines import StatusLine, read_edited_status_lines, record_report_decisions
from darwin.errors import DarwinError
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.ledger.written_files import list_written_files, record_written_file
from darwin.reports.snapshot import HarvestSnapshot, load_snapshot, save_snapshot
from darwin.settings import Settings

log = logging.getLogger(__name__)


def get_html_report_path(settings: Settings) -> Path:
    return (settings.report_dir or settings.home) / f"{settings.report_path.stem}.html"


def write_reports(context: Context, snapshot: HarvestSnapshot, output_directory: Path | None = None) -> str:
    """Write a harvest's report and return the Markdown. Only the copy in DARWIN_HOME accepts decisions."""
    settings = context.settings
    with get_lock(settings, "report"):
        # Read the status lines first, or a decision in the old report would be overwritten.
        snapshot.notices += record_report_decisions(context) + pop_withdrawal_notices(context.ledger)
        snapshot.output_directory = (output_directory or get_html_report_path(settings).parent).resolve()
        save_snapshot(context.ledger, snapshot)
        return _write_files(context, snapshot, _list_copy_paths(settings, snapshot.output_directory), is_new=True)


def refresh_report(context: Context, create: bool = False) -> None:
    """Render the report again from the ledger, if there is one or `create` is set. A write error is only logged.

    Edited status lines are kept, and so is a copy outside DARWIN_HOME that the owner has edited or deleted.
    """
    settings, ledger = context.settings, context.ledger
    with get_lock(settings, "report"):
        if not (create or settings.report_path.exists()):
            return
        snapshot = load_snapshot(ledger)
        unmodified = {file.path for file in list_written_files(ledger, math.inf) if not file.is_modified}
        default_paths = _list_copy_paths(settings, get_html_report_path(settings).parent)
        copy_paths = [
            path
            for path in dict.fromkeys(default_paths + _list_copy_paths(settings, snapshot.output_directory))
            if (path in unmodified or path.parent == settings.home.resolve() if path.exists() else create)
            if path.exists() or path in default_paths
        ]
        try:
            _write_files(context, snapshot, copy_paths, is_new=False)
        except (DarwinError, OSError) as error:
            log.warning("The report was not updated: %s", error)


def _list_copy_paths(settings: Settings, directory: Path | None) -> list[Path]:
    """Return the report's files in `directory`, except the Markdown that accepts decisions."""
    directory = (directory or settings.home).resolve()
    suffixes = [".html", ".docx"] if directory == settings.home.resolve() else [".html", ".docx", ".md"]
    return [directory / settings.report_path.with_suffix(suffix).name for suffix in suffixes]


def _write_files(context: Context, snapshot: HarvestSnapshot, copy_paths: list[Path], is_new: bool) -> str:
    # These import most of the library, which a decision without a report must not wait for.
    from darwin.reports.content import load_report
    from darwin.reports.formats import render_html, render_markdown
    from darwin.reports.word_document import render_docx

    report = load_report(context, snapshot)
    edited_lines: dict[str, StatusLine] = {} if is_new else read_edited_status_lines(context.settings)
    markdown = render_markdown(report, edited_lines)
    write_file(context.settings.report_path, markdown.encode())
    unmarked = "".join(line for line in markdown.splitlines(keepends=True) if not line.startswith("<!-- darwin "))
    contents = {".html": render_html(report).encode(), ".docx": render_docx(unmarked), ".md": unmarked.encode()}
    for path in copy_paths:
        try:
            write_file(path, contents[path.suffix], None if path.exists() else 0o600)  # It quotes transcripts.
        except OSError as error:
            message = f"{path} cannot be written: {error.strerror}. See {context.settings.report_path}."
            raise DarwinError(message) from None
        record_written_file(context.ledger, path, "report")
    return markdown
