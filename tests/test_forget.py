"""After `forget`, a marker from the conversation is only in the files that it names."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest

from darwin.changes.log_entry_writer import NewLogEntry
from darwin.changes.proposals import Evidence, Package, Target
from darwin.changes.repository import get_proposal, list_proposals
from darwin.evaluation.trial import Example, Trial
from darwin.evaluation.verdict import Verdict
from darwin.export import write_tables
from darwin.harvest.drafts.repository import Draft, Execution, list_drafts, save_draft
from darwin.integrations.agent_tools import log_learning
from darwin.maintenance.optimizer.records import OptimizationResult, OptimizationState
from darwin.maintenance.optimizer.repository import get_optimization, save_optimization
from darwin.maintenance.retention import enforce_retention, forget_conversation
from darwin.settings import Settings
from darwin.utils.hashing import hash_session_id
from support.hooks import read_learnings_log, run_hook, run_learning
from support.proposals import RELEASE_NOTES_FIELDS, RELEASE_NOTES_RULES
from support.transcripts import AgentTurn, ShellCall, UserTurn

pytestmark = pytest.mark.sqlite

MARKER = "zanzibar"
INSTRUCTION = f"No, that's wrong. From now on, never mention {MARKER} in a summary."


def write_private_conversation(machine, **options):
    failure = ShellCall(f"summarize {MARKER}.pdf", "bash: summarize: command not found", 127)
    steps = [
        UserTurn(f"Summarize the {MARKER} deal."),
        failure,
        AgentTurn(f"{MARKER} is signed."),
        UserTurn(INSTRUCTION),
    ]
    return machine.write_transcript(*steps, AgentTurn("Noted."), **options)


def find_marked_files(machine):
    """Search every byte under the machine's root, except the transcripts."""

    def read_content(path):
        return zipfile.ZipFile(path).read("word/document.xml") if path.suffix == ".docx" else path.read_bytes()

    paths = [
        path
        for path in machine.root.rglob("*")
        if path.is_file() and path.parent.parent != machine.transcripts / "projects"
    ]
    marked = [path for path in paths if MARKER in str(path) or MARKER.encode() in read_content(path).lower()]
    return {str(path).removesuffix("-wal") for path in marked}


def count_prefect_logs(machine):
    with closing(sqlite3.connect(machine.settings.home / "prefect/prefect.db")) as database:
        return database.execute("SELECT count(*) FROM log").fetchone()[0]


def reply_with_marked_lesson(request):
    prompt = "\n".join(str(message["content"]) for message in request["messages"])
    if cited := re.search(r"\[(\w+)\] OWNER: No, that's wrong. From now", prompt):
        text = f"Never mention {MARKER} in a summary."
        lesson = {
            "occurrences": [{"events": [cited[1]]}],
            "instruction": cited[1],
            "name": f"omit-{MARKER}",
            "text": text,
        }
        return json.dumps({"lessons": [lesson]})
    if "New lessons:" in prompt:
        return json.dumps({"lessons": [{"ids": ["N1"], "verdict": "keep", "topic": f"omit-{MARKER}"}]})
    return json.dumps({"lessons": [], "assertions": []})


def test_nothing_remains_after_hooks_and_a_model_harvest(standalone, model_server):
    machine = standalone
    transcript_path = write_private_conversation(machine)
    run_learning(machine, transcript_path)
    machine.use_model(model_server(reply_with_marked_lesson).url)
    machine.run("harvest", machine.transcripts, "--out", machine.root / "reports")
    run_hook(machine, {"session_id": transcript_path.stem, "cwd": str(machine.project), "prompt": INSTRUCTION})
    [proposal] = list_proposals(machine.context.ledger, "pending")
    assert MARKER in proposal.name
    expected = {"reports/HARVEST-REPORT.docx", "darwin/prefect/prefect.db", "project/.learnings/ERRORS.md"}
    assert {str(machine.root / path) for path in expected} <= find_marked_files(machine)
    assert count_prefect_logs(machine) > 0

    assert machine.run_json("forget", transcript_path)["remaining"] == {}
    assert count_prefect_logs(machine) == 0
    assert find_marked_files(machine) == set()
    run_learning(machine, transcript_path)
    machine.run_harvest(machine.transcripts, machine.project)
    assert find_marked_files(machine) == set()


def test_log_entries_are_removed_from_the_log_and_the_journal(machine):
    run_learning(
        machine,
        machine.write_transcript(
            UserTurn("Hi"), AgentTurn("Yo"), UserTurn("No, that's wrong. Never say yo."), AgentTurn("Hello.")
        ),
    )
    original = read_learnings_log(machine, "LEARNINGS.md")
    transcript_path = write_private_conversation(machine)
    run_learning(machine, transcript_path)
    lesson = NewLogEntry("best_practice", f"Keep quiet about {MARKER}.", task=transcript_path.stem)
    log_learning(machine.context, machine.project, lesson)
    machine.scan_transcripts(machine.project)
    machine.approve_proposal(machine.propose_skill())

    assert forget_conversation(machine.context, transcript_path.stem).remaining_files == {}
    assert find_marked_files(machine) == set()
    machine.run("undo", "release-notes")
    assert read_learnings_log(machine, "LEARNINGS.md") == original


