"""Reads new and changed transcripts and logs into the ledger."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from darwin.harnesses.discovery import discover_files, resolve_roots
from darwin.harvest.retention_policy import RetentionPolicy
from darwin.harvest.source_reader import compute_source_fingerprint, read_source_batches
from darwin.ledger.context import Context
from darwin.signals.repository import ScanCounts, Scope, count_events, list_skipped, load_fingerprints
from darwin.signals.repository.ingestion import detach_sessions, store_sources
from darwin.transcripts.rows import ParsedSource
from darwin.transcripts.source import SkippedInput
from darwin.transcripts.window import DEFAULT_WINDOW, parse_window_start
from darwin.utils.hashing import hash_session_id
from darwin.utils.identifiers import compute_short_id
from darwin.utils.plugins import list_external_plugins
from darwin.utils.text import format_count


@dataclass(frozen=True)
class Collection:
    """The result of a scan. The events and signals are in the ledger, under `scope`."""

    scope: Scope
    counts: ScanCounts
    skipped: tuple[SkippedInput, ...]
    skill_files: tuple[Path, ...]

    def exclude_sources(self, sources: Iterable[str]) -> Collection:
        return replace(self, scope=replace(self.scope, excluded_sources=tuple(sources)))

    @property
    def summary(self) -> str:
        counts = self.counts
        if not counts.sessions and not counts.older_sessions:
            return f"No transcripts were found in {', '.join(map(str, self.scope.roots))}."
        text = (
            f"Read {format_count(counts.sessions, 'conversation')}: {format_count(counts.human_turns, 'human turn')}, "
            f"{format_count(counts.tool_calls, 'tool call')}, {counts.tool_failures:,} failed."
        )
        if not counts.older_sessions:
            return text
        older = format_count(counts.older_sessions, "older conversation")
        return f"{text} {older} fell outside the window; use --since all to include everything."


def collect_sources(context: Context, paths: Sequence[str | Path] = (), since: str = DEFAULT_WINDOW) -> Collection:
    """Scan `paths`, or by default the `paths` setting. A file whose fingerprint is unchanged is not read again."""
    settings, ledger, policy = context.settings, context.ledger, RetentionPolicy(context)
    scope = Scope(resolve_roots(paths or settings.paths), parse_window_start(since))
    files, fingerprints = discover_files(scope.roots, settings.home), load_fingerprints(ledger, scope)
    # These change the rows that a file yields, so they are part of its fingerprint.
    options = [*settings.exclude, *filter(None, [settings.keep_days]), *list_external_plugins("harnesses")]
    suffix = f" {compute_short_id(*options)}" if options else ""
    changed_paths = [
        path
        for path in files.sources
        if not policy.is_location_excluded(str(path))
        if fingerprints.pop(str(path), None) != compute_source_fingerprint(path) + suffix
    ]
    for batch in read_source_batches(changed_paths, settings.home, scope.roots, policy.exclusions):
        for source in batch:
            source.fingerprint += suffix
            policy.filter_source(source)
        store_sources(ledger, batch)
    for missing_path in (path for path, fingerprint in fingerprints.items() if fingerprint):
        store_sources(ledger, [ParsedSource(missing_path, "", [], [])])  # Its stored rows remain.
    if policy.exclusions:  # A parent may have been stored before its excluded subagent was read.
        detach_sessions(ledger, lambda session: policy.is_session_excluded(hash_session_id(session)))
    skipped = (*files.skipped, *list_skipped(ledger, scope))
    skill_files = tuple(path for path in files.skill_files if not policy.is_location_excluded(str(path)))
    return Collection(scope, count_events(ledger, scope), skipped, skill_files)
