"""Collects what the model is shown: the evidence, the agent's instructions and its closest skills."""

from contextlib import suppress
from dataclasses import dataclass

from darwin.changes.feedback import list_owner_feedback
from darwin.changes.proposals import Target
from darwin.changes.revisions import compute_skill_version
from darwin.errors import InputError
from darwin.harnesses import find_existing_workspace, load_harnesses, select_memory_file
from darwin.harvest.agent_context import take_token_prefix
from darwin.harvest.drafts.repository import list_target_skills
from darwin.harvest.writer.evidence import RenderedEvidence, render_evidence
from darwin.harvest.writer.request import SkillRequest
from darwin.ledger.context import Context
from darwin.models.catalog import get_max_prompt_tokens
from darwin.models.embedding_cache import use_embedding_cache
from darwin.models.embeddings import allow_download
from darwin.skills.edits import SkillTexts, read_skill_texts
from darwin.skills.library import Skill, load_skill
from darwin.skills.search import search_skills
from darwin.utils.files import read_text
from darwin.utils.redaction import redact
from darwin.utils.text import clip_text

_MAX_EVIDENCE_TOKENS = 24_000
# The size of the longest prompt without its variables, with the schema.
_PROMPT_TOKENS = 3500
_TEMPLATE_COUNT = 2
_LISTED_SKILL_COUNT = 20


@dataclass(frozen=True)
class Template:
    """An existing skill that is shown in full, and so can be edited."""

    skill: Skill
    texts: SkillTexts
    version: str


@dataclass(frozen=True)
class Brief:
    request: SkillRequest
    evidence: RenderedEvidence
    instructions: str
    skills: list[Skill]
    """The agent's skills, the closest to the request first."""
    templates: list[Template]
    max_text_length: int
    """The limit in characters for each existing file in a prompt."""
    feedback: list[str]
    """The owner's rejection reasons and edits, the latest first."""

    @property
    def listed_skills(self) -> list[Skill]:
        return self.skills[len(self.templates) : _LISTED_SKILL_COUNT]


def find_closest_skills(context: Context, request: SkillRequest) -> list[Skill]:
    """Return the agent's skills by similarity to `request`. The one that it names comes first."""
    targets = [*request.targets[:1], *filter(None, [request.default_target])]
    skills = [skill for target in targets for skill in list_target_skills(context.settings, target)]
    skills += map(load_skill, request.skill_files)
    # A workspace's skill overrides a shared one with the same name.
    usable = {skill.name: skill for skill in reversed(skills) if not (skill.errors or skill.is_archived)}
    query = request.goal or " ".join(signal.text[:300] for signal in request.evidence)
    with use_embedding_cache(context), allow_download(request.may_download):
        ranked = [match.skill for match in search_skills(query[:2000], list(usable.values()))]
    named = [load_skill(request.skill)] if request.skill else []
    return named + [skill for skill in ranked if not (named and skill.name == named[0].name)]


def build_brief(context: Context, request: SkillRequest, skills: list[Skill]) -> Brief:
    """The evidence gets half of the free tokens. The rest is for the existing files and the draft."""
    free_tokens = max(_PROMPT_TOKENS // 4, get_max_prompt_tokens(context.settings) - _PROMPT_TOKENS)
    max_tokens = min(_MAX_EVIDENCE_TOKENS, free_tokens // 2)
    templates = [
        Template(skill, read_skill_texts(skill.path), compute_skill_version(skill.path))
        for skill in skills[: 1 if request.skill else _TEMPLATE_COUNT]
    ]
    instructions = redact(clip_text(_read_instructions(request.targets[0]), max_tokens // 2))
    agents = {target.agent for target in request.targets}
    feedback = take_token_prefix(list_owner_feedback(context.ledger, agents), max_tokens // 8)
    evidence = render_evidence(context, request, max_tokens)
    return Brief(request, evidence, instructions, skills, templates, max_tokens, feedback)


def _read_instructions(target: Target) -> str:
    harness, workspace = load_harnesses().get(target.harness), find_existing_workspace(target.workspace)
    with suppress(InputError):  # The file is missing or unreadable.
        if harness and workspace:
            return read_text(workspace / select_memory_file(harness, workspace))
    return ""
