"""Runs Darwin as an owner would: a skill on disk, transcripts of its use, a scan, and an optimization."""

import json

from benchmarks.command_line import create_temporary_directory
from darwin.changes.repository.skills import add_manual_requests, set_mark
from darwin.models.catalog import load_litellm
from darwin.skills.edits import MAIN_FILE, get_redacted_bodies
from darwin.skills.library import load_skill
from support.scratch_home import Machine
from support.transcripts import AgentTurn, SkillCall, UserTurn

IN_PROCESS_MODEL = "simulated/agent"
_NAME = "briefing"


def register_provider(model):
    """Register `model` as the litellm provider of IN_PROCESS_MODEL."""
    litellm = load_litellm()

    class Provider(litellm.CustomLLM):
        def completion(self, messages, **options):
            system = messages[0]["content"] if messages[0]["role"] == "system" else ""
            message = {"role": "assistant", "content": model(system, messages[-1]["content"])}
            return litellm.ModelResponse(choices=[{"message": message}], usage={"total_tokens": 100})

    litellm.custom_provider_map[:] = [{"provider": "simulated", "custom_handler": Provider()}]


def run_darwin(task, settings, recorded=None):
    """Return the history of (runs so far, best skill), the optimizer's result, and the final live skill.

    `recorded` has the transcript output for each request. If it is None, the requests are added as owner cases.
    """
    with create_temporary_directory() as directory:
        machine = Machine(directory)
        machine.settings = machine.settings.model_copy(update=settings | {"optimize_runs": task.budget})
        file = machine.install_skill(_NAME, "Writes a briefing. Use when asked for one.", "")
        file.write_text(file.read_text().partition("# ")[0] + task.skill)
        file.with_name("checklist.json").write_text(json.dumps({"assertions": task.assertions}))
        set_mark(machine.context, [file], "adopted")
        if recorded:
            for request, output in zip(task.requests, recorded, strict=True):
                machine.write_transcript(UserTurn(request), SkillCall(_NAME), AgentTurn(output))
            machine.scan_transcripts()
        else:
            add_manual_requests(machine.context, _NAME, task.requests)
        history = [(0, task.skill)]

        def record_round(search):
            history.append(
                (search.state.spent, get_redacted_bodies(search.apply_version(search.state.kept))[MAIN_FILE])
            )

        machine.settings = machine.settings.model_copy(update={"paths": [machine.project]})
        result = machine.optimize_skill(_NAME, record_round)
        return history, result, load_skill(file).body
