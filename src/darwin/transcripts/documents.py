"""Reads JSON documents that contain a list of messages, with the line on which each message starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from darwin.transcripts.source import ANY_DECODER, Source

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


@dataclass
class Document:
    """A JSON object whose fields are decoded on demand, so a large file needs little more memory than its size."""

    source: Source
    data: bytes
    line: int
    fields: dict[str, msgspec.Raw]

    def get(self, name: str) -> Any:
        return self.source.decode(ANY_DECODER, bytes(self.fields[name]), self.line) if name in self.fields else None

    def decode_fields(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self.fields}

    def get_text(self, name: str) -> str:
        return value if isinstance(value := self.get(name), str) else ""

    def iter_objects(self, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
        array = bytes(self.fields.get(name, b""))
        if array.startswith(b"["):
            line = self.line + self.data.count(b"\n", 0, self.data.find(array))
            for item_line, data in _iter_array_items(self.source, array, line):
                if isinstance(item := self.source.decode(ANY_DECODER, data, item_line), dict):
                    yield item_line, item


def iter_documents(source: Source) -> Iterator[Document]:
    """Yield the objects in `source`: one per line, one per array item, or the whole file."""
    content = source.document
    if content is None:
        records = source.iter_lines()
    else:
        records = _iter_array_items(source, content, 1) if content.lstrip().startswith(b"[") else iter([(1, content)])
    for line, data in records:
        if data.lstrip().startswith(b"["):
            yield Document(source, data, line, {"messages": msgspec.Raw(data.strip())})
        elif (fields := source.decode(_FIELDS, data, line)) is not None:
            yield Document(source, data, line, fields)


def _iter_array_items(source: Source, array: bytes, line: int) -> Iterator[tuple[int, bytes]]:
    start = end = 0
    for raw in source.decode(_ITEMS, array, line) or []:
        data = bytes(raw)
        index = max(array.find(data, end), end)
        line += array.count(b"\n", start, index)
        start, end = index, index + len(data)
        yield line, data
