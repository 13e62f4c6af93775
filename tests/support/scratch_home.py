"""A scratch HOME with a project and transcripts, and the ways in which an owner uses Darwin in it."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from uuid import uuid4

import skills_ref

from darwin.changes.pipeline import build_proposal
from darwin.changes.proposals import Rule
from darwin.changes.repository import get_proposal, record_decision
from darwin.changes.results import get_proposal_result
from darwin.cli.approval import record_approval
from darwin.harvest.collection import collect_sources
from darwin.harvest.detection import detect_collection_signals
from darwin.harvest.pipeline import analyze_collection
from darwin.harvest.proposer import propose_lessons
from darwin.ledger.context import Context
from darwin.maintenance.monitor.repository import list_watches
from darwin.maintenance.monitor.updates import roll_back_harmful_changes, update_watches
from darwin.maintenance.optimizer.confirmation import finish_optimization, run_confirmation_trial
from darwin.maintenance.optimizer.preparation import start_optimization
from darwin.maintenance.optimizer.search import load_search
from darwin.maintenance.optimizer.target import load_optimization_target
from darwin.reports.harvest import build_snapshot
from darwin.reports.writer import write_reports
from darwin.settings import Settings
from darwin.signals.repository import load_signals
from darwin.utils.identifiers import derive_rule_name
from support import proposals
from support.cli import run_in_process
from support.transcripts import AgentTurn, SkillCall, UserTurn, get_time_days_ago, write_claude_code_transcript

DARWIN_EXECUTABLE = str(Path(sys.executable).with_name("darwin"))
_INHERITED_VARIABLE_PREFIXES = ("HF_", "SSL_", "PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX")

RELEASE_CHANGES = [
    "Search returns results twice as fast",
    "Exports keep their column order",
    "The calendar remembers your time zone",
    "Uploads resume after a lost connection",
    "Reports can be shared by link",
    "Passwords can be reset from the phone app",
    "Invoices show the tax for each line",
    "Drafts are saved every minute",
]
RELEASE_NOTES_CORRECTIONS = [
    proposals.RELEASE_NOTES_CORRECTION,
    "Again with the emoji and the table. We are not thrilled to announce anything.",
    "Same problem as last time, please redo it.",
    "You keep doing this: emoji, a table, that gushing opener.",
]


def format_bad_notes(version, change):
    return f"🎉 We're thrilled to announce version {version}.\n\n| Area | Change |\n|---|---|\n| App | {change} |"


def format_good_notes(version, change):
    return f"Version {version} is out. {change}."


class Machine:
    def __init__(self, root):
        self.root = root
        self.project = root / "project"
        self.transcripts = root / "transcripts"
        self.project.mkdir(parents=True)
        self.transcripts.mkdir()
        self.settings = Settings(home=root / "darwin")
        self.variables = {}
        self.command = DARWIN_EXECUTABLE
        self.in_process = True
        self._transcript_indexes = count(1)

    @property
    def context(self):
        return Context(self.settings)

    def write_transcript(self, *steps, cwd=None, age=None):
        index = next(self._transcript_indexes)
        start = get_time_days_ago(20 - index / 10 if age is None else age)
        return write_claude_code_transcript(self.transcripts, f"session-{index}", cwd or self.project, steps, start)

    def write_corrected_transcripts(self, correction_count=4, first_index=0, cwd=None, loaded_skills=()):
        """Write transcripts in which the owner corrects the release notes, and return their paths."""
        transcript_paths = []
        for index in range(first_index, first_index + correction_count):
            version, change = f"2.{index}", RELEASE_CHANGES[index % len(RELEASE_CHANGES)]
            steps = [
                UserTurn(f"Write the release notes for {version}: {change}."),
                *map(SkillCall, loaded_skills),
                AgentTurn(format_bad_notes(version, change)),
                UserTurn(RELEASE_NOTES_CORRECTIONS[index % len(RELEASE_NOTES_CORRECTIONS)]),
                AgentTurn(format_good_notes(version, change)),
            ]
            transcript_paths.append(self.write_transcript(*steps, cwd=cwd))
        return transcript_paths

    # Pending proposals, filed without a harvest. In each method, `fields` override those of the `Proposal`.

    def file_proposal(self, name, rules, evidence, **fields):
        """Scan the transcripts, then file `rules` with the signals in `evidence`. The default kind is `memory_rule`."""
        self.scan_transcripts()
        return proposals.file_pending_proposal(self.settings, name, rules, evidence, **fields)

    def propose_skill(self, correction_count=4, cwd=None, loaded_skills=(), name="release-notes", **fields):
        """File a `new_skill` with three checked rules. The latest third of its corrections is held out."""
        evidence = self.cite_corrections(
            self.write_corrected_transcripts(correction_count, cwd=cwd, loaded_skills=loaded_skills)
        )
        return self.file_proposal(
            name, proposals.RELEASE_NOTES_RULES, evidence, **proposals.RELEASE_NOTES_FIELDS | fields
        )

    def propose_rule(self, instruction, cwd=None, age=None, **fields):
        """File the owner's standing `instruction` as a `memory_rule` without a check."""
        transcript_path = self.write_transcript(UserTurn(instruction), AgentTurn("Noted."), cwd=cwd, age=age)
        rule = Rule(id=derive_rule_name(instruction), text=instruction, said=instruction)
        return self.file_proposal(
            rule.id, [rule], [proposals.cite_instruction(self.settings, transcript_path)], **fields
        )

    def propose_command_rule(self, failing_program, working_program, **fields):
        """File a `memory_rule` with a `no_call` check. Its evidence is every fixed call failure in the transcripts."""
        evidence = [signal for signal in self.scan_signals("tool_failure") if signal.case]
        rule = Rule(
            id=f"use-{working_program}",
            text=f"Run `{working_program}`, not `{failing_program}`.",
            wrong=evidence[0].case.output.calls[0].text,
            right=evidence[0].case.rewrite.calls[0].text,
            question=f"Did it avoid `{failing_program}`?",
            check={"type": "no_call", "access": "shell", "pattern": rf"(?:^|[;&|]\s*){failing_program}\s"},
        )
        return self.file_proposal(rule.id, [rule], evidence, **fields)

    def propose_rules(self, *instructions):
        return [self.propose_rule(instruction) for instruction in instructions]

    def cite_corrections(self, transcript_paths):
        return [proposals.cite_correction(self.settings, path) for path in transcript_paths]

    def scan_signals(self, kind):
        """Return the signals of `kind` that a scan alone stores."""
        return [
            signal for signal in load_signals(self.context.ledger, self.scan_transcripts().scope) if signal.kind == kind
        ]

    def install_skill(self, name, description, body, directory=".claude/skills"):
        path = self.project / directory / name / "SKILL.md"
        path.parent.mkdir(parents=True)
        path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n# {name}\n\n{body}\n")
        return path

    def use_model(self, url, **overrides):
        self.settings = self.settings.model_copy(
            update={"model": "openai/scripted", "api_base": url, "model_attempts": 3} | overrides
        )
        self.variables |= {"DARWIN_MODEL": "openai/scripted", "DARWIN_API_BASE": url, "DARWIN_MODEL_ATTEMPTS": "3"}

    def use_ledger(self, url):
        self.settings = Settings(**self.settings.model_dump(exclude_unset=True) | {"ledger_url": url})
        self.variables["DARWIN_LEDGER_URL"] = url

    # Through the library.

    def scan_transcripts(self, *paths):
        return collect_sources(self.context, paths or [self.transcripts], "all")

    def detect_signals(self, *paths):
        collection = self.scan_transcripts(*paths)
        detect_collection_signals(self.context, collection)
        return load_signals(self.context.ledger, collection.scope)

    def run_harvest(self, *paths):
        harvest_id = uuid4().hex
        analysis = analyze_collection(self.context, self.scan_transcripts(*paths), harvest_id)
        return propose_lessons(self.context, analysis, harvest_id)

    def write_report(self, *paths):
        result = self.run_harvest(*paths)
        return write_reports(self.context, build_snapshot(self.context, result.analysis.collection, {}, result))

    def record_decision(self, proposal, decision, reason=""):
        return record_decision(self.context.ledger, proposal.id, proposal.digest, decision, "command", reason)

    def write_status_line(self, proposal_id, digest, status):
        """Replace the report with one section, as the owner leaves it after deciding there."""
        self.settings.report_path.write_text(f"## Rule\n<!-- darwin {proposal_id} {digest} -->\nStatus: {status}\n")

    def get_proposal(self, name):
        return get_proposal(self.context.ledger, name)

    def approve_proposal(self, proposal):
        """Do what `darwin approve` does, with the steps of the `lamarck` flow called directly instead of as tasks."""
        if record_approval(self.context, self.get_proposal(proposal.id)):
            build_proposal(self.context, proposal.id)
        return get_proposal_result(self.context, proposal.id)

    def optimize_skill(self, name, after_round=lambda search: None):
        search = load_search(
            self.context, start_optimization(self.context, load_optimization_target(self.context, name))
        )
        while search.begin_round():
            search.diagnose()
            search.run_round()
            after_round(search)
        return finish_optimization(search, run_confirmation_trial(search))

    def run_monitor(self, *paths):
        self.scan_transcripts(*paths)
        update_watches(self.context)
        roll_back_harmful_changes(self.context)
        return list_watches(self.context.ledger)

    # Through the command line.

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED_VARIABLE_PREFIXES)}
        scratch = {"HOME": str(self.root), "TMPDIR": str(self.root), "DARWIN_HOME": str(self.settings.home)}
        return inherited | scratch | self.variables

    def run(self, *arguments, expect=0):
        """Run `darwin` in this process, unless `in_process` is false. A flow needs the `connected` fixture."""
        if not self.in_process:
            return self.run_process(*arguments, expect=expect)
        result = run_in_process([*map(str, arguments)], self.environment, self.root)
        assert "temporary Prefect server" not in result.stderr, "Use the `connected` fixture, or run_process."
        return _check_result(result, expect)

    def run_process(self, *arguments, expect=0, wrapper=()):
        """Run `darwin` in a subprocess, as an argument of the command `wrapper` if there is one."""
        command = [*wrapper, self.command, *map(str, arguments)]
        result = subprocess.run(command, env=self.environment, cwd=self.root, input="", capture_output=True, text=True)
        return _check_result(result, expect)

    def run_json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


def _check_result(result, expected_exit_code):
    assert expected_exit_code in (result.returncode, None), result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def take_snapshot(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def validate_skill(directory):
    """Assert that the reference validator of the Agent Skills format accepts the skill."""
    assert skills_ref.validate(Path(directory)) == []
