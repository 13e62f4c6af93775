"""drain -> log -> extract -> write -> propose | archive"""

import logging

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from darwin.harvest.drafts import lifecycle, schedules
from darwin.integrations import hook_consumer
from darwin.integrations.hook_consumer import LearnResult
from darwin.ledger.context import load_context
from darwin.tasks.policy import step
from darwin.utils.text import format_code_block, format_count

log = logging.getLogger(__name__)


@step
def drain_queue() -> LearnResult:
    result = hook_consumer.drain_hook_queue(load_context())
    if result.notes:
        counts = format_count(result.notes, "hook event"), len(result.entries), len(result.drafts + result.candidates)
        log.info("Processed %s. New log entries: %d. New or updated drafts and candidates: %d", *counts)
    return result


@step
def write_skills(result: LearnResult) -> LearnResult:
    return hook_consumer.write_skills(load_context(), result)


@step
def process_drafts(result: LearnResult) -> LearnResult:
    """Return `result` with the drafts that were proposed, promoted or archived."""
    drafts = lifecycle.process_drafts(load_context())
    notices = result.notices + drafts.notices
    for notice in notices:
        log.warning("%s", notice)
    update = {"proposals": result.proposals + drafts.proposed, "promoted": drafts.promoted, "archived": drafts.archived}
    return result.model_copy(update=update | {"notices": notices})


# No retries: the agent has real side effects, and a failed run may have applied some of them.
@task(cache_policy=NO_CACHE, persist_result=False)
def run_scheduled_skill(name: str) -> None:
    reply = schedules.run_scheduled_skill(load_context(), name)
    create_markdown_artifact(format_code_block(reply), key=f"reply-{name}")
