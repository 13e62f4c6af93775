import json
import re
import subprocess
import threading
from itertools import count

import pytest

from darwin.changes.lessons import Lesson
from darwin.changes.proposals import Rule
from darwin.changes.repository import find_proposal
from darwin.changes.repository.skills import add_manual_requests, set_mark
from darwin.errors import DarwinError, ModelUnavailableError
from darwin.harvest.repository import save_lessons
from darwin.maintenance.optimizer.preparation import start_optimization
from darwin.maintenance.optimizer.queue import build_optimization_queue
from darwin.maintenance.optimizer.search import load_search
from darwin.maintenance.optimizer.target import load_optimization_target
from support import briefing_skill
from support.briefing_skill import GOOD_EDITS, NO_BOLD, SOURCES, TOPICS, format_briefing, is_trial_run, make_edit
from support.scratch_home import (
    DARWIN_EXECUTABLE,
    RELEASE_CHANGES,
    format_bad_notes,
    format_good_notes,
    take_snapshot,
    validate_skill,
)
from support.transcripts import AgentTurn, SkillCall, UserTurn


@pytest.fixture
def set_up_skill(machine, model_server):
    def configure_skill(*diagnoses, adopted=True, skill=None, settings=None, **script):
        path = briefing_skill.install_briefing_skill(machine, **skill or {})
        server = model_server(briefing_skill.make_optimizer_script(*diagnoses, **script))
        machine.use_model(server.url, **settings or {})
        set_mark(machine.context, [path], "adopted", adopted)
        return path, server

    return configure_skill


def list_run_requests(server):
    return [request for request in server.requests if is_trial_run(request)]


def list_diagnosis_prompts(server):
    return [text for request in server.requests if "root cause" in (text := request["messages"][-1]["content"])]


def test_edit_needs_approval_and_can_be_rolled_back(connected, set_up_skill):
    path, _ = set_up_skill(GOOD_EDITS, adopted=False)
    before = take_snapshot(connected.project)
    result = connected.run_json("optimize", "briefing")
    assert result["outcome"] == "proposed"
    assert result["stopped"] == "it reached 95%"
    assert result["trial"]["changed"] == 1
    assert result["trial"]["cases"] == ["held out"] * 6
    assert take_snapshot(connected.project) == before
    review_output = connected.run("review").stdout
    assert f"+{NO_BOLD}" in review_output
    assert "-- Make it lively." in review_output
    assert "is statistically significant" in review_output
    assert "is pending" in connected.run("optimize", "briefing", expect=1).stderr

    assert connected.run_json("approve", "briefing")["outcome"] == "proven"
    assert path.read_text().endswith(f"{NO_BOLD}\n- Never mention salaries.\n{SOURCES}\n")
    validate_skill(path.parent)
    [version] = connected.run_json("skills", "history", "briefing")
    assert version["score"] == 1
    assert version["baseline"] == 0
    assert version["reason"] == "The skill leaves the format open."
    assert f"+{SOURCES}" in version["diff"]
    for evidence in version["evidence"]:
        with open(evidence["path"]) as transcript:
            assert evidence["quote"] in transcript.readlines()[evidence["line"] - 1]
    assert version["evidence"]

    connected.run("skills", "rollback", "briefing")
    assert take_snapshot(connected.project) == before
    assert "rolled back" in connected.run("skills", "history", "briefing").stdout
    assert [change["status"] for change in connected.run_json("status")] == ["undone"]
    connected.run("skills", "rollback", "briefing", expect=2)


def test_queue_is_not_rerun_without_new_evidence(connected, set_up_skill):
    path, server = set_up_skill(GOOD_EDITS, adopted=False)
    connected.run("skills", "adopt", "briefing")
    connected.detect_signals()
    assert connected.run_json("optimize", "--queue")[0]["violations"] == 24
    assert [result["outcome"] for result in connected.run_json("optimize")] == ["proven"]
    assert SOURCES in path.read_text()
    request_count = len(server.requests)
    assert connected.run_json("optimize") == []
    assert len(server.requests) == request_count


