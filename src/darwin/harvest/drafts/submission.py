"""Validates a skill that an agent submits, and files a proposal for it."""

import itertools
import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import ValidationError

from darwin.changes.destinations import infer_target
from darwin.changes.proposals import Package, Proposal, Target
from darwin.changes.repository import list_proposals
from darwin.changes.sandbox import list_skill_files
from darwin.errors import DarwinError, InputError
from darwin.harnesses import load_harnesses
from darwin.harnesses.headless import HeadlessHarness
from darwin.harvest.drafts.lifecycle import propose_draft
from darwin.harvest.drafts.provenance import find_external_references
from darwin.harvest.drafts.repository import (
    MAX_QUEUED_DRAFTS,
    Draft,
    list_drafts,
    list_reserved_names,
    list_target_skills,
    load_available_drafts,
)
from darwin.ledger.context import Context
from darwin.ledger.locks import get_lock
from darwin.settings import format_validation_error
from darwin.skills.library import Skill, parse_skill
from darwin.skills.lint import has_load_commands, validate_skill_format
from darwin.skills.overlap import find_duplicate_skill
from darwin.skills.safety import find_hazards, find_unrestricted_tools
from darwin.utils.files import normalize_text, read_text
from darwin.utils.redaction import redact
from darwin.utils.text import format_code_span, format_line

# The owner must be able to review all of it.
_MAX_FILE_COUNT = 20
_MAX_TOTAL_LENGTH = 100_000
_FILE_NAME = re.compile(r"(?:\w[\w.-]{0,60}/){0,3}\w[\w.-]{0,60}")
_MIN_INTERVAL_MINUTES = 15


def read_draft_files(path: Path) -> dict[str, str]:
    """Return the texts by relative path. `path` is a SKILL.md, or a directory that contains one."""
    if path.is_file():
        return {"SKILL.md": read_text(path)}
    if not (path / "SKILL.md").is_file():
        raise InputError(f"There is no SKILL.md in {path}.")
    relative_paths = (file.relative_to(path) for file in list_skill_files(path))
    files = [file for file in relative_paths if not any(part.startswith((".", "__")) for part in file.parts)]
    if len(files) > _MAX_FILE_COUNT:
        raise InputError(f"{path} has over {_MAX_FILE_COUNT} files. Put the draft in a separate directory.")
    if symlinks := [file for file in path.rglob("*") if file.is_symlink()]:
        raise InputError(f"{symlinks[0]} is a symlink. A draft may contain only regular files.")
    return {file.as_posix(): read_text(path / file) for file in files}


def submit_draft(
    context: Context, files: dict[str, str], workspace: Path, sources: list[str], harness: str = ""
) -> Proposal:
    """File a proposal for `files`. Submitting the name of a pending draft again replaces that draft."""
    if "SKILL.md" not in files:
        raise InputError("A draft needs a SKILL.md.")
    if len(files) > _MAX_FILE_COUNT or sum(map(len, files.values())) > _MAX_TOTAL_LENGTH:
        raise InputError(f"A draft is limited to {_MAX_FILE_COUNT} files and {_MAX_TOTAL_LENGTH:,} characters.")
    if harness and harness not in load_harnesses():
        raise InputError(f"Unknown harness {harness!r}. Choose from: {', '.join(load_harnesses())}.")
    files = {name: normalize_text(text) for name, text in files.items()}
    skill, target = parse_skill(Path("SKILL.md"), files["SKILL.md"]), infer_target(context, workspace, harness)
    package = Package(files=files, sources=[format_line(redact(source)) for source in sources[:_MAX_FILE_COUNT]])
    if errors := list(dict.fromkeys(_validate_package(skill, package, target))):
        raise DarwinError("\n- ".join(["The draft is invalid. Fix these errors and submit it again:", *errors]))
    package.outside = find_external_references(files)
    with get_lock(context.settings, "drafts"):
        pending_ids = {proposal.id for proposal in list_proposals(context.ledger, "pending")}
        pending = {
            (draft.name, draft.target.workspace): draft.proposal_id
            for draft in list_drafts(context)
            if draft.proposal_id in pending_ids and not draft.performances
        }
        proposal_id = pending.get((skill.name, target.workspace), "")
        if not proposal_id and skill.name in list_reserved_names(context, target):
            raise DarwinError(f"The name {skill.name} is taken. Use that skill if it fits, or choose another name.")
        others = list_target_skills(context.settings, target) + load_available_drafts(context)
        if duplicate := find_duplicate_skill(skill, [other for other in others if other.name != skill.name]):
            raise DarwinError(f"{duplicate.name} already does this. Use it: {duplicate.path}")
        if not proposal_id and len(pending) >= MAX_QUEUED_DRAFTS:
            raise DarwinError(f"{MAX_QUEUED_DRAFTS} submitted drafts are already pending, which is the limit.")
        draft = Draft(name=skill.name, target=target, package=package, active=time.time(), proposal_id=proposal_id)
        return propose_draft(context, draft)


def _validate_package(skill: Skill, package: Package, target: Target) -> Iterator[str]:
    for name, text in package.files.items():
        if not _FILE_NAME.fullmatch(name) or any(other.startswith(f"{name}/") for other in package.files):
            yield f"{format_code_span(redact(name))} is not a plain file name within the draft"
        yield from (f"{redact(name)}: {error}" for error in find_hazards(f"{name}\n{text}"))
    yield from (f"SKILL.md: {error}" for error in skill.errors or validate_skill_format(skill))
    if not skill.name.isascii():
        yield "SKILL.md: its `name` must be in ASCII"
    if not skill.errors and not skill.body.strip():
        yield "SKILL.md: it has no steps"
    for tool in find_unrestricted_tools(skill.frontmatter.get("allowed-tools")):
        yield f"SKILL.md: its `allowed-tools` has {format_code_span(tool)}, which lets it run anything without approval"
    if "hooks" in skill.frontmatter or has_load_commands(skill.body):
        yield "SKILL.md: it would run commands when it is loaded"
    for name, text in package.subagents.items():
        subagent = parse_skill(Path(name), text)
        yield from (f"agents/{name}: {error}" for error in subagent.errors)
        if forbidden_keys := {"hooks", "mcpServers", "permissionMode"} & set(subagent.frontmatter):
            yield f"agents/{name}: it may not set {', '.join(sorted(forbidden_keys))}"
    yield from (f"schedule.json: {error}" for error in _validate_schedule(package, target))


def _validate_schedule(package: Package, target: Target) -> Iterator[str]:
    try:
        if not (schedule := package.schedule):
            return
        times = CronSim(schedule.cron, datetime.now(ZoneInfo(schedule.timezone)))
        starts = [next(times).timestamp() for _ in range(8)]
    except ValidationError as error:
        yield format_validation_error(error)
    except CronSimError, StopIteration:
        yield "its `cron` is not a cron expression with five fields"
    except KeyError, ValueError, OSError:
        yield "its `timezone` is not a name such as Europe/Berlin"
    else:
        if min(later - earlier for earlier, later in itertools.pairwise(starts)) < 60 * _MIN_INTERVAL_MINUTES:
            yield f"it may run at most every {_MIN_INTERVAL_MINUTES} minutes"
        if not isinstance(load_harnesses().get(target.harness), HeadlessHarness):
            yield f"Darwin cannot start {target.harness}, so it cannot run a schedule"
