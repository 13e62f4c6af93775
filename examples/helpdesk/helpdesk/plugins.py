"""A harness, a detector, a check and a runner. pyproject.toml registers them."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from darwin.evaluation.checklists import Checklist
from darwin.evaluation.checks import NOWHERE, CheckFields, Surroundings
from darwin.evaluation.runners import Arm, TrialCase
from darwin.models import Model
from darwin.models.budget import Budget
from darwin.rules.audit import BROKEN
from darwin.signals.records import Output, Signal, signal_at
from darwin.signals.tasks import Exchange
from darwin.transcripts.events import Conversation, message
from darwin.transcripts.source import Source


class Line(msgspec.Struct):
    ticket: str
    time: float
    author: str
    text: str


class Helpdesk:
    name = "helpdesk"
    skills_folder = "skills"
    memory_file = "BOT.md"

    def homes(self) -> list[Path]:
        return [Path.home() / "helpdesk"]

    def recognises(self, source: Source) -> bool:
        return any("ticket" in record and "author" in record for record in source.head())

    def read(self, source: Source) -> Iterator[Conversation]:
        tickets: dict[str, Conversation] = {}
        for number, line in source.records(msgspec.json.Decoder(Line)):
            new = Conversation(line.ticket, self.name, "support-bot", str(source.path.parent), [])
            # Only an owner's words can become a rule, so a customer is a mere sender.
            speaker = "agent" if line.author == "bot" else "owner" if line.author == "staff" else "sender"
            event = message(line.ticket, number, line.time, speaker, line.text)
            tickets.setdefault(line.ticket, new).events.append(event)
        yield from tickets.values()


def refunds_promised(conversation: Conversation, exchanges: list[Exchange]) -> Iterator[Signal]:
    for exchange in exchanges:
        # `excerpt` redacts, so take no text by any other way.
        if exchange.reply and "full refund" in (text := exchange.reply.excerpt()):
            signal = signal_at(
                exchange.reply, conversation, "violation", exchange.task_id, text, cause=BROKEN, skill="replies"
            )
            yield signal.model_copy(update={"rule": "Only staff promise refunds."})


class CitesTicket(CheckFields):
    prefix: str = "HD"

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        return bool(re.search(rf"\b{re.escape(self.prefix)}-\d+", output.text))


class HelpdeskRunner:
    """Runs a case as the bot itself would be run. Going through `Model` keeps it within the budget."""

    def __init__(self, budget: Budget, checklist: Checklist) -> None:
        self.model, self.identity = Model(budget.settings, budget.job), f"{budget.settings.model} 1"

    def run(self, case: TrialCase, arm: Arm) -> Output:
        system = {"role": "system", "content": f"You are our support bot.\n{arm.instructions}"}
        return Output(text=self.model.complete([system, {"role": "user", "content": case.case.request}]).content or "")
