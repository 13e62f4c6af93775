"""Edits a skill's Markdown files, and preserves every byte outside the edited text."""

import difflib
import json
import re
from pathlib import Path

from darwin.errors import InputError
from darwin.utils.records import Record
from darwin.utils.redaction import redact_secrets
from darwin.utils.yaml import find_key_positions

MAIN_FILE = "SKILL.md"
MAX_REFERENCE_BYTES = 20_000
_NEWLINE = r"(?:\r\n|\r|\n)"
_FRONTMATTER = re.compile(rf"(?s)\ufeff?\s*---[ \t]*{_NEWLINE}(?P<keys>.*?[\r\n])---[ \t]*(?:{_NEWLINE}|\Z)")

SkillTexts = dict[str, str]
"""File contents by path relative to the skill's directory, with the original newlines and byte order marks."""


class TextEdit(Record):
    """Replaces `old` with `new`. An empty `old` appends to the file, and an empty `new` deletes."""

    file: str = MAIN_FILE
    old: str = ""
    new: str = ""


class InvalidEditError(ValueError):
    """An edit cannot be applied to the skill's text."""


def read_skill_texts(skill_path: Path) -> SkillTexts:
    """Return SKILL.md and the Markdown files that it names, up to MAX_REFERENCE_BYTES of them."""
    texts, size = {MAIN_FILE: _read_verbatim(skill_path)}, 0
    for path in sorted(skill_path.parent.rglob("*.md")):
        name = path.relative_to(skill_path.parent).as_posix()
        is_named = re.search(rf"(?<![\w-]){re.escape(name)}", texts[MAIN_FILE])
        # A symlink may point outside the skill, and a hidden directory may contain the agent's logs.
        is_editable = path.is_file() and not path.is_symlink() and not name.startswith(".")
        if is_named and is_editable and path != skill_path:
            size += path.stat().st_size
            if size <= MAX_REFERENCE_BYTES:
                texts[name] = _read_verbatim(path)
    return texts


def _read_verbatim(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _split_header(name: str, text: str) -> tuple[str, str]:
    """Return the byte order mark and frontmatter, which a TextEdit cannot change, and the rest."""
    match = _FRONTMATTER.match(text) if name == MAIN_FILE else None
    start = match.end() if match else int(text.startswith("\ufeff"))
    return text[:start], text[start:]


def get_redacted_bodies(texts: SkillTexts) -> SkillTexts:
    """Return `texts` for a prompt: without frontmatter or secrets, and with normalized newlines."""
    return {
        name: redact_secrets(re.sub(_NEWLINE, "\n", _split_header(name, text)[1])).strip()
        for name, text in texts.items()
    }


def _detect_newline(text: str) -> str:
    return match[0] if (match := re.search(_NEWLINE, text)) else "\n"


def apply_text_edits(texts: SkillTexts, edits: list[TextEdit]) -> SkillTexts:
    """Return the edited texts. Raise InvalidEditError unless each `old` occurs exactly once."""
    texts = dict(texts)
    for edit in edits:
        if edit.file not in texts:
            raise InvalidEditError(f"the skill has no file {edit.file} to edit")
        texts[edit.file] = _apply_edit(texts[edit.file], edit)
    return texts


def _apply_edit(text: str, edit: TextEdit) -> str:
    (header, body), newline = _split_header(edit.file, text), _detect_newline(text)
    new = re.sub(_NEWLINE, newline, edit.new)
    if not edit.old:
        return text + ("" if text.endswith(("\r", "\n")) else newline) + new + newline
    old = _NEWLINE.join(map(re.escape, re.split(_NEWLINE, edit.old)))
    if len(matches := list(re.finditer(old, body))) != 1:
        problem = "occurs more than once" if matches else "does not occur"
        raise InvalidEditError(f"the text to replace {problem} in {edit.file}")
    before, after = body[: matches[0].start()], body[matches[0].end() :]
    line_start = max(before.rfind("\n"), before.rfind("\r")) + 1
    if not new and re.fullmatch(r"\s*(?:[-*]|\d+\.)?\s*", before[line_start:]) and (end := re.match(_NEWLINE, after)):
        before, after = before[:line_start], after[end.end() :]  # Also delete the emptied line or list item.
    return header + before + new + after


def quote_yaml_string(text: str) -> str:
    """Quote `text` as JSON, which is valid YAML. Shorten `---`, at which some loaders end the frontmatter."""
    return json.dumps(re.sub("-{3,}", "--", text), ensure_ascii=False)


def replace_description(texts: SkillTexts, description: str) -> SkillTexts:
    """Return `texts` with a new description in SKILL.md. Other keys and comments are preserved."""
    text = texts[MAIN_FILE]
    match = _FRONTMATTER.match(text)
    assert match
    lines = re.findall(rf"[^\r\n]*{_NEWLINE}", match["keys"])
    keys = find_key_positions("".join(line.rstrip("\r\n") + "\n" for line in lines))
    if "description" not in keys:
        raise InvalidEditError("its description is not on a line of its own")
    first, indent = keys["description"]
    last = min((line for line, _ in keys.values() if line > first), default=len(lines))
    while not lines[last - 1].strip() or lines[last - 1][indent:].startswith("#"):
        last -= 1
    lines[first:last] = [f"{' ' * indent}description: {quote_yaml_string(description)}{_detect_newline(text)}"]
    return texts | {MAIN_FILE: text[: match.start("keys")] + "".join(lines) + text[match.end("keys") :]}


def format_diff(before: SkillTexts, after: SkillTexts) -> str:
    """Return a unified diff, with secrets redacted."""
    lines: list[str] = []
    for name in dict.fromkeys([*after, *before]):
        old, new = (redact_secrets(texts.get(name, "")).splitlines() for texts in (before, after))
        lines += difflib.unified_diff(old, new, name, name, n=2, lineterm="")
    return "\n".join(lines)
