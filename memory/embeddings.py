"""Giving every message a vector from the current embedding model."""

from datetime import timedelta

from pgvector import HalfVector

from memory.database.connection import Db, Pool, transaction
from memory.models.embedder import Embedder

_BATCH = 128
_BATCH_TIME = timedelta(seconds=20)  # after which another process may take the batch over


async def adopt(pool: Pool, model: str) -> None:
    """Make this the current model. If it is a change, every message is owed a new vector."""
    if await pool.fetchval("SELECT is_current FROM embedding_models WHERE name = $1", model):
        return
    async with transaction(pool) as db:
        await db.execute("LOCK TABLE embedding_models IN EXCLUSIVE MODE")
        await db.execute("UPDATE embedding_models SET is_current = false WHERE is_current")
        model_id = await db.fetchval(
            """
            INSERT INTO embedding_models (name, is_current) VALUES ($1, true)
            ON CONFLICT (name) DO UPDATE SET is_current = true RETURNING id
            """,
            model,
        )
        await db.execute(
            """
            INSERT INTO unembedded SELECT id, person_id FROM messages
            WHERE NOT EXISTS (SELECT FROM vectors WHERE message_id = messages.id AND model_id = $1)
            ON CONFLICT DO NOTHING
            """,
            model_id,
        )


async def backlog(db: Db) -> int:
    count: int = await db.fetchval("SELECT count(*) FROM unembedded")
    return count


async def any_due(db: Db) -> bool:
    return bool(await db.fetchval("SELECT true FROM unembedded WHERE due_at <= now() LIMIT 1"))


async def catch_up(pool: Pool, embedder: Embedder) -> None:
    """Embed whatever is owed and that no other process has in hand, newest first."""
    while await embed_batch(pool, embedder):
        pass


async def embed_batch(pool: Pool, embedder: Embedder) -> int:
    rows = await pool.fetch(
        """
        WITH taken AS (
            UPDATE unembedded SET due_at = now() + $3 WHERE message_id = ANY(ARRAY(
                SELECT message_id FROM unembedded
                WHERE due_at <= now() AND (SELECT is_current FROM embedding_models WHERE name = $1)
                ORDER BY message_id DESC LIMIT $2 FOR UPDATE SKIP LOCKED
            ))
            RETURNING message_id
        )
        SELECT id, left(text, 8000) AS text FROM taken JOIN messages ON id = message_id
        """,
        embedder.name,
        _BATCH,
        _BATCH_TIME,
    )
    if not rows:
        return 0
    vectors = await embedder.embed([row["text"] for row in rows])
    await pool.execute(
        """
        WITH model AS (
            SELECT id FROM embedding_models WHERE name = $1 AND is_current FOR SHARE
        ), owed AS (
            DELETE FROM unembedded WHERE message_id = ANY($2) AND EXISTS (SELECT FROM model) RETURNING *
        )
        INSERT INTO vectors (message_id, person_id, model_id, embedding)
        SELECT message_id, person_id, model.id, embedding
        FROM model, owed
            JOIN unnest($2::bigint[], $3::halfvec[]) new (message_id, embedding) USING (message_id)
        ON CONFLICT (message_id) DO UPDATE SET model_id = excluded.model_id, embedding = excluded.embedding
        """,
        embedder.name,
        [row["id"] for row in rows],
        [HalfVector(vector) for vector in vectors],
    )
    return len(rows)
