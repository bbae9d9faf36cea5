"""Finding starting points by meaning."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from pgvector import HalfVector

from memory.database.connection import Db
from memory.models.embedder import Embedder, EmbedderUnavailable
from memory.recall.question import Question
from memory.recall.vector_index import FROM_MESSAGES, indexed
from memory.text import clip

log = logging.getLogger(__name__)

_VECTORS_PER_MESSAGE = 4  # read for each message wanted, since one has several and many may be repeats
_EMBEDDED_TOKENS = 80  # of a long paste, from its two ends: the time grows with the length
_ALIKE = 3  # of messages that say just the same


@dataclass(frozen=True, kw_only=True)
class QueryVector:
    """A question's vector, and the model whose vectors it can be compared with."""

    vector: HalfVector
    model_id: int


async def embed_question(db: Db, embedder: Embedder, question: Question) -> QueryVector | None:
    """None if there is no searching by meaning just now."""
    text = clip(question.text, _EMBEDDED_TOKENS)
    texts = [text, f"{question.context} {text}"] if question.context else [text]
    try:
        vector = (await embedder.embed(texts, query=True)).sum(axis=0)
    except EmbedderUnavailable as error:
        log.warning("Recalling by keyword alone. %s", error)
        return None
    model_id = await db.fetchval(
        "SELECT id FROM embedding_models WHERE name = $1 AND dimensions = $2", embedder.name, len(vector)
    )
    return (
        QueryVector(vector=HalfVector(vector / np.linalg.norm(vector)), model_id=model_id)
        if model_id
        else None
    )


async def nearest(
    db: Db, person_id: int, query_vector: QueryVector, limit: int, skip: Collection[int], *, messages: int
) -> list[int]:
    size = query_vector.vector.dimensions()
    whose, ids = "person_id = $3 AND model_id = $4", [person_id, query_vector.model_id]
    if messages >= FROM_MESSAGES:  # the planner must see the ids to choose the person's own index
        whose, ids = f"person_id = {person_id:d} AND model_id = {query_vector.model_id:d}", []
    rows = await db.fetch(
        f"""
        SELECT message_id, {indexed("embedding", size)} <#> {indexed("$1::halfvec", size)} AS distance
        FROM vectors WHERE {whose} ORDER BY distance LIMIT $2
        """,
        *(query_vector.vector, (limit + len(skip)) * _VECTORS_PER_MESSAGE, *ids),
    )
    chosen: dict[int, None] = {}
    seen: Counter[float] = Counter()
    for message_id, distance in sorted(rows, key=lambda row: (row[1], row[0])):
        if message_id not in skip and message_id not in chosen:
            seen[likeness := round(distance, 3)] += 1
            if seen[likeness] <= _ALIKE or len(rows) <= limit:
                chosen[message_id] = None
    return list(chosen)[:limit]
