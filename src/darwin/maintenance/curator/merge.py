"""Drafts the merge of two duplicate skills."""

import re

from darwin.changes.cleanup import MERGE_FILES, find_missing_statements, validate_merge
from darwin.changes.files import read_optional_bytes
from darwin.changes.proposals import Cleanup
from darwin.changes.sandbox import list_skill_files
from darwin.errors import DarwinError, ModelError, ModelUnavailableError
from darwin.evaluation.checklists import Checklist, load_skill_checklist
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.skills.edits import (
    MAIN_FILE,
    InvalidEditError,
    SkillTexts,
    TextEdit,
    apply_text_edits,
    format_diff,
    get_redacted_bodies,
    read_skill_texts,
    replace_description,
)
from darwin.skills.library import Skill
from darwin.skills.lint import MAX_FIELD_LENGTHS
from darwin.utils.files import read_text
from darwin.utils.records import Record
from darwin.utils.redaction import redact_secrets
from darwin.utils.text import format_code_span
from darwin.utils.words import split_sentences

_MAX_MODEL_MERGE_LENGTH = 9000
_MERGEABLE_KEYS = {"name", "description", "license", "metadata", "version", "homepage"}
_BLOCK = re.compile(
    r"(?ms)^[ \t]*```.*?^[ \t]*```[ \t]*$|^(?:[-*]|\d+[.)]) .*?(?=\n\S|\n\n|\Z)|^#[^\n]*"
    r"|^\S.*?(?=\n\n|\n[-*#] |\n\d+[.)] |\n```|\Z)"
)


class _Merged(Record):
    body: str


def draft_merge(context: Context, kept: Skill, merged: Skill, model: Model | None) -> tuple[Cleanup, list[str]]:
    """Return the first valid merge of `merged` into `kept`, and why each earlier draft was rejected.

    Raise DarwinError if no draft is valid.
    """
    keys = {*kept.frontmatter, *merged.frontmatter} - _MERGEABLE_KEYS
    if conflicts := sorted(str(key) for key in keys if kept.frontmatter.get(key) != merged.frontmatter.get(key)):
        raise DarwinError(f"They differ in {format_code_span(conflicts[0])}, which you must resolve first.")
    copies, main_text = _plan_file_copies(kept, merged), {MAIN_FILE: read_skill_texts(kept.path)[MAIN_FILE]}
    merged_body = merged.body
    for new_name, old_name in copies.items():
        merged_body = re.sub(rf"(?<![\w-]){re.escape(old_name)}", new_name, merged_body)
    if redact_secrets(merged_body) != merged_body:
        raise DarwinError(f"{merged.name} may contain a secret, which must not be copied into a proposal.")
    before = main_text | {
        name: read_text(path) for name in MERGE_FILES[1:] if (path := kept.path.with_name(name)).exists()
    }
    rejections: list[str] = []
    for draft in _draft_texts(main_text, merged_body, merged.name, model):
        for texts in (draft, _merge_descriptions(draft, kept, merged)):
            cleanup = Cleanup.from_skills([kept.path, merged.path])
            cleanup.copies, cleanup.texts = copies, texts | _merge_checklists(kept, merged)
            cleanup.diff = format_diff(before, before | cleanup.texts)
            if not (problems := validate_merge(context, cleanup)):
                return cleanup, rejections
        rejections.append(problems[0])
    raise DarwinError(rejections[-1])


def _draft_texts(texts: SkillTexts, merged_body: str, merged_name: str, model: Model | None) -> list[SkillTexts]:
    """Return the model's draft, which is shorter, then a concatenation, which loses nothing."""
    body, drafts = get_redacted_bodies(texts)[MAIN_FILE], []
    if not (addition := _remove_duplicate_blocks(merged_body, body)):
        return [texts]
    if model and len(body + merged_body) <= _MAX_MODEL_MERGE_LENGTH:
        try:
            reply = model.query_with_cache("merge", _Merged, bodies=[body, merged_body.strip()])
            if reply and reply.body.strip():
                drafts.append(apply_text_edits(texts, [TextEdit(old=body, new=reply.body.strip())]))
        except ModelUnavailableError:
            raise
        except ModelError, InvalidEditError:
            pass
    return [*drafts, apply_text_edits(texts, [TextEdit(new=f"\n## From {merged_name}\n\n{addition}")])]


def _remove_duplicate_blocks(text: str, reference: str) -> str:
    """Remove the paragraphs, list items and code blocks that `reference` covers, and any heading left empty."""

    def replace_block(block: re.Match[str]) -> str:
        if block[0].startswith("#"):
            return f"#{block[0]}" if block[0].startswith("##") else ""
        return block[0] if find_missing_statements(block[0], reference) else "\0"

    parts = re.sub(r"\0\n?", "", _BLOCK.sub(replace_block, text)).split("```")
    parts[::2] = [re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^(#+) [^\n]*\s*(?=^\1 )", "", part)) for part in parts[::2]]
    return re.sub(r"(?:^|\n)(?:#+ [^\n]*\s*)+\Z", "", "```".join(parts)).strip()


def _merge_descriptions(texts: SkillTexts, kept: Skill, merged: Skill) -> SkillTexts:
    """Append the description of `merged`, for when that of `kept` alone would not match its requests."""
    description = kept.description.strip()
    for sentence in split_sentences(merged.description):
        if len(description + sentence) < MAX_FIELD_LENGTHS["description"] and sentence not in description:
            description += f" {sentence}"
    try:
        return replace_description(texts, description)
    except InvalidEditError:
        return texts


def _plan_file_copies(kept: Skill, merged: Skill) -> dict[str, str]:
    """Map each destination in `kept` to its source in `merged`. A name collision gets the skill's name as a prefix."""
    copies = {}
    for source in list_skill_files(merged.path.parent):
        name = source.relative_to(merged.path.parent)
        destination = kept.path.parent / name
        is_identical = destination.is_file() and read_optional_bytes(destination) == read_optional_bytes(source)
        if name.as_posix() not in MERGE_FILES and not is_identical:
            new_name = name.with_name(f"{merged.path.parent.name}-{name.name}") if destination.exists() else name
            copies[new_name.as_posix()] = name.as_posix()
    return copies


def _merge_checklists(kept: Skill, merged: Skill) -> SkillTexts:
    checklists = load_skill_checklist(kept.path), load_skill_checklist(merged.path)
    existing, incoming = (checklist.assertions if checklist else [] for checklist in checklists)
    tests, used_ids = [item.check or item.question for item in existing], {item.id for item in existing}
    added = [
        assertion.model_copy(update={"id": f"{assertion.id}-{merged.name}"}) if assertion.id in used_ids else assertion
        for assertion in incoming
        if (assertion.check or assertion.question) not in tests
    ]
    return {"checklist.json": Checklist(skill=kept.name, assertions=existing + added).dump_json()} if added else {}