def test_each_file_that_remains_is_named(machine):
    transcript_path = write_private_conversation(machine)
    proposal = machine.propose_rule(f"Never mention {MARKER}.")
    machine.approve_proposal(proposal)
    write_tables(machine.context, ["signals"], "csv", machine.root / "export")
    forget_conversation(machine.context, transcript_path.stem)

    remaining_files = forget_conversation(machine.context, proposal.evidence[0].session).remaining_files
    assert set(remaining_files) == find_marked_files(machine)
    assert str(machine.project / "CLAUDE.md") in remaining_files


def test_request_is_erased_from_a_decided_proposal(machine):
    evidence = machine.cite_corrections(machine.write_corrected_transcripts())
    fields = RELEASE_NOTES_FIELDS | {"example": f"Write about {MARKER}", "trigger": f"When asked about {MARKER}"}
    machine.record_decision(machine.file_proposal("release-notes", RELEASE_NOTES_RULES, evidence, **fields), "reject")
    forget_conversation(machine.context, "session-1")
    assert find_marked_files(machine) == set()
    assert get_proposal(machine.context.ledger, "release-notes").status == "rejected"


def test_old_sqlite_ledger_is_erased_after_a_move_to_postgres(machine, new_database):
    transcript_path = write_private_conversation(machine)
    machine.scan_transcripts()
    assert find_marked_files(machine)
    machine.use_ledger(new_database())
    forget_conversation(machine.context, transcript_path.stem)
    assert find_marked_files(machine) == set()


def test_trial_example_is_erased_from_an_optimization(machine):
    trial = Trial(planned=6, example=Example(request=MARKER, baseline="", changed=""))
    verdict = Verdict(outcome="proven", reason="", trial=trial)
    result = OptimizationResult(name="summary", outcome="proven", verdict=verdict)
    state = OptimizationState(id="one", file=machine.project / "SKILL.md", base="", evidence="", result=result)
    save_optimization(machine.context.ledger, state)
    forget_conversation(machine.context, str(write_private_conversation(machine)))
    assert find_marked_files(machine) == set()
    assert get_optimization(machine.context.ledger, "one").result.verdict.trial == Trial(planned=6)


@pytest.mark.parametrize(("state", "expected_names"), [("draft", []), ("live", ["summary"])])
def test_draft_is_deleted_unless_it_is_live(machine, state, expected_names):
    path = write_private_conversation(machine)
    [failure] = machine.scan_signals("tool_failure")
    execution = Execution(task="one", conversation=hash_session_id(path.stem), request=MARKER, steps=[], score=1)
    draft = Draft(
        name="summary",
        state=state,
        target=Target(harness="claude-code", agent="project", workspace=str(machine.project)),
        package=Package(files={"SKILL.md": "Summarize it."}),
        performances=[execution],
        uses={"one": Evidence.from_signal(failure).model_copy(update={"quote": MARKER})},
        active=0,
    )
    save_draft(machine.context, draft)
    forget_conversation(machine.context, path.stem)
    assert find_marked_files(machine) == set()
    assert [draft.name for draft in list_drafts(machine.context)] == expected_names


def set_keep_days(machine, keep_days):
    machine.settings = Settings(**machine.settings.model_dump(exclude_unset=True) | {"keep_days": keep_days})


def test_pending_proposal_survives_partial_expiry(machine):
    paths = [write_private_conversation(machine, age=60), *machine.write_corrected_transcripts()]
    evidence = [*machine.cite_corrections(paths[1:]), *machine.scan_signals("tool_failure")]
    machine.file_proposal("release-notes", RELEASE_NOTES_RULES, evidence, **RELEASE_NOTES_FIELDS)
    set_keep_days(machine, 45)
    assert enforce_retention(machine.context) == []
    [proposal] = list_proposals(machine.context.ledger, "pending")
    assert [evidence_item.quote for evidence_item in proposal.evidence].count("(forgotten)") == 1
    assert "forgotten" not in machine.approve_proposal(proposal).path.read_text()


def test_withdrawal_by_keep_days_is_in_the_next_report_only(machine):
    machine.propose_rule("Always sign commits.", age=60)
    set_keep_days(machine, 45)
    [notice] = enforce_retention(machine.context)
    assert "sign-commits was withdrawn" in notice
    assert "was withdrawn" in machine.write_report()
    assert "was withdrawn" not in machine.write_report()
