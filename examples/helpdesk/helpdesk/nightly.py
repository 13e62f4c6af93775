"""A flow of the team's own, made of Darwin's tasks and one more."""

from prefect import flow, task
from prefect.runtime import flow_run

from darwin.export import frames
from darwin.tasks.gate import open_reviews
from darwin.tasks.harvest import analyze, propose, read, report, validate
from darwin.tasks.upkeep import put_in_order


@task
def count_refunds() -> int:
    return int(frames("signals")["signals"]["text"].str.contains("full refund").sum())


@flow(persist_result=False)
def nightly(paths: list[str]) -> int:
    put_in_order()
    collection = read(paths, "7d")
    set_aside = validate(collection)
    choice = propose(analyze(collection, set_aside, flow_run.id), flow_run.id)
    report(flow_run.id, collection, set_aside, choice, None)
    open_reviews()
    return count_refunds()
