"""The imports that have been made, so that each can be resumed, learned from and undone as a whole."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from memory.database.connection import Db, Pool, transaction
from memory.lifecycle import forgetting

_UNDONE_AT_ONCE = 2000


@dataclass(frozen=True, kw_only=True)
class Import:
    id: int
    formats: str
    at: datetime
    messages: dict[str, int]  # by person's name


def _digest(origin: str) -> str:
    """A file's name can be something that its owner later has forgotten."""
    return hashlib.sha256(origin.encode(errors="replace")).hexdigest()


async def begin(db: Db, origin: str, formats: str, now: datetime) -> int:
    """An import from the same place that was interrupted goes on as one."""
    import_id: int = await db.fetchval(
        """
        INSERT INTO imports (origin, formats, at) VALUES ($1, $2, $3)
        ON CONFLICT (origin) WHERE NOT is_finished DO UPDATE SET at = $3 RETURNING id
        """,
        *(_digest(origin), formats, now),
    )
    return import_id


async def finish(db: Db, import_id: int) -> None:
    await db.execute("UPDATE imports SET is_finished = true WHERE id = $1", import_id)


async def latest(db: Db, person_id: int | None, origin: str | None) -> Import | None:
    """The last import that still has messages: of this person's, and from this origin, if they are given."""
    row = await db.fetchrow(
        """
        SELECT id, formats, at FROM imports WHERE origin = coalesce($2, origin) AND EXISTS (
            SELECT FROM messages WHERE import_id = imports.id AND person_id = coalesce($1, person_id)
        )
        ORDER BY at DESC, id DESC LIMIT 1
        """,
        person_id,
        origin and _digest(origin),
    )
    if row is None:
        return None
    counts = await db.fetch(
        """
        SELECT name, count(*) FROM messages JOIN people ON people.id = person_id WHERE import_id = $1
        GROUP BY 1
        """,
        row["id"],
    )
    return Import(**row, messages={each[0]: each[1] for each in counts})


async def undo(pool: Pool, import_id: int) -> None:
    """A part at a time, so that the bot goes on answering. It leaves no tombstones."""
    while rows := await pool.fetch(
        "SELECT person_id, id FROM messages WHERE import_id = $1 LIMIT $2", import_id, _UNDONE_AT_ONCE
    ):
        for person_id in {row["person_id"] for row in rows}:
            async with transaction(pool) as db:
                ids = [row["id"] for row in rows if row["person_id"] == person_id]
                await forgetting.remove_messages(db, person_id, ids)
    await pool.execute("DELETE FROM imports WHERE id = $1", import_id)
