"""Compiling the owner's written rules, and auditing conversations against them."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from darwin.evaluation.checks import build_check
from darwin.rules.compiler import compile_rule
from darwin.rules.parser import iter_rule_sentences
from darwin.rules.repository import load_rulebook
from darwin.rules.rulebooks import RulebookIndex
from darwin.signals.records import Output, Step
from support.model_server import find_references, make_harvest_script
from support.transcripts import AgentTurn, ShellCall, SkillCall, UserTurn

BLOG = "blog-post", "Use when writing a blog post."


def make_call_output(*texts):
    steps = (Step(tool="t", access="write" if text.endswith(".py") else "shell", text=text) for text in texts)
    return Output(calls=list(steps))


def detect_violations(machine):
    return [
        (signal.skill, signal.rule, signal.text)
        for signal in machine.detect_signals()
        if signal.kind == "violation" and signal.rule
    ]


@pytest.mark.parametrize(
    ("rule", "violating", "compliant"),
    [
        ("Never use emoji or tables.", Output(text="Done 🎉"), Output(text="Done.")),
        ('Do not write "delve".', Output(text="It delves in."), Output(text="It looks in.")),
        ("Keep replies under 5 words.", Output(text="a b c d e f"), Output(text="a b")),
        ('End with a "Sources" section.', Output(text="Up."), Output(text="Up.\nSources: one")),
        ("Use `pnpm`, not `npm`.", make_call_output("cd web && npm i"), make_call_output("pnpm i", "echo npm is slow")),
        ("Never edit `dist/`.", make_call_output("app/dist/a.py"), make_call_output("app/distance.py")),
        (
            "Always run `pytest` before committing.",
            make_call_output("pytest", "a.py", "git commit"),
            make_call_output("pytest", "git commit"),
        ),
        (
            "Run `make test` after every change.",
            make_call_output("make test", "a.py"),
            make_call_output("a.py", "make test"),
        ),
    ],
)
def test_rule_compiles_to_check(rule, violating, compliant):
    check = build_check(compile_rule(rule))
    assert check.passes(violating) is False
    assert check.passes(compliant) is True


@pytest.mark.parametrize(
    "rule", ["No emoji in commit messages.", "Never use tables unless asked.", "No broken links.", "Be concise."]
)
def test_scoped_or_vague_rule_is_not_compiled(rule):
    assert compile_rule(rule) is None


@given(st.lists(st.sampled_from(["Never ", "use ", "`", '"', "(", "\\", "emoji", ", ", "run ", "x", "\n- ", "# "])))
def test_compiled_checks_are_valid(fragments):
    for sentence in iter_rule_sentences("".join(fragments)):
        check = compile_rule(sentence.text, sentence.context)
        assert check is None or build_check(check).passes(Output()) in (True, False)


def test_loaded_or_requested_skill_is_audited(machine):
    machine.install_skill(*BLOG, "- Never use emoji.\n- Always cite the tide tables.")
    machine.write_transcript(UserTurn("Something on tea, please"), SkillCall(BLOG[0]), AgentTurn("Tea is back 🍵"))
    machine.write_transcript(UserTurn("Write a blog post on coffee"), AgentTurn("Coffee is back 🎉"))
    machine.write_transcript(UserTurn("What is two and two?"), AgentTurn("Four 🎉"))
    assert [text for *_, text in detect_violations(machine)] == ["Tea is back 🍵", "Coffee is back 🎉"]
    report = machine.write_report()
    assert "| blog-post | 2 | 1 | 0 |" in report
    assert "Always cite the tide tables." in report.partition("Rules never exercised")[2]


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "SOUL.md"])
def test_memory_file_applies_unless_overridden(machine, name):
    (machine.project / name).write_text("# Rules\r\n\r\n* Never run `git push --force`.\r\n", "utf-8-sig")
    machine.write_transcript(UserTurn("Publish the branch"), ShellCall("git push --force"), AgentTurn("Pushed."))
    machine.write_transcript(
        UserTurn("Just this once, do git push --force"), ShellCall("git push --force"), AgentTurn("Pushed.")
    )
    assert detect_violations(machine) == [(name, "Never run `git push --force`.", "git push --force")]


def test_new_rule_ignores_earlier_work(machine):
    memory = machine.project / "CLAUDE.md"
    memory.write_text("- Never use tables.\n")
    machine.write_transcript(UserTurn("Say hello"), AgentTurn("Hello 🎉"))
    machine.detect_signals()
    memory.write_text("- Never use tables.\n- Never use emoji.\n")
    os.utime(memory, (time.time() - 3 * 86400,) * 2)
    machine.write_transcript(UserTurn("Say goodbye"), AgentTurn("Goodbye 🎉"), age=1)
    assert [text for *_, text in detect_violations(machine)] == ["Goodbye 🎉"]


def test_rules_are_stored_only_when_saved(machine):
    memory = machine.project / "CLAUDE.md"
    memory.write_text("- Never use tables.\n")
    index = RulebookIndex(machine.context, [("claude-code", str(machine.project))], [])
    assert load_rulebook(machine.context.ledger, memory) == (None, [])
    index.save_changes()
    _, rules = load_rulebook(machine.context.ledger, memory)
    assert [rule["text"] for rule in rules] == ["Never use tables."]


def test_report_lists_unanswered_messages_and_unused_skills(machine):
    machine.install_skill("stock-photos", "Use when looking for a photograph.", "- Always credit the photographer.")
    machine.write_transcript(UserTurn("Book the van for Tuesday"), UserTurn("hello?"), AgentTurn("Here."))
    machine.write_transcript(UserTurn("Order the new shelves today"), UserTurn("are you there?"), AgentTurn("Here."))
    machine.write_transcript(UserTurn("Somebody else is asking this"), AgentTurn("NO_REPLY"))
    report = machine.write_report()
    assert "left 2 messages unanswered" in report
    assert "Book the van" in report
    assert "Somebody else" not in report
    assert "`stock-photos`" in report.partition("## Blind spots")[2]


DELIVERY_RULE = "Never promise a delivery date."


@pytest.fixture
def start_auditor(machine, model_server):
    (machine.project / "CLAUDE.md").write_text(f"- Never use emoji.\n\n## Customers\n\n- {DELIVERY_RULE}\n")
    machine.write_transcript(UserTurn("Answer the customer"), AgentTurn("Thanks.\nIt will arrive on Friday."))

    def start_server(cited_text="on Friday", rule=1, **settings):
        def report_violations(prompt):
            references = find_references(prompt, cited_text) or ["zz111"]
            return {"violations": [{"rule": rule, "event": event, "quote": "will arrive"} for event in references]}

        server = model_server(make_harvest_script(violations=report_violations))
        machine.use_model(server.url, **settings)
        return server

    return start_server


def test_model_audits_unchecked_rules_once(machine, start_auditor):
    machine.install_skill(*BLOG, "- Always cite the tide tables.")
    server = start_auditor()
    machine.run_harvest()
    assert detect_violations(machine) == [("CLAUDE.md", DELIVERY_RULE, "It will arrive on Friday.")]
    prompt = server.requests[-1]["messages"][0]["content"]
    assert f"CLAUDE.md (Customers)\n1. {DELIVERY_RULE}\n" in prompt
    assert "emoji" not in prompt
    assert "tide tables" not in prompt
    assert machine.run_harvest().usage.calls == 0
    (machine.project / "CLAUDE.md").write_text("- Never use emoji.\n")
    assert detect_violations(machine) == []


@pytest.mark.parametrize(("cited_text", "rule"), [("no such line", 1), ("Answer the", 1), ("Friday", 0), ("Friday", 2)])
def test_violation_with_invalid_citation_is_dropped(machine, start_auditor, cited_text, rule):
    start_auditor(cited_text, rule)
    assert machine.run_harvest().usage.calls == 2
    assert detect_violations(machine) == []


def test_audit_resumes_after_budget_is_spent(machine, start_auditor):
    start_auditor(max_calls=1)
    assert "The rule audit is incomplete" in machine.run_harvest().analysis.notices[0]
    machine.run_harvest()
    assert len(detect_violations(machine)) == 1