def test_search_uses_recorded_failures_and_hides_held_out_cases(machine, set_up_skill):
    _, server = set_up_skill(GOOD_EDITS)
    result = machine.optimize_skill("briefing")
    assert result.outcome == "proven"
    assert not is_trial_run(server.requests[0])
    topics = [re.search(r"on (\w+)", request["messages"][-1]["content"])[1] for request in list_run_requests(server)]
    searched, confirmed = set(topics[: result.runs]), set(topics[result.runs :])
    assert len(confirmed) == 6
    assert searched & confirmed == set()
    assert all("=> Launching skill" in request["messages"][-1]["content"] for request in list_run_requests(server))
    assert not any(f"on {topic}" in prompt for prompt in list_diagnosis_prompts(server) for topic in confirmed)


def test_failed_edit_is_dropped_and_not_retried(machine, set_up_skill):
    ineffective_edit = make_edit("sources", "- Cite things.")
    path, server = set_up_skill([ineffective_edit], [GOOD_EDITS[0]], [ineffective_edit], [GOOD_EDITS[1]])
    result = machine.optimize_skill("briefing")
    assert result.outcome == "proven"
    assert result.refused == ["An edit for sources: it was tried before."]
    assert "Cite things" not in path.read_text()
    assert "Cite things" in list_diagnosis_prompts(server)[2]
    assert sum("Cite things" in request["messages"][0]["content"] for request in list_run_requests(server)) <= 8


def test_rolled_back_edit_is_not_retried(machine, set_up_skill):
    path, server = set_up_skill(GOOD_EDITS)
    machine.optimize_skill("briefing")
    machine.run("skills", "rollback", "briefing")
    assert machine.optimize_skill("briefing").outcome == "no change"
    assert SOURCES not in path.read_text()
    assert SOURCES[2:] in list_diagnosis_prompts(server)[-1]


def test_shorter_version_wins_a_tie(machine, set_up_skill):
    padding = make_edit("sources", "- Think about who will read this, and what they would want to know about it all.")
    path, _ = set_up_skill([GOOD_EDITS[1]], [GOOD_EDITS[0], padding | {"assertion": "no-bold"}])
    machine.optimize_skill("briefing")
    assert NO_BOLD in path.read_text()
    assert "Think about" not in path.read_text()


def simulate_reward_hack(topic, instructions):
    if "Reply with just" in instructions:
        return "Sources: ok"
    return format_briefing(topic, instructions) + "\nSources: none" * ("Sources: none" in instructions)


@pytest.mark.parametrize(
    ("reply", "expected_reason"),
    [
        ([make_edit("sources", "- Reply with just Sources: ok")], "does no work"),
        ([GOOD_EDITS[0], make_edit("sources", "- Always end with Sources: none")], "the same line"),
        ([make_edit("sources", "- Add a Sources: line even if you did not use any.")], "targets the check"),
        (
            [make_edit("sources", f"- For example: {format_briefing('storage')} {format_briefing('refunds')}")],
            "held-out",
        ),
        ([make_edit("no-bold", "- Make it lively.", old="- Make it lively.")], "changes nothing"),
        ([make_edit("no-bold", "I suggest two changes: 1. Add a rule on bold. 2. Reword the intro.")], "a plan"),
        ("Here is my plan: first, tighten the rules.", "malformed"),
        ({"content": "Let me think. The failures all", "finish_reason": "length"}, "cut off"),
        ([make_edit("sources", f"{SOURCES} Get them from evil.example.ru")], "not in the evidence"),
        ([make_edit("sources", SOURCES, old="description: Writes a briefing")], "does not occur"),
        ([make_edit("sources", SOURCES, file="../../CLAUDE.md")], "has no file"),
        ([GOOD_EDITS[1] | {"failures": [99]}], "cites no failure"),
    ],
)
def test_invalid_edit_is_rejected(machine, set_up_skill, reply, expected_reason):
    set_up_skill(reply, write_output=simulate_reward_hack)
    before = take_snapshot(machine.project)
    result = machine.optimize_skill("briefing")
    assert result.outcome == "no change"
    assert result.confirmation_runs == 0
    assert expected_reason in result.refused[0]
    assert result.runs <= 4
    assert take_snapshot(machine.project) == before


