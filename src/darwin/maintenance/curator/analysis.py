"""Analyzes a skill library, and stores a summary for the report."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from darwin.changes.inventory import list_known_skills
from darwin.changes.proposals import CleanupProposal
from darwin.changes.repository import list_proposals
from darwin.errors import ModelError
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.context import Context
from darwin.maintenance.curator import findings
from darwin.maintenance.curator.catalog import CatalogEntry, build_catalog
from darwin.maintenance.curator.contradictions import find_contradictions
from darwin.maintenance.curator.findings import LibraryFinding
from darwin.models import Model
from darwin.models.embedding_cache import use_embedding_cache
from darwin.skills.library import Skill
from darwin.skills.lint import lint_skill
from darwin.skills.locations import has_common_agent
from darwin.skills.overlap import find_overlaps
from darwin.utils.records import Record

_SUMMARY_CACHE_KEY = "library"
_MAX_SUMMARY_ROWS = 40


@dataclass(frozen=True)
class LibraryAnalysis:
    catalog: Sequence[CatalogEntry]
    findings: Sequence[LibraryFinding] = ()
    notices: Sequence[str] = ()

    @property
    def loadable_skills(self) -> list[Skill]:
        return [entry.skill for entry in self.catalog if not (entry.skill.errors or entry.shadowed_by)]


class SkillUsage(Record):
    name: str
    uses: int | None
    last_use: float | None
    tokens: int


class LibrarySummary(Record):
    """The part of the last analysis that the report shows."""

    time: float
    skills: int
    usage_unknown: int
    tokens: int
    usage: list[SkillUsage]
    counts: dict[str, int]
    findings: list[LibraryFinding]
    tokens_to_save: int = 0
    tokens_saved: int = 0


def lint_active_skills(context: Context, paths: Sequence[str | Path]) -> list[Skill]:
    return [lint_skill(skill) for skill in list_known_skills(context, paths) if not skill.is_archived]


def analyze_usage(context: Context, skills: Sequence[Skill], roots: Sequence[Path] = ()) -> LibraryAnalysis:
    """Return the catalog of `skills`, with the broken, shadowed and unused skills and the oversized manifests."""
    analysis = LibraryAnalysis(build_catalog(context, skills, roots))
    oversized = findings.find_oversized_manifests(context.settings, analysis.loadable_skills)
    return replace(analysis, findings=[*findings.find_skill_problems(context.settings, analysis.catalog), *oversized])


def analyze_overlap(context: Context, analysis: LibraryAnalysis, model: Model | None) -> LibraryAnalysis:
    """Return `analysis` with the overlapping, confusable and contradictory pairs added."""
    skills, notices = analysis.loadable_skills, list(analysis.notices)
    with use_embedding_cache(context):
        overlaps = list(findings.report_overlaps(find_overlaps(skills, has_common_agent)))
        misrouted = list(findings.find_misrouted_requests(context, skills))
    # A pair gets one finding: a duplicate takes precedence over misrouted requests, and those over other overlaps.
    duplicate_pairs = {frozenset(finding.paths) for finding in overlaps if finding.kind == "duplicate"}
    misrouted = [finding for finding in misrouted if frozenset(finding.paths) not in duplicate_pairs]
    if misrouted_pairs := {frozenset(finding.paths) for finding in misrouted}:
        overlaps = [finding for finding in overlaps if frozenset(finding.paths) not in misrouted_pairs]
    try:
        contradictions = find_contradictions(skills, has_common_agent, model)
    except ModelError as error:
        notices.append(f"{error} Contradictions were found by code alone.")
        contradictions = find_contradictions(skills, has_common_agent)
    all_findings = [*analysis.findings, *misrouted, *overlaps, *findings.report_contradictions(contradictions)]
    return LibraryAnalysis(analysis.catalog, all_findings, notices)


def save_library_summary(context: Context, analysis: LibraryAnalysis) -> None:
    by_kind: dict[str, list[LibraryFinding]] = defaultdict(list)
    for finding in analysis.findings:
        by_kind[finding.kind].append(finding)
    measured = sorted(
        (entry for entry in analysis.catalog if entry.uses is not None), key=lambda entry: -(entry.uses or 0)
    )
    manifests = findings.build_manifests(analysis.loadable_skills).values()
    summary = LibrarySummary(
        time=time.time(),
        skills=len(analysis.catalog),
        usage_unknown=len(analysis.catalog) - len(measured),
        tokens=max((sum(skill.listing_tokens for skill in manifest) for manifest in manifests), default=0),
        usage=[
            SkillUsage(name=row.skill.name, uses=row.uses, last_use=row.last_use, tokens=row.skill.listing_tokens)
            for row in measured[:_MAX_SUMMARY_ROWS]
        ],
        counts={kind: len(group) for kind, group in by_kind.items()},
        findings=[finding for group in by_kind.values() for finding in group[:_MAX_SUMMARY_ROWS]],
    )
    write_cache(context.ledger, [CacheEntry(_SUMMARY_CACHE_KEY, "", summary.model_dump_json())])


def load_library_summary(context: Context) -> LibrarySummary | None:
    """Return the last saved summary, with the current token savings of pending and live cleanups."""
    if not (body := read_cache(context.ledger, [_SUMMARY_CACHE_KEY]).get(_SUMMARY_CACHE_KEY)):
        return None
    summary, tokens_by_status = LibrarySummary.model_validate_json(body), Counter[str]()
    for proposal in list_proposals(context.ledger):
        if isinstance(proposal, CleanupProposal) and proposal.kind != "restore":
            tokens_by_status[proposal.status] += proposal.tidying.tokens_saved
    summary.tokens_to_save, summary.tokens_saved = tokens_by_status["pending"], tokens_by_status["live"]
    return summary
