"""Exact cosine search over one person's vectors."""

from collections.abc import Collection

from pgvector import HalfVector

from memory.database.connection import Db
from memory.models.embedder import Vectors


async def best(
    db: Db, person_id: int, model: str, vector: Vectors, limit: int, *, also: Collection[int]
) -> dict[int, float]:
    """The cosine of the nearest messages, and of those in `also`."""
    rows = await db.fetch(
        """
        WITH scored AS (
            SELECT message_id, -(embedding <#> $3) AS cosine FROM vectors
            WHERE person_id = $1 AND model_id = (SELECT id FROM embedding_models WHERE name = $2)
        )
        (SELECT * FROM scored ORDER BY cosine DESC LIMIT $4)
        UNION ALL SELECT * FROM scored WHERE message_id = ANY($5)
        """,
        person_id,
        model,
        HalfVector(vector),
        limit,
        list(also),
    )
    return {row["message_id"]: row["cosine"] for row in rows}
