import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from darwin.changes.manual import create_sandbox, promote_sandbox
from darwin.changes.proposals import Rule
from darwin.changes.repository import list_lessons
from darwin.changes.repository.skills import set_mark
from darwin.evaluation.statistics import classify_effect
from darwin.harvest.repository import save_lessons
from darwin.ledger.schema import changes
from darwin.maintenance.optimizer.queue import build_optimization_queue
from support import briefing_skill
from support.briefing_skill import GOOD_EDITS, NO_BOLD, SOURCES, TOPICS
from support.scratch_home import RELEASE_CHANGES, format_bad_notes, format_good_notes, take_snapshot
from support.transcripts import AgentTurn, ShellCall, SkillCall, UserTurn, get_time_days_ago, write_openclaw_jsonl

GOOD_INSTRUCTIONS = f"{NO_BOLD} {SOURCES}"


def move_changes_to_past(machine, days=10):
    with machine.context.ledger.begin() as connection:
        connection.execute(update(changes).values(time=changes.c.time - days * 86400))


def write_release_note_transcripts(machine, format_notes, transcript_count, age=5, loads=True):
    for number in range(transcript_count):
        change = RELEASE_CHANGES[number % len(RELEASE_CHANGES)]
        request = UserTurn(f"Write the release notes for {age}.{number}: {change}.")
        machine.write_transcript(
            request,
            *[SkillCall("release-notes")] * loads,
            AgentTurn(format_notes(number, change)),
            age=age - number / 99,
        )


@pytest.fixture
def promoted(machine):
    path = machine.approve_proposal(machine.propose_skill(6)).path
    move_changes_to_past(machine)
    return path


@pytest.fixture
def optimized(machine, model_server):
    path = briefing_skill.install_briefing_skill(machine)
    machine.use_model(model_server(briefing_skill.make_optimizer_script(GOOD_EDITS)).url)
    set_mark(machine.context, [path], "adopted")
    before = path.read_bytes()
    machine.optimize_skill("briefing")
    move_changes_to_past(machine)
    briefing_skill.write_briefing_transcripts(machine, TOPICS * 3, GOOD_INSTRUCTIONS, age=12)
    return path, before


def test_three_uses_are_not_enough_data(machine, promoted):
    write_release_note_transcripts(machine, format_good_notes, 60, age=100)
    write_release_note_transcripts(machine, format_bad_notes, 3)
    [watch] = machine.run_monitor()
    assert sum(week.conversations for week in watch.weeks.values()) == 69
    assert watch.before.conversations == 66
    assert watch.effect == "not enough data"
    assert watch.after.failed == 3
    assert promoted.exists()


def test_helpful_change_appears_in_status_and_report(connected, promoted):
    connected.write_report()
    write_release_note_transcripts(connected, format_good_notes, 12)
    connected.write_transcript(UserTurn("Which emoji is a party popper?"), AgentTurn("This one: 🎉"), age=4)
    other_agent_steps = [
        UserTurn("Write the release notes for 9.0."),
        AgentTurn(format_bad_notes(9, RELEASE_CHANGES[0])),
    ]
    connected.write_transcript(*other_agent_steps, cwd=connected.root / "other", age=4)
    [watch] = connected.run_json("watch", connected.transcripts)
    assert watch["effect"] == "helped"
    assert watch["loaded"] == 12
    assert watch["before"] == {"conversations": 6, "failed": 6}
    assert watch["after"] == {"conversations": 12, "failed": 0}
    [status] = [change for change in connected.run_json("status") if change["name"] == "release-notes"]
    assert status["watch"]["effect"] == "helped"
    assert "before #################### 6 of 6 (100%)" in connected.run("status").stdout
    page = (connected.settings.home / "HARVEST-REPORT.html").read_text()
    assert page.count("<h2>Earlier changes") == 1
    assert '<rect class="after"' in page
    assert "Helped: " in page


def test_harmful_edit_is_rolled_back_once(machine, optimized):
    path, before = optimized
    briefing_skill.write_briefing_transcripts(machine, TOPICS, age=5)
    [watch] = machine.run_monitor()
    assert watch.effect == "hurt"
    assert watch.action == "It was rolled back."
    assert path.read_bytes() == before
    assert machine.run_monitor() == [watch]
    assert "It hurt: " in machine.run_json("skills", "history", "briefing")[-1]["reason"]


