"""The schema, as Alembic migrations. A released one is never edited."""

from migrations.scripts import MARK, OBJECTS, run_script

__all__ = ["MARK", "OBJECTS", "run_script"]
