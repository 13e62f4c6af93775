"""What the owner had Darwin forget, and which model calls brought no answer."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("model_calls", sa.Column("failed", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "forgotten",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("time", sa.Float(), nullable=False),
    )
