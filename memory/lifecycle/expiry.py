"""Deleting rows whose time is up."""

from datetime import datetime

from memory.database.connection import Db
from memory.database.tables import Registry


async def delete_expired(db: Db, tables: Registry, now: datetime) -> None:
    """Delete everyone's expired rows, from each table that declares an expiry."""
    for table in tables.all:
        if table.expires:
            await db.execute(f"DELETE FROM {table.name} WHERE {table.expires} < $1", now)
