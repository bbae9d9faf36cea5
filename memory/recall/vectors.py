"""Finding starting points by meaning."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from pgvector import HalfVector

from memory.database.query import Query, Rows, known
from memory.models.embedder import Embedder, EmbedderUnavailable, Vectors
from memory.recall.vector_index import FROM_MESSAGES, indexed
from memory.text import clip

log = logging.getLogger(__name__)

_VECTORS_PER_MESSAGE = 2  # read for each message wanted, since one has several and many may be repeats
_EMBEDDED_TOKENS = 80  # of a long paste, from its two ends: the time grows with the length
_SAMPLED = 200  # messages
_FEW = 30  # added to their count, so that the mean of a small archive counts for little
_ALIKE = 3  # of messages that say just the same


@dataclass(frozen=True, kw_only=True)
class QueryVector:
    """A question's vector, and the model whose vectors it can be compared with."""

    vector: HalfVector
    telling: HalfVector  # the same, less what all of the person's messages have in common
    model_id: int


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """An embedding model, as the database knows it."""

    id: int
    dimensions: int | None  # until it has embedded something


def model_query(embedder: Embedder) -> Query[StoredModel | None]:
    return Query(
        "SELECT id, dimensions FROM embedding_models WHERE name = $1",
        embedder.name,
        read=lambda rows: StoredModel(**rows[0]) if rows else None,
    )


def usual_query(person_id: int, embedder: Embedder) -> Query[Vectors | None]:
    """The mean of a person's vectors, from the two ends of their archive."""
    some = f"SELECT id FROM messages WHERE person_id = $1 ORDER BY at {{0}}, id {{0}} LIMIT {_SAMPLED // 2}"

    def read(rows: Rows) -> Vectors | None:
        [row] = rows
        return row["total"].to_numpy() / np.float32(row["count"] + _FEW) if row["count"] else None

    return Query(
        f"""
        SELECT sum(embedding::vector) AS total, count(*)
        FROM (({some.format("ASC")}) UNION ({some.format("DESC")})) ends
            JOIN vectors ON (message_id, part) = (id, 0)
        WHERE model_id = (SELECT id FROM embedding_models WHERE name = $2)
        """,
        person_id,
        embedder.name,
        read=read,
    )


async def embed_question(embedder: Embedder, text: str, context: str = "") -> Vectors | None:
    """Return a question's vector, or None if the embedder is down."""
    text = clip(text, _EMBEDDED_TOKENS)
    texts = [text, f"{context} {text}"] if context else [text]
    try:
        vector: Vectors = (await embedder.embed(texts, query=True)).sum(axis=0)
    except EmbedderUnavailable as error:
        log.warning("Recalling by keyword alone. %s", error)
        return None
    return vector


def comparable(
    vector: Vectors | None, model: StoredModel | None, usual: Vectors | None = None
) -> QueryVector | None:
    """Pair a question's vector with its model. None if there is no searching by meaning just now."""
    if vector is None or model is None or model.dimensions != len(vector):
        return None
    unit = vector / np.linalg.norm(vector)
    telling = unit if usual is None else unit - usual
    return QueryVector(vector=HalfVector(unit), telling=HalfVector(telling), model_id=model.id)


def nearest_query(
    person_id: int,
    query_vector: QueryVector | None,
    limit: int,
    skip: Collection[int],
    *,
    messages: int,
    least_cosine: float = -1,
) -> Query[list[int]]:
    """The messages that are closest in meaning, in an archive of so many `messages`."""
    if query_vector is None:
        return known([])
    size = query_vector.vector.dimensions()
    whose, ids = "person_id = $3 AND model_id = $4", [person_id, query_vector.model_id]
    if messages >= FROM_MESSAGES:  # the planner must see the ids to choose the person's own index
        whose, ids = f"person_id = {person_id:d} AND model_id = {query_vector.model_id:d}", []
    return Query(
        f"""
        SELECT array_agg(distance) AS distances, array_agg(message_id) AS ids FROM (
            SELECT message_id, {indexed("embedding", size)} <#> {indexed("$1::halfvec", size)} AS distance
            FROM vectors WHERE {whose} ORDER BY distance LIMIT $2
        ) nearest
        """,
        query_vector.telling,
        (limit + len(skip)) * _VECTORS_PER_MESSAGE,
        *ids,
        read=lambda rows: _without_repeats(rows, limit, skip, least_cosine),
    )


def _without_repeats(rows: Rows, limit: int, skip: Collection[int], least_cosine: float) -> list[int]:
    found = sorted(zip(rows[0]["distances"] or (), rows[0]["ids"] or (), strict=True))
    chosen: dict[int, None] = {}
    seen: Counter[float] = Counter()
    for distance, message_id in found:
        if message_id not in skip and message_id not in chosen and -distance >= least_cosine:
            seen[likeness := round(distance, 3)] += 1
            if seen[likeness] <= _ALIKE or len(found) <= limit:
                chosen[message_id] = None
            if len(chosen) == limit:
                break
    return list(chosen)