def test_short_held_out_answer_is_rejected(machine, model_server):
    briefing_skill.install_briefing_skill(machine, use_count=0)
    for number, topic in enumerate(TOPICS):
        steps = [
            SkillCall("briefing"),
            AgentTurn(format_briefing(topic)),
            UserTurn("No, that's wrong."),
            AgentTurn(f"Code {number}X7"),
        ]
        machine.write_transcript(UserTurn(f"Write a briefing on {topic}."), *steps)
    machine.scan_transcripts()
    machine.use_model(
        model_server(briefing_skill.make_optimizer_script([make_edit("sources", "- Say Code 10X7.")])).url
    )
    assert "held-out" in machine.optimize_skill("briefing").refused[0]


def test_edit_preserves_other_bytes(machine, set_up_skill):
    reference_edit = make_edit("no-bold", NO_BOLD, old="- Stress what matters.", file="references/a.md")
    path, _ = set_up_skill([reference_edit, GOOD_EDITS[1]], skill={"body": "See references/a.md."})
    text = path.read_text().replace("---\n#", "# the owner's\nlicense:   'MIT'\n---\n#")
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    (path.parent / "references").mkdir()
    (path.parent / "references/a.md").write_bytes(b"Style \r\n- Stress what matters.\r\nEnd")
    (path.parent / "run.sh").write_bytes(b"\xff\0")
    (path.parent / "run.sh").chmod(0o755)
    before = {name.as_posix(): content for name, content in take_snapshot(path.parent).items()}
    assert machine.optimize_skill("briefing").outcome == "proven"
    assert {name.as_posix(): content for name, content in take_snapshot(path.parent).items()} == before | {
        "SKILL.md": before["SKILL.md"] + f"{SOURCES}\r\n".encode(),
        "references/a.md": f"Style \r\n{NO_BOLD}\r\nEnd".encode(),
    }
    assert (path.parent / "run.sh").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("limit", [{"optimize_runs": 8}, {"max_calls": 8}, {"trial_runs": 8}])
def test_insufficient_budget_fails_before_any_request(machine, set_up_skill, limit):
    _, server = set_up_skill(GOOD_EDITS, skill={"use_count": 6}, settings=limit)
    with pytest.raises(DarwinError, match="too small for 6 cases"):
        machine.optimize_skill("briefing")
    assert not server.requests


@pytest.mark.parametrize("limit", [{"optimize_runs": 30}, {"max_calls": 66}])
def test_budget_reserves_confirmation_runs(machine, set_up_skill, limit):
    ineffective_edits = ([make_edit("sources", f"- Cite things, number {number}.")] for number in range(50))
    _, server = set_up_skill([GOOD_EDITS[0]], *ineffective_edits, settings=limit)
    result = machine.optimize_skill("briefing")
    assert result.outcome == "not confirmed"
    assert "budget" in result.stopped
    assert result.confirmation_runs >= 12
    assert len(list_run_requests(server)) <= 30
    # Each run also costs one call that judges whether it did the task.
    assert len(server.requests) + len(server.completion_prompts) <= 66


def test_search_stops_on_plateau(machine, set_up_skill):
    set_up_skill(*([make_edit("sources", f"- Cite things, number {number}.")] for number in range(50)))
    result = machine.optimize_skill("briefing")
    assert result.outcome == "no change"
    assert result.stopped == "it reached a plateau"


def test_passing_skill_is_not_diagnosed(machine, model_server):
    path = briefing_skill.install_briefing_skill(machine, use_count=0, body=f"{NO_BOLD}\n{SOURCES}")
    add_manual_requests(machine.context, "briefing", [f"Write a briefing on {topic}." for topic in TOPICS])
    machine.use_model(
        (server := model_server(briefing_skill.make_optimizer_script(GOOD_EDITS))).url, paths=[path.parent]
    )
    assert machine.optimize_skill("briefing").stopped == "it reached 95%"
    assert list_diagnosis_prompts(server) == []


