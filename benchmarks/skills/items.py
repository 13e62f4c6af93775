"""Builds the arguments of `darwin create` for each item. A reference lesson's text is never read."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import jsonlines

from darwin.harvest.drafts.writing import describe_task
from darwin.signals.loader import read_conversations
from darwin.signals.tasks import split_exchanges
from darwin.transcripts.events import extract_text
from darwin.transcripts.source import Source
from darwin.utils.yaml import parse_yaml
from support.transcripts import AgentTurn, ReadCall, ShellCall, UserTurn, WriteCall, write_claude_code_transcript


class Item(NamedTuple):
    name: str
    group: str
    description: str = ""
    session: Path | None = None
    history: Path | None = None
    skills: tuple[str, ...] = ()
    """The text of each SKILL.md that the agent has."""


def list_items(data_directory, scratch_directory):
    scenarios = parse_yaml(Path(__file__).with_name("scenarios.yaml").read_text())
    with jsonlines.open(data_directory / "lessons.jsonl") as reader:
        references = [reference for reference in reader if reference["kind"] in ("new_skill", "edit_skill")]
    items = [build_lesson_item(data_directory, scratch_directory, item["id"], item["evidence"]) for item in references]
    for name, steps in scenarios["conversations"].items():
        start = datetime(2026, 3, 2, tzinfo=UTC)
        path = write_claude_code_transcript(
            scratch_directory / name, name, "/srv/studio", map(build_step, steps), start
        )
        items.append(Item(name, "synthetic", session=path))
    for name, fields in scenarios["descriptions"].items():
        history = data_directory / fields["history"] if "history" in fields else None
        items.append(Item(name, "description", fields["text"], history=history))
    return items


def build_lesson_item(data_directory, scratch_directory, name, evidence):
    """Use the conversation with the most evidence, and the owner's first cited request, as `drafts list` would.

    The data has no workspaces, so the agent's skills are those that the conversation read.
    """
    [(path, _)] = Counter(citation["path"] for citation in evidence).most_common(1)
    first_line = min(citation["line"] for citation in evidence if citation["path"] == path)
    conversation = next(read_conversations(Source(data_directory / path), scratch_directory))
    exchanges = split_exchanges(conversation)
    cited = [exchange for exchange in exchanges if exchange.is_by_owner and exchange.turn.line <= first_line][-1]
    results = (part.results.get(call.call_id) for part in exchanges for call in part.calls if call.skill)
    lines = (data_directory / path).read_bytes().splitlines()  # An event has only the start of a result.
    texts = (extract_text(json.loads(lines[result.line - 1])["message"]["content"]) for result in results if result)
    skills = tuple(text for text in texts if text.startswith("---\nname:"))
    return Item(name, "lesson", describe_task(cited.turn_text), data_directory / path, skills=skills)


def build_step(step):
    if "owner" in step:
        return UserTurn(step["owner"])
    if "agent" in step:
        return AgentTurn(step["agent"])
    if "run" in step:
        return ShellCall(step["run"], step.get("output", ""), step.get("exit_code", 0))
    return ReadCall(step["read"], step["output"]) if "read" in step else WriteCall(step["write"], step["content"])
