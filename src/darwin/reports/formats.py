"""Renders the report as Markdown and as one self-contained HTML page."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from darwin.changes.status_lines import StatusLine
from darwin.reports.content import Report
from darwin.reports.excerpts import select_excerpts
from darwin.reports.renderer import render_report_template
from darwin.utils.text import escape_markdown

_DIFF_TAGS = {"+": "ins", "-": "del"}


def _highlight_diff(code: str, language: str, _attributes: str) -> str:
    """Return the HTML of a diff. For another `language`, return "" so that the parser escapes `code` itself."""
    lines = code.splitlines() if language == "diff" else []
    return "".join(Markup("<{0}>{1}\n</{0}>").format(_DIFF_TAGS.get(line[:1], "span"), line) for line in lines)


# With links, images and HTML disabled, nothing can load or link even if some text was not escaped.
_PARSER = MarkdownIt("commonmark", {"html": False, "highlight": _highlight_diff}).enable("table")
_PARSER.disable(["link", "image", "autolink"])


def render_markdown(report: Report, edited_lines: dict[str, StatusLine]) -> str:
    """`edited_lines` are the status lines to keep, by proposal id."""
    values = {"report": report, "edited_lines": edited_lines, "select_excerpts": select_excerpts}
    return render_report_template("report.md.j2", **values)


def render_html(report: Report) -> str:
    functions = {"select_excerpts": select_excerpts, "render_blocks": _render_blocks, "render_line": _render_line}
    return render_report_template("report.html.j2", report=report, **functions)


def _render_line(text: str) -> Markup:
    """Return untrusted `text` as HTML in which only code spans are markup."""
    return Markup(_PARSER.renderInline(escape_markdown(text)))


def _render_blocks(markdown: str) -> Markup:
    """Return `markdown` as HTML. A block quote is collapsed under its first paragraph."""
    parts = []
    for block in SyntaxTreeNode(_PARSER.parse(str(markdown))).children:
        if block.type == "blockquote" and block.children:
            summary, body = _render_nodes(block.children[0].children), _render_nodes(block.children[1:])
            parts.append(f"<details><summary>{summary}</summary>\n{body}</details>\n")
        else:
            parts.append(_render_nodes([block]))
    return Markup("".join(parts))


def _render_nodes(nodes: list[SyntaxTreeNode]) -> str:
    tokens = [token for node in nodes for token in node.to_tokens()]
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