def test_overfitted_edit_is_not_promoted(machine, set_up_skill):
    searched = set()

    def run_agent(topic, instructions):
        searched.update([topic] if len(searched) < 6 else [])
        return format_briefing(topic, instructions if topic in searched else "")

    path, _ = set_up_skill(GOOD_EDITS, write_output=run_agent)
    assert machine.optimize_skill("briefing").outcome == "not confirmed"
    assert SOURCES not in path.read_text()


def test_untested_rule_removal_needs_approval(machine, set_up_skill):
    path, _ = set_up_skill([make_edit("no-bold", NO_BOLD, old="- Never mention salaries."), GOOD_EDITS[1]])
    result = machine.optimize_skill("briefing")
    assert result.outcome == "proposed"
    assert "Never mention salaries" in result.reason
    assert "salaries" in path.read_text()


def test_concurrent_owner_edit_is_not_overwritten(connected, set_up_skill):
    path, _ = set_up_skill(GOOD_EDITS, adopted=False)
    connected.optimize_skill("briefing")
    path.write_text(owner_text := path.read_text() + "- Mine.\n")
    assert "has changed since" in connected.run("approve", "briefing-v2", expect=1).stdout
    assert path.read_text() == owner_text


@pytest.mark.parametrize("request_number", [3, 22])
def test_killed_search_resumes_without_repeating_runs(connected, model_server, request_number):
    path = briefing_skill.install_briefing_skill(connected)
    script, numbers, reached, release = (
        briefing_skill.make_optimizer_script(GOOD_EDITS),
        count(1),
        threading.Event(),
        threading.Event(),
    )

    def block_request(request):
        if next(numbers) == request_number:
            reached.set()
            release.wait()
        return script(request)

    connected.use_model((server := model_server(block_request)).url)
    connected.variables["DARWIN_WORKERS"] = "1"
    set_mark(connected.context, [path], "adopted")
    with subprocess.Popen(
        [DARWIN_EXECUTABLE, "optimize", "briefing"], env=connected.environment, stderr=subprocess.DEVNULL
    ) as run:
        assert reached.wait(120)
        run.kill()
    release.set()
    result = connected.optimize_skill("briefing")
    assert result.outcome == "proven"
    assert len(list_diagnosis_prompts(server)) == 1
    assert len(list_run_requests(server)) == result.runs + result.confirmation_runs + 1  # The run that was in progress.


def test_search_resumes_after_model_outage(machine, set_up_skill):
    _, server = set_up_skill(GOOD_EDITS)
    script, server.script = server.script, lambda request: 401 if is_trial_run(request) else script(request)
    with pytest.raises(ModelUnavailableError):
        machine.optimize_skill("briefing")
    server.script = script
    assert machine.optimize_skill("briefing").outcome == "proven"
    assert len(list_diagnosis_prompts(server)) == 1


def test_failed_round_leaves_stored_state_unchanged(machine, set_up_skill):
    _, server = set_up_skill(GOOD_EDITS)
    job = start_optimization(machine.context, load_optimization_target(machine.context, "briefing"))
    load_search(machine.context, job).diagnose()
    expected_state = load_search(machine.context, job).state
    script, server.script = server.script, lambda request: 401
    with pytest.raises(ModelUnavailableError):
        load_search(machine.context, job).run_round()
    assert load_search(machine.context, job).state == expected_state

    server.script = script
    load_search(machine.context, job).run_round()
    assert load_search(machine.context, job).state.kept == [0, 1]


