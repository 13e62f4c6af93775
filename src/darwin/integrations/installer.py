"""Installs Darwin's hooks, guidance lines and `extend-yourself` skill in a harness, or uninstalls them.

The plan is computed from the current files, so running it again completes an interrupted run. It is not journalled,
because the journal would keep a copy of the API keys in the harness's settings.
"""

import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from darwin.changes.files import Edit, read_optional_bytes, write_file
from darwin.changes.json_editor import insert_json_value, remove_json_value
from darwin.changes.load_check import describe_displacement
from darwin.changes.rule_blocks import GUIDANCE
from darwin.changes.sandbox import generate_archive_path
from darwin.errors import DarwinError, FileChangedError, InputError
from darwin.harnesses import load_harnesses
from darwin.harnesses.instructions import FileView
from darwin.harnesses.wiring import ConfigEntry, Connectable, Wiring
from darwin.ledger.locks import get_lock
from darwin.settings import Settings
from darwin.utils.templates import load_templates

_SKILL_NAME = "extend-yourself"
_GUIDANCE_LINES = (
    "Before a big task, read the open entries in the workspace's `.learnings/` directory.",
    "When the owner corrects work that a skill should have got right, log it with that skill's tag: "
    '`{darwin} learnings add "[DARWIN: skill-name] what to do instead"`',
    'When you lack a capability, run `{darwin} find "what you need"`. If nothing fits, load the skill `{skill}`.',
)


class InstallPlan(NamedTuple):
    edits: list[Edit]
    advice: str
    warnings: list[str]
    """One for each instruction file that gets no guidance."""


def list_connectable_harnesses() -> dict[str, Connectable]:
    return {name: harness for name, harness in load_harnesses().items() if isinstance(harness, Connectable)}


def is_connected(settings: Settings, name: str) -> bool:
    entry = _get_wiring(settings, name).settings[0]
    text = (read_optional_bytes(entry.file) or b"{}").decode(errors="replace")
    return "darwin" in text and remove_json_value(text, entry.keys, entry.mark) != text


def plan_installation(settings: Settings, name: str, checks: bool = False, undo: bool = False) -> InstallPlan:
    """Return the edits that connect the harness `name`, or with `undo` disconnect it. `checks` adds the stop hook."""
    name = name.strip().lower().replace(" ", "-").replace("_", "-")
    name = "claude-code" if name == "claude" else name
    wiring = _get_wiring(settings, name, checks)
    if not wiring.home.is_dir():
        raise InputError(f"{wiring.home} does not exist, so {name} does not seem to be installed. Run it once first.")
    command, skill_path = _build_agent_command(settings), wiring.skills_folder / _SKILL_NAME / "SKILL.md"
    if (existing_skill := read_optional_bytes(skill_path)) and b'author: "darwin"' not in existing_skill:
        raise DarwinError(f"{skill_path} is not Darwin's. Move it, and try again.")
    template = load_templates(__package__).get_template("SKILL.md.j2")
    own_files = wiring.files | {skill_path: template.render(darwin=command)}
    contents = {path: None if undo else text.encode() for path, text in own_files.items()}
    lines = [] if undo else [line.format(darwin=command, skill=_SKILL_NAME) for line in _GUIDANCE_LINES]
    warnings = []
    for path in [*wiring.memory_files, *dict.fromkeys(entry.file for entry in wiring.settings)]:
        entries = [entry for entry in wiring.settings if entry.file == path]
        try:
            before = read_optional_bytes(path) or b""
            after = _edit_config(before, entries, undo) if entries else GUIDANCE.replace(before, lines)
        except (DarwinError, UnicodeDecodeError) as error:
            raise InputError(f"{path} cannot be changed, so no file was written. {error}") from None
        if not (entries or undo) and path.parent in wiring.workspaces:
            owner_text = GUIDANCE.replace(before, [])
            views = (FileView({path.resolve(): content}) for content in (owner_text, after))
            if problem := describe_displacement(load_harnesses()[name], path.parent, *views):
                warnings.append(f"{path} gets no guidance. {problem}")
                after = owner_text
        if after != before:
            contents[path] = None if after.strip() in (b"", b"{}") and not path.is_symlink() else after
    edits = [Edit(path, read_optional_bytes(path), content) for path, content in contents.items()]
    edits = [edit for edit in edits if edit.before != edit.after]
    return InstallPlan(edits[::-1] if undo else edits, wiring.advice, warnings)


def apply_install_plan(settings: Settings, plan: InstallPlan) -> None:
    with get_lock(settings, "changes"):
        for edit in plan.edits:
            if read_optional_bytes(edit.path) != edit.before:
                raise FileChangedError(f"{edit.path} has changed since the plan was made, so no file was written.")
        for edit in plan.edits:
            try:
                if edit.path.name == "SKILL.md" and edit.before:  # The owner may have edited it.
                    write_file(generate_archive_path(settings, _SKILL_NAME) / "SKILL.md", edit.before)
                write_file(edit.path, edit.after)
            except OSError as error:
                raise DarwinError(f"{edit.path} cannot be written: {error.strerror}. Rerun to finish.") from None
            if edit.after is None and edit.path.parent.name in (_SKILL_NAME, "darwin"):
                with suppress(OSError):
                    edit.path.parent.rmdir()


def _get_wiring(settings: Settings, name: str, checks: bool = False) -> Wiring:
    if name not in (harnesses := list_connectable_harnesses()):
        raise InputError(f"Darwin has no hooks for {name!r}. It has them for {', '.join(harnesses)}.")
    # -P stops Python from importing a directory named darwin in the agent's workspace.
    command = [sys.executable, "-P", "-m", "darwin", "hook", "--harness", name, "--home", str(settings.home)]
    return harnesses[name].wiring(command, checks)


def _edit_config(content: bytes, entries: list[ConfigEntry], undo: bool) -> bytes:
    text = content.decode()
    for entry in entries:
        if not undo:
            text = insert_json_value(text, entry.keys, entry.value, entry.mark)
        elif text.strip():
            text = remove_json_value(text, entry.keys, entry.mark)
    return text.encode()


def _build_agent_command(settings: Settings) -> str:
    """Return a command that runs Darwin in an agent's shell, which may lack this process's PATH and DARWIN_HOME."""
    script, on_path = Path(sys.executable).with_name("darwin"), shutil.which("darwin")
    if on_path and Path(on_path).resolve() == script.resolve() and Path(on_path).parent != script.parent:
        program = "darwin"
    else:
        program = shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "darwin"])
    is_default_home = settings.home == Path("~/.darwin").expanduser().resolve()
    return program if is_default_home else f"DARWIN_HOME={shlex.quote(str(settings.home))} {program}"
