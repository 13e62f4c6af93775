"""Read-only checks against the local files, programs and environment variables."""

import os
import re
import shutil
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from darwin.evaluation.checks import NOWHERE, CheckFields, Surroundings
from darwin.signals.records import Output
from darwin.transcripts.commands import list_actions
from darwin.utils.files import read_text
from darwin.utils.words import get_word_ngrams

_PATH = re.compile(r"""(?:^|(?<=[\s`'"=(]))(?<!> )(?:~|\.{1,2})?/[\w.@+-]+(?:/[\w.@+-]+)*(?![\w/]*[*$<{])""")
_VARIABLE = re.compile(r"\$\{?([A-Z_][A-Z\d_]+)\b(?!:?[-=])")
_SCHEDULE = re.compile(r"(?:[\d*][\d*/,-]*[ \t]+){3}(?:[\w*/,-]+[ \t]+){2}(?=[\w~./])|@(?:reboot|hourly|daily|weekly) ")
_SHELL_BLOCK = re.compile(r"(?ms)^```(?:ba|z)?sh(?:ell)?\n(.*?)^```")
_SHELL_BUILTINS = frozenset("if then else elif fi for while do done case esac exit read command type exec".split())


class NoOverlap(CheckFields):
    """The text shares no sequence of `words` words with the reference `file`."""

    looks_around: ClassVar[bool] = True
    file: str = Field(min_length=1)
    words: int = Field(8, ge=3, le=200)

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool | None:
        reference = _resolve_path(self.file, where)
        if not (reference and reference.is_file()):
            return None
        return get_word_ngrams(output.text, self.words).isdisjoint(get_word_ngrams(read_text(reference), self.words))


def _resolve_path(name: str, where: Surroundings) -> Path | None:
    path = os.path.expanduser(name)
    candidates = [path] if os.path.isabs(path) else [os.path.join(directory, path) for directory in where.folders]
    return next(map(Path, filter(os.path.exists, candidates)), None)


class Exists(CheckFields):
    """Every path, program or variable in `names` exists. The default is those that the text mentions."""

    looks_around: ClassVar[bool] = True
    of: Literal["paths", "programs", "variables"]
    names: list[str] | None = Field(None, min_length=1)

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        if self.of == "paths":
            paths = self.names or [path.rstrip(".") for path in _PATH.findall(output.text)]
            return all(_resolve_path(path, where) for path in paths)
        if self.of == "programs":
            return all(map(shutil.which, self.names or _find_programs(output.text)))
        defined = {*os.environ, *re.findall(r"\b(\w+)=", output.text)}
        return defined.issuperset(self.names or _VARIABLE.findall(output.text))


def _find_programs(text: str) -> set[str]:
    """Return the programs that a crontab line or a shell block runs by name."""
    scheduled = [line[match.end() :] for line in re.split(r"[\n`]", text) if (match := _SCHEDULE.match(line))]
    lines = scheduled + [line for block in _SHELL_BLOCK.findall(text) for line in block.replace("\\\n", "").split("\n")]
    invocations = ((action.partition(" ")[0], line) for line in lines for action in list_actions(line))
    return {program for program, line in invocations if f"/{program}" not in line} - _SHELL_BUILTINS
