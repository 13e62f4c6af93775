"""Lints a skill. An error prevents it from loading or makes it unsafe; any other problem is a warning."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from darwin.harnesses import load_harnesses
from darwin.skills.library import MAX_SKILL_BYTES, Skill, SkillProblem
from darwin.skills.locations import get_skill_location
from darwin.skills.safety import find_unrestricted_tools, scan_text
from darwin.transcripts.commands import is_known_program
from darwin.transcripts.events import get_nested
from darwin.utils.text import format_code_span, format_line

type _KeyTypes = dict[str, type | tuple[type, ...]]

# The limits and keys of the Agent Skills format. Harnesses load most skills that violate them.
MAX_FIELD_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_MAX_BODY_LINES = 500
_STANDARD_KEYS: _KeyTypes = dict.fromkeys(("name", "description", "license", "compatibility"), str)
_STANDARD_KEYS |= {"metadata": dict, "allowed-tools": (str, list)}
_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "a mapping", list: "a list"}

_MAX_LISTED_NAMES = 5
_EXCLUDED_DIRECTORIES = (".git", "node_modules", ".venv")
_RELATIVE_LINK = re.compile(r"\]\((?![a-zA-Z][\w+.-]*:|[#/~<{$])([^)\s#?]+)")
_BUNDLED_FILE = re.compile(
    r"`(?:[a-z3]+ )?(?:\./|\{baseDir\}/|\$\{CLAUDE_SKILL_DIR\}/)?((?:references|scripts|assets)/[\w./-]+\.\w+)[` ]"
)
_BASE_DIRECTORY_PATH = re.compile(r"\{(?:baseDir|CLAUDE_SKILL_DIR)\}/([\w./-]+\w)")
_SHELL_LANGUAGES = ("bash\n", "sh\n", "shell\n", "zsh\n", "console\n")
_FIRST_WORD = re.compile(r"\n(?:\$ )?([a-z][\w-]+) ")


def lint_skill(skill: Skill) -> Skill:
    """Return a copy of `skill` with all of its problems."""
    problems = [problem for problem in skill.problems if problem.severity == "error"]
    for prefix, text in _iter_texts(skill):
        for hazard in scan_text(text):
            problems.append(SkillProblem("error" if hazard.is_certain else "warning", prefix + hazard.message))
    if not skill.errors:
        problems += [SkillProblem("warning", message) for message in _iter_warnings(skill)]
    return replace(skill, problems=problems)


def validate_skill_format(skill: Skill) -> Iterator[str]:
    """Yield each violation of the Agent Skills format's naming rule and size limits."""
    name = skill.frontmatter.get("name")
    if not isinstance(name, str):
        yield "it has no `name`, so its directory's name is used"
    elif not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", name) or name != name.lower():
        yield "its `name` must be lower-case words joined by hyphens"
    for key, limit in MAX_FIELD_LENGTHS.items():
        if isinstance(value := skill.frontmatter.get(key), str) and len(value) > limit:
            yield f"its `{key}` is over {limit:,} characters"
    if skill.body.count("\n") > _MAX_BODY_LINES:
        yield f"it is over {_MAX_BODY_LINES} lines, all of which are loaded at each use"


def has_load_commands(body: str) -> bool:
    """Return whether `body` has a command that Claude Code runs when it loads the skill."""
    return bool(re.search(r"(?m)(?:^|\s)!`|^```!", body))


def _iter_texts(skill: Skill) -> Iterator[tuple[str, str]]:
    """Yield the message prefix and the text of SKILL.md and of each bundled file, which an agent may also follow."""
    yield "", f"{skill.header}\n{skill.body}"
    for directory, subdirectories, names in os.walk(skill.path.parent):
        subdirectories[:] = [
            name
            for name in subdirectories
            if name not in _EXCLUDED_DIRECTORIES and not os.path.exists(f"{directory}/{name}/SKILL.md")
        ]
        for path in (Path(directory, name) for name in names if name != skill.path.name):
            is_readable = path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= MAX_SKILL_BYTES
            if is_readable and b"\0" not in (data := path.read_bytes()):
                yield f"{path.relative_to(skill.path.parent)}: ", data.decode("utf-8-sig", errors="replace")


