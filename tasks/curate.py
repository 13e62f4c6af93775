"""lint -> usage -> overlap -> propose -> report"""

import logging
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from darwin.changes.proposals import Proposal
from darwin.ledger.context import load_context
from darwin.maintenance.curator.analysis import (
    LibraryAnalysis,
    analyze_overlap,
    analyze_usage,
    lint_active_skills,
    load_library_summary,
    save_library_summary,
)
from darwin.maintenance.curator.proposer import propose_library_changes
from darwin.models import create_model_client
from darwin.reports.renderer import render_report_template
from darwin.reports.writer import refresh_report
from darwin.skills.library import Skill
from darwin.tasks.policy import step
from darwin.utils.text import format_count

log = logging.getLogger(__name__)


@step
def lint_library(paths: list[str]) -> list[Skill]:
    skills = lint_active_skills(load_context(), paths)
    log.info("Linted %s", format_count(len(skills), "skill"))
    return skills


@step
def count_usage(skills: list[Skill], roots: tuple[Path, ...]) -> LibraryAnalysis:
    return analyze_usage(load_context(), skills, roots)


@step
def find_overlap(analysis: LibraryAnalysis, job_id: str) -> LibraryAnalysis:
    context = load_context()
    return analyze_overlap(context, analysis, create_model_client(context.settings, job_id))


@step
def propose_cleanups(analysis: LibraryAnalysis, job_id: str) -> tuple[list[Proposal], LibraryAnalysis]:
    context = load_context()
    return propose_library_changes(context, analysis, create_model_client(context.settings, job_id))


@step
def report_library(analysis: LibraryAnalysis) -> None:
    context = load_context()
    save_library_summary(context, analysis)
    refresh_report(context, create=True)
    markdown = render_report_template("library.md.j2", library=load_library_summary(context), most=40)
    create_markdown_artifact(markdown, key="library-report")
    for notice in dict.fromkeys(analysis.notices):
        log.warning("%s", notice)
