"""Renders the harvest report as a Word document."""

import io

import docx
from docx.document import Document
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MONOSPACE_FONT = "Consolas"
_TEXT_WIDTH_POINTS = 432


def render_docx(markdown: str) -> bytes:
    document = docx.Document()
    document.core_properties.author, document.core_properties.comments = "Darwin", ""
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = "Calibri", Pt(10.5)
    for section in document.sections:
        section.left_margin = section.right_margin = Pt(64)
    for block in SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)).children:
        _add_block(document, block)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _add_block(document: Document, block: SyntaxTreeNode, is_evidence: bool = False) -> None:
    if block.type == "heading":
        _add_runs(document.add_heading("", int(block.tag[1]) - 1), block)
    elif block.type in ("bullet_list", "ordered_list"):
        for number, item in enumerate(block.children, 1):
            # Word's automatic numbering would continue across lists.
            prefix, style = ("", "List Bullet") if block.type == "bullet_list" else (f"{number}. ", "List")
            _add_runs(document.add_paragraph(prefix, style), item)
    elif block.type == "table":
        rows = [row for part in block.children for row in part.children]
        table = document.add_table(0, len(rows[0].children), "Light List Accent 1")
        # Equal widths would make the column with the longest text too narrow.
        weights = [
            len(max((cell.children[0].content for cell in column), key=len)) ** 0.5 + 1
            for column in zip(*(row.children for row in rows), strict=True)
        ]
        for column, weight in zip(table.columns, weights, strict=True):
            column.width = Pt(_TEXT_WIDTH_POINTS * weight / sum(weights))
        for row in rows:
            for cell, content in zip(table.add_row().cells, row.children, strict=True):
                _add_runs(cell.paragraphs[0], content)
        document.add_paragraph()
    elif block.type == "blockquote":
        for child in block.children:
            _add_block(document, child, is_evidence=True)
    else:
        paragraph = document.add_paragraph(*([block.content.rstrip(), "Quote"] if block.type == "fence" else []))
        _add_runs(paragraph, block)
        if is_evidence:
            paragraph.paragraph_format.left_indent, paragraph.paragraph_format.space_after = Pt(24), Pt(3)
            for run in paragraph.runs if block.type != "fence" else []:
                run.font.size, run.font.color.rgb = Pt(8), RGBColor(0x66, 0x66, 0x66)


def _add_runs(paragraph: Paragraph, node: SyntaxTreeNode) -> None:
    for child in node.walk():
        if child.type in ("text", "code_inline", "softbreak"):
            run = paragraph.add_run(child.content or " " * (child.type == "softbreak"))
            run.bold = (child.parent is not None and child.parent.type == "strong") or None
            if child.type == "code_inline":
                run.font.name, run.font.size = _MONOSPACE_FONT, Pt(9)