def _iter_warnings(skill: Skill) -> Iterator[str]:
    yield from validate_skill_format(skill)
    if skill.name != skill.path.parent.name:
        yield f"its `name` differs from its directory's name, {format_code_span(skill.path.parent.name)}"
    yield from _validate_keys(skill)
    for tool in find_unrestricted_tools(skill.frontmatter.get("allowed-tools")):
        yield f"its `allowed-tools` has {format_code_span(tool)}, which lets it run anything without approval"
    if missing := _find_missing_files(skill):
        yield f"it refers to files that do not exist: {_format_names(missing)}"
    if missing := _find_missing_programs(skill):
        yield f"it needs programs that are not installed: {_format_names(missing)}"


def _validate_keys(skill: Skill) -> Iterator[str]:
    """Yield each invalid frontmatter key. Outside a harness's own directory, any harness's keys are valid."""
    harness = get_skill_location(skill).harness
    keys_by_harness: dict[str, _KeyTypes] = {
        name: getattr(plugin, "skill_keys", {}) for name, plugin in load_harnesses().items()
    }
    for key, value in skill.frontmatter.items():
        readers = [name for name, keys in keys_by_harness.items() if key in keys]
        if key not in _STANDARD_KEYS and not readers:
            similar = get_close_matches(str(key), chain(_STANDARD_KEYS, *keys_by_harness.values()), n=1, cutoff=0.8)
            suggestion = f"; did you mean `{similar[0]}`?" if similar else ""
            yield f"no harness reads its key {format_code_span(key)}{suggestion}"
        elif readers and harness and harness.name not in readers:
            yield f"its key `{key}` is for {' and '.join(readers)}, and {harness.name} ignores it"
        elif key != "name":
            expected = _STANDARD_KEYS.get(key) or keys_by_harness[readers[0]][key]
            if not isinstance(value, expected):
                yield f"its `{key}` should be {_TYPE_NAMES[expected[0] if isinstance(expected, tuple) else expected]}"
    if isinstance(metadata := skill.frontmatter.get("metadata"), dict) and "clawdbot" in metadata:
        yield "`metadata.clawdbot` is the old name of `metadata.openclaw`"


def _format_names(names: list[str]) -> str:
    text = ", ".join(f"`{format_line(name, 80)}`" for name in names[:_MAX_LISTED_NAMES])
    return f"{text} and {len(names) - _MAX_LISTED_NAMES} more" if len(names) > _MAX_LISTED_NAMES else text


def _find_missing_files(skill: Skill) -> list[str]:
    """Ignore paths in code blocks, which are usually examples or belong to the project."""
    prose = " ".join(skill.body.split("```")[::2])
    links = (unquote(link) for link in _RELATIVE_LINK.findall(prose) if "." in link or "/" in link)
    paths = dict.fromkeys([*links, *_BUNDLED_FILE.findall(prose), *_BASE_DIRECTORY_PATH.findall(skill.body)])
    bases = {skill.path.parent, get_skill_location(skill).workspace or skill.path.parent}
    return [path for path in paths if not any(os.path.exists(f"{base}/{path}") for base in bases)]


def _find_missing_programs(skill: Skill) -> list[str]:
    """Check the programs that `skill` declares, and the well-known ones in its shell blocks."""
    blocks = (block for block in skill.body.split("```")[1::2] if block.startswith(_SHELL_LANGUAGES))
    used = filter(is_known_program, dict.fromkeys(_FIRST_WORD.findall("".join(blocks))))
    required = dict.fromkeys([*_get_declared_programs(skill, "bins"), *used])
    missing = [program for program in required if not _is_installed(program)]
    if (alternatives := _get_declared_programs(skill, "anyBins")) and not any(map(_is_installed, alternatives)):
        missing.append(" or ".join(alternatives))
    return missing


def _get_declared_programs(skill: Skill, key: str) -> list[str]:
    metadata = skill.frontmatter.get("metadata")
    requires = get_nested(metadata, "openclaw", "requires") or get_nested(metadata, "clawdbot", "requires")
    programs = get_nested(requires, key)
    return [program for program in programs if isinstance(program, str)] if isinstance(programs, list) else []


@cache
def _is_installed(program: str) -> bool:
    return "\0" not in program and shutil.which(program) is not None
