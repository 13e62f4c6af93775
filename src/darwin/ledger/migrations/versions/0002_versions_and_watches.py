"""Why each change was made, the optimizer's state, what became of a change in real use, drafts and embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("proposal_id", "reason", "verdict"):
        op.add_column("changes", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    # A promotion had its proposal's name, and its verdict was recorded just before it.
    op.execute(
        """UPDATE changes SET proposal_id = coalesce((SELECT id FROM proposals WHERE name = changes.name), '')
        WHERE purpose = 'promote'"""
    )
    op.execute(
        """UPDATE changes SET verdict = coalesce((SELECT body FROM verdicts
        WHERE verdicts.proposal_id = changes.proposal_id AND verdicts.time <= changes.time
        ORDER BY verdicts.id DESC LIMIT 1), '')"""
    )
    op.create_table(
        "marks",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("mark", sa.Text(), primary_key=True),
    )
    op.create_table(
        "optimizations",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("path", sa.Text(), nullable=False, index=True),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "watches",
        sa.Column("change_id", sa.Integer(), sa.ForeignKey("changes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "observations",
        sa.Column("change_id", sa.Integer(), sa.ForeignKey("changes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("session", sa.Text(), primary_key=True),
        sa.Column("first_event", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("uses", sa.JSON(), nullable=False),
    )
    op.create_table(
        "drafts",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "vectors",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
