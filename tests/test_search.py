"""The skill search and text similarity: in English, in other languages, and without the embedding model."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

from darwin.models.similarity import compute_similarity
from darwin.skills.library import Skill
from darwin.skills.overlap import find_overlaps
from darwin.skills.search import match_skill, search_skills
from darwin.skills.triggers import validate_triggers
from support import briefing_skill

DESCRIPTIONS = {
    "invoice": "Makes an invoice for a customer, with the tax on each line.",
    "weather": "Gives the weather forecast for a town.",
    "release-notes": "Writes the changelog for a new version.",
    "gijiroku": "会議の議事録を作成して、決定事項をまとめる。",
    "keihi": "領収書から経費精算の申請書を作る。",
    "urlaub": "Erstellt einen Urlaubsantrag und prüft die Resttage.",
}
SKILLS = {name: Skill(name, Path(name, "SKILL.md"), text, text) for name, text in DESCRIPTIONS.items()}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("will it rain tomorrow", "weather"),
        ("bill my client", "invoice"),
        ("昨日の会議の議事録をお願い", "gijiroku"),
        ("この領収書を精算したい", "keihi"),
        ("Ich brauche einen Urlaubsantrag für Mai", "urlaub"),
    ],
)
def test_top_result(query, expected):
    assert search_skills(query, list(SKILLS.values()))[0].skill.name == expected


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("Write the release notes for 2.1", "release-notes"),
        ("Give me the forecast for this town", "weather"),
        ("会議の議事録を作成して", "gijiroku"),
        ("Fix the flaky parser test in the invoice export module", None),
        ("Write a poem", None),
        ("", None),
    ],
)
def test_match_skill_needs_a_clear_match(request_text, expected):
    assert match_skill(request_text, list(SKILLS.values())) is SKILLS.get(expected)


@pytest.mark.parametrize("query", ["", "the", "天気予報"])
def test_search_without_terms(query):
    skills = [Skill(name, Path(name, "SKILL.md")) for name in ("a", "b")]
    assert all(math.isfinite(match.score) for match in search_skills(query, skills))


def test_japanese_similarity():
    [[unrelated, reworded]] = compute_similarity(
        [DESCRIPTIONS["gijiroku"]], [DESCRIPTIONS["keihi"], "会議の決定事項を議事録にまとめる。"]
    )
    assert unrelated < 0.1
    assert reworded > 0.8
    assert find_overlaps(list(SKILLS.values())) == []


def test_trigger_test_skips_other_languages():
    siblings = [SKILLS["invoice"]]
    assert list(validate_triggers(SKILLS["weather"], ["東京の天気予報を教えて"], siblings, [])) == []
    assert list(validate_triggers(SKILLS["keihi"], ["東京の天気予報を教えて"], siblings, [])) != []


def test_failed_download_falls_back_to_bm25(machine, model_server):
    for name in ("invoice", "weather"):
        machine.install_skill(name, DESCRIPTIONS[name], "Look it up.")
    machine.variables |= {"HF_HOME": str(machine.root / "cache"), "HF_ENDPOINT": model_server(lambda _: 404).url}
    result = machine.run_process("find", "forecast for Leeds", "--skills", machine.project, "--json")
    assert json.loads(result.stdout)[0]["name"] == "weather"
    assert "compared by words only" in result.stderr


def test_monitor_and_queue_import_no_embedding_library(machine):
    machine.approve_proposal(machine.propose_skill())
    briefing_skill.install_briefing_skill(machine, use_count=0)
    briefing_skill.write_briefing_transcripts(machine, briefing_skill.TOPICS[:2], loads_skill=False)
    machine.scan_transcripts()
    script = """
import sys
from darwin.ledger.context import load_context
from darwin.maintenance.monitor.updates import update_watches
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.optimizer.queue import build_optimization_queue
context = load_context()
build_optimization_queue(context)
update_watches(context)
assert len(list_watches(context.ledger)) == 1
print(sorted({"fastembed", "huggingface_hub", "onnxruntime"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", script], env=machine.environment, capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr
