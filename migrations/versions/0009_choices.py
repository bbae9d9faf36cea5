"""Buttons, richer reminders and routines, spoken replies, and conversations that were ended."""

from migrations import run_script

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_script(__file__)
