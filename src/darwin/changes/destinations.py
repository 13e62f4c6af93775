"""Resolves the files and directories that a proposal is written to."""

from pathlib import Path
from typing import NamedTuple

from darwin.changes.proposals import CleanupProposal, Proposal, RuleProposal, Target
from darwin.changes.repository.skills import list_workspace_agents
from darwin.errors import InputError
from darwin.harnesses import Harness, find_existing_workspace, is_file_loaded, load_harnesses, select_memory_file
from darwin.ledger.context import Context
from darwin.settings import Settings
from darwin.skills.learnings import PRIVATE_DIRECTORY, resolve_log_path
from darwin.utils.identifiers import slugify

LOG_NAMES = ("ERRORS.md", "LEARNINGS.md")
_HARNESS_MARKERS = {"SOUL.md": "openclaw", "CLAUDE.md": "claude-code", ".claude": "claude-code", "AGENTS.md": "codex"}


class Destination(NamedTuple):
    path: Path
    """A skill directory, or the file that receives the rules."""
    workspace: Path | None


def list_destinations(settings: Settings, proposal: Proposal) -> list[Destination]:
    """Return one destination per target workspace that exists. A missing workspace is never created."""
    if isinstance(proposal, CleanupProposal):
        return [Destination(path.parent, None) for path in proposal.skills]
    if proposal.kind == "edit_skill":
        return [Destination(proposal.skill.resolve(), None)] if proposal.skill and proposal.skill.is_file() else []
    name = slugify(proposal.skill_name, 12) if proposal.kind == "restore" else proposal.name
    if proposal.creates_directory and settings.skills_dir and not proposal.into:
        return [Destination(settings.skills_dir / name, find_existing_workspace(proposal.targets[0].workspace))]
    workspaces_by_path = {}
    for harness, workspace in list_workspaces(proposal):
        if proposal.creates_directory:
            path = workspace / harness.skills_folder / name
        else:
            path = workspace / select_rule_file(proposal, harness, workspace)
        workspaces_by_path[path.resolve()] = workspace
    return [Destination(path, workspace) for path, workspace in workspaces_by_path.items()]


def require_destinations(settings: Settings, proposal: Proposal) -> list[Destination]:
    if destinations := list_destinations(settings, proposal):
        return destinations
    if proposal.kind == "edit_skill":
        raise InputError(f"The skill {proposal.skill} is missing. Restore it, or reject {proposal.name}.")
    workspace = proposal.into or proposal.targets[0].workspace or f"of {proposal.agent}"
    raise InputError(
        f"The workspace {workspace} is not on this machine. Name another: darwin approve {proposal.name} --into DIR"
    )


def list_workspaces(proposal: Proposal) -> list[tuple[Harness, Path]]:
    """Return the harness and workspace of each of the proposal's targets that this machine has."""
    return [
        (harness, workspace)
        for target in (proposal.targets[:1] if proposal.into else proposal.targets)
        if (harness := load_harnesses().get(target.harness))
        and (workspace := find_existing_workspace(proposal.into or target.workspace))
    ]


def select_rule_file(proposal: Proposal, harness: Harness, workspace: Path) -> str:
    """Return the file that `proposal` names if `harness` loads it, and otherwise the harness's default file."""
    name = proposal.memory_file if isinstance(proposal, RuleProposal) else ""
    return name if name and is_file_loaded(harness, workspace, name) else select_memory_file(harness, workspace)


def list_destination_logs(destination: Destination) -> list[Path]:
    """Return the learnings logs of the workspace, or of the skill directory if there is no workspace."""
    return [resolve_log_path(destination.workspace or destination.path, name) for name in LOG_NAMES]


def list_skill_logs(workspace: Path | None) -> list[str]:
    """Return the logs that a skill's first step reads, relative to `workspace`, since skills get published."""
    if not workspace:
        return [f".learnings/{name}" for name in LOG_NAMES]
    logs = [resolve_log_path(workspace, name) for name in LOG_NAMES]
    logs += filter(Path.exists, (workspace / PRIVATE_DIRECTORY / name for name in LOG_NAMES))
    return [log.relative_to(workspace).as_posix() for log in logs]


def list_target_skill_directories(settings: Settings, targets: list[Target]) -> list[Path]:
    """Return the directories that hold the existing skills of `targets`."""
    directories = [
        workspace / harness.skills_folder
        for target in targets
        if (harness := load_harnesses().get(target.harness))
        and (workspace := find_existing_workspace(target.workspace))
    ]
    return [*directories, settings.skills_dir] if settings.skills_dir else directories


def infer_target(context: Context, workspace: Path, harness: str = "", memory_file: str = "") -> Target:
    """Return the agent that last worked in `workspace`, preferring one that loads `memory_file`.

    If the ledger has none, the harness is inferred from the workspace's files.
    """
    agents = [(name, agent) for name, agent in list_workspace_agents(context, workspace) if harness in ("", name)]
    if not agents:
        agents = [
            (name, workspace.name) for name in ([harness] if harness else _infer_harnesses(workspace, memory_file))
        ]
    harnesses = load_harnesses()
    preferred = (
        (name, agent)
        for name, agent in agents
        if memory_file and name in harnesses and is_file_loaded(harnesses[name], workspace, memory_file)
    )
    harness, agent = next(preferred, agents[0])
    return Target(harness=harness, agent=agent, workspace=str(workspace))


def _infer_harnesses(workspace: Path, memory_file: str) -> list[str]:
    """Return the names of the harnesses that may work in `workspace`, the most likely first."""
    if workspace / "state.db" in load_harnesses()["hermes"].homes():
        return ["hermes"]
    names = [name for file, name in _HARNESS_MARKERS.items() if (workspace / file).exists() or file == memory_file]
    return names or ["claude-code"]
