"""Loads harnesses, detectors, checks and runners from entry points, including the built-in ones."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from darwin.errors import DarwinError, InputError

PLUGIN_GROUPS = ("harnesses", "detectors", "checks", "runners")


@cache
def get_entry_points(group: str) -> dict[str, EntryPoint]:
    """Return the entry points of `darwin.<group>` by name. An external one replaces a built-in one."""
    points = sorted(entry_points(group=f"darwin.{group}"), key=lambda point: (point.name, _is_external(point)))
    return {point.name: point for point in points}


def load_plugin(group: str, name: str) -> Any:
    point = get_entry_points(group)[name]
    try:
        return point.load()
    except Exception as error:
        raise DarwinError(
            f"Failed to load entry point {name!r} ({point.value}) in group {point.group!r}: {error!r}. "
            f"Upgrade or uninstall {point.dist.name if point.dist else 'its package'}."
        ) from None


@cache
def load_plugins(group: str) -> dict[str, Any]:
    return {name: load_plugin(group, name) for name in get_entry_points(group)}


@cache
def list_external_plugins(group: str) -> list[str]:
    """Return the name and version of each external plugin. Stored results are stale if this list changes."""
    points = filter(_is_external, get_entry_points(group).values())
    return [f"{point.name} {point.dist and point.dist.version}" for point in points]


def _is_external(point: EntryPoint) -> bool:
    return not point.value.startswith("darwin.")


def require_extra(module: str, extra: str, setting: str) -> None:
    if not find_spec(module):
        raise InputError(f"{setting} needs Darwin's `{extra}` extra. In Darwin's checkout: pip install '.[{extra}]'")
