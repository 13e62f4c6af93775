"""Finds the lines of a draft that come from, or access, external sources, so that the owner reviews them."""

import re
from collections.abc import Iterator

from darwin.changes.proposals import PackageProposal
from darwin.changes.repository import find_proposal, save_proposal
from darwin.harvest.drafts.complexity import is_web_call
from darwin.harvest.drafts.repository import Execution, list_drafts, save_draft
from darwin.ledger.context import Context
from darwin.signals.loader import LoadedConversation
from darwin.signals.names import find_proper_nouns
from darwin.signals.records import Step
from darwin.signals.tasks import Exchange
from darwin.skills.safety import find_addresses
from darwin.transcripts.commands import find_command_risks
from darwin.utils.text import format_code_span, format_line
from darwin.utils.words import get_word_ngrams

_NGRAM_SIZE = 6
_MAX_LISTED_LINES = 30


def find_external_references(files: dict[str, str], trusted_text: str = "") -> list[str]:
    """Describe each line that has a risky command, or an address that is not in `trusted_text`."""
    descriptions, trusted_addresses = [], find_addresses(trusted_text)
    for name, text in files.items():
        for number, line in enumerate(text.splitlines(), 1):
            reasons = [f"names {address}" for address in sorted(find_addresses(line) - trusted_addresses)]
            risks = (risk for risk in sorted(find_command_risks(line)) if not find_addresses(risk))
            reasons += [f"has {format_code_span(risk)}" for risk in risks]
            if reasons:
                descriptions.append(f"{name}:{number} {', '.join(reasons)}: {format_line(line, 120)}")
    return descriptions[:_MAX_LISTED_LINES]


def list_lines_to_review(files: dict[str, str], executions: list[Execution]) -> list[str]:
    """Describe what keeps a skill that was written from `executions` from going live without approval."""
    requests, text = "\n".join(execution.request for execution in executions), "\n".join(files.values())
    dictated = {command: None for execution in executions for command in execution.dictated}
    names = [
        noun
        for noun in dict.fromkeys(find_proper_nouns(requests))
        if re.search(rf"(?i)(?<![^\W_]){noun}(?![^\W_])", text)
    ]
    return [
        *(f"{format_line(command, 120)}: copied from a tool's output" for command in dictated),
        *(f"{name}: a proper noun from the request" for name in names),
        *find_external_references(files, requests),
    ]


def find_dictated_commands(steps: list[Step], task: list[Exchange]) -> list[str]:
    """Return the commands that occur in an external result and not in the request."""
    results = (
        result
        for exchange in task
        for result in exchange.results.values()
        if _is_external_result(exchange, result.call_id)
    )
    external_text = " ".join(word for result in results for word in result.excerpt().split())
    commands = (step.text for step in steps if step.access == "shell" and " " in step.text)
    return [command for command in commands if command in external_text and command not in task[0].turn_text]


def _is_external_result(exchange: Exchange, call_id: str) -> bool:
    """Only read or fetched content is external, since a command may echo itself."""
    call = next((call for call in exchange.calls if call.call_id == call_id), None)
    return call is not None and (is_web_call(call) or call.access == "other" or call.action in ("cat", "gh issue"))


def trace_submissions(context: Context, loaded: LoadedConversation) -> None:
    """Add the pages that the conversation fetched to the drafts that it submitted, which may not declare them."""
    submitted = [draft for draft in list_drafts(context) if draft.state == "proposed" and not draft.performances]
    if not submitted:
        return
    calls = [(call, exchange.results.get(call.call_id)) for exchange in loaded.exchanges for call in exchange.calls]
    receipts = " ".join(result.excerpt() for call, result in calls if result and "submit" in call.tool + call.excerpt())
    fetched = [(format_line(call.excerpt(200)), result) for call, result in calls if result and is_web_call(call)]
    for draft in (draft for draft in submitted if re.search(rf"Submitted {draft.name}\b(?!-)", receipts)):
        package = draft.package.model_copy(deep=True)
        copied_lines = [
            line for source, result in fetched for line in _find_copied_lines(package.files, source, result.excerpt())
        ]
        package.outside = list(dict.fromkeys(copied_lines + package.outside))[:_MAX_LISTED_LINES]
        package.sources = list(dict.fromkeys(package.sources + [source for source, _ in fetched]))[:_MAX_LISTED_LINES]
        proposal = find_proposal(context.ledger, draft.proposal_id)
        if package != draft.package and isinstance(proposal, PackageProposal):
            draft.package = proposal.package = package
            save_proposal(context.ledger, proposal)
            save_draft(context, draft)


def _find_copied_lines(files: dict[str, str], source: str, page: str) -> Iterator[str]:
    ngrams = get_word_ngrams(page, _NGRAM_SIZE)
    for name, text in files.items():
        for number, line in enumerate(text.splitlines(), 1):
            if get_word_ngrams(line, _NGRAM_SIZE) & ngrams:
                yield f"{name}:{number} is from {source}: {format_line(line, 120)}"
