"""Renders the report templates. Text from transcripts is always escaped or fenced."""

from collections import Counter
from collections.abc import Callable
from textwrap import indent

from darwin.changes.destinations import list_destinations
from darwin.changes.preview import Preview, describe_edit, format_edit_diff
from darwin.changes.proposals import Evidence, Proposal
from darwin.evaluation.verdict import Verdict
from darwin.maintenance.optimizer.records import OptimizationResult
from darwin.settings import Settings
from darwin.signals.records import Signal
from darwin.utils.redaction import redact_secrets
from darwin.utils.templates import load_templates
from darwin.utils.text import escape_markdown, format_date


def _format_location(source: Evidence | Signal) -> str:
    if source.path.endswith((".sqlite", ".db")):
        return f"{source.path}, session {source.session}, row {source.line}"
    return f"{source.path}:{source.line}"


_FILTERS: dict[str, Callable[..., str]] = {
    "day": format_date,
    "location": _format_location,
    "percent": "{:.0%}".format,
    "redacted": redact_secrets,
    "points": lambda fraction: f"{round(100 * fraction):+}",
    # A pipe ends a table cell even inside a code span, so cells have no code spans.
    "cell": lambda text: escape_markdown(text.replace("`", "'")),
    # The HTML report collapses block quotes.
    "block_quote": lambda markdown: indent(markdown.strip(), "> ", lambda line: True) + "\n",
}


def render_report_template(template: str, **values: object) -> str:
    return load_templates(__package__, "templates", None, **_FILTERS).get_template(template).render(values)


def render_proposal(
    settings: Settings,
    proposal: Proposal,
    max_quotes: int = 8,
    width: int = 1000,
    preview: Preview | None = None,
    evidence_first: bool = False,
) -> str:
    """With a `preview`, the diff of each file takes the place of the proposal's text."""
    paths = [destination.path for destination in list_destinations(settings, proposal)]
    files = (
        [(describe_edit(edit), edit.path, format_edit_diff(edit, width)) for edit in preview.edits] if preview else []
    )
    values = {"paths": paths, "files": files, "problem": preview and preview.problem, "evidence_first": evidence_first}
    return render_report_template("proposal.md.j2", proposal=proposal, max_quotes=max_quotes, width=width, **values)


def render_verdict(name: str, outcome: str, verdict: Verdict) -> str:
    case_counts = Counter(verdict.trial.cases if verdict.trial else [])
    cases = ", ".join(f"{count} {kind}" for kind, count in case_counts.items())
    return render_report_template("verdict.md.j2", name=name, outcome=outcome, verdict=verdict, cases=cases)


def render_optimization_result(result: OptimizationResult) -> str:
    verdict = result.verdict and result.verdict.model_copy(update={"reason": result.reason})
    verdict_text = verdict and render_verdict(result.name, result.outcome, verdict)
    return render_report_template("optimized.md.j2", result=result, verdict=verdict_text)
