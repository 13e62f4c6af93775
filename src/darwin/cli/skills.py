"""The `skills` commands."""

import time
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from darwin.cli.console import JsonFlag, Name, Paths, SkillPaths, format_time, print_json, print_result, print_text
from darwin.errors import InputError
from darwin.utils.text import format_count, format_line

if TYPE_CHECKING:
    from darwin.maintenance.curator.catalog import CatalogEntry


app = typer.Typer()
skills = typer.Typer(help="List, lint, roll back and archive skills.", no_args_is_help=True)
app.add_typer(skills, name="skills")

Undo = Annotated[bool, typer.Option("--undo", help="Remove this mark.")]
_MAX_QUOTES_SHOWN = 3


@skills.command("list")
def print_skills(paths: Paths = None, as_json: JsonFlag = False) -> None:
    """List skills with their owner, usage, results and token cost."""
    from darwin.changes.inventory import list_known_skills
    from darwin.harnesses.discovery import resolve_roots
    from darwin.ledger.context import load_context
    from darwin.maintenance.curator.catalog import build_catalog

    context = load_context()
    rows = build_catalog(context, list_known_skills(context, paths or []), resolve_roots(paths) if paths else ())
    if as_json:
        print_json([row.to_document() for row in rows])
        return
    for row in rows:
        print_text(_format_skill(row))
    print_text(f"{format_count(len(rows), 'skill')}.")


def _format_skill(row: CatalogEntry) -> str:
    skill = row.skill
    last_use = time.strftime(", the last on %Y-%m-%d", time.localtime(row.last_use)) if row.last_use else ""
    details = [{"you": "yours", "darwin": "Darwin's"}.get(row.owner, row.owner), "pinned" * row.is_pinned, row.label]
    details += ["" if row.pass_rate is None else f"passes {row.pass_rate:.0%}", "archived" * skill.is_archived]
    details += ["usage unknown" if row.uses is None else format_count(row.uses, "use") + last_use]
    details += [f"{skill.listing_tokens} tokens a request, {skill.body_tokens:,} when loaded"]
    lines = [f"{format_line(skill.name)}  {skill.path}", "; ".join(filter(None, details))]
    lines += [f"shadowed by {row.shadowed_by}"] if row.shadowed_by else []
    return "\n  ".join(lines + [f"{problem.severity}: {problem.message}" for problem in skill.problems])


