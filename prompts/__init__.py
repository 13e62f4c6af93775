"""One template per model call. A file of the same name in `DARWIN_HOME/prompts` overrides it."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import TemplateError

from darwin.errors import InputError
from darwin.utils.templates import load_templates


def render_prompt(home: Path, name: str, /, **values: object) -> str:
    file_name = f"{name}.md.j2"
    override_directory = home / "prompts" if (home / "prompts").is_dir() else None
    try:
        return load_templates(__name__, "", override_directory).get_template(file_name).render(values).strip()
    except TemplateError as error:
        raise InputError(f"The prompt {file_name} cannot be used: {error}") from None


def validate_prompt_overrides(home: Path) -> Iterator[str]:
    template_names = [name for name in load_templates(__name__, "").list_templates() if name.endswith(".j2")]
    for file in sorted((home / "prompts").glob("[!.]*")):
        if file.name not in template_names:
            yield f"{file} overrides no prompt. Name it one of {', '.join(template_names)}."
            continue
        try:
            load_templates(__name__, "", file.parent).get_template(file.name)
        except (TemplateError, UnicodeDecodeError) as error:
            yield f"The prompt {file} cannot be used: {error}"
