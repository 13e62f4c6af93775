"""Stores optimization states."""

import time
from pathlib import Path

from sqlalchemy import Connection, select, update

from darwin.ledger import Ledger, upsert_rows
from darwin.ledger.schema import optimizations
from darwin.maintenance.optimizer.records import OptimizationState


def save_optimization(ledger: Ledger, state: OptimizationState) -> None:
    row = {"id": state.id, "path": str(state.file), "time": time.time(), "body": state.model_dump_json()}
    upsert_rows(ledger, optimizations, [row])


def get_optimization(ledger: Ledger, optimization_id: str) -> OptimizationState:
    with ledger.connect() as connection:
        body = connection.execute(select(optimizations.c.body).filter_by(id=optimization_id)).scalar_one()
    return OptimizationState.model_validate_json(body)


def list_optimizations(ledger: Ledger, skill_file: Path | None = None) -> list[OptimizationState]:
    """Return the optimizations of `skill_file`, or of all skills, oldest first."""
    query = select(optimizations.c.body).order_by(optimizations.c.time)
    with ledger.connect() as connection:
        bodies = connection.scalars(query.filter_by(path=str(skill_file)) if skill_file else query)
        return [OptimizationState.model_validate_json(body) for body in bodies]


def erase_optimization_examples(connection: Connection, before: float) -> None:
    """Remove the trial's example from each optimization that was saved before the time `before`."""
    bodies = connection.scalars(select(optimizations.c.body).where(optimizations.c.time < before)).all()
    for state in map(OptimizationState.model_validate_json, bodies):
        if state.result and state.result.verdict and (trial := state.result.verdict.trial) and trial.example:
            trial.example = None
            connection.execute(update(optimizations).filter_by(id=state.id).values(body=state.model_dump_json()))