@skills.command("lint")
def lint_skills(
    paths: Paths = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check skills' format, references, programs and safety.

    Exits 1 on an error.
    """
    from darwin.harnesses.discovery import discover_files, resolve_roots
    from darwin.settings import load_settings
    from darwin.skills.library import load_skill
    from darwin.skills.lint import lint_skill

    if paths:  # Needs no ledger, so that it can run in CI.
        library = [*map(load_skill, discover_files(resolve_roots(paths), load_settings().home).skill_files)]
        if not library:
            raise InputError(f"There is no SKILL.md in {', '.join(map(str, paths))}.")
    else:
        from darwin.changes.inventory import list_known_skills
        from darwin.ledger.context import load_context

        library = list_known_skills(load_context())
    library = [lint_skill(skill) for skill in library]
    problems = [(skill, problem) for skill in library for problem in skill.problems]
    error_count = sum(problem.severity == "error" for _, problem in problems)
    if as_json:
        print_json(
            [
                {"name": skill.name, "path": skill.path, "problems": [problem._asdict() for problem in skill.problems]}
                for skill in library
            ]
        )
    else:
        for skill, problem in sorted(problems, key=lambda pair: pair[1].severity == "error"):
            print_text(f"{skill.path}: {problem.severity}: {problem.message}")
        counts = format_count(error_count, "error"), format_count(len(problems) - error_count, "warning")
        print_text(f"{format_count(len(library), 'skill')}: {', '.join(counts)}.")
    if error_count or (strict and problems):
        raise typer.Exit(1)


@skills.command("show")
def print_skill(name: Name, skill_paths: SkillPaths = None, as_json: JsonFlag = False) -> None:
    """Show a skill's results, problems and text."""
    from darwin.changes.inventory import find_skill_files
    from darwin.ledger.context import load_context
    from darwin.maintenance.curator.catalog import build_catalog
    from darwin.skills.library import load_skill
    from darwin.skills.lint import lint_skill
    from darwin.utils.redaction import redact_secrets

    context = load_context()
    [row] = build_catalog(context, [lint_skill(load_skill(find_skill_files(context, name, skill_paths or [])[0]))])
    if as_json:
        print_json(row.to_document() | {"description": row.skill.description, "body": redact_secrets(row.skill.body)})
    else:
        print_text(f"{_format_skill(row)}\n\n{row.skill.description}\n{redact_secrets(row.skill.body)}")


@skills.command("history")
def print_history(name: Name, skill_paths: SkillPaths = None, as_json: JsonFlag = False) -> None:
    """Show each change with its reason, evidence, score and diff.

    NAME is a skill or a rule.
    """
    from darwin.changes.history import list_versions
    from darwin.ledger.context import load_context

    versions = list_versions(load_context(), name, skill_paths or [])
    if as_json:
        print_json([version.model_dump() for version in versions])
        return
    for version in versions:
        timestamp = format_time(version.time)
        suffix = ", since rolled back" if version.is_undone else ""
        print_text(f"{version.number}. {timestamp}  {version.action}: {version.name}{suffix}")
        lines = [
            version.reason and f"Reason: {version.reason}",
            version.outcome and f"Result: {version.outcome}. {version.result}",
        ]
        lines += [
            f"Evidence: {evidence.path}:{evidence.line}  {format_line(evidence.quote, 100)}"
            for evidence in version.evidence[-_MAX_QUOTES_SHOWN:]
        ]
        print_text(indent("\n".join([*filter(None, lines), "", version.diff, ""]), "   "))
    if not versions:
        print_text(f"Darwin has not changed {name}.")


@skills.command("rollback")
def roll_back_version(name: Name, skill_paths: SkillPaths = None, as_json: JsonFlag = False) -> None:
    """Undo the latest change in a skill's history.

    Run it again to undo the previous one.
    """
    from darwin.changes.history import roll_back_skill
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import load_context
    from darwin.reports.writer import refresh_report

    path = roll_back_skill(context := load_context(), name, skill_paths or [])
    refresh_report(context)
    print_result(ChangeResult(name=name, outcome="undone", path=path), as_json)


@skills.command("adopt")
def adopt_skill(name: Name, skill_paths: SkillPaths = None, undo: Undo = False, as_json: JsonFlag = False) -> None:
    """Let Darwin promote proven edits to a skill without approval."""
    from darwin.changes.inventory import find_skill_files
    from darwin.changes.repository.skills import set_mark
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import load_context

    context = load_context()
    files = find_skill_files(context, name, skill_paths or [])
    set_mark(context, files, "adopted", not undo)
    reason = "" if undo else f"Proven edits will be promoted automatically. To undo: darwin skills adopt {name} --undo"
    print_result(
        ChangeResult(name=name, outcome="not adopted" if undo else "adopted", path=files[0], reason=reason), as_json
    )


@skills.command("pin")
def pin_skill(name: Name, skill_paths: SkillPaths = None, undo: Undo = False, as_json: JsonFlag = False) -> None:
    """Exclude a skill from automatic merging, archiving and edits."""
    from darwin.changes.inventory import find_skill_files
    from darwin.changes.repository.skills import set_mark
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import load_context

    context = load_context()
    set_mark(context, files := find_skill_files(context, name, skill_paths or []), "pinned", not undo)
    print_result(ChangeResult(name=name, outcome="not pinned" if undo else "pinned", path=files[0]), as_json)


@skills.command("archive")
def archive_named_skill(name: Name, skill_paths: SkillPaths = None, as_json: JsonFlag = False) -> None:
    """Move a skill to Darwin's archive."""
    from darwin.changes.manual import archive_skill
    from darwin.ledger.context import load_context

    print_result(archive_skill(load_context(), name, skill_paths or []), as_json)


@skills.command("restore")
def restore_archived_skill(name: Name, as_json: JsonFlag = False) -> None:
    """Restore a skill from Darwin's archive, unchanged."""
    from darwin.changes.archive import restore_skill
    from darwin.changes.repository.journal import ChangeMetadata
    from darwin.changes.results import ChangeResult
    from darwin.ledger.context import load_context

    path = restore_skill(load_context(), name, ChangeMetadata())
    print_result(ChangeResult(name=name, outcome="restored", path=path), as_json)
