"""Workspaces in which a harness's precedence or size limit decides where a rule can go."""

from pathlib import Path
from typing import NamedTuple

from darwin.changes.manual import approve_and_build
from darwin.changes.proposals import Target

RULE = "Always add packages with pnpm."
OWNER_LINE = "The staging port is 8081."


class Layout(NamedTuple):
    harness: str
    files: dict
    """Text by path relative to the workspace. A `Path` is the target of a link."""
    rule_file: str
    """Where the rule goes or, if it is refused, where it would go."""
    refusal: str = ""
    is_hard_link: bool = False


def make_padded_text(length):
    """Return `length` characters that end in OWNER_LINE."""
    return (
        "".join(f"Note {index:05} is a line.\n" for index in range(length // 22))[: length - 27] + f"\n{OWNER_LINE}\n"
    )


def make_text_with_middle_line(length):
    """Return `length` characters with OWNER_LINE 73% of the way through, which head and tail both omit."""
    head = make_padded_text(int(0.73 * length))
    return head + "z" * (length - len(head))


LAYOUTS = {
    "codex-under-limit": Layout("codex", {"AGENTS.md": make_padded_text(32_000)}, "AGENTS.md"),
    "codex-over-limit": Layout("codex", {"AGENTS.md": make_padded_text(32_720)}, "AGENTS.md", "32,768 bytes"),
    "codex-raised-limit": Layout(
        "codex",
        {"AGENTS.md": make_padded_text(40_000), "../.codex/config.toml": "project_doc_max_bytes = 65536\n"},
        "AGENTS.md",
    ),
    "codex-fallback": Layout(
        "codex",
        {"CLAUDE.md": OWNER_LINE, "../.codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]\n'},
        "CLAUDE.md",
    ),
    "codex-override": Layout("codex", {"AGENTS.override.md": OWNER_LINE, "AGENTS.md": "Old"}, "AGENTS.override.md"),
    "claude-agents-md": Layout("claude-code", {"AGENTS.md": OWNER_LINE, "../.claude/CLAUDE.md": "Mine"}, "AGENTS.md"),
    "claude-local": Layout("claude-code", {"AGENTS.md": "Guide", "CLAUDE.local.md": OWNER_LINE}, "CLAUDE.md"),
    "claude-md-above": Layout("claude-code", {"AGENTS.md": "Guide", "../CLAUDE.md": OWNER_LINE}, "CLAUDE.md"),
    "claude-agents-md-above": Layout("claude-code", {"../AGENTS.md": OWNER_LINE}, "AGENTS.md"),
    "claude-empty-claude-md": Layout("claude-code", {"AGENTS.md": OWNER_LINE, "CLAUDE.md": "\n"}, "AGENTS.md"),
    "claude-only-a-comment": Layout("claude-code", {"AGENTS.md": OWNER_LINE, "CLAUDE.md": "<!-- A -->\n"}, "AGENTS.md"),
    "claude-unclosed-comment": Layout("claude-code", {"CLAUDE.md": f"<!--\n{OWNER_LINE}\n"}, "CLAUDE.md", "no longer"),
    "claude-excluded": Layout(
        "claude-code",
        {"CLAUDE.md": OWNER_LINE, ".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'},
        "CLAUDE.md",
        "claudeMdExcludes",
    ),
    "pi-override": Layout("pi", {"AGENTS.override.md": OWNER_LINE, "AGENTS.md": "Old"}, "AGENTS.override.md"),
    "pi-upper-case": Layout("pi", {"AGENTS.MD": OWNER_LINE, "CLAUDE.md": "Old"}, "AGENTS.MD"),
    "openclaw-under-limit": Layout("openclaw", {"AGENTS.md": make_text_with_middle_line(19_800)}, "AGENTS.md"),
    "openclaw-over-limit": Layout(
        "openclaw", {"AGENTS.md": make_text_with_middle_line(19_950)}, "AGENTS.md", "20,000 characters"
    ),
    "openclaw-link": Layout("openclaw", {"SHARED.md": OWNER_LINE, "AGENTS.md": Path("SHARED.md")}, "AGENTS.md", "link"),
    "openclaw-hard-link": Layout(
        "openclaw", {"SHARED.md": OWNER_LINE, "AGENTS.md": Path("SHARED.md")}, "AGENTS.md", "link", is_hard_link=True
    ),
    "hermes-under-limit": Layout("hermes", {"SOUL.md": make_text_with_middle_line(19_800)}, "SOUL.md"),
    "hermes-over-limit": Layout(
        "hermes", {"SOUL.md": make_text_with_middle_line(19_950)}, "SOUL.md", "20,000 characters"
    ),
    "hermes-raised-limit": Layout(
        "hermes",
        {"SOUL.md": make_text_with_middle_line(30_000), "config.yaml": "context_file_max_chars: 40000"},
        "SOUL.md",
    ),
    "hermes-blocked": Layout("hermes", {"SOUL.md": f"{OWNER_LINE}\nCheck in with me."}, "SOUL.md", "Check in with"),
}


def write_layout(machine, layout):
    for name, content in layout.files.items():
        (path := machine.project / name).parent.mkdir(exist_ok=True)
        if isinstance(content, Path):
            (path.hardlink_to if layout.is_hard_link else path.symlink_to)(machine.project / content)
        else:
            path.write_text(content + (path.read_text() if path.exists() else ""))


def promote_rule(machine, harness, rule=RULE, **fields):
    targets = [Target(harness=harness, agent="main", workspace=str(machine.project))]
    return approve_and_build(machine.context, machine.propose_rule(rule, targets=targets, **fields), "command")
