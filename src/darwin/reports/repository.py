"""The query behind `darwin status`."""

import json
from typing import Any

from sqlalchemy import select

from darwin.ledger import Ledger
from darwin.ledger.schema import decisions, proposals


def list_proposal_documents(ledger: Ledger) -> list[dict[str, Any]]:
    """Return each proposal's stored JSON, with its current `status` and `detail` and its latest `decision`.

    The JSON is not validated, because importing the record classes would double the command's run time.
    """
    columns = decisions.c["proposal_id", "decision", "route", "time", "note"]
    with ledger.connect() as connection:
        decision_rows = connection.execute(select(*columns).order_by(decisions.c.id)).mappings()
        latest_decisions = {row.pop("proposal_id"): row for row in map(dict, decision_rows)}
        return [
            json.loads(row.body)
            | {"name": row.name, "status": row.status, "detail": row.detail, "decision": latest_decisions.get(row.id)}
            for row in connection.execute(select(proposals))
        ]