def test_modified_skill_is_not_rolled_back(machine, optimized):
    path, _ = optimized
    path.write_text(owner_text := path.read_text() + "- Mine.\n")
    briefing_skill.write_briefing_transcripts(machine, TOPICS, age=5)
    [watch] = machine.run_monitor()
    assert watch.effect == "hurt"
    assert "stays" in watch.action
    assert path.read_text() == owner_text


def test_manual_edit_is_not_rolled_back(machine):
    path = briefing_skill.install_briefing_skill(machine, use_count=0)
    briefing_skill.write_briefing_transcripts(machine, TOPICS, GOOD_INSTRUCTIONS, age=15)
    machine.scan_transcripts()
    (create_sandbox(machine.context, "briefing").path / "SKILL.md").write_text(path.read_text() + "- Mine.\n")
    promote_sandbox(machine.context, "briefing")
    move_changes_to_past(machine)
    briefing_skill.write_briefing_transcripts(machine, TOPICS, age=5)
    [watch] = machine.run_monitor()
    assert watch.effect == "hurt"
    assert "Mine" in path.read_text()
    assert machine.run_json("status")[0]["watch"]["action"].startswith("It was your own edit")


def test_unloaded_skill_is_queued_and_kept(machine, promoted):
    write_release_note_transcripts(machine, format_good_notes, 40, age=15)
    write_release_note_transcripts(machine, format_bad_notes, 12, loads=False)
    [watch] = machine.run_monitor()
    assert watch.never_loads
    assert promoted.exists()
    assert [(entry.name, entry.never_loads) for entry in build_optimization_queue(machine.context)] == [
        ("release-notes", True)
    ]


def test_shared_skill_is_watched_across_harnesses_and_expiry(machine):
    machine.settings = machine.settings.model_copy(update={"skills_dir": machine.root / "shared"})
    machine.approve_proposal(machine.propose_skill(6))
    move_changes_to_past(machine)
    machine.run_monitor()
    for file in machine.transcripts.rglob("*.jsonl"):
        file.unlink()
    write_release_note_transcripts(machine, format_good_notes, 5)
    for number in range(5):
        steps = [
            UserTurn(f"Write the release notes for 7.{number}."),
            AgentTurn(format_good_notes(number, RELEASE_CHANGES[0])),
        ]
        write_openclaw_jsonl(machine.transcripts / ".openclaw", "main", f"notes-{number}", steps, get_time_days_ago(3))
    [watch] = machine.run_monitor()
    assert watch.effect == "helped"
    assert watch.before.conversations == 6
    assert watch.after.conversations == 10


def test_harmful_memory_rule_is_rolled_back(machine):
    def write_install(package, is_wrong, age):
        steps = [ShellCall(f"npm install {package}", "npm ERR! Unsupported URL Type workspace:", 1)] * is_wrong
        machine.write_transcript(
            UserTurn(f"Add {package}."), *steps, ShellCall(f"pnpm install {package}"), AgentTurn("Added."), age=age
        )

    (machine.project / "CLAUDE.md").write_text("# Mine\n")
    before = take_snapshot(machine.project)
    for number in range(30):
        write_install(f"old{number}", number < 4, 20 - number / 10)
    proposal = machine.propose_command_rule("npm", "pnpm")
    machine.approve_proposal(proposal)
    move_changes_to_past(machine)
    for number in range(10):
        write_install(f"new{number}", True, 5)
    [watch] = machine.run_monitor()
    assert proposal.kind == "memory_rule"
    assert watch.effect == "hurt"
    assert watch.loaded is None
    assert take_snapshot(machine.project) == before


def write_price_transcripts(machine, count, age):
    """Write `count` transcripts. Only the lesson's evidence says in which of them the agent failed."""
    steps = [AgentTurn("$5."), UserTurn("The board reads this in Paris."), AgentTurn("It is 5 euros.")]
    return [
        machine.write_transcript(UserTurn(f"What does plan {n} cost?"), *steps, age=age - n / 99) for n in range(count)
    ]


