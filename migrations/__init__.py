"""The schema, as Alembic migrations. A released one is never edited."""

from pathlib import Path

from alembic import op


def run_script(revision_file: str) -> None:
    """Run the .sql file that stands beside a revision."""
    script = Path(revision_file).with_suffix(".sql").read_text(encoding="utf-8")
    # SQLAlchemy prepares what it runs, which allows one statement; the driver itself takes a script.
    op.get_bind().connection.run_async(lambda driver: driver.execute(script))
