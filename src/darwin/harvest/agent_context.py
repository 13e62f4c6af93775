"""Builds an agent's section of an extraction request: its instruction files, its skills and its known lessons."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import Struct

from darwin.changes.lessons import Lesson
from darwin.errors import InputError
from darwin.harvest.collection import Collection
from darwin.ledger.context import Context
from darwin.rules.rulebooks import Rulebook, RulebookIndex
from darwin.signals.repository import list_conversations
from darwin.skills.library import Skill
from darwin.utils.files import read_text
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text, format_line
from darwin.utils.tokens import count_tokens

_DESCRIPTION_LIMIT = 200
_HEADING_TOKENS = 20


class AgentContext(Struct, frozen=True):
    instructions: str
    skills: tuple[str, ...]
    lessons: dict[str, str]
    """The text of each known lesson, by its id."""
    token_count: int


def load_collection_rules(context: Context, collection: Collection) -> RulebookIndex:
    """Load the rules and skills of every agent under the harvested paths, including agents outside the window."""
    conversations = list_conversations(context.ledger, replace(collection.scope, start=None))
    locations = {(stored.harness, stored.workspace) for stored in conversations}
    return RulebookIndex(context, locations, collection.skill_files)


def build_agent_context(
    books: Sequence[Rulebook], archived: Sequence[Skill], known_lessons: Sequence[Lesson], max_tokens: int
) -> AgentContext:
    """Give half of `max_tokens` to the instruction files, and a quarter each to the skills and the lessons."""
    files, texts = [book.path for book in books if not book.skill], []
    for path in files:
        with suppress(InputError):  # The rule audit reports an unreadable file.
            text = read_text(path).strip()
            limit = len(text) * (max_tokens // 2 // len(files)) // max(1, count_tokens(text))
            texts.append(f"{path.name}:\n{redact(clip_text(text, limit))}")
    named_skills = [(book.name, book.skill) for book in books if book.skill]
    named_skills += [(f"{skill.name} (archived)", skill) for skill in archived]
    descriptions = (
        f"{name}: {format_line(redact(skill.description), _DESCRIPTION_LIMIT)}" for name, skill in named_skills
    )
    skills = take_token_prefix(descriptions, max_tokens // 4)
    lesson_texts = take_token_prefix((lesson.text for lesson in known_lessons), max_tokens // 4)
    lessons = {lesson.id: text for lesson, text in zip(known_lessons, lesson_texts, strict=False)}
    token_count = _HEADING_TOKENS + count_tokens("\n".join([*texts, *skills, *lessons, *lesson_texts]))
    return AgentContext("\n\n".join(texts), tuple(skills), lessons, token_count)


def take_token_prefix(texts: Iterable[str], max_tokens: int) -> list[str]:
    """Return the longest prefix of `texts` that has at most `max_tokens` tokens."""
    prefix = []
    for text in texts:
        if (max_tokens := max_tokens - count_tokens(text)) < 0:
            break
        prefix.append(text)
    return prefix
