"""What Kenang's recall is compared with. Each uses its embedder, and its vector of a message's opening."""

from pgvector import HalfVector

from memory.database.connection import Db

Answer = tuple[list[str], float]
"""The ids of the best ten messages, and the milliseconds that finding them took."""

Stored = tuple[str, str, str, HalfVector]
"""A message's person, id, text and vector."""


async def stored(db: Db, people: list[str]) -> list[Stored]:
    rows = await db.fetch(
        """
        SELECT name, import_key, text, embedding
        FROM people JOIN messages ON person_id = people.id JOIN vectors ON message_id = messages.id
        WHERE name = ANY($1) AND part = 0 ORDER BY messages.id
        """,
        people,
    )
    return [(row[0], row[1], row[2], row[3]) for row in rows]
