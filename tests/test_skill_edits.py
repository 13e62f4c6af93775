import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.skills.edits import InvalidEditError, TextEdit, apply_text_edits, replace_description
from darwin.skills.library import load_skill

LINES = st.lists(st.text("abc é-#\t", max_size=12), max_size=6)
NEWLINES = st.sampled_from(["\n", "\r\n", "\r"])
BOMS = st.sampled_from(["", "\ufeff"])


@given(LINES, LINES, NEWLINES, BOMS)
def test_edit_preserves_other_bytes(above, below, newline, bom):
    def format_skill(*middle):
        return bom + newline.join(["---", "description: OLD", "TEXT: 1", "---", *above, *middle, *below, ""])

    texts = {"SKILL.md": format_skill("- OLD", "TEXT")}
    assert apply_text_edits(texts, [TextEdit(old="OLD\nTEXT", new="A\nB")]) == {"SKILL.md": format_skill("- A", "B")}
    assert apply_text_edits(texts, [TextEdit(old="OLD\nTEXT")]) == {"SKILL.md": format_skill()}
    assert apply_text_edits(texts, [TextEdit(new="MORE")]) == {"SKILL.md": f"{texts['SKILL.md']}MORE{newline}"}


def test_ambiguous_edit_is_rejected():
    with pytest.raises(InvalidEditError, match="more than once"):
        apply_text_edits({"SKILL.md": "---\na: b\n---\nrule rule"}, [TextEdit(old="rule", new="x")])


@given(
    old=st.sampled_from(["plain", '"quoted: yes"', ">\n  folded\n  text", "|-\n  kept\n\n  lines", "runs\n  on"]),
    rest=st.sampled_from(["", "\n# a comment\nlicense:  MIT\n", "metadata:\n  description: inner\n"]),
    new=st.text("ab: \"'#é\\", min_size=1, max_size=20).filter(str.strip),
    newline=NEWLINES,
    bom=BOMS,
)
def test_replace_description_preserves_other_keys(tmp_path_factory, old, rest, new, newline, bom):
    head, tail = (part.replace("\n", newline) for part in (f"{bom}---\nname: x\n", f"\n{rest}---\nBody\n"))
    original = head + f"description: {old}".replace("\n", newline) + tail
    text = replace_description({"SKILL.md": original}, new)["SKILL.md"]
    assert text.startswith(head)
    assert text.endswith(tail)
    (path := tmp_path_factory.getbasetemp() / "SKILL.md").write_bytes(text.encode())
    assert load_skill(path).description == new
