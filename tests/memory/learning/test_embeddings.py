"""Changing the embedding model, losing it, and the vector index."""

from dataclasses import replace

import numpy as np
import pytest

from memory.learning import embeddings
from memory.models.embedder import EmbedderUnavailable
from memory.recall import vector_index
from tests.support.helpers import archived


class Resized:
    """The real embedder's vectors, turned into another number of dimensions."""

    def __init__(self, embedder, dimensions):
        self.name = f"resized-{dimensions}"
        self._embedder = embedder
        self._projection = np.random.default_rng(0).standard_normal((384, dimensions), dtype=np.float32)
        self.is_down = False

    async def embed(self, texts, *, query=False):
        if self.is_down:
            raise EmbedderUnavailable("It is down.")
        vectors = await self._embedder.embed(texts, query=query) @ self._projection
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


async def best(memory, person, query):
    return [hit.message.text for hit in await memory.recall(person, query, limit=1)]


async def indexes(db):
    rows = await db.fetch("SELECT indexname FROM pg_indexes WHERE indexname LIKE 'vectors_near_%'")
    return [row[0] for row in rows]


async def remember_three_things(memory, person):
    for text in ("my puppy chewed the sofa", "the tax return is due", "we flew to Lombok"):
        await archived(memory, person, text, thread=text)
    await embeddings.catch_up(memory.pool, memory.embedder)


@pytest.mark.parametrize("dimensions", [128, 3072, 4096])
async def test_a_new_model_of_any_size_takes_over_while_recall_goes_on(
    memory, me, db, monkeypatch, dimensions
):
    monkeypatch.setattr(vector_index, "FROM_MESSAGES", 1)
    await remember_three_things(memory, me)
    await vector_index.update(memory.database)

    changed = replace(memory, embedder=Resized(memory.embedder, dimensions))
    await embeddings.adopt(db, changed.embedder.name)
    assert await embeddings.backlog(db) == 3
    assert await best(changed, me, "sofa") == ["my puppy chewed the sofa"]

    await embeddings.catch_up(db, changed.embedder)
    await vector_index.update(memory.database)
    assert await best(changed, me, "anjing") == ["my puppy chewed the sofa"]
    assert [row[0] for row in await db.fetch("SELECT vector_dims(embedding) FROM vectors")] == [
        dimensions
    ] * 3
    assert await indexes(db) == [f"vectors_near_{me.id}_2"]


async def test_keywords_carry_on_while_the_embedder_is_down(memory, me, db):
    memory = replace(memory, embedder=Resized(memory.embedder, 128))
    await embeddings.adopt(db, memory.embedder.name)
    await remember_three_things(memory, me)
    memory.embedder.is_down = True
    assert await best(memory, me, "when is the tax due?") == ["the tax return is due"]


async def test_a_small_archive_beside_an_indexed_one_loses_nothing(memory, me, db, monkeypatch):
    monkeypatch.setattr(vector_index, "FROM_MESSAGES", 1000)
    await remember_three_things(memory, me)
    large = await memory.person("Budi")
    ids = await archived(memory, large, *(f"note {number}" for number in range(1500)))
    [dog] = await memory.embedder.embed(["anjing"])
    closer = dog + np.random.default_rng(0).normal(0, 0.01, (len(ids), 384)).astype(np.float32)
    await embeddings.store(db, memory.embedder.name, ids, [0] * len(ids), closer)
    await vector_index.update(memory.database)

    hits = await memory.recall(me, "anjing")
    assert (hits[0].message.text, len(hits)) == ("my puppy chewed the sofa", 3)
    assert len(await memory.recall(large, "anjing")) == 10
    assert await indexes(db) == [f"vectors_near_{large.id}_1"]
