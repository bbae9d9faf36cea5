"""Entities, the topics of lessons, and what became of a model's proposals."""

from migrations import run_script

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    run_script(__file__)
