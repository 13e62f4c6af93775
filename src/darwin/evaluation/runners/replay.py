"""The default runner: replays a case up to the mistake, and lets the model continue. It executes no tool call."""

import re
from typing import Any

from darwin.evaluation.checklists import Checklist
from darwin.evaluation.checks import build_check
from darwin.evaluation.runners import Arm, TrialCase
from darwin.models import Model
from darwin.models.budget import Budget
from darwin.models.catalog import HARNESS_PROVIDER
from darwin.models.transports import Messages
from darwin.prompts import render_prompt
from darwin.signals.records import Case, Output, Step, is_prose_file
from darwin.transcripts.events import TEXT_LIMIT, Access, create_call_event, decode_embedded_json

_MAX_TURNS = 5
_DEFAULT_TOOLS: dict[str, Access] = {"shell": "shell", "write": "write", "read": "other", "fetch": "other"}
# For a step without a recorded schema.
_DEFAULT_PARAMETERS = {"shell": ["command"], "write": ["path", "content"], "other": ["arguments"]}
_WRITE_RESULT = "The file was written."


class ReplayRunner:
    def __init__(self, budget: Budget, checklist: Checklist) -> None:
        settings, assertions = budget.settings.for_trial_runs(), checklist.assertions
        checks = [assertion.check for assertion in assertions if assertion.check and assertion.about_calls]
        self.model = Model(settings, budget.job)
        self.call_checks = [build_check(check) for check in checks]
        self.reads_text = len(checks) < len(assertions)
        supports_tools = str(settings.model).partition("/")[0] != HARNESS_PROVIDER
        self.judges_calls = supports_tools and any(assertion.check is None for assertion in assertions)
        conditions = (settings.model, settings.api_base, settings.temperature, self.reads_text, self.judges_calls)
        self.identity = f"{conditions} {checks}"

    def run(self, case: TrialCase, arm: Arm) -> Output:
        instructions = "\n\n".join(filter(None, [arm.load_context(case), arm.instructions]))
        return self._replay_case(case.case, instructions)

    def _replay_case(self, case: Case, instructions: str) -> Output:
        home = self.model.settings.home
        recorded = [*case.before, *case.output.calls, *(case.rewrite.calls if case.rewrite else [])]
        mistakes = self._find_mistake_indices(case)
        start = min(mistakes, default=len(case.output.calls))
        replayed, remaining = case.output.calls[:start], case.output.calls[start : max(mistakes, default=0) + 1]
        tools = _group_steps_by_tool(recorded) if self.call_checks or self._is_judged_on_calls(case) else {}
        system = render_prompt(home, "replay_system", instructions=instructions, has_tools=bool(tools))
        turn = render_prompt(home, "replay_turn", case=case, steps=[*case.before, *replayed])
        messages: Messages = [{"role": "system", "content": system}, {"role": "user", "content": turn}]
        output = self._continue_conversation(messages, tools, recorded)
        if not (output.text.strip() or output.calls):
            return Output()  # The replayed steps are not the model's output.
        output.calls = replayed + output.calls
        output.reference_calls = remaining if output.is_interrupted else []
        return output

    def _continue_conversation(self, messages: Messages, tools: dict[str, list[Step]], recorded: list[Step]) -> Output:
        """Run the model until it replies, or makes a call for which `recorded` has no result."""
        options = {"tools": [_build_tool_schema(name, steps) for name, steps in tools.items()]} if tools else {}
        results = {(step.tool, step.text): step.result for step in reversed(recorded) if step.result}
        output = Output()
        for _ in range(_MAX_TURNS):
            reply = self.model.complete(messages, **options)
            output.is_interrupted = bool(reply.tool_calls)
            if not reply.tool_calls:
                output.text = reply.content or ""
                break
            messages.append(reply.model_dump(exclude_none=True))
            steps = [_convert_to_step(call, tools, reply.content or "") for call in reply.tool_calls]
            output.calls += steps
            answers = [
                _WRITE_RESULT if step.access == "write" else results.get((step.tool, step.text)) for step in steps
            ]
            if not all(answers):
                break
            for call, answer in zip(reply.tool_calls, answers, strict=True):
                messages.append({"role": "tool", "tool_call_id": call.id, "content": answer})
        writes = [step for step in output.calls if step.access == "write"]
        if writes and all(is_prose_file(step.text) for step in writes):
            output.text = writes[-1].content  # As in a transcript, a written document is the output text.
        return output

    def _is_judged_on_calls(self, case: Case) -> bool:
        """A mistake that the agent resolved without a call was in its reply, and one in a document is in its text."""
        has_action = any(step.access == "shell" or step.edits_code for step in case.output.calls)
        return self.judges_calls and has_action and not (case.rewrite and not case.rewrite.calls)

    def _find_mistake_indices(self, case: Case) -> set[int]:
        """Return the indices of the recorded calls that the model must make itself, because they are what is tested."""
        calls = dict(enumerate(case.output.calls))
        last_action = [index for index, step in calls.items() if step.access != "other"][-1:]
        indices: set[int] = set()
        for check in self.call_checks:
            if not check.passes(Output()):  # It requires a call, which may belong before or after the last action.
                indices.update(last_action)
            elif not check.passes(case.output):
                forbidden = [index for index, step in calls.items() if not check.passes(Output(calls=[step]))]
                indices.update(forbidden or last_action)
        if self.reads_text:
            indices.update(index for index, step in calls.items() if step.access == "write" and not step.edits_code)
        if self._is_judged_on_calls(case):
            indices.update([index for index, step in calls.items() if step.content] or last_action)
        return indices


def _group_steps_by_tool(recorded: list[Step]) -> dict[str, list[Step]]:
    """Group by a name that model APIs accept. A case without recorded calls gets the default tools."""
    groups: dict[str, list[Step]] = {}
    for step in recorded or [Step(tool=name, access=access, text="") for name, access in _DEFAULT_TOOLS.items()]:
        groups.setdefault(re.sub(r"[^\w-]", "_", step.tool)[:64], []).append(step)
    return groups


def _build_tool_schema(name: str, steps: list[Step]) -> dict[str, Any]:
    """A parameter is required if every recorded call has it."""
    defaults = {parameter: {"type": "string"} for parameter in _DEFAULT_PARAMETERS[steps[0].access]}
    schemas = [step.parameters for step in steps if step.parameters] or [defaults]
    properties = {parameter: value for schema in schemas for parameter, value in schema.items()}
    required = [parameter for parameter in properties if all(parameter in schema for schema in schemas)]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def _convert_to_step(call: Any, tools: dict[str, list[Step]], message_text: str) -> Step:
    """Parse `call` as a transcript's call is parsed, so that equal calls have equal text."""
    tool = steps[0].tool if (steps := tools.get(call.function.name)) else call.function.name
    event = create_call_event("", 0, None, tool, call.id, decode_embedded_json(call.function.arguments))
    text, content = event.get_call_text(), event.get_written_text()
    return Step(tool=tool, access=event.access, text=text, content=content[:TEXT_LIMIT], said=message_text)
