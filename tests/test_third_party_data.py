"""A customer who is named in a request is in no file, or file name, that Darwin writes for an agent."""

import pytest

from darwin.harvest.drafts.complexity import TaskComplexity
from darwin.harvest.drafts.extraction import extract_report_draft
from support.hooks import run_learning
from support.scratch_home import take_snapshot
from support.transcripts import AgentTurn, UserTurn


@pytest.mark.parametrize(
    "summary",
    [
        "Refunded the order of Ilsabet Quorrin (ilsabet@quorrin.com), then ran payctl --order.",
        "Ilsabet Quorrin wanted a refund. Ran payctl --order on exports/quorrin_ilsabet.csv.",
    ],
)
def test_reported_draft_does_not_name_the_customer(machine, summary):
    complexity = TaskComplexity(succeeded=True, calls=9)
    name = extract_report_draft(machine.context, complexity, summary, "", str(machine.project)).skill_name
    machine.run_json("drafts", "promote", name)
    files = take_snapshot(machine.project)
    assert any(b"payctl --order" in content for content in files.values())
    assert "quorrin" not in str(files).lower()
    assert "ilsabet" not in str(files).lower()


def test_log_entry_does_not_repeat_the_request(machine):
    request = UserTurn("Write to Ilsabet Quorrin about her order.")
    run_learning(
        machine,
        machine.write_transcript(
            request, AgentTurn("Hi!"), UserTurn("No, that's wrong. Never open with Hi."), AgentTurn("Sorry.")
        ),
    )
    log = (machine.project / ".learnings/LEARNINGS.md").read_text()
    assert "Never open with Hi" in log
    assert "Quorrin" not in log
