"""The usual recipe: `ts_rank_cd` over any of the question's words, and nearest vectors, fused by rank."""

import time
from typing import Self

from pgvector import HalfVector

from benchmarks.peers.base import Answer, stored
from memory.database.connection import Pool
from memory.models.embedder import Embedder

_SEARCH = """
    WITH by_keyword AS (
        SELECT id, row_number() OVER () AS place FROM (
            SELECT id FROM plain_hybrid,
                CAST(replace(plainto_tsquery($4::text::regconfig, $2)::text, '&', '|') AS tsquery) words
            WHERE person = $1 AND terms @@ words ORDER BY ts_rank_cd(terms, words) DESC LIMIT 50
        ) best
    ), by_meaning AS (
        SELECT id, row_number() OVER () AS place
        FROM (SELECT id FROM plain_hybrid WHERE person = $1 ORDER BY embedding <#> $3 LIMIT 50) best
    )
    SELECT id FROM (TABLE by_keyword UNION ALL TABLE by_meaning) both_lists
    GROUP BY id ORDER BY sum(1.0 / (60 + place)) DESC LIMIT 10
"""


class PlainHybrid:
    def __init__(self, pool: Pool, embedder: Embedder, language: str) -> None:
        self._pool, self._embedder, self._language = pool, embedder, language

    async def load(self, people: list[str], *, hnsw: bool) -> Self:
        rows = await stored(self._pool, self._embedder, people)
        await self._pool.execute(
            f"""
            DROP TABLE IF EXISTS plain_hybrid;
            CREATE TABLE plain_hybrid (
                person text, id text, text text, embedding halfvec(384),
                terms tsvector GENERATED ALWAYS AS (to_tsvector('{self._language}', text)) STORED
            )
            """
        )
        await self._pool.copy_records_to_table(
            "plain_hybrid", records=rows, columns=["person", "id", "text", "embedding"]
        )
        await self._pool.execute(
            f"""
            SET LOCAL maintenance_work_mem = '500MB';
            CREATE INDEX ON plain_hybrid USING gin (terms);
            CREATE INDEX ON plain_hybrid {"USING hnsw (embedding halfvec_ip_ops)" if hnsw else "(person)"};
            ANALYZE plain_hybrid
            """
        )
        return self

    async def search(self, person: str, query: str) -> Answer:
        started = time.perf_counter()
        [vector] = await self._embedder.embed([query], query=True)
        rows = await self._pool.fetch(_SEARCH, person, query, HalfVector(vector), self._language)
        return [row["id"] for row in rows], (time.perf_counter() - started) * 1000
