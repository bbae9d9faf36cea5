"""What is wrong with the server now, with one row for each kind of problem."""

from dataclasses import dataclass
from datetime import datetime

from memory.database.connection import Db

OUTAGES = ("credit", "model", "ceiling")  # the kinds that keep messages waiting for a model


@dataclass(frozen=True, kw_only=True)
class Trouble:
    kind: str  # its phrase is "trouble.KIND" in the catalogues; a platform's is written "platform:NAME"
    detail: str
    since: datetime


async def add(db: Db, trouble: Trouble) -> bool:
    """Store it unless one of its kind is there already, and return whether it was new."""
    is_new = await db.fetchval(
        """
        INSERT INTO troubles (kind, detail, since) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING RETURNING true
        """,
        trouble.kind,
        trouble.detail,
        trouble.since,
    )
    return bool(is_new)


async def clear(db: Db, *kinds: str) -> None:
    await db.execute("DELETE FROM troubles WHERE kind = ANY($1)", kinds)


async def current(db: Db) -> list[Trouble]:
    rows = await db.fetch("SELECT kind, detail, since FROM troubles ORDER BY since")
    return [Trouble(**row) for row in rows]
