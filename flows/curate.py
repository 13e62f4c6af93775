"""curate: lint -> usage -> overlap -> propose -> report"""

from prefect.runtime import flow_run

from darwin.changes.proposals import Proposal
from darwin.flows.policy import define_flow
from darwin.maintenance.curator.findings import LibraryFinding
from darwin.tasks.curate import count_usage, find_overlap, lint_library, propose_cleanups, report_library
from darwin.tasks.gate import open_reviews
from darwin.tasks.harvest import read
from darwin.tasks.policy import skip_introspection
from darwin.tasks.upkeep import put_in_order


@define_flow
def curate(paths: list[str] | None = None) -> tuple[list[Proposal], list[LibraryFinding]]:
    """Find broken, unused, duplicate and contradictory skills, and propose cleanups. No skill is changed."""
    put_in_order()
    collection = read(paths or [], "all")
    analysis = count_usage(skip_introspection(lint_library(paths or [])), collection.scope.roots)
    analysis = find_overlap(skip_introspection(analysis), flow_run.id)
    proposals, analysis = propose_cleanups(skip_introspection(analysis), flow_run.id)
    report_library(skip_introspection(analysis))
    open_reviews()
    return proposals, list(analysis.findings)
