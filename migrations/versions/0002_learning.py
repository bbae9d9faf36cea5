"""What is learned from the archive: claims, lessons and state."""

from migrations import run_script

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_script(__file__)
