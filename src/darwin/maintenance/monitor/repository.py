"""Stores watches, and the uses that were observed in each conversation."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, select

from darwin.ledger import Ledger, is_in, upsert_rows
from darwin.ledger.schema import changes, observations, watches
from darwin.maintenance.monitor.records import Observation, Use, Watch


def save_watch(ledger: Ledger, watch: Watch) -> None:
    upsert_rows(ledger, watches, [{"change_id": watch.change_id, "body": watch.model_dump_json(exclude={"stands"})}])


def list_watches(ledger: Ledger, name: str | None = None) -> list[Watch]:
    """Return the watches of the skill or rule `name`, or all watches, oldest first."""
    with ledger.connect() as connection:
        bodies = connection.scalars(select(watches.c.body).order_by("change_id")).all()
        undone_ids = set(connection.scalars(select(changes.c.undoes).filter_by(state="applied")))
    return [
        watch.model_copy(update={"stands": watch.change_id not in undone_ids})
        for watch in map(Watch.model_validate_json, bodies)
        if name in (None, watch.name)
    ]


def save_observations(ledger: Ledger, new_observations: Iterable[Observation]) -> None:
    upsert_rows(ledger, observations, [observation._asdict() for observation in new_observations])


def list_observed_conversations(ledger: Ledger, change_id: int) -> set[tuple[str, str, str]]:
    """Return the session, first event and digest of each conversation that was observed for `change_id`."""
    query = select(*observations.c["session", "first_event", "digest"]).filter_by(change_id=change_id)
    with ledger.connect() as connection:
        return {(row.session, row.first_event, row.digest) for row in connection.execute(query)}


def load_uses_by_session(ledger: Ledger, change_id: int) -> dict[str, list[Use]]:
    query = select(observations.c.session, observations.c.uses).filter_by(change_id=change_id)
    uses_by_session: dict[str, list[Use]] = defaultdict(list)
    with ledger.connect() as connection:
        for session, rows in connection.execute(query):
            uses_by_session[session] += [Use(*row) for row in rows]
    return uses_by_session


def erase_observations(connection: Connection, sessions: Collection[str]) -> None:
    connection.execute(delete(observations).where(is_in(observations.c.session, sessions)))
