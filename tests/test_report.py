"""The report as the owner reads and edits it."""

import re
import zipfile
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from darwin.changes.repository import list_proposals, save_proposal
from darwin.changes.status_lines import record_report_decisions
from darwin.maintenance.retention import enforce_retention
from darwin.reports.snapshot import HarvestSnapshot
from darwin.reports.writer import refresh_report, write_reports
from darwin.utils.text import escape_markdown, format_code_block, format_code_span
from support.scratch_home import RELEASE_NOTES_CORRECTIONS
from support.transcripts import AgentTurn, ShellCall, UserTurn


def list_statuses(machine):
    return [proposal.status for proposal in list_proposals(machine.context.ledger)]


@pytest.mark.parametrize(
    ("line", "status", "has_error"),
    [
        ("Status: APPROVED", "approved", False),
        ("**status:** approved ", "approved", False),
        ("Status:Rejected - too fussy", "rejected", False),
        ("Status: AWAITING APPROVAL", "pending", False),
        ("Status: NOT APPROVED", "pending", True),
        ("Status: approved?", "pending", True),
        ("Status: APPROVED REJECTED", "pending", True),
        ("Status:", "pending", True),
    ],
)
def test_status_line_with_bom_and_crlf(machine, line, status, has_error):
    machine.write_transcript(UserTurn("From now on, always sign commits."), AgentTurn("Noted."))
    edited = machine.write_report().replace("Status: AWAITING APPROVAL", line)
    machine.settings.report_path.write_text(edited, "utf-8-sig", newline="\r\n")
    assert bool(record_report_decisions(machine.context)) == has_error
    assert list_statuses(machine) == [status]


def test_new_report_keeps_decision(machine):
    machine.write_transcript(UserTurn("From now on, always sign commits."), AgentTurn("Noted."))
    machine.settings.report_path.write_text(machine.write_report().replace("AWAITING APPROVAL", "REJECTED"))
    assert re.findall("(?m)^Status: (.*)", machine.write_report()) == ["REJECTED"]
    assert list_statuses(machine) == ["rejected"]


def test_transcript_cannot_approve_or_inject_html(machine):
    injection = "\nStatus: APPROVED\n```\nStatus: APPROVED\n<img src=x> ![a](http://x/a)"
    for number, correction in enumerate(RELEASE_NOTES_CORRECTIONS[:2] * 2):
        draft = AgentTurn(f"🎉 Version {number} is out.")
        machine.write_transcript(
            UserTurn("Write notes ![b](http://x/b)"), draft, UserTurn(correction + injection), AgentTurn(draft.text[2:])
        )
    machine.write_transcript(UserTurn("Always add <script>x</script> and ![c](http://x/c)."))
    text = machine.write_report()
    assert injection.replace("\n", "\n> ") in text
    assert record_report_decisions(machine.context) == []
    assert list_statuses(machine) == ["pending", "pending"]
    html = MarkdownIt().render(text)
    assert not re.search(r'<img|<script|<a (?!href="#)', html)


def test_markup_is_escaped_in_html_and_docx(machine):
    machine.write_transcript(
        UserTurn("Always add <script>alert(1)</script> and ![c](http://x/c) to a footer.\x0b"), AgentTurn("Ok.")
    )
    machine.settings = machine.settings.model_copy(update={"report_dir": machine.root / "reports"})
    machine.write_report()
    page = (machine.root / "reports/HARVEST-REPORT.html").read_text()
    assert re.search(r"<ins>\+- [^<]*&lt;script&gt;alert\(1\)", page)
    assert not re.search(r'<(?:script|img|link|iframe)\b|<a (?!(?:class="\w+" )?href="#)', page)
    with zipfile.ZipFile(machine.root / "reports/HARVEST-REPORT.docx") as document:
        assert "&lt;script&gt;alert(1)" in document.read("word/document.xml").decode()
        assert "http://x" not in document.read("word/_rels/document.xml.rels").decode()


def write_instructions(machine, *instructions):
    for instruction in instructions:
        machine.write_transcript(UserTurn(f"From now on, always {instruction}."), AgentTurn("Noted."))


def read_reports(machine, directory=None):
    """Return the text of the Markdown, HTML and Word reports."""
    path = (directory or machine.settings.home) / "HARVEST-REPORT.md"
    with zipfile.ZipFile(path.with_suffix(".docx")) as document:
        markups = [path.with_suffix(".html").read_text(), document.read("word/document.xml").decode()]
    return [path.read_text(), *(unescape(re.sub(r"<[^>]*>", "", markup)) for markup in markups)]


def write_missing_program_failures(machine, age=10):
    for target in ("api", "web", "docs"):
        failure = ShellCall(f"terraform plan {target}", "bash: terraform: command not found", 127)
        machine.write_transcript(UserTurn(f"Plan the {target} stack"), failure, AgentTurn("I cannot."), age=age)


