"""Decides what must not be stored: excluded projects, forgotten conversations and expired excerpts."""

import time
from collections.abc import Iterable, Sequence

from darwin.harvest.exclusions import Exclusions
from darwin.ledger.context import Context
from darwin.settings import Settings
from darwin.signals.repository.ingestion import load_forgotten_keys, store_exclusion_keys
from darwin.transcripts.rows import ParsedSource
from darwin.utils.hashing import hash_session_id


def get_retention_cutoff(settings: Settings) -> float:
    """Return the time before which `keep_days` expires excerpts, or 0."""
    return time.time() - settings.keep_days * 86400 if settings.keep_days else 0


def _build_session_key(pattern: str, session_hash: str) -> str:
    """The key includes `pattern`, so it has no effect once that is removed from `exclude`."""
    return hash_session_id(f"exclude {pattern} {session_hash}")


class RetentionPolicy:
    def __init__(self, context: Context) -> None:
        self.cutoff = get_retention_cutoff(context.settings)
        self.exclusions = Exclusions(context.settings.exclude)
        self._exclusions_by_pattern = {pattern: Exclusions([pattern]) for pattern in context.settings.exclude}
        self._ledger = context.ledger
        self.forgotten = load_forgotten_keys(self._ledger)

    def is_location_excluded(self, *locations: str) -> bool:
        """Return whether any of `locations`, each a path or an agent's name, is excluded."""
        return self.exclusions.matches(*locations)

    def exclude_session(self, session_hash: str, directories: Sequence[str]) -> None:
        """If one of `directories` is excluded, exclude every transcript of the session.

        A parent receives the results of its subagents, whose transcripts have the parent's session.
        """
        patterns = (
            pattern for pattern, exclusions in self._exclusions_by_pattern.items() if exclusions.matches(*directories)
        )
        keys = {_build_session_key(pattern, session_hash) for pattern in patterns} - self.forgotten
        store_exclusion_keys(self._ledger, keys)
        self.forgotten |= keys

    def is_session_excluded(self, session_hash: str) -> bool:
        return any(
            _build_session_key(pattern, session_hash) in self.forgotten for pattern in self._exclusions_by_pattern
        )

    def is_conversation_hidden(
        self, path: str, session: str, first_event: str, agent: str, workspace: str, directories: Iterable[str]
    ) -> bool:
        # A fork or a resumed copy has another session, and the same first event.
        if self.forgotten and not self.forgotten.isdisjoint(map(hash_session_id, (session, first_event))):
            return True
        is_excluded = self.is_location_excluded(path, agent, workspace, *directories)
        return is_excluded or self.is_session_excluded(hash_session_id(session))

    def filter_source(self, source: ParsedSource) -> None:
        """Move the hidden conversations of `source` to `source.excluded`, and remove the expired signals."""
        conversations, source.conversations = source.conversations, []
        for parsed in conversations:
            if parsed.session and parsed.last_event:
                self.exclude_session(hash_session_id(parsed.session), parsed.directories)
        for parsed in conversations:
            is_hidden = self.is_conversation_hidden(
                source.path, parsed.session, parsed.first_event, parsed.agent, parsed.workspace, parsed.directories
            )
            parsed.signals = [row for row in parsed.signals if row[2] >= self.cutoff]
            (source.excluded if is_hidden else source.conversations).append(parsed)