def record_extraction(machine, read_paths, cited_paths=()):
    """Store what a harvest stores after its model has read `read_paths` and cited `cited_paths` for the lesson."""
    ledger = machine.context.ledger
    [lesson] = list_lessons(ledger)
    lesson = lesson.model_copy(update={"evidence": lesson.evidence + machine.cite_corrections(cited_paths)})
    sessions = {signal.id: signal.session for signal in machine.cite_corrections(read_paths)}
    save_lessons(ledger, [lesson], segment_sessions=sessions)


@pytest.fixture
def unchecked_rule(machine):
    """Promote a rule that has a lesson and no check, 10 days ago. Return the path of its memory file."""
    selected_paths = write_price_transcripts(machine, 2, age=19)
    rule = Rule(id="euros", text="Give prices in euros.")
    path = machine.approve_proposal(
        machine.file_proposal("euros", [rule], machine.cite_corrections(selected_paths))
    ).path
    record_extraction(machine, selected_paths)
    move_changes_to_past(machine)
    return path


def test_lesson_count_excludes_establishing_occurrences(machine, unchecked_rule):
    before_paths, after_paths = (
        write_price_transcripts(machine, 10, age=15),
        write_price_transcripts(machine, 10, age=5),
    )
    record_extraction(machine, before_paths + after_paths, before_paths[:9])
    [watch] = machine.run_monitor()
    assert watch.effect == "helped"
    assert str(watch.before) == "9 of 10 (90%)"
    assert str(watch.after) == "0 of 10 (0%)"


def test_unextracted_conversations_are_not_counted(machine, unchecked_rule):
    before_paths = write_price_transcripts(machine, 10, age=15)
    record_extraction(machine, before_paths, before_paths)
    write_price_transcripts(machine, 10, age=5)
    [watch] = machine.run_monitor()
    assert watch.effect == "not enough data"
    assert watch.after.conversations == 0
    assert watch.relevant_count == 10


def test_late_evidence_revises_effect(machine, unchecked_rule):
    before_paths, after_paths = (
        write_price_transcripts(machine, 10, age=15),
        write_price_transcripts(machine, 10, age=5),
    )
    record_extraction(machine, before_paths + after_paths, before_paths)
    assert machine.run_monitor()[0].effect == "helped"
    record_extraction(machine, [], after_paths)
    [watch] = machine.run_monitor()
    assert watch.effect == "not enough data"
    assert watch.after.failed == 10


def test_lesson_count_never_causes_rollback(machine, unchecked_rule):
    before_paths, after_paths = (
        write_price_transcripts(machine, 10, age=15),
        write_price_transcripts(machine, 10, age=5),
    )
    record_extraction(machine, before_paths + after_paths, after_paths)
    [watch] = machine.run_monitor()
    assert watch.effect == "hurt"
    assert watch.stands
    assert "darwin undo euros" in watch.action
    assert "Give prices in euros." in unchecked_rule.read_text()


def test_change_without_metric_has_not_enough_data(machine):
    path = briefing_skill.install_briefing_skill(machine, checklist=None)
    (create_sandbox(machine.context, "briefing").path / "SKILL.md").write_text(path.read_text() + "- Mine.\n")
    promote_sandbox(machine.context, "briefing")
    move_changes_to_past(machine, days=30)
    briefing_skill.write_briefing_transcripts(machine, TOPICS, age=35)
    briefing_skill.write_briefing_transcripts(machine, TOPICS, age=5)
    [watch] = machine.run_monitor()
    assert watch.summary.startswith("not enough data: it has no code check, failed call or lesson to count.")
    assert watch.loaded == 24


@given(st.lists(st.booleans(), max_size=60), st.lists(st.booleans(), max_size=120), st.integers(0, 120))
def test_effect_is_stable_under_more_data(before, after, prefix_length):
    early = classify_effect(before, after[:prefix_length], None)
    assert early in ("not enough data", classify_effect(before, after, None))


def test_sequential_test_limits_false_positives():
    generator, false_positives = random.Random(0), 0
    for _ in range(400):
        before, after = ([generator.random() < 0.2 for _ in range(100)] for _ in range(2))
        false_positives += any(classify_effect(before, after[:count], None) == "hurt" for count in range(1, 101))
    assert false_positives <= 24
