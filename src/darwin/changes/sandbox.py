"""A directory under DARWIN_HOME in which a change is staged, where no agent loads it."""

import hashlib
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from darwin.changes.files import read_optional_bytes, replace_file, write_file
from darwin.errors import FileChangedError, InputError
from darwin.settings import Settings
from darwin.utils.records import Record

RULES_FILE = "RULES.md"


class SandboxManifest(Record):
    """Stored beside the sandbox, so its field names are a file format."""

    places: list[Path]
    """The destination skill directories or rule files."""
    before: dict[Path, str]
    """The hash of each file at the destinations when the sandbox was staged."""
    digest: str = ""
    """The digest of the staged proposal. Empty for a copy of a live skill."""


@dataclass(frozen=True)
class Sandbox:
    name: str
    directory: Path

    @classmethod
    def from_name(cls, settings: Settings, name: str) -> Self:
        if not re.fullmatch(r"\w[\w.-]{0,80}", name):
            raise InputError(f"{name!r} is not a skill's name: it may have letters, digits and hyphens.")
        return cls(name, settings.make_home() / "sandbox" / name)

    @property
    def _manifest_path(self) -> Path:
        return self.directory.with_name(f"{self.name}.json")

    @property
    def manifest(self) -> SandboxManifest | None:
        """None until the sandbox is completely staged."""
        is_staged = self._manifest_path.exists() and self.directory.exists()
        return SandboxManifest.model_validate_json(self._manifest_path.read_bytes()) if is_staged else None

    @property
    def is_promoted(self) -> bool:
        """Whether the destination already has the sandbox's files, as after a crash before `discard`."""
        manifest = self.require_manifest()
        hashes = _hash_files([self.directory])
        expected = {manifest.places[0] / file.relative_to(self.directory): hashes[file] for file in hashes}
        return _hash_files(manifest.places[:1]) == expected and _hash_files(manifest.places) != manifest.before

    def write(self, name: str, text: str) -> None:
        replace_file(self.directory / name, text.encode())

    def stage(self, destinations: list[Path], digest: str = "") -> None:
        """Write the manifest, which marks the sandbox as complete."""
        manifest = SandboxManifest(places=destinations, before=_hash_files(destinations), digest=digest)
        write_file(self._manifest_path, manifest.model_dump_json().encode())

    def require_manifest(self) -> SandboxManifest:
        if manifest := self.manifest:
            return manifest
        raise InputError(f"There is no sandbox for {self.name}. Create one: darwin sandbox create {self.name}")

    def require_unchanged(self) -> None:
        """Raise FileChangedError if a file at the destinations has changed since the sandbox was staged."""
        manifest = self.require_manifest()
        if changed := dict(manifest.before.items() ^ _hash_files(manifest.places).items()):
            raise FileChangedError(
                f"{min(changed)} changed after {self.name} was staged, so nothing was written. "
                f"Stage it again: darwin sandbox revert {self.name}, then darwin sandbox create {self.name}"
            )

    def discard(self) -> None:
        self._manifest_path.unlink(missing_ok=True)
        shutil.rmtree(self.directory, ignore_errors=True)

    def archive(self, settings: Settings) -> Path:
        archive_path = generate_archive_path(settings, self.name)
        archive_path.parent.mkdir(parents=True, exist_ok=True)
        self.directory.rename(archive_path)
        self.discard()
        return archive_path


def generate_archive_path(settings: Settings, name: str) -> Path:
    return settings.home / "archive" / name / f"{time.strftime('%Y-%m-%dT%H%M%S')}-{time.time_ns() % 10**9:09}"


def list_skill_files(directory: Path) -> list[Path]:
    """Return the files in `directory` with SKILL.md last: until it is written, no harness loads the skill."""
    files = (
        path for path in directory.rglob("*") if path.is_file() and ".git" not in path.relative_to(directory).parts
    )
    return sorted(files, key=lambda path: (path == directory / "SKILL.md", path))


def _hash_files(paths: list[Path]) -> dict[Path, str]:
    files = [file for path in paths for file in ([path] if path.is_file() else list_skill_files(path))]
    return {file: hashlib.sha256(read_optional_bytes(file) or b"").hexdigest() for file in files}