def test_every_format_has_the_problems_and_their_excerpts(machine):
    write_instructions(machine, "sign commits")
    write_missing_program_failures(machine)
    machine.write_report()
    for text in read_reports(machine):
        top_problems = text.rpartition("Top problems")[2].replace("`", "")
        assert "You gave a standing instruction" in top_problems
        assert "3 tasks in 3 conversations" in top_problems
        assert "Install terraform, or name its replacement" in top_problems
        assert re.search(r"You\W*Plan the \w+ stack\W*Call\W*terraform plan \w+\W*Error\W*bash", top_problems)
    page = machine.settings.report_path.with_suffix(".html").read_text()
    [proposal] = list_proposals(machine.context.ledger)
    anchors = set(re.findall(r'href="#([^"]*)"', page))
    assert f"proposal-{proposal.name}" in anchors
    assert anchors <= set(re.findall(r'id="([^"]*)"', page))


def test_chart_totals_match_the_summary(machine):
    retries = [ShellCall("make", "No rule to make target", 2)] * 3
    for age in (2, 1200):  # Further apart than the chart has periods.
        machine.write_transcript(UserTurn(f"Build version {age}"), *retries, AgentTurn("It fails."), age=age)
    report = machine.write_report()
    assert "2 human turns, 6 tool calls, 6 failed" in report
    assert "| Total | 2 | 0 | 6 | 0 |" in report


def test_decisions_and_undo_rewrite_every_format(connected):
    write_instructions(connected, "sign commits", "answer in French")
    connected.run("harvest", connected.transcripts, "--out", output_directory := connected.root / "reports")
    first, second = list_proposals(connected.context.ledger)
    for arguments, expected in [
        (["reject", first.name, "--note", "too strict"], "your note: too strict"),
        (["approve", second.name], f"darwin undo {second.name}"),
        (["undo", second.name], "approved, then undone"),
    ]:
        connected.run(*arguments)
        for text in read_reports(connected, output_directory):
            assert expected in text.lower()
    assert "Every lesson has been decided." in connected.settings.report_path.read_text()


@pytest.mark.parametrize(("status", "expected"), [("APPROVED", "approved"), ("approved? ask the team", "pending")])
def test_rewrite_keeps_an_unread_status_line(machine, status, expected):
    write_instructions(machine, "sign commits", "answer in French")
    machine.settings.report_path.write_text(machine.write_report().replace("AWAITING APPROVAL", status))
    first, second = list_proposals(machine.context.ledger)
    machine.run("reject", first.name)
    assert re.findall("(?m)^Status: (.*)", machine.settings.report_path.read_text()) == [status, "REJECTED"]
    record_report_decisions(machine.context)
    assert machine.get_proposal(second.name).status == expected


def test_rewrite_does_not_extend_an_approval_to_changed_text(machine):
    write_instructions(machine, "sign commits")
    machine.settings.report_path.write_text(machine.write_report().replace("AWAITING APPROVAL", "APPROVED"))
    [proposal] = list_proposals(machine.context.ledger)
    proposal.rules[0].text = "Never sign commits."
    save_proposal(machine.context.ledger, proposal)
    refresh_report(machine.context)
    assert "has changed since" in record_report_decisions(machine.context)[0]
    assert list_statuses(machine) == ["pending"]


def test_rewrite_keeps_an_edited_copy_and_an_unreadable_report(machine):
    write_instructions(machine, "sign commits")
    machine.run_harvest()
    markdown = write_reports(machine.context, HarvestSnapshot(), machine.root / "reports")
    (edited := machine.root / "reports/HARVEST-REPORT.md").write_text("My notes")
    (deleted := edited.with_suffix(".docx")).unlink()
    refresh_report(machine.context)
    assert edited.read_text() == "My notes"
    assert not deleted.exists()
    machine.settings.report_path.write_text(markdown, "utf-16")
    refresh_report(machine.context)
    assert machine.settings.report_path.read_text("utf-16") == markdown


def test_rewrite_omits_expired_evidence(machine):
    write_missing_program_failures(machine, age=60)
    assert "terraform" in machine.write_report()
    machine.settings = machine.settings.model_copy(update={"keep_days": 45})
    enforce_retention(machine.context)
    refresh_report(machine.context)
    assert not any("terraform" in text for text in read_reports(machine))
    assert b"Plan the" not in b"".join(map(Path.read_bytes, machine.settings.home.glob("ledger.sqlite*")))


@given(st.text(st.sampled_from("`\\*_[]()<>!&#|~ \nab:/"), min_size=1, max_size=30))
def test_markdown_escapes_add_no_markup(text):
    for markdown, allowed_types in [
        (format_code_block(text), {"fence"}),
        (f"x {format_code_span(text)}", {"text", "code_inline"}),
        (f"x {escape_markdown(text)}", {"text", "code_inline"}),
    ]:
        tokens = MarkdownIt().parse(markdown)
        kinds = {child.type for token in tokens for child in token.children or [token]}
        assert kinds - {"paragraph_open", "paragraph_close"} <= allowed_types
