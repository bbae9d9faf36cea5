"""Embedding documents' passages."""

from pgvector import HalfVector

from memory.database.connection import Pool
from memory.models.embedder import Embedder

_BATCH_SIZE = 64
_CURRENT_MODEL = "(SELECT id FROM embedding_models WHERE is_current)"
UNEMBEDDED = f"SELECT id, text FROM passages WHERE model_id < {_CURRENT_MODEL} OR model_id > {_CURRENT_MODEL}"


async def embed_missing(pool: Pool, embedder: Embedder) -> None:
    """Embed everyone's passages that lack the current model's vector, while `embedder` is that model."""
    is_current = "(SELECT is_current FROM embedding_models WHERE name = $1)"
    while rows := await pool.fetch(
        f"SELECT id, text FROM ({UNEMBEDDED}) missing WHERE {is_current} LIMIT $2", embedder.name, _BATCH_SIZE
    ):
        found = await embedder.embed([row["text"] for row in rows])
        await pool.execute(
            """
            WITH model AS (
                UPDATE embedding_models SET dimensions = coalesce(dimensions, $4) WHERE name = $1 RETURNING id
            )
            UPDATE passages SET model_id = model.id, embedding = new.embedding
            FROM model, unnest($2::bigint[], $3::halfvec[]) new (id, embedding) WHERE passages.id = new.id
            """,
            embedder.name,
            [row["id"] for row in rows],
            [HalfVector(each) for each in found],
            found.shape[1],
        )