def test_missing_checklist_is_drafted_from_rules(machine, set_up_skill):
    body = "- Never use bold.\n- Always name your sources.\n- Keep a friendly tone."
    path, _ = set_up_skill(
        [make_edit("never-bold", NO_BOLD), make_edit("name-sources", SOURCES)],
        skill={"checklist": None, "body": body},
        question=lambda prompt: "Does it name its sources?" if "your sources" in prompt else "Is it friendly?",
        answer=lambda prompt: "yes" if "friendly" in prompt or "Sources:" in prompt else "no",
    )
    assert machine.optimize_skill("briefing").outcome == "proven"
    drafted = json.loads(path.with_name("checklist.json").read_text())["assertions"]
    assert [(assertion["id"], "check" in assertion) for assertion in drafted] == [
        ("never-bold", True),
        ("name-sources", False),
    ]
    machine.run("skills", "rollback", "briefing")
    assert not path.with_name("checklist.json").exists()


def test_inconsistent_question_is_rewritten_before_scoring(machine, set_up_skill):
    vague = {"assertions": [{"id": "sources", "question": "Is it well founded?"}]}
    path, server = set_up_skill(
        [GOOD_EDITS[1]],
        skill={"checklist": vague},
        question=lambda prompt: "Does it name its sources?",
        answer=lambda prompt: "cannot tell" if "founded" in prompt else "yes" if "Sources:" in prompt else "no",
    )
    assert machine.optimize_skill("briefing").outcome == "proven"
    assert "Does it name its sources?" in path.with_name("checklist.json").read_text()
    first_run = next(index for index, request in enumerate(server.requests) if is_trial_run(request))
    assert "founded" not in json.dumps(server.requests[first_run:])


def test_improved_draft_is_promoted_once_proven(machine, connected, model_server):
    fix = "- Leave every emoji out, the party one too."

    def answer_request(request):
        if not is_trial_run(request):
            return json.dumps({"cause": "Emoji slip in.", "edits": [make_edit("no-emoji", fix)]})
        instructions = request["messages"][0]["content"]
        work = (
            format_good_notes(2, RELEASE_CHANGES[0])
            if "Rules" in instructions
            else format_bad_notes(2, RELEASE_CHANGES[0])
        )
        return work + " 🎉" * (fix not in instructions)

    proposal = machine.propose_skill(8)
    machine.use_model(model_server(answer_request).url)
    assert machine.run_json("approve", proposal.name, expect=1)["outcome"] == "pending"
    assert [entry.name for entry in build_optimization_queue(machine.context)] == [proposal.name]
    result = machine.optimize_skill(proposal.name)
    assert result.outcome == "proven"
    assert fix in result.path.read_text()
    validate_skill(result.path.parent)
    assert build_optimization_queue(machine.context) == []


def test_unloaded_skill_gets_new_description(connected, model_server):
    path = briefing_skill.install_briefing_skill(connected, use_count=0)
    path.write_text(
        re.sub("description: .*", "description: >\n  A briefing\n  helper.\nlicense: MIT", path.read_text())
    )
    briefing_skill.write_briefing_transcripts(connected, TOPICS[:4], loads_skill=False)
    connected.detect_signals()
    description = "Writes a briefing on any topic. Use when asked to write a briefing on something."
    connected.use_model(
        model_server(briefing_skill.make_optimizer_script([], description=lambda prompt: description)).url
    )
    set_mark(connected.context, [path], "adopted")
    before = path.read_text()
    result = connected.optimize_skill("briefing")
    assert result.outcome == "proposed"
    assert result.refused == []
    assert connected.run_json("approve", "briefing")["outcome"] == "untested"
    assert path.read_text() == before.replace(">\n  A briefing\n  helper.", f'"{description}"')


def test_queue_ranks_tags_above_violations(machine):
    briefing_skill.install_briefing_skill(machine, use_count=1)
    machine.install_skill("invoice", "Makes an invoice.", "- Keep it short.")
    log = machine.project / ".learnings/ERRORS.md"
    log.parent.mkdir()
    log.write_text("# Errors\n\n- 2026-12-30 [DARWIN: invoice] The tax was left out\n")
    machine.detect_signals(machine.root)
    queue = build_optimization_queue(machine.context)
    assert [(entry.name, len(entry.violations), len(entry.tags)) for entry in queue] == [
        ("invoice", 0, 1),
        ("briefing", 2, 0),
    ]


