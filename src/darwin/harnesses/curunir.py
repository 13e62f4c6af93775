"""Curunir: one JSON file per conversation, rewritten whole on each save. `context/` is its workspace."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from darwin.harnesses.openai import read_chat
from darwin.transcripts.documents import iter_documents
from darwin.transcripts.events import Conversation, Speaker, Turn
from darwin.transcripts.source import Source

_SYNTHETIC = ("Continue.", "(interrupted)")
# The expansion of a slash command. The owner's request may follow it.
_INVOKED = re.compile(
    r"Use the `([\w-]+)` skill\.|Use the ([\w-]+) skill\.\Z"
    r"|Call the `load_skill` tool with name=`([\w-]+)`.*? substitute another skill\."
)


class Curunir:
    name = "curunir"
    skills_folder = "skills"
    memory_file = "identity.md"

    def homes(self) -> list[Path]:
        """It has no fixed home directory: its data is in the checkout that it runs from."""
        contexts = (Path.cwd() / "context", Path.home() / "curunir" / "context")
        return [path for path in contexts if (path / "conversations").is_dir() and (path / self.memory_file).exists()]

    def recognises(self, source: Source) -> bool:
        return any({"session_id", "history"} <= record.keys() for record in source.head())

    def read(self, source: Source) -> Iterator[Conversation]:
        context = str(source.path.parents[1]) if source.path.parent.name == "conversations" else ""
        for document in iter_documents(source):
            session = document.get_text("session_id")
            # Ids such as `cli` are reused, so the creation time distinguishes conversations.
            conversation_id = f"{session} {document.get_text('created_at')}"
            parse_turn = partial(_parse_turn, session, document.get_text("channel"))
            events = read_chat(conversation_id, document.iter_objects("history"), parse_turn)
            conversation = Conversation(session, self.name, self.name, context, events)
            conversation.fill_missing_times(document.get("updated_at"))
            yield conversation


def _parse_turn(session: str, channel: str, text: str) -> Turn:
    if text in _SYNTHETIC or session.startswith("sched") or text.startswith(("## Scheduled Task", "[Handoff from ")):
        return Turn("harness", text)
    # Anyone can send an email.
    speaker: Speaker = "sender" if channel == "email" or text.startswith("[channel: email") else "owner"
    if not (match := _INVOKED.match(text)):
        return Turn(speaker, text)
    skill, request = next(filter(None, match.groups())), text[match.end() :].strip()
    return Turn(speaker, request, skill) if request else Turn("harness", text, skill)
