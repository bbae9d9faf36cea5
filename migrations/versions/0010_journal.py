"""Imported chats that stay together, and the words that each reply was given."""

from migrations import run_script

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_script(__file__)
