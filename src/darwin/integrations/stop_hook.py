"""`darwin hook --check`: runs the code checks of the skills that a task loaded, and blocks once if any fails."""

from pathlib import Path

from darwin.evaluation.checklists import Assertion, load_checklist
from darwin.evaluation.scoring import Scorer
from darwin.harnesses import find_existing_workspace, list_shared_skill_directories, load_harnesses
from darwin.integrations.hook_handler import Payload
from darwin.ledger.cache import CacheEntry, read_cache, write_cache
from darwin.ledger.context import load_context
from darwin.settings import Settings
from darwin.signals.loader import read_conversations
from darwin.signals.records import Output
from darwin.signals.tasks import split_exchanges
from darwin.transcripts.events import Conversation, extract_text
from darwin.transcripts.source import Source
from darwin.utils.redaction import redact
from darwin.utils.text import format_line

_BLOCK_MESSAGE = "Your output fails the checklist of a skill that you loaded. Fix it, then finish."


def get_block_reason(payload: Payload) -> str:
    """Return the message for the agent, or "" if no check failed or this turn was already blocked."""
    path = Path(extract_text(payload.get("agent_transcript_path") or payload.get("transcript_path")))
    if payload.get("stop_hook_active") or not path.is_file():
        return ""
    context = load_context()
    conversations = list(read_conversations(Source(path), context.settings.home))
    if len(conversations) > 1:
        conversations = [candidate for candidate in conversations if candidate.session == payload.get("session_id")]
    if not conversations:
        return ""
    conversation = conversations[-1]
    exchanges = split_exchanges(conversation)
    if not (last := exchanges[-1]).turn:
        return ""
    # The transcript may lag behind the reply, so the payload takes precedence unless the output is a written file.
    is_file_output = last.output_event is not None and last.output_event.kind == "call"
    text = last.text if is_file_output else redact(extract_text(payload.get("last_assistant_message"))) or last.text
    task = [exchange for exchange in exchanges if exchange.turn and exchange.task_id == last.task_id]
    output = Output(text=text, calls=[exchange.build_step(call) for exchange in task for call in exchange.calls])
    failures = [
        f"- {skill_name}, {assertion.id}: {format_line(assertion.question)}"
        for skill_name in dict.fromkeys(name.rpartition(":")[2] for exchange in task for name in exchange.skills)
        for assertion in _find_failed_assertions(context.settings, conversation, skill_name, output)
    ]
    cache_key = f"objected {last.turn.id}"
    if not failures or read_cache(context.ledger, [cache_key]):
        return ""
    write_cache(context.ledger, [CacheEntry(cache_key, conversation.session, "yes")])
    return "\n".join([_BLOCK_MESSAGE, *failures])


def _find_failed_assertions(
    settings: Settings, conversation: Conversation, skill_name: str, output: Output
) -> list[Assertion]:
    harness, workspace = load_harnesses()[conversation.harness], find_existing_workspace(conversation.workspace)
    directories = [workspace and workspace / harness.skills_folder, settings.skills_dir]
    directories += list_shared_skill_directories(harness)
    paths = (directory / Path(skill_name).name / "checklist.json" for directory in directories if directory)
    if not (path := next(filter(Path.is_file, paths), None)):
        return []
    scorer = Scorer(settings, None, [path.parent, workspace])
    assertions = load_checklist(path).assertions
    return [assertion for assertion in assertions if assertion.check and scorer.passes(assertion, output) is False]
