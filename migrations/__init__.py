"""The schema, as Alembic migrations. A released one is never edited."""
