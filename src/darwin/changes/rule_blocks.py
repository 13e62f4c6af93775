"""Edits Darwin's marked blocks in an instruction file, preserving every other byte."""

import re
from codecs import BOM_UTF8

from darwin.errors import DarwinError

BLOCK_LIMIT = 16_000


class MarkedBlock:
    def __init__(self, name: str, heading: str) -> None:
        self.start, self.end = (f"<!-- darwin:{name}:{edge} -->".encode() for edge in ("start", "end"))
        self.heading = f"## {heading}".encode()

    def add(self, content: bytes, rules: list[str]) -> bytes:
        newline = detect_newline(content)
        existing_lines = mask_code_blocks(content).splitlines()
        lines = b"".join(line + newline for line in map(format_rule, rules) if line not in existing_lines)
        block = self._find_block(content)
        if len(lines) + (len(block[0]) if block else 0) > BLOCK_LIMIT:
            raise DarwinError(
                f"Darwin's rules there would exceed {BLOCK_LIMIT:,} bytes. Undo some, or move them out of the block."
            )
        if block:
            return content[: block.start("end")] + lines + content[block.start("end") :]
        block_text = newline.join([self.start, self.heading, lines + self.end, b""])
        content += (newline if content else b"") + block_text
        if not self._find_block(content):
            raise DarwinError("It ends inside a code fence, where a rule would be only a quotation. Close the fence.")
        return content

    def list_lines(self, content: bytes) -> list[bytes]:
        """Return the lines of the block, without its heading and blank lines."""
        block = self._find_block(content)
        lines = block["inside"].splitlines() if block else []
        return [line.rstrip() for line in lines if line.strip() not in (b"", self.heading)]

    def remove(self, content: bytes, rules: list[str]) -> bytes:
        block = self._find_block(content)
        lines = block["inside"].splitlines(keepends=True) if block else []
        removed_lines = set(map(format_rule, rules))
        kept_lines = [line for line in lines if line.rstrip() not in removed_lines]
        if not block or len(kept_lines) == len(lines):
            return content
        if any(line.strip() not in (b"", self.heading) for line in kept_lines):
            return content[: block.start("inside")] + b"".join(kept_lines) + content[block.end("inside") :]
        before, after = content[: block.start()], content[block.end() :]
        trimmed = before.removesuffix(detect_newline(block[0]))
        # Remove the line break that `add` inserted too, unless text after the block needs it.
        return (trimmed if not after or trimmed.endswith(b"\n") else before) + after

    def replace(self, content: bytes, rules: list[str]) -> bytes:
        """Replace with `rules` the block's lines that name Darwin's commands or logs. Other lines are the owner's."""
        block = self._find_block(content)
        lines = block["inside"].splitlines() if block else []
        old_rules = [line[2:].decode() for line in lines if re.match(rb"- .*(?:darwin|\.learnings)", line)]
        content = self.remove(content, [rule for rule in old_rules if format_rule(rule) not in map(format_rule, rules)])
        return self.add(content, rules) if rules else content

    def _find_block(self, content: bytes) -> re.Match[bytes] | None:
        if b"\0" in content:
            raise DarwinError("The file is not UTF-8 text. Save it as UTF-8.")
        pattern = rb"(?<![^\r\n]) {0,3}(%b|%b)[ \t]*(?![^\r\n])" % (re.escape(self.start), re.escape(self.end))
        if self.start not in content and self.end not in content:
            return None
        # A marker in a code block, or within a line, is the owner's quotation.
        if not (markers := list(re.finditer(pattern, mask_code_blocks(content)))):
            return None
        if [marker[1] for marker in markers] == [self.start, self.end]:
            block = rb"(?s)%b[ \t]*(?:\r\n?|\n)(?P<inside>.*?)(?P<end> *%b)[ \t]*(?:\r\n?|\n)?"
            block_pattern = re.compile(block % (re.escape(self.start), re.escape(self.end)))
            return block_pattern.match(content, markers[0].start(1))
        raise DarwinError(
            f"Darwin's markers are damaged: there must be one {self.start.decode()}, then one {self.end.decode()}."
        )


def mask_code_blocks(content: bytes) -> bytes:
    """Return `content` with its code blocks and byte-order mark replaced by spaces, at the same offsets."""
    from markdown_it import MarkdownIt  # Imported here because it is slow, and most commands edit no file.

    body = content.removeprefix(BOM_UTF8)
    lines = body.splitlines(keepends=True)
    # Without its tags, since a fence directly after `<details>` would be parsed as HTML.
    for token in MarkdownIt().disable("inline").parse(re.sub("<(?!!--)", "x", body.decode("latin-1"))):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            lines[start:end] = [re.sub(rb"[^\r\n]", b" ", line) for line in lines[start:end]]
    return b" " * (len(content) - len(body)) + b"".join(lines)


_RULES = MarkedBlock("rules", "Rules from past corrections")
add_rules, remove_rules, list_rule_lines = _RULES.add, _RULES.remove, _RULES.list_lines
GUIDANCE = MarkedBlock("guidance", "Learning as you work")


def format_rule(rule: str) -> bytes:
    # A marker inside a rule would end the block, and Claude Code treats @name as a file import.
    text = " ".join(rule.replace("<!--", "<!- -").split())
    return f"- {re.sub(r'(?<![^ ])@[^ `]+', lambda match: f'`{match[0]}`', text)}".encode()


def detect_newline(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"
