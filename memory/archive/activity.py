"""When there was talk."""

from collections.abc import Sequence
from datetime import datetime

from memory.database.connection import Db


async def counts(db: Db, person_id: int, edges: Sequence[datetime]) -> list[int]:
    """How many messages there are from each of these moments to the next."""
    rows = await db.fetch(
        """
        SELECT width_bucket(at, $2::timestamptz[]), count(*) FROM messages
        WHERE person_id = $1 AND at >= $3 AND at < $4 GROUP BY 1
        """,
        person_id,
        edges,
        edges[0],
        edges[-1],
    )
    found = {row[0]: row[1] for row in rows}
    return [found.get(number, 0) for number in range(1, len(edges))]


async def last_before(db: Db, person_id: int, at: datetime | None = None) -> datetime | None:
    """The time of the last message before some moment, or of all."""
    query = "SELECT max(at) FROM messages WHERE person_id = $1 AND at < coalesce($2, 'infinity'::timestamptz)"
    found: datetime | None = await db.fetchval(query, person_id, at)
    return found


async def first_since(db: Db, person_id: int, at: datetime | None = None) -> datetime | None:
    query = (
        "SELECT min(at) FROM messages WHERE person_id = $1 AND at >= coalesce($2, '-infinity'::timestamptz)"
    )
    found: datetime | None = await db.fetchval(query, person_id, at)
    return found
