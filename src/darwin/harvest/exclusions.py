"""Matches paths, agents and conversations against the `exclude` setting."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import translate

from darwin.transcripts.events import Conversation, Event
from darwin.utils.shell import split_shell_tokens, unquote_shell_word

_WORKTREE = re.compile(r"/(?:\.worktrees|\.claude/worktrees)/[^/]+")
# Unlike `split_shell_tokens`, these also match inside quotes and here-documents, as in `bash -c "cd hr"`.
_DIRECTORY_ARGUMENT = re.compile(r"""(?:\b(?:cd|pushd)(?: +-[-LP])?| -C) +(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))""")
_WORD = re.compile(r""""([^"]+)"|'([^']+)'|([^\s"'=;&|<>()]+)""")
_WORD_WITH_SLASH = re.compile(r"""[^\s"'=;&|<>()]*/[^\s"';&|<>()]*""")


class Exclusions:
    def __init__(self, excluded: Iterable[str] = ()) -> None:
        patterns = [translate(pattern) for location in excluded for pattern in _build_patterns(location)]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def matches(self, *locations: str) -> bool:
        """Return whether any of `locations`, each a path or an agent's name, is excluded."""
        if not self._pattern:
            return False
        paths = (f"/{_normalize_location(location)}/" for location in locations if location)
        return any(self._pattern.match(variant) for path in paths for variant in (path, _WORKTREE.sub("", path)))

    def find_accessed_path(self, conversation: Conversation) -> str:
        """Return the first excluded path that a call in `conversation` names, or an empty string."""
        return next(filter(self.matches, _list_accessed_paths(conversation)), "") if self else ""


def _list_accessed_paths(conversation: Conversation) -> Iterator[str]:
    """Yield each path as it was named and with its symlinks resolved."""
    directories = conversation.directories or [conversation.workspace]
    calls = (event for event in conversation.events if event.kind == "call")
    call_paths = (path for call in calls for path in _list_call_paths(call, directories))
    for path in dict.fromkeys([*directories, *call_paths]):
        yield path
        if os.path.isabs(path):
            with suppress(ValueError):  # A null byte.
                yield os.path.realpath(path)


def _list_call_paths(call: Event, directories: list[str]) -> list[str]:
    command = call.get_call_text() if call.access == "shell" else ""
    working_directories = _join_paths(directories, [call.get_argument("workdir", "cwd")]) or directories
    entered: list[str] = []
    for directory in map("".join, _DIRECTORY_ARGUMENT.findall(command)):
        entered += _join_paths([*working_directories, *entered[-1:]], [directory])
    bases = list(dict.fromkeys([*working_directories, *entered]))
    glob = call.get_argument("pattern") if "glob" in call.tool.lower() else call.get_argument("glob")
    words = list(map(unquote_shell_word, split_shell_tokens(command)))
    paths = [call.path, glob, *_WORD_WITH_SLASH.findall(command), *(word for word in words if "/" in word)]
    # A word without a slash is a path only if it exists, since `payroll` may be a search term.
    existing = filter(os.path.lexists, _join_paths(bases, [*words, *map("".join, _WORD.findall(command))]))
    return [*bases, *_join_paths(bases, paths), *existing]


def _join_paths(directories: list[str], paths: Iterable[str]) -> list[str]:
    local_paths = (path.replace("\0", "") for path in paths if path and "://" not in path)
    expanded = [os.path.expanduser(re.sub(r"^\$\{?HOME\}?", "~", path)) for path in local_paths]
    return [os.path.normpath(os.path.join(directory, path)) for path in expanded for directory in directories]


def _normalize_location(location: str) -> str:
    """Letter case and the kind of slash are ignored, because it is safer to exclude too much."""
    return location.replace("\\", "/").strip("/").lower()


def _build_patterns(excluded: str) -> set[str]:
    """A path covers everything below it. A bare name covers any directory or agent of that name."""
    path = os.path.expanduser(excluded.strip())
    spellings = (
        {_normalize_location(path), _normalize_location(os.path.realpath(path))}
        if os.path.isabs(path)
        else {_normalize_location(path)}
    )
    start = "/" if os.path.isabs(path) else "*[/:]"
    return {f"{start}{spelling.replace('[', '[[]')}/*" for spelling in spellings}
