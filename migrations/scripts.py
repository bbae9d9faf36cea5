"""Running a migration's SQL, and marking what it makes."""

from pathlib import Path
from typing import Any

MARK = (
    "kenang"  # the comment on all that a migration makes, so that backups and restores leave the rest alone
)

OBJECTS = """
    SELECT kind || ' ' || name AS object, comment FROM (
        SELECT 'TABLE' AS kind, oid::regclass::text AS name, obj_description(oid, 'pg_class') AS comment,
            relnamespace AS schema
        FROM pg_class WHERE relkind = 'r'
        UNION ALL SELECT 'FUNCTION', oid::regprocedure::text, obj_description(oid, 'pg_proc'), pronamespace
        FROM pg_proc
        UNION ALL SELECT 'TYPE', oid::regtype::text, obj_description(oid, 'pg_type'), typnamespace
        FROM pg_type WHERE typtype IN ('d', 'e')
    ) everything
    WHERE schema = current_schema()::regnamespace
"""


def run_script(revision_file: str) -> None:
    """Run the .sql file that stands beside a revision."""
    from alembic import op  # slow to import, and a backup needs only the names above

    script = Path(revision_file).with_suffix(".sql").read_text(encoding="utf-8")

    async def run(driver: Any) -> None:
        before = {row["object"] for row in await driver.fetch(OBJECTS)}
        await driver.execute(script)
        made = {row["object"] for row in await driver.fetch(OBJECTS)} - before
        await driver.execute("SELECT;" + "".join(f"COMMENT ON {each} IS '{MARK}';" for each in made))

    # SQLAlchemy prepares what it runs, which allows one statement; the driver itself takes a script.
    op.get_bind().connection.run_async(run)
