"""Checks on an output's structure, as Markdown or as JSON."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pydantic import Field, field_validator

from darwin.evaluation.checks import NOWHERE, CheckFields, Pattern, Surroundings, compile_pattern
from darwin.evaluation.checks.text import BoundedCheck
from darwin.signals.records import Output

_ELEMENTS = {
    "heading": "heading",
    "paragraph": "paragraph",
    "table": "table",
    "strong": "bold",
    "em": "italic",
    "link": "link",
    "image": "image",
    "fence": "code_block",
    "code_block": "code_block",
    "blockquote": "quote",
    "hr": "divider",
}
_MAX_ELEMENT_TOKENS = 2000
_JSON_BLOCK = re.compile(r"(?s)\s*```\w*\s(.*)```\s*")


class Markdown(BoundedCheck):
    """Counts elements as a renderer would, so that `**` in a code block is not bold."""

    element: Literal[
        "heading", "paragraph", "table", "bold", "italic", "link", "image", "code_block", "quote", "divider", "bullet",
        "numbered_item",
    ]  # fmt: skip
    matching: Pattern | None = None

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        blocks = MarkdownIt("commonmark", {"html": False}).enable("table").parse(output.text)
        tokens = [token for block in blocks for token in block.children or [block]]
        indices = [index for index, token in enumerate(tokens) if _get_element_name(token) == self.element]
        if self.matching:
            pattern = compile_pattern(self.matching)
            indices = [index for index in indices if pattern.search(_get_element_text(tokens, index))]
        return self.is_within_bounds(len(indices))


def _get_element_name(token: Token) -> str | None:
    if token.type == "list_item_open":
        return "numbered_item" if token.info else "bullet"
    # Every list item and quote has a paragraph inside.
    return None if token.type == "paragraph_open" and token.level else _ELEMENTS.get(token.type.removesuffix("_open"))


def _get_element_text(tokens: list[Token], start: int) -> str:
    """Return the text of the element that opens at index `start`."""
    pieces, depth = [], 0
    for token in tokens[start : start + _MAX_ELEMENT_TOKENS]:
        pieces.append(" " if (token.block and token.nesting) or token.type.endswith("break") else token.content)
        if not (depth := depth + token.nesting):
            break
    return "".join(pieces).strip()


class JsonSchema(CheckFields):
    """The text, or the one code block that it consists of, is JSON that is valid against `schema`."""

    json_schema: dict[str, Any] = Field(alias="schema")

    @field_validator("json_schema")
    @classmethod
    def _validate_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        from jsonschema import SchemaError

        try:
            _get_validator_class().check_schema(schema, format_checker=None)
        except SchemaError as error:
            raise ValueError(f"not a valid JSON schema: {error.message[:200]}") from None
        for name, value in _iter_members(schema):
            if name == "patternProperties":
                raise ValueError("`patternProperties` could hang a check; use `propertyNames` with a `pattern`")
            if name in ("$ref", "$dynamicRef") and isinstance(value, str) and not value.startswith("#"):
                raise ValueError("a `$ref` may point only inside its own schema")
            if name == "pattern" and isinstance(value, str):
                compile_pattern(value)
        return schema

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool | None:
        from referencing.exceptions import Unresolvable

        block = _JSON_BLOCK.fullmatch(output.text)
        try:
            value = json.loads(block[1] if block else output.text, parse_constant=int)  # NaN is not JSON.
        except ValueError, RecursionError:
            return False
        try:
            return bool(_get_validator_class()(self.json_schema).is_valid(value))
        except Unresolvable, RecursionError:
            return None


def _iter_members(value: object) -> Iterator[tuple[str, object]]:
    """Yield every nested key and value. Delete `$schema`, which would select a validator that uses Python's `re`."""
    if isinstance(value, dict):
        if isinstance(value.get("$schema"), str):
            del value["$schema"]
        yield from value.items()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _iter_members(item)


@cache
def _get_validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def validate_pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not compile_pattern(pattern).search(value.encode(errors="replace").decode()):
            yield ValidationError("the value does not match `pattern`")

    return validators.extend(Draft202012Validator, {"pattern": validate_pattern})
