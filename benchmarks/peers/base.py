"""What Kenang's recall is compared with. Each uses its embedder, with one vector for a message.

Where a message has a speaker, the peers are given "Speaker: text", since the questions name the speakers.
"""

from pgvector import HalfVector

from memory.database.connection import Db
from memory.models.embedder import Embedder

Answer = tuple[list[str], float]
"""The ids of the best ten messages, and the milliseconds that finding them took."""

Stored = tuple[str, str, str, HalfVector]
"""A message's person, id, text and vector."""


async def stored(db: Db, embedder: Embedder, people: list[str]) -> list[Stored]:
    rows = await db.fetch(
        """
        SELECT name, import_key, coalesce(speaker || ': ', '') || text, embedding, speaker
        FROM people JOIN messages ON person_id = people.id JOIN vectors ON message_id = messages.id
        WHERE name = ANY($1) AND part = 0 ORDER BY messages.id
        """,
        people,
    )
    spoken = iter(await embedder.embed([row[2] for row in rows if row["speaker"]]))
    return [(row[0], row[1], row[2], HalfVector(next(spoken)) if row["speaker"] else row[3]) for row in rows]
