"""A promotion keeps a file's mode, owner, links and quotations."""

import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from darwin.changes.files import Edit
from darwin.changes.journal import apply_change, recover_interrupted_changes
from darwin.changes.rollback import undo_change
from darwin.changes.rule_blocks import add_rules, list_rule_lines, remove_rules
from darwin.errors import DarwinError
from darwin.ledger import begin_transaction, schema
from support.scratch_home import take_snapshot

QUOTED_BLOCK = "<!-- darwin:rules:start -->\n- Sign commits.\n<!-- darwin:rules:end -->\n"
QUOTATIONS = [
    f"```markdown\n{QUOTED_BLOCK}```\n",
    f"~~~~\n```\n{QUOTED_BLOCK}~~~~\n",
    f"<details>\n```\n{QUOTED_BLOCK}```\n</details>\n",
    "Example:\n\n" + "".join(f"    {line}\n" for line in QUOTED_BLOCK.splitlines()),
    "".join(f"> {line}\n" for line in QUOTED_BLOCK.splitlines()),
    "Leave `<!-- darwin:rules:start -->` alone.\n",
]


@pytest.fixture(params=["memory file", "skill"])
def edits(request, machine):
    """One edit of a memory file, or two edits in a skill, which would be swapped as a directory."""
    if request.param == "memory file":
        (path := machine.project / "CLAUDE.md").write_text("# My instructions\n")
        return [Edit(path, path.read_bytes(), b"# Short\n")]
    path = machine.install_skill("digest", "Sends a digest.", "Send it.")
    return [Edit(path.with_name("notes.md"), None, b"Notes"), Edit(path, path.read_bytes(), b"Longer\n" * 30)]


def test_read_only_file_is_not_written(machine, edits):
    edits[-1].path.chmod(0o444)
    before = take_snapshot(machine.project)
    with pytest.raises(DarwinError, match="read-only"):
        apply_change(machine.context, "digest", "edit", edits)
    assert take_snapshot(machine.project) == before


def test_hard_link_survives_edit_and_undo(machine, edits):
    (link := machine.root / "link.md").hardlink_to(edits[-1].path)
    apply_change(machine.context, "digest", "edit", edits)
    assert link.read_bytes() == edits[-1].after
    undo_change(machine.context, "digest")
    assert link.read_bytes() == edits[-1].before
    assert link.samefile(edits[-1].path)


def test_interrupted_write_to_hard_link_is_recovered(machine, edits):
    edit = edits[-1]
    (link := machine.root / "link.md").hardlink_to(edit.path)
    apply_change(machine.context, "digest", "edit", edits)
    link.write_bytes(edit.after[:5] + edit.before[5:] + edit.after[len(edit.before) :])
    with begin_transaction(machine.context.ledger) as connection:
        connection.execute(update(schema.changes).values(state="applying"))
    recover_interrupted_changes(machine.context)
    assert link.read_bytes() == edit.after


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_file_keeps_owner_group_and_mode(machine, edits):
    os.chown(path := edits[-1].path, 1234, 5678)
    path.chmod(0o640)
    apply_change(machine.context, "digest", "edit", edits)
    assert path.read_bytes() == edits[-1].after
    assert path.stat().st_uid == 1234
    assert path.stat().st_gid == 5678
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@given(st.lists(st.sampled_from(QUOTATIONS), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_quoted_markers_are_ignored(quotations, newline, has_bom):
    quoted = ("\ufeff" * has_bom + "\n".join(quotations).replace("\n", newline)).encode()
    first = add_rules(quoted, ["Sign commits."])
    assert first.startswith(quoted)
    second = add_rules(first + quoted[3 * has_bom :], ["Use euros."])
    assert list_rule_lines(second) == [b"- Sign commits.", b"- Use euros."]
    assert remove_rules(first, ["Sign commits."]) == quoted


def test_rule_is_not_added_inside_unclosed_fence():
    with pytest.raises(DarwinError, match="Close the fence"):
        add_rules(b"# Mine\n```sh\nmake\n", ["Sign commits."])
