"""Finds the problems of a skill library."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Literal

from darwin.changes.validation import list_served_requests
from darwin.ledger.context import Context
from darwin.maintenance.curator.catalog import CatalogEntry
from darwin.maintenance.curator.contradictions import Contradiction
from darwin.settings import Settings
from darwin.skills.library import Skill
from darwin.skills.locations import get_skill_location, has_common_agent
from darwin.skills.overlap import Overlap
from darwin.skills.search import search_skills
from darwin.utils.records import Record
from darwin.utils.text import format_count, format_line
from darwin.utils.words import summarize_request

_MIN_UNUSED_CONVERSATIONS = 5
_OVERLAP_MESSAGES = {
    "duplicate": "They cover the same task.",
    "overlap": "Their tasks overlap.",
    "confusion": "Their descriptions are similar and their contents are not, so an agent may load the wrong one.",
}

type FindingKind = Literal[
    "broken", "duplicate", "overlap", "confusion", "contradiction", "unused", "shadowed", "manifest"
]


class LibraryFinding(Record, frozen=True):
    kind: FindingKind
    skills: list[str]
    paths: list[Path]
    message: str
    quotes: list[str] = []
    """One per skill, shown side by side."""
    action: str = ""
    """What was proposed, or why nothing was."""


def _build_finding(
    kind: FindingKind, skills: Sequence[Skill], message: str, quotes: Iterable[str] = ()
) -> LibraryFinding:
    names, paths = [skill.name for skill in skills], [skill.path for skill in skills]
    return LibraryFinding(kind=kind, skills=names, paths=paths, message=message, quotes=list(quotes))


def find_skill_problems(settings: Settings, catalog: Sequence[CatalogEntry]) -> Iterator[LibraryFinding]:
    """Yield a finding for each broken, shadowed or unused skill."""
    for entry in catalog:
        if errors := entry.skill.errors:
            yield _build_finding("broken", [entry.skill], f"{errors[0][0].upper()}{errors[0][1:]}.")
        elif entry.shadowed_by:
            yield _build_finding(
                "shadowed", [entry.skill], f"An agent that has {entry.shadowed_by} loads that instead."
            )
        elif entry.conversations:
            # Count only the period that transcripts cover, since the last use or else since the skill was written.
            since = max(entry.last_use or entry.skill.path.stat().st_mtime, entry.conversations[-1].ended - 1)
            session_count = len({stored.session for stored in entry.conversations if stored.ended > since})
            days = timedelta(seconds=time.time() - since).days
            if days >= settings.unused_days and session_count >= _MIN_UNUSED_CONVERSATIONS:
                message = f"No agent has loaded it in {days} days and {session_count:,} conversations."
                yield _build_finding("unused", [entry.skill], message)


def report_overlaps(overlaps: Sequence[Overlap]) -> Iterator[LibraryFinding]:
    format_description = cache(format_line)
    for kind, first, second, _ in overlaps:
        quotes = format_description(first.description), format_description(second.description)
        yield _build_finding(kind, [first, second], _OVERLAP_MESSAGES[kind], quotes)


def report_contradictions(contradictions: Sequence[Contradiction]) -> Iterator[LibraryFinding]:
    for first, second, rules in contradictions:
        yield _build_finding("contradiction", [first, second], "An agent cannot follow both.", rules)


def find_misrouted_requests(context: Context, skills: Sequence[Skill]) -> Iterator[LibraryFinding]:
    """Yield each pair in which 2 or more requests that the first skill served match the second better."""
    misrouted: dict[tuple[Path, Path], list[str]] = defaultdict(list)
    for request, skill in dict(list_served_requests(context, skills, with_descriptions=False)).items():
        candidates = [candidate for candidate in skills if has_common_agent(candidate, skill)]
        best, score = search_skills(summarize_request(request), candidates, listed_only=True)[0]
        if best.name != skill.name and score > 0:
            misrouted[skill.path, best.path].append(summarize_request(request))
    skills_by_path = {skill.path: skill for skill in skills}
    for paths, requests in misrouted.items():
        if len(requests) > 1:
            pair = [skills_by_path[path] for path in paths]
            message = f'{len(requests):,} requests for the first match the second better, such as "{requests[0]}".'
            yield _build_finding("confusion", pair, message, (format_line(skill.description) for skill in pair))


def build_manifests(skills: Sequence[Skill]) -> dict[str, list[Skill]]:
    """Return the skills that are listed in every request of an agent, by its workspace or harness."""
    manifests: dict[str, list[Skill]] = {}
    for (harness, workspace), example in {get_skill_location(skill)[:2]: skill for skill in skills}.items():
        listed = {
            skill.name: skill
            for skill in skills
            if has_common_agent(skill, example) and get_skill_location(skill).workspace in (None, workspace)
            if skill.frontmatter.get("disable-model-invocation") is not True
        }
        name = str(workspace or (harness.name if harness else "the library"))
        manifests[name] = max(list(listed.values()), manifests.get(name, []), key=len)
    return manifests


def find_oversized_manifests(settings: Settings, skills: Sequence[Skill]) -> Iterator[LibraryFinding]:
    for name, listed in build_manifests(skills).items():
        if (tokens := sum(skill.listing_tokens for skill in listed)) > settings.manifest_tokens:
            message = (
                f"The {format_count(len(listed), 'skill')} of {name} cost about {tokens:,} tokens in every request, "
                f"which exceeds manifest_tokens={settings.manifest_tokens}. These are the largest."
            )
            yield _build_finding("manifest", sorted(listed, key=lambda skill: -skill.listing_tokens)[:3], message)
