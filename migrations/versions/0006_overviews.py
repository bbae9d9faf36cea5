"""Summaries of months and of people, cached tokens, and files that could not be read."""

from migrations import run_script

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_script(__file__)