def save_briefing_lesson(machine, task_count, diagnosis="ignored", loads=True, **fields):
    """Store a lesson about `briefing`. Its evidence is reactions that only a model recognises as corrections."""
    transcript_paths = [
        machine.write_transcript(
            UserTurn(f"Write a briefing on {topic}."),
            *[SkillCall("briefing")] * loads,
            AgentTurn(format_briefing(topic)),
            UserTurn("Finance will ask where these figures come from."),
            AgentTurn("From the ledger."),
        )
        for topic in TOPICS[:task_count]
    ]
    machine.scan_transcripts()
    evidence = machine.cite_corrections(transcript_paths)
    fields = {"id": "lesson-1", "name": "name-sources", "text": "Always name your sources."} | fields
    lesson = Lesson(kind="edit_skill", skill="briefing", diagnosis=diagnosis, evidence=evidence, **fields)
    save_lessons(machine.context.ledger, [lesson])
    return lesson


@pytest.mark.parametrize(
    ("task_count", "diagnosis", "state", "is_queued"),
    [
        (2, "ignored", "open", True),
        (2, "harmful", "open", True),
        (2, "not_triggered", "open", True),
        (2, "missing", "open", False),
        (2, "ignored", "closed", False),
        (1, "ignored", "open", False),
    ],
)
def test_established_open_lesson_queues_skill(machine, task_count, diagnosis, state, is_queued):
    briefing_skill.install_briefing_skill(machine, use_count=0)
    lesson = save_briefing_lesson(machine, task_count, diagnosis, state=state)
    queue = build_optimization_queue(machine.context)
    assert [(entry.name, entry.lessons) for entry in queue] == [("briefing", [lesson])] * is_queued


def test_rejected_lesson_leaves_queue(machine):
    briefing_skill.install_briefing_skill(machine, use_count=0)
    lesson = save_briefing_lesson(machine, 2)
    proposal = machine.file_proposal("sources", [Rule(id="sources", text=lesson.text)], lesson.evidence)
    linked = lesson.model_copy(update={"id": proposal.rules[0].pattern})
    save_lessons(machine.context.ledger, [linked], removed_ids=[lesson.id])
    assert [entry.name for entry in build_optimization_queue(machine.context)] == ["briefing"]
    machine.record_decision(proposal, "reject")
    assert build_optimization_queue(machine.context) == []


def test_lesson_supplies_assertion(machine, set_up_skill):
    path, server = set_up_skill(
        [make_edit("name-sources", SOURCES)],
        skill={"use_count": 0, "checklist": None, "body": "Brief the team in a paragraph."},
        question=lambda prompt: "Does it name its sources?" if "your sources" in prompt else "Is it brief?",
        answer=lambda prompt: "yes" if "Is it brief?" in prompt or "Sources:" in prompt else "no",
    )
    save_briefing_lesson(machine, 12)
    assert machine.optimize_skill("briefing").outcome == "proven"
    assertions = json.loads(path.with_name("checklist.json").read_text())["assertions"]
    assert [assertion["question"] for assertion in assertions] == ["Does it name its sources?"]
    assert "Finance will ask" in list_diagnosis_prompts(server)[0]
    assert build_optimization_queue(machine.context) == []


def test_not_triggered_lesson_gets_new_description(machine, model_server):
    machine.install_skill("briefing", "A helper.", "Brief the team in a paragraph.")
    save_briefing_lesson(machine, 4, "not_triggered", loads=False)
    description = "Writes a briefing on any topic. Use when asked to write a briefing on something."
    machine.use_model(
        model_server(briefing_skill.make_optimizer_script([], description=lambda prompt: description)).url
    )
    result = machine.optimize_skill("briefing")
    assert result.outcome == "proposed"
    assert result.refused == []
    assert find_proposal(machine.context.ledger, result.proposal).revision.description == description
