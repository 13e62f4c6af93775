"""Extracts the JSON document from a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

_OBJECT_START = re.compile(r'\{\s*["}]')


def parse_reply[Reply: BaseModel](content: str, schema: type[Reply]) -> Reply:
    """Return the last JSON object in `content` that fits `schema`, ignoring reasoning, prose and code fences.

    Raises:
        ValidationError: for the last JSON object if none fits, or for `content` if it has none.
    """
    errors = []
    for document in reversed(_list_documents(content) or [""]):
        try:
            return schema.model_validate_json(document)
        except ValidationError as error:
            errors.append(error)
    raise errors[0]


def _list_documents(content: str) -> list[str]:
    """Return the top-level JSON objects after the last `</think>` that is not inside one of them."""
    documents: list[str] = []
    position = 0
    for start, end in _find_objects(content):
        if "</think>" in content[position:start]:
            documents.clear()
        documents.append(content[start:end])
        position = end
    return [] if "</think>" in content[position:] else documents


def _find_objects(content: str) -> Iterator[tuple[int, int]]:
    """Yield each object's span. An invalid object extends to the next fence or `</think>`.

    So an object nested in an invalid one, such as one item of a truncated list, is never taken for the reply.
    """
    position = 0
    while match := _OBJECT_START.search(content, position):
        try:
            position = json.JSONDecoder().raw_decode(content, match.start())[1]
        except (json.JSONDecodeError, RecursionError) as error:
            boundary = re.compile(r"^```|</think>", re.MULTILINE).search(content, getattr(error, "pos", match.end()))
            position = boundary.start() if boundary else len(content)
        yield match.start(), position


def is_truncated(message: Any, is_json: bool) -> bool:
    """Return whether a tool call's arguments, or the content if `is_json`, end in the middle of a JSON value."""
    texts = [call.function.arguments or "{}" for call in message.tool_calls or []]
    for text in texts + [message.content or ""] * is_json:
        try:
            from_json(text)
        except ValueError as error:
            if str(error).startswith("EOF while parsing"):
                return True
    return False
