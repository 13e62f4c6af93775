"""The `init` command."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from darwin.cli.console import JsonFlag, Paths, print_notice, print_text
from darwin.errors import InputError, ModelError
from darwin.transcripts.window import DEFAULT_WINDOW
from darwin.utils.text import format_count

if TYPE_CHECKING:
    from darwin.harvest.collection import Collection
    from darwin.ledger.context import Context
    from darwin.models.detection import ModelCandidate
    from darwin.settings import Settings


app = typer.Typer()

_INTRODUCTION = """
A model finds most of the lessons; without one, Darwin proposes only what code can establish. The model that you choose
receives redacted digests of your conversations, now and in every later harvest."""
_NAME_HINT = "You can give any litellm model name, such as anthropic/claude-sonnet-5-6 or ollama_chat/qwen3."


@app.command("init")
def initialize_settings(
    paths: Paths = None,
    model: Annotated[str | None, typer.Option(help="A litellm model name. It is tested before it is saved.")] = None,
    api_base: Annotated[str | None, typer.Option(metavar="URL", help="Base URL of a self-hosted model.")] = None,
    since: Annotated[str | None, typer.Option(help="Time window. Default: 30d, or all if that is empty.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not prompt, and choose no model.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Choose and test a model, then run a first harvest."""
    from darwin.cli.harvest import run_harvest
    from darwin.harnesses.discovery import resolve_roots
    from darwin.harvest.collection import collect_sources
    from darwin.ledger.context import load_context

    context = load_context()
    roots = [str(root) for root in resolve_roots(paths or context.settings.paths)]
    print_notice("\n  ".join(["Darwin will read:", *roots]))
    values: dict[str, Any] = {}
    if has_model := bool(model or api_base or context.settings.model):
        # An API key or base URL that was saved for one model must not go to another.
        values = (
            {"model": model, "api_base": api_base, "api_key": None} if model and model != context.settings.model else {}
        )
        values |= {"api_base": api_base} if api_base else {}
        _validate_model(context.settings, values)
    collection = collect_sources(context, roots, since or DEFAULT_WINDOW)
    if not since and not collection.counts.sessions:
        collection = collect_sources(context, roots, since := "all")
    if sys.stdin.isatty() and not (has_model or yes or as_json):
        values = _prompt_for_model(context, collection)
    _save_settings(values | ({"paths": roots} if paths else {}))
    run_harvest(paths, since or DEFAULT_WINDOW, as_json=as_json)
    if not as_json:
        print_text("Then: darwin serve, for a harvest every week and the Prefect UI")


def _validate_model(settings: Settings, values: dict[str, Any]) -> None:
    from darwin.reports.doctor import probe_model

    variables = {name: os.environ[key] for name in values if (key := f"DARWIN_{name.upper()}") in os.environ}
    if conflicts := [name for name in variables if values[name] not in (None, variables[name])]:
        raise InputError(f"DARWIN_{conflicts[0].upper()} is set, and would override what you chose. Unset it.")
    overrides = values | {name: value for name, value in variables.items() if value}
    settings = type(settings)(**settings.model_dump(exclude_unset=True) | overrides)
    if not settings.model:
        raise InputError("--api-base requires --model.")
    print_notice(f"Testing {settings.model}")
    probe_model(settings)
    print_notice("The model responded.")


def _prompt_for_model(context: Context, collection: Collection) -> dict[str, Any]:
    """Return the settings of a model that the owner chose and that passed the test, or {} for no model."""
    from darwin.models.detection import detect_models

    print_text(_INTRODUCTION)
    candidates = {str(number): candidate for number, candidate in enumerate(detect_models(), 1)}
    if candidates:
        print_text("\nAvailable here, with the estimated cost of the first harvest:")
    for number, candidate in candidates.items():
        print_text(f"  {number}. {candidate.model} ({candidate.source})")
        print_text(f"     {_describe_cost(context, collection, candidate)}")
    print_text(_NAME_HINT)
    question = f"Model{' number or name' if candidates else ''} (Enter for none)"
    while answer := _read_answer(question):
        values: dict[str, Any] = {"model": answer, "api_base": None, "api_key": None}
        if answer in candidates:
            values |= {"model": candidates[answer].model, "api_base": candidates[answer].api_base}
        elif answer.isdigit():
            print_text(f"There is no model number {answer}.")
            continue
        elif not answer.startswith("harness/"):
            values["api_base"] = _read_answer("Base URL (Enter for the provider's default)")
            values["api_key"] = _read_answer("API key to save (Enter for none, or the provider's variable)", True)
        try:
            _validate_model(context.settings, values)
            return values
        except ModelError as error:
            print_text(str(error))
    return {}


def _read_answer(question: str, hide_input: bool = False) -> str | None:
    return str(typer.prompt(question, "", show_default=False, hide_input=hide_input)).strip() or None


def _describe_cost(context: Context, collection: Collection, candidate: ModelCandidate) -> str:
    from darwin.harvest.planner import estimate_harvest
    from darwin.models.catalog import estimate_price, get_listed_price

    context = context.with_settings(model=candidate.model, api_base=candidate.api_base)
    request_count, input_tokens, output_tokens = estimate_harvest(context, collection)
    dollars = estimate_price(context.settings, input_tokens, output_tokens)
    price = f"about ${dollars:.2f}" if dollars else "free"
    if dollars and get_listed_price(context.settings.model, input_tokens, output_tokens) is None:
        price += " at API prices, or part of your subscription"
    if dollars > context.settings.max_dollars or input_tokens + output_tokens > context.settings.max_tokens:
        price += "; it stops at the budget, and the next harvest continues"
    return f"{format_count(request_count, 'request')}, {input_tokens + output_tokens:,} tokens, {price}"


def _save_settings(values: dict[str, Any]) -> None:
    """Write `values` to the settings file, keeping its other settings and comments. None removes a setting."""
    import tomlkit

    from darwin.changes.files import write_file
    from darwin.settings import get_settings_path
    from darwin.utils.files import read_text

    path = get_settings_path()
    document = tomlkit.parse(read_text(path)) if path.exists() else tomlkit.document()
    for name, value in values.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    write_file(path, tomlkit.dumps(document).encode(), 0o600)
    print_notice(f"The settings are in {path}")
