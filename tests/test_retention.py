"""`exclude`, `keep_days` and `forget`."""

import shutil
import zipfile

import pytest

from darwin.changes.repository import list_proposals
from darwin.errors import InputError
from darwin.maintenance.retention import enforce_retention, forget_conversation
from darwin.settings import Settings
from support.hooks import make_stop_payload, run_hook
from support.proposals import RELEASE_NOTES_FIELDS, RELEASE_NOTES_RULES
from support.scratch_home import format_bad_notes, format_good_notes
from support.transcripts import AgentTurn, UserTurn

PRIVATE = "zanzibar"


def write_private_transcript(machine, **options):
    change = f"The {PRIVATE} deal is signed"
    complaint = f'No emoji, no table, and stop saying "thrilled to announce" about {PRIVATE}.'
    request = UserTurn(f"Write the release notes for 9.0: {change}.")
    return machine.write_transcript(
        request,
        AgentTurn(format_bad_notes("9.0", change)),
        UserTurn(complaint),
        AgentTurn(format_good_notes("9.0", change)),
        **options,
    )


def propose_with_private_evidence(machine, public_count, **options):
    transcript_paths = [
        *machine.write_corrected_transcripts(public_count),
        write_private_transcript(machine, **options),
    ]
    evidence = sorted(machine.cite_corrections(transcript_paths), key=lambda signal: signal.time)
    return machine.file_proposal("release-notes", RELEASE_NOTES_RULES, evidence, **RELEASE_NOTES_FIELDS)


def find_files_containing(directory, word=PRIVATE):
    def read_content(file):
        return zipfile.ZipFile(file).read("word/document.xml") if file.suffix == ".docx" else file.read_bytes()

    return [
        file.name for file in directory.rglob("*") if file.is_file() and word.encode() in read_content(file).lower()
    ]


def apply_settings(machine, **settings):
    machine.settings = Settings(**machine.settings.model_dump(exclude_unset=True) | settings)
    enforce_retention(machine.context)


@pytest.mark.sqlite
def test_forgotten_conversation_stays_erased(connected):
    machine = connected
    machine.write_corrected_transcripts()
    transcript = write_private_transcript(machine)
    (machine.transcripts / "fork.jsonl").write_text(transcript.read_text().replace('"session-5"', '"a-fork"'))
    machine.run("harvest", machine.transcripts)
    assert {"HARVEST-REPORT.docx", "ledger.sqlite"} <= {
        name.removesuffix("-wal") for name in find_files_containing(machine.settings.home)
    }

    assert machine.run_json("forget", transcript)["session"] == "session-5"
    assert find_files_containing(machine.settings.home) == []
    transcript.write_text(transcript.read_text() + "\n")
    machine.write_report()
    [proposal] = list_proposals(machine.context.ledger)
    assert [item.session for item in proposal.evidence] == ["session-1", "session-2", "session-4"]
    assert find_files_containing(machine.settings.home) == []


def test_forget_keeps_live_skill_and_undo(machine, model_server):
    proposal = propose_with_private_evidence(machine, 5)

    def get_reply(request):
        return (format_good_notes if "emoji" in request["messages"][0]["content"] else format_bad_notes)(
            1, request["messages"][-1]["content"]
        )

    machine.use_model(model_server(get_reply).url)
    path = machine.approve_proposal(proposal).path
    forget_conversation(machine.context, "SESSION-6")
    assert find_files_containing(machine.settings.home) == []
    assert path.exists()
    assert machine.run_json("undo", "release-notes")["outcome"] == "undone"


def test_forget_requires_a_unique_match(machine):
    machine.write_corrected_transcripts()
    machine.scan_transcripts()
    for identifier, message in [
        ("session-", "4 conversations"),
        ("nothing", "no conversation"),
        ("%", "no conversation"),
    ]:
        with pytest.raises(InputError, match=message):
            forget_conversation(machine.context, identifier)
    assert machine.scan_transcripts().counts.sessions == 4


@pytest.mark.parametrize(
    "spelling", ["{root}/clients/acme/", "{root}/CLIENTS", "{root}/cli*/ac*", "acme", "claude-code:acme"]
)
def test_excluded_project_is_erased_until_included(machine, spelling):
    for name in ("acme", "acme-tools"):
        (machine.root / ("clients" if name == "acme" else "own") / name).mkdir(parents=True)
    write_private_transcript(machine, cwd=machine.root / "clients/acme")
    machine.write_transcript(UserTurn("Hello"), AgentTurn("Hello."), cwd=machine.root / "own/acme-tools")
    machine.detect_signals()
    apply_settings(machine, exclude=[spelling.format(root=machine.root)])
    assert find_files_containing(machine.settings.home) == []
    assert machine.scan_transcripts().counts.sessions == 1
    assert machine.detect_signals() == []
    assert find_files_containing(machine.settings.home) == []
    apply_settings(machine, exclude=[])
    assert machine.scan_transcripts().counts.sessions == 2


def test_hooks_write_nothing_in_an_excluded_project(connected):
    connected.variables["DARWIN_EXCLUDE"] = f"other:~/elsewhere,{connected.project}"
    run_hook(connected, make_stop_payload(connected, write_private_transcript(connected)))
    connected.run("learn")
    assert list(connected.project.iterdir()) == []
    assert find_files_containing(connected.settings.home) == []


def test_keep_days_erases_excerpts_and_keeps_counts(machine):
    machine.approve_proposal(propose_with_private_evidence(machine, 4, age=60))
    shutil.rmtree(machine.project / ".claude")  # The skill may show an example, and is the owner's file.
    apply_settings(machine, keep_days=45)
    assert len({item.session for item in machine.detect_signals()}) == 4
    [proposal] = list_proposals(machine.context.ledger)
    assert PRIVATE not in proposal.model_dump_json()
    assert machine.scan_transcripts().counts.sessions == 5
