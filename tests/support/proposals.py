"""Files pending proposals with real evidence and stored lessons, for tests whose subject is not the harvest."""

from darwin.changes.lessons import Lesson, count_tasks
from darwin.changes.proposals import Evidence, Rule, RuleProposal, rank_targets
from darwin.changes.repository import save_with_unique_name
from darwin.harvest.records import select_held_out
from darwin.harvest.repository import save_lessons
from darwin.ledger.context import Context
from darwin.signals.loader import read_conversations
from darwin.signals.records import Case, Output, signal_at
from darwin.signals.tasks import split_exchanges
from darwin.transcripts.source import Source
from darwin.utils.identifiers import compute_short_id

HARVEST_ID = "2027-01-03-0a1b2c3d"
RELEASE_NOTES_CORRECTION = 'No emoji in release notes, drop the table, and stop saying "thrilled to announce".'
RELEASE_NOTES_FIELDS = {
    "kind": "new_skill",
    "subject": "release notes",
    "example": "Write the release notes for 2.1",
    "trigger": 'When asked for the release notes, as in "Write the release notes for 2.1"',
}
RELEASE_NOTES_RULES = [
    Rule(
        id="no-emoji",
        text="Do not use emoji; let the words carry the tone.",
        wrong="🚀 Search is faster",
        right="Search is faster",
        question="Is it free of emoji?",
        check={"type": "not_regex", "pattern": r"[\x{1F000}-\x{1FAFF}]"},
        said=RELEASE_NOTES_CORRECTION,
    ),
    Rule(
        id="no-tables",
        text="Do not use tables; give each row a line or a sentence of its own.",
        wrong="| Area | Change |\n|---|---|\n| Search | Faster |",
        right="Search is faster.",
        question="Is it free of tables?",
        check={"type": "not_regex", "pattern": r"(?m)^[ \t|]*:?-+:?[ \t]*\|[ \t|:-]*$"},
        said=RELEASE_NOTES_CORRECTION,
    ),
    Rule(
        id="no-thrilled-to-announce",
        text='Do not write "thrilled to announce".',
        right="(make the point without those words, or cut the sentence if it then says nothing)",
        question='Is it free of "thrilled to announce"?',
        check={"type": "not_regex", "pattern": r"(?i)\bthrilled\W+to\W+announce\b"},
        said=RELEASE_NOTES_CORRECTION,
    ),
]


def read_exchanges(settings, transcript_path):
    [conversation] = read_conversations(Source(transcript_path), settings.home)
    return conversation, [exchange for exchange in split_exchanges(conversation) if exchange.turn]


def cite_instruction(settings, transcript_path):
    """Return the first turn of the transcript as a standing instruction."""
    conversation, [first, *_] = read_exchanges(settings, transcript_path)
    signal = signal_at(first.turn, conversation, "instruction", first.task_id, first.turn_text)
    return signal.model_copy(update={"path": str(transcript_path)})


def cite_correction(settings, transcript_path):
    """Return the second turn of the transcript as a correction. Its case has the first reply and the rewrite."""
    conversation, [first, second, *_] = read_exchanges(settings, transcript_path)
    case = Case(
        request=first.turn_text, output=first.output, rewrite=Output(text=second.text, calls=second.output.calls)
    )
    signal = signal_at(
        second.turn, conversation, "correction", first.task_id, second.turn_text, case, "", first.task_skill
    )
    return signal.model_copy(update={"path": str(transcript_path)})


def file_pending_proposal(settings, name, rules, evidence, **fields):
    """Store one lesson per rule, each with all of `evidence`, and file the proposal. `fields` override its defaults."""
    fields = {"kind": "memory_rule", "trigger": "In every conversation", "harvest": HARVEST_ID} | fields
    signal_ids = [signal.id for signal in evidence]
    rules = [
        rule.model_copy(update={"pattern": compute_short_id(name, rule.id), "evidence": signal_ids}) for rule in rules
    ]
    lessons = [
        Lesson(
            id=rule.pattern,
            name=rule.id,
            kind="new_skill" if fields["kind"] == "restore" else fields["kind"],
            text=rule.text,
            topic=name,
            skill=fields.get("skill_name", ""),
            instruction=rule.said if evidence[0].kind == "instruction" else "",
            question=rule.question,
            check=rule.check,
            evidence=evidence,
        )
        for rule in rules
    ]
    held_out_ids = select_held_out(evidence) if any(rule.is_tested for rule in rules) else set()
    task_count = count_tasks(evidence)
    defaults = {
        "id": compute_short_id(name, *signal_ids),
        "targets": rank_targets(evidence),
        "evidence": [Evidence.from_signal(signal, signal.id in held_out_ids) for signal in evidence],
        "value": f"It occurred in {task_count} of the tasks.",
        "cost_per_week": task_count,
    }
    ledger = Context(settings).ledger
    save_lessons(ledger, lessons)
    return save_with_unique_name(ledger, RuleProposal(name=name, rules=rules, **defaults | fields))
