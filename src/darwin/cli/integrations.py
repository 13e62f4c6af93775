"""The `connect`, `hook` and `learn` commands."""

import sys
from typing import Annotated

import typer

from darwin.cli.console import JsonFlag, connect_prefect, print_json, print_notice, print_text
from darwin.errors import DarwinError
from darwin.utils.text import format_count

app = typer.Typer()


@app.command("connect")
def connect_harness(
    harness: Annotated[str, typer.Argument(metavar="HARNESS", help="claude-code, codex or openclaw.")],
    check: Annotated[bool, typer.Option("--check", help="Also check work against a loaded skill's checklist.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove what connect installed.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not prompt.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the changes without applying them.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Install Darwin's hooks and guidance in a harness."""
    from darwin.integrations.installer import apply_install_plan, plan_installation
    from darwin.settings import load_settings
    from darwin.skills.edits import format_diff

    settings = load_settings()
    plan = plan_installation(settings, harness, check, undo)
    changes = []
    for edit in plan.edits:
        before, after = ({str(edit.path): (data or b"").decode(errors="replace")} for data in (edit.before, edit.after))
        changes.append({"path": edit.path, "diff": format_diff(before, after)})
    for change in changes:
        typer.echo(f"{change['diff']}\n", err=as_json)
    for warning in plan.warnings:
        print_notice(warning)
    is_confirmed = bool(changes) and not dry_run and (yes or _confirm_change(len(changes)))
    if is_confirmed:
        apply_install_plan(settings, plan)
    if is_confirmed and not undo:
        from darwin.models.embeddings import download_model

        download_model()  # Otherwise the first skill search would wait for the download.
    if as_json:
        print_json({"harness": harness, "applied": is_confirmed, "changes": changes})
    elif not changes:
        print_text(f"{harness} is {'not' if undo else 'already'} connected. Nothing was changed.")
    elif is_confirmed and not undo:
        print_text(f"Connected. {plan.advice}".strip())
        print_text("`darwin serve` now learns as your agents work, or `darwin learn` when you run it.")
        print_text(f"To undo: darwin connect {harness} --undo")
    else:
        print_text("Disconnected." if is_confirmed else "Nothing was changed.")


def _confirm_change(file_count: int) -> bool:
    print(f"Change {format_count(file_count, 'file')}? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise DarwinError("Standard input is closed, so nothing was changed. To confirm, add --yes.")
    return answer.strip().lower() in ("y", "yes")


@app.command("hook", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def receive_hook(context: typer.Context) -> None:
    """Queue one hook payload from standard input.

    It always exits 0. `darwin connect` installs it.
    """
    from darwin.integrations.hook_handler import handle_hook

    handle_hook(context.args)


@app.command("learn")
def run_learn(as_json: JsonFlag = False) -> None:
    """Process queued hook events into logs, drafts and rules."""
    from darwin.settings import load_settings

    with connect_prefect(load_settings()):
        from darwin.flows.learn import learn

        result = learn()
    if as_json:
        print_json(result.model_dump())
        return
    names_by_label = {"Logged": result.entries, "Drafts": result.drafts, "Now live": result.promoted}
    names_by_label |= {"Archived": result.archived, "For `darwin review`": result.proposals}
    names_by_label["Candidates, in `darwin drafts list`"] = result.candidates
    for label, names in names_by_label.items():
        if names:
            print_text(f"{label}: {', '.join(names[:8])}" + f" and {len(names) - 8} more" * (len(names) > 8))
    if not any(names_by_label.values()):
        print_text("Nothing was logged, drafted or proposed.")
