"""Runners that start a program in a copy of the workspace. They can have side effects, so none is the default."""

import json
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from darwin.errors import InputError, ModelError
from darwin.evaluation.checklists import Checklist
from darwin.evaluation.runners import Arm, TrialCase
from darwin.harnesses import load_harnesses
from darwin.harnesses.headless import HeadlessHarness, HeadlessTurn, TurnLimits, run_headless_turn
from darwin.models.budget import RUN_STOP_SHARE, Budget
from darwin.models.catalog import ASSUMED_INPUT_PRICE, ASSUMED_OUTPUT_PRICE, get_assumed_price
from darwin.prompts import render_prompt
from darwin.signals.records import Output
from darwin.signals.tasks import split_exchanges
from darwin.transcripts.events import OWN_RUN_MARKER
from darwin.utils.processes import run_program

_MAX_WORKSPACE_BYTES = 500 << 20
# Without .git, a run cannot commit to or push from the owner's repository.
_EXCLUDED_NAMES = {".git", "node_modules", ".venv", "__pycache__"}


class CommandRunner:
    """Runs the `runner_command` setting, which reads the prompt on stdin and prints the agent's output."""

    def __init__(self, budget: Budget, checklist: Checklist) -> None:
        self.budget, self.identity = budget, budget.settings.runner_command
        try:
            arguments = shlex.split(self.identity)
        except ValueError as error:
            raise InputError(f"DARWIN_RUNNER_COMMAND cannot be parsed: {error}.") from None
        if not arguments:
            raise InputError("The runner `command` needs DARWIN_RUNNER_COMMAND.")
        # The command runs in another directory, so relative paths must be made absolute.
        self.command = [str(Path(word).absolute()) if Path(word[:200]).is_file() else word for word in arguments]

    def run(self, case: TrialCase, arm: Arm) -> Output:
        settings = self.budget.settings
        request = render_prompt(settings.home, "replay_turn", case=case.case, steps=[])
        self.budget.reserve("command")
        with _copy_workspace(case.workspace, settings.home) as workspace:
            case_path = workspace.with_name("case.json")
            case_path.write_text(json.dumps({"request": case.case.request, "instructions": arm.instructions}))
            prompt = "\n\n".join(filter(None, [OWN_RUN_MARKER, arm.instructions, request]))
            stdout = run_program(self.command, prompt, workspace, settings.run_timeout, {"DARWIN_CASE": str(case_path)})
        with suppress(ValidationError):
            if (recorded := Output.model_validate_json(stdout)).model_fields_set == {"text", "calls"}:
                return recorded
        return Output(text=stdout.strip())


class HarnessRunner:
    """Runs the harness that the `runner` setting names. The harness must load the skill itself, as in real use."""

    def __init__(self, budget: Budget, checklist: Checklist) -> None:
        self.budget, self.identity = budget, ""
        self.harness = load_harnesses()[budget.settings.runner]

    def run(self, case: TrialCase, arm: Arm) -> Output:
        settings = self.budget.settings
        request = render_prompt(settings.home, "replay_turn", case=case.case, steps=[])
        with _copy_workspace(case.workspace, settings.home) as workspace:
            arm.install(workspace, self.harness)
            turn = self._run_within_budget(f"{OWN_RUN_MARKER}\n{request}", workspace)
        exchanges = [exchange for exchange in split_exchanges(turn.conversation) if exchange.calls or exchange.reply]
        calls = [exchange.build_detailed_step(call) for exchange in exchanges for call in exchange.calls]
        return Output(text=exchanges[-1].text, calls=calls) if exchanges else Output()

    def _run_within_budget(self, prompt: str, workspace: Path) -> HeadlessTurn:
        assert isinstance(self.harness, HeadlessHarness)
        budget, timeout = self.budget, self.budget.settings.run_timeout
        call_id, reservation = budget.reserve_run(self.harness.name, timeout)
        max_dollars = RUN_STOP_SHARE * reservation.dollars
        limits = TurnLimits(
            max_dollars,
            max_weighted_tokens=int(max_dollars / ASSUMED_INPUT_PRICE),
            output_token_weight=ASSUMED_OUTPUT_PRICE / ASSUMED_INPUT_PRICE,
        )
        try:
            turn = run_headless_turn(self.harness, prompt, workspace, timeout, tools=True, limits=limits)
        except Exception:
            budget.fail(call_id, is_billed=False)
            raise
        has_unreported_work = turn.error and turn.conversation.events and not (turn.tokens or turn.dollars)
        if turn.reached_budget:
            budget.settle(call_id, reservation.tokens, reservation.dollars)
        elif turn.timed_out or has_unreported_work:
            tokens, dollars = budget.get_run_allowance(self.harness.name)
            budget.settle(call_id, min(tokens, reservation.tokens), min(dollars, reservation.dollars))
        else:
            dollars = turn.dollars or get_assumed_price(turn.tokens - turn.output_tokens, turn.output_tokens)
            budget.settle(call_id, turn.tokens, dollars, turn.output_tokens)
        if turn.error:
            budget.fail(call_id, is_billed=True)
            raise ModelError(turn.error)
        return turn


@contextmanager
def _copy_workspace(workspace: Path | None, home: Path) -> Iterator[Path]:
    """Yield a temporary copy of `workspace`, which isolates one run. The caller may also use its parent directory."""
    (home / "runs").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home / "runs", ignore_cleanup_errors=True) as temporary_directory:
        destination = Path(temporary_directory, "workspace")
        destination.mkdir()
        try:
            if workspace:
                _copy_files(workspace, destination, home)
        except OSError as error:
            raise ModelError(f"The workspace cannot be copied: {error}") from None
        yield destination


def _copy_files(workspace: Path, destination: Path, home: Path) -> None:
    """Copy the target of each symlink, because a write through the link would modify the original."""
    total_size, paths = 0, []
    for directory, subdirectories, names in os.walk(workspace, followlinks=True):
        ancestors = [path.resolve() for path in (Path(directory), *Path(directory).parents)]
        # A link to an ancestor is a cycle.
        skipped = {home, *ancestors, *(parent for ancestor in ancestors for parent in ancestor.parents)}
        subdirectories[:] = [
            name for name in set(subdirectories) - _EXCLUDED_NAMES if Path(directory, name).resolve() not in skipped
        ]
        for path in (Path(directory, name) for name in names if name not in _EXCLUDED_NAMES):
            if path.is_file():
                total_size += path.stat().st_size
                paths.append(path)
        if total_size > _MAX_WORKSPACE_BYTES:
            raise ModelError(f"{workspace} exceeds {_MAX_WORKSPACE_BYTES >> 20} MB, the limit for a workspace copy.")
    for path in paths:
        target = destination / path.relative_to(workspace)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target)
