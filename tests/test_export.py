"""Exported tables, and the absence of secrets from every output."""

import csv
import json
import sys

import httpx
import pandas as pd
import pytest

from darwin.errors import InputError
from darwin.export import frames, write_tables
from support.release_notes import make_release_notes_script
from support.scratch_home import RELEASE_NOTES_CORRECTIONS, format_bad_notes, format_good_notes, take_snapshot
from support.secrets import TEXTS_WITH_SECRETS, find_leaks
from support.transcripts import AgentTurn, ShellCall, UserTurn

READERS = {
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("file_format", READERS)
def test_tables_round_trip(machine, model_server, file_format):
    assert [item.rows for item in write_tables(machine.context, [], file_format, machine.root / "empty")] == [0] * 5
    proposal = machine.propose_skill()
    machine.use_model(model_server(lambda request: format_good_notes(1, "Done")).url)
    machine.approve_proposal(proposal)
    tables = frames(settings=machine.settings)
    assert {name: len(frame) for name, frame in tables.items()} == {
        "events": 16,
        "signals": 4,
        "decisions": 1,
        "proposals": 1,
        "trials": 8,
    }
    assert str(tables["events"]["time"].dt.tz) == "UTC"
    for table in write_tables(machine.context, [], file_format, machine.root / "out"):
        loaded, frame = READERS[file_format](table.path), tables[table.table]
        assert list(loaded.columns) == list(frame.columns)
        assert len(loaded) == len(frame)
    assert list(READERS[file_format](machine.root / f"out/signals.{file_format}")["text"]) == list(
        tables["signals"]["text"]
    )


def test_csv_escapes_formulas(machine):
    machine.write_transcript(UserTurn("Sum it"), AgentTurn("Nine."), UserTurn("=SUM(A1) is wrong, it's é"))
    machine.scan_transcripts()
    [table] = machine.run_json("export", "signals", "--format", "CSV")
    with open(table["path"], encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=SUM(A1) is wrong, it's é"]


def test_secrets_never_leak(connected, model_server):
    machine = connected
    for index in range(7):
        planted = "\n".join(TEXTS_WITH_SECRETS[index::7])
        machine.write_transcript(
            UserTurn(f"Write the release notes for {index}\n{planted}"),
            ShellCall(f"deploy {TEXTS_WITH_SECRETS[index]}", f"error: {planted}", 1),
            ShellCall(f"deploy -v\n{planted}", planted),
            AgentTurn(f"{format_bad_notes(index, 'Faster')}\n{planted}"),
            UserTurn(f"{RELEASE_NOTES_CORRECTIONS[0]}\n{planted}"),
            AgentTurn(f"{format_good_notes(index, 'Faster')}\n{planted}"),
        )
    (machine.transcripts / "ERRORS.md").write_text(
        "".join(f"## [DARWIN: x] it printed {item}\nText\n" for item in TEXTS_WITH_SECRETS)
    )
    (machine.transcripts / "broken.jsonl").write_text('{"parentUuid": 1}\n' + "\n".join(TEXTS_WITH_SECRETS))
    server = model_server(make_release_notes_script())
    machine.use_model(server.url)
    commands = [("harvest", machine.transcripts, "--json"), ("review",), ("approve", "release-notes"), ("export",)]
    commands += [("signals", machine.transcripts, "--json"), ("learnings", "list", machine.transcripts, "--json")]
    runs = [machine.run(*command) for command in commands]

    api, auth = machine.variables["DARWIN_PREFECT_API_URL"], tuple(machine.variables["DARWIN_PREFECT_AUTH"].split(":"))
    records = [
        httpx.post(f"{api}/{name}/filter", json={}, auth=auth).text
        for name in ("artifacts", "logs", "flow_runs", "task_runs")
    ]
    directories = (machine.settings.home, machine.project, machine.root / "darwin-export")
    files = [data.decode(errors="replace") for directory in directories for data in take_snapshot(directory).values()]
    assert len(server.requests) > 16
    assert "[REDACTED]" in json.dumps(server.requests)
    for text in [*(run.stdout + run.stderr for run in runs), *records, *files, json.dumps(server.requests)]:
        assert find_leaks(text) == []


def test_parquet_without_pyarrow_names_the_extra(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"\[parquet\]"):
        write_tables(machine.context, [], "parquet", machine.root / "out")
    assert not (machine.root / "out").exists()
