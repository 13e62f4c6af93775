"""Loads the Jinja templates of prompts, reports and generated skills."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined, select_autoescape

from darwin.utils.text import escape_markdown, format_code_block, format_code_span, format_count, format_line

_COMMON_FILTERS = {
    "code": format_code_span,
    "counted": format_count,
    "escaped": escape_markdown,
    "fenced": format_code_block,
    "one_line": format_line,
}


@cache
def load_templates(
    package: str, directory: str = "templates", override_directory: Path | None = None, **filters: Callable[..., object]
) -> Environment:
    """Return the environment for the templates in `directory` of `package`, with the common filters and `filters`.

    A file in `override_directory` replaces the template of the same name. Jinja reloads a file that changes.
    """
    environment = Environment(
        loader=ChoiceLoader(
            [FileSystemLoader(override_directory or [], "utf-8-sig"), PackageLoader(package, directory)]
        ),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(_COMMON_FILTERS | filters)
    return environment
