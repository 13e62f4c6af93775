"""Inserts and removes a value in JSON or JSON5 text, preserving comments, order and layout."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import json5

from darwin.errors import InputError

_TOKEN = re.compile(r"""(?s)//[^\r\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][{}:,]|[^][{}:,\s\ufeff/]+""")


@dataclass
class _Node:
    start: int
    end: int
    key: str = ""
    member_start: int = 0
    comma: int | None = None
    """The offset of the comma that follows it."""
    children: list[_Node] = field(default_factory=list)


def _parse_node(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(token.start(), token.end())
    while token[0] in "{[" and (first := next(tokens))[0] not in "}]":
        if first[0] == ",":
            node.children[-1].comma = first.start()
            continue
        child = _parse_node(first if token[0] == "[" else next(tokens) and next(tokens), tokens)
        child.key, child.member_start = first[0].strip("\"'"), first.start()
        node.children.append(child)
    node.end = first.end() if token[0] in "{[" else node.end
    return node


def _find_node_path(text: str, keys: Sequence[str]) -> list[_Node]:
    """Return the root node, followed by the node of each of the leading `keys` that exist."""
    try:
        json5.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid JSON: {error}.") from None
    tokens = (token for token in _TOKEN.finditer(text) if not token[0].startswith("/"))
    path = [_parse_node(next(tokens), tokens)]
    for key in keys:
        if text[path[-1].start] != "{":
            raise InputError(f"Its `{path[-1].key or 'top level'}` is not an object.")
        if not (members := [child for child in path[-1].children if child.key == key]):
            break
        path.append(members[-1])
    return path


def insert_json_value(text: str, keys: Sequence[str], value: object, mark: str = "") -> str:
    """Set `value` at `keys`. With a `mark`, insert it in that list, replacing the item that contains `mark`."""
    text = remove_json_value(text if text.strip("\ufeff \t\r\n") else "{}\n", keys, mark)
    path = _find_node_path(text, keys)
    parent, missing = path[-1], keys[len(path) - 1 :]
    if not missing and text[parent.start] != "[":
        raise InputError(f"Its `{parent.key}` is not a list.")
    value = [value] if mark and missing else value
    for key in reversed(missing[1:]):
        value = {key: value}
    newline = ("\r\n" if "\r\n" in text else "\n") + "  " * len(path)
    member = (f'"{missing[0]}": ' if missing else "") + json.dumps(value, indent=2).replace("\n", newline)
    ending = "," if parent.children else newline[:-2]
    return text[: parent.start + 1] + newline + member + ending + text[parent.start + 1 :]


def remove_json_value(text: str, keys: Sequence[str], mark: str = "") -> str:
    """Remove the value at `keys` or, with a `mark`, the item of that list that contains `mark`."""
    path = _find_node_path(text, keys)
    if len(path) <= len(keys):
        return text
    if mark:
        marked = (child for child in path[-1].children if mark in text[child.start : child.end])
        if not (item := next(marked, None)):
            return text
        path.append(item)
    # A container that becomes empty is removed too.
    while len(path) > 2 and _is_only_member(text, *path[-2:]):
        path.pop()
    return _remove_member(text, *path[-2:])


def _is_only_member(text: str, parent: _Node, node: _Node) -> bool:
    return not (text[parent.start + 1 : node.member_start] + text[node.end : parent.end - 1]).strip(", \t\r\n")


def _remove_member(text: str, parent: _Node, node: _Node) -> str:
    if _is_only_member(text, parent, node):
        return text[: parent.start + 1] + text[parent.end - 1 :]
    before = text[: node.member_start].rstrip()
    # A preceding line comment keeps the line break that terminates it.
    before = text[: node.member_start] if _TOKEN.findall(before)[-1].startswith("//") else before
    if node.comma is not None:
        return before + text[node.end : node.comma] + text[node.comma + 1 :]
    if len(parent.children) > 1 and (comma := parent.children[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    return before + text[node.end :]
