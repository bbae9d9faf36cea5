"""The imports that have been made, so that each can be resumed, learned from and undone as a whole."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from memory.database.connection import Db, Pool, transaction
from memory.lifecycle import forgetting

_UNDO_BATCH_SIZE = 2000


@dataclass(frozen=True, kw_only=True)
class Import:
    id: int
    formats: str
    at: datetime
    messages: dict[str, int]  # by person's name


def _digest(origin: str) -> str:
    """Hash where an import came from, since a file's name can have words that are later forgotten."""
    return hashlib.sha256(origin.encode(errors="replace")).hexdigest()


async def begin(db: Db, origin: str, formats: str, now: datetime) -> int:
    """Record an import and return its id. An interrupted one from the same origin is resumed."""
    import_id: int = await db.fetchval(
        """
        INSERT INTO imports (origin, formats, at) VALUES ($1, $2, $3)
        ON CONFLICT (origin) WHERE NOT is_finished DO UPDATE SET at = $3 RETURNING id
        """,
        _digest(origin),
        formats,
        now,
    )
    return import_id


async def finish(db: Db, import_id: int) -> None:
    await db.execute("UPDATE imports SET is_finished = true WHERE id = $1", import_id)


async def latest(
    db: Db, person_id: int | None, origin: str | None, import_id: int | None = None
) -> Import | None:
    """Find the last import that still has messages: this person's, of this origin and id, if given."""
    row = await db.fetchrow(
        """
        SELECT id, formats, at FROM imports WHERE origin = coalesce($2, origin) AND id = coalesce($3, id)
        AND EXISTS (
            SELECT FROM messages WHERE import_id = imports.id AND person_id = coalesce($1, person_id)
        )
        ORDER BY at DESC, id DESC LIMIT 1
        """,
        person_id,
        origin and _digest(origin),
        import_id,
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


async def undo(pool: Pool, import_id: int, person_id: int | None = None) -> None:
    """Delete an import's messages, or one person's of them, in batches so that the bot goes on answering."""
    while rows := await pool.fetch(
        """
        SELECT person_id, id FROM messages WHERE import_id = $1 AND person_id = coalesce($3, person_id)
        LIMIT $2
        """,
        import_id,
        _UNDO_BATCH_SIZE,
        person_id,
    ):
        for each in {row["person_id"] for row in rows}:
            async with transaction(pool) as db:
                await forgetting.remove_messages(
                    db, each, [row["id"] for row in rows if row["person_id"] == each]
                )
    await pool.execute(
        "DELETE FROM imports WHERE id = $1 AND NOT EXISTS (SELECT FROM messages WHERE import_id = $1)",
        import_id,
    )
