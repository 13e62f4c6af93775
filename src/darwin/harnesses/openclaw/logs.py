"""Reads OpenClaw's gateway logs and cron runs, for the failures that no transcript records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from darwin.harnesses.instructions import FileView
from darwin.transcripts.events import (
    Note,
    decode_embedded_json,
    extract_text,
    get_nested,
    get_nested_list,
    parse_timestamp,
)
from darwin.transcripts.source import RECORD_DECODER, Source, get_column_names

_TEXT_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)) \[[\w/:.-]+\] (.*)")
_UNANSWERED = re.compile(rb"dispatch complete \(queuedFinal=false, replies=0|message processed: .*outcome=error")
_AGENT = re.compile(r"\bagent:([\w-]+):")

AgentNotes = dict[str, list[Note]]


def is_gateway_log(source: Source) -> bool:
    return (
        {"task_runs", "cron_jobs"} <= source.tables
        or any(map(_TEXT_LINE.match, source.start.split(b"\n", 40)))
        or any({"jobId", "ts"} <= record.keys() or {"_meta", "0"} <= record.keys() for record in source.head())
        or any(
            {"time", "message"} <= record.keys() and source.path.name.startswith("openclaw") for record in source.head()
        )
    )


def read_gateway_log(source: Source) -> AgentNotes:
    notes: AgentNotes = defaultdict(list)
    for agent, note in _iter_cron_notes(source) if source.tables else _iter_log_notes(source):
        notes[agent or "main"].append(note)
    return notes


def _iter_log_notes(source: Source) -> Iterator[tuple[str, Note]]:
    jobs_file = FileView().read_json(source.path.parent.parent / "jobs.json")  # It is beside `cron/runs/`.
    job_names = _index_job_names(get_nested_list(jobs_file, "jobs"))
    for line_number, line in source.iter_lines():
        is_unanswered = _UNANSWERED.search(line)
        if is_unanswered and (match := _TEXT_LINE.match(line)):
            text = match[2].decode(errors="replace").strip()
            yield _extract_agent_id(text), Note("unanswered", line_number, parse_timestamp(match[1].decode()), text)
        elif (is_unanswered or b'"jobId"' in line) and (record := source.decode(RECORD_DECODER, line, line_number)):
            if is_unanswered:
                values = map(extract_text, record.values())
                text = next((value for value in values if _UNANSWERED.search(value.encode())), "")
                time = parse_timestamp(record.get("time") or get_nested(record, "_meta", "date"))
                agent = extract_text(record.get("agent_id")) or _extract_agent_id(text)
                yield agent, Note("unanswered", line_number, time, text)
            elif record.get("status") == "error":
                agent = _extract_agent_id(extract_text(record.get("sessionKey")))
                error = record.get("error") or record.get("summary")
                job_id = str(record.get("jobId"))
                yield agent, _build_cron_note(line_number, record.get("ts"), job_names.get(job_id, job_id), error)


def _iter_cron_notes(source: Source) -> Iterator[tuple[str, Note]]:
    with source.open_database() as database:
        if not {"runtime", "source_id", "agent_id", "created_at"} <= get_column_names(database, "task_runs"):
            source.skip(None, "its table task_runs lacks the columns that Darwin knows")
            return
        query = """SELECT agent_id, rowid, created_at, source_id, error FROM task_runs
            WHERE runtime = 'cron' AND status IN ('failed', 'timed_out', 'lost') ORDER BY rowid"""
        has_jobs = "job_json" in get_column_names(database, "cron_jobs")
        rows = database.execute("SELECT job_json FROM cron_jobs").fetchall() if has_jobs else []
        job_names = _index_job_names(decode_embedded_json(job) for (job,) in rows)
        for agent, line, time, job_id, error in database.execute(query):
            yield agent, _build_cron_note(line, time, job_names.get(job_id, job_id), error)


def _index_job_names(jobs: Iterable[object]) -> dict[str, str]:
    return {
        extract_text(get_nested(job, "id")): name for job in jobs if (name := extract_text(get_nested(job, "name")))
    }


def _build_cron_note(line: int, time: Any, job: object, error: object) -> Note:
    return Note("tool_failure", line, parse_timestamp(time), extract_text(error), cause=f"cron:{job}")


def _extract_agent_id(text: str) -> str:
    return match[1] if (match := _AGENT.search(text)) else ""
