"""Settings, from `darwin.toml` in DARWIN_HOME. `DARWIN_*` environment variables take precedence."""

import os
import re
import tomllib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from darwin.errors import InputError

FullPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]

SCHEDULED_FLOWS = ("collect", "learn", "harvest", "watch", "optimize", "curate")
_REMOVED_SETTINGS = ("review_share", "quiet_sample")
# An empty variable is often an accident of a script, so it does not lift a privacy or spending limit.
_RESTRICTIONS = ("paths", "exclude", "keep_days", "max_calls", "max_tokens", "max_dollars")


def _validate_cron(text: str) -> str:
    from cronsim import CronSim, CronSimError

    if (text := " ".join(text.split())).lower() in ("", "off"):
        return ""
    try:
        if len(text.split()) != 5:
            raise CronSimError("Not five fields")
        next(CronSim(text, datetime.now()))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"expected a cron expression such as '0 2 * * 0', or 'off' ({error})") from None
    return text


def _validate_timezone(name: str) -> str:
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):  # Listing them all would slow every command.
        if name[:1].isupper():
            return ZoneInfo(name).key
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if name.strip().lower() not in zones:
        raise ValueError("expected a time zone such as Europe/Berlin")
    return zones[name.strip().lower()]


def _validate_exclusion(text: str) -> str:
    pattern = os.path.expandvars(text.strip())
    if re.match(r"(?:\.\.?(?:[/\\]|$)|\$|$)", pattern):
        raise ValueError("expected a full path or a name, because Darwin runs in many directories")
    return pattern


Cron = Annotated[str, AfterValidator(_validate_cron)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    home: FullPath
    paths: list[FullPath] = []
    skills_dir: FullPath | None = None
    report_dir: FullPath | None = None
    exclude: list[Annotated[str, AfterValidator(_validate_exclusion)]] = []
    keep_days: int | None = Field(None, ge=1)

    model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    context_tokens: int | None = Field(None, ge=100)
    reply_tokens: int | None = Field(None, ge=1)
    model_timeout: float = Field(300, gt=0)
    model_attempts: int = Field(10, ge=1, le=100)
    max_calls: int = Field(200, ge=0)
    max_tokens: int = Field(1_000_000, ge=0)
    max_dollars: float = Field(5, ge=0)
    workers: int = Field(4, ge=1, le=64)
    trial_model: str | None = None
    trial_api_base: str | None = None
    trial_api_key: SecretStr | None = None
    trial_runs: int = Field(120, ge=2, le=10_000)
    optimize_runs: int = Field(200, ge=0, le=10_000)
    optimize_skills: int = Field(3, ge=0)
    extract: bool = True
    auto_promote: bool = False
    unused_days: int = Field(30, ge=1)
    manifest_tokens: int = Field(4000, ge=0)
    runner: str = "replay"
    runner_command: str = ""
    run_timeout: float = Field(300, gt=0)
    check_links: bool = False
    private_hosts: list[str] = []

    timezone: Annotated[str, AfterValidator(_validate_timezone)] = "UTC"
    collect_schedule: Cron = "30 */6 * * *"
    learn_schedule: Cron = "10 * * * *"
    harvest_schedule: Cron = "0 2 * * 0"
    watch_schedule: Cron = "0 3 * * 0"
    optimize_schedule: Cron = "0 4 * * 0"
    curate_schedule: Cron = "0 6 * * 0"
    notify: list[Annotated[str, Field(pattern=r"^[\w-]+/[\w-]+$")]] = []

    ledger_url: SecretStr | None = None
    dask_scheduler: str | None = None
    port: int = Field(4200, ge=1, le=65535)
    server_password: SecretStr | None = None
    prefect_api_url: str | None = None
    prefect_ui_url: str | None = None
    prefect_auth: SecretStr | None = None
    prefect_api_key: SecretStr | None = None

    @field_validator("paths", mode="before")
    @classmethod
    def _split_paths(cls, paths: object) -> object:
        return paths.split(os.pathsep) if isinstance(paths, str) else paths

    @field_validator("private_hosts", "notify", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("exclude", mode="before")
    @classmethod
    def _split_exclusions(cls, value: object) -> object:
        """An agent's name can contain a colon, so a colon is a separator only before a path."""
        if not isinstance(value, str):
            return value
        return [pattern for pattern in re.split(r",|(?<!\b[A-Za-z]):(?=[/~])", value) if pattern.strip()]

    @property
    def schedules(self) -> dict[str, str]:
        """The cron expression of each enabled flow."""
        return {name: cron for name in SCHEDULED_FLOWS if (cron := getattr(self, f"{name}_schedule"))}

    @property
    def report_path(self) -> Path:
        return self.home / "HARVEST-REPORT.md"

    def for_trial_runs(self) -> Settings:
        """Return the settings of the model that plays the agent. `trial_model` inherits no endpoint, key or limit."""
        values = {"model": self.trial_model, "api_base": self.trial_api_base, "api_key": self.trial_api_key}
        limits = {"context_tokens": None, "reply_tokens": None}
        return self.model_copy(update=values | limits) if self.trial_model else self

    def make_home(self) -> Path:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home.chmod(0o700)
        return self.home


def get_settings_path() -> Path:
    return Path(os.environ.get("DARWIN_HOME") or "~/.darwin").expanduser() / "darwin.toml"


def load_settings() -> Settings:
    path = get_settings_path()
    # A dangling symlink, to the file or to its directory, must not silently drop `exclude`.
    is_configured = os.path.lexists(path) or (path.parent.is_symlink() and not path.parent.exists())
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig")) if is_configured else {}
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Fix or remove it, or its symlink.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    if removed := [name for name in _REMOVED_SETTINGS if name in stored]:
        raise InputError(f"Delete {' and '.join(removed)} from {path}: the model now reads every conversation.")
    for name in Settings.model_fields:
        value = os.environ.get(f"DARWIN_{name.upper()}")
        if value:
            stored[name] = value
        elif value == "" and name not in _RESTRICTIONS:  # An empty variable restores the default.
            stored.pop(name, None)
    try:
        return Settings(**stored | {"home": path.parent})
    except ValidationError as error:
        raise InputError(
            f"A setting in {path} or a DARWIN_* variable is invalid: {format_validation_error(error)}"
        ) from None


def format_validation_error(error: ValidationError) -> str:
    """Return the first errors on one line, without the input values, which may be secret."""
    problems = error.errors()[:3]
    return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": ") for problem in problems)
