"""Storing, embedding and searching documents."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pgvector import HalfVector

from memory.archive import passages
from memory.database.connection import Connection, Db, Pool
from memory.models.embedder import Embedder
from memory.recall import vectors
from memory.recall.question import Question
from memory.text import terms
from memory.text.languages import cue

MOST_CHARACTERS = 5_000_000  # in one project, all of which a turn searches
_BATCH = 64
_JUST_SENT = timedelta(minutes=15)  # for so long, "summarise this" means that document
_CLOSE_IN_MEANING = 0.35
_MOST_TERMS = 24
_CURRENT = "(SELECT id FROM embedding_models WHERE is_current)"
UNEMBEDDED = f"SELECT id, text FROM passages WHERE model_id < {_CURRENT} OR model_id > {_CURRENT}"


@dataclass(frozen=True, kw_only=True)
class Document:
    id: int
    project_id: int | None
    name: str


@dataclass(frozen=True, kw_only=True)
class DocumentPassage:
    id: int
    name: str  # of its document
    page: int | None
    text: str


async def add(
    db: Connection,
    person_id: int,
    project_id: int | None,
    name: str,
    pages: Mapping[int | None, str],
    now: datetime,
) -> int | None:
    """In place of any of that name in the project. Returns its id, or None if there is no room."""
    here = "documents.person_id = $1 AND project_id IS NOT DISTINCT FROM $2"
    used = await db.fetchval(
        f"""
        SELECT sum(length(text)) FROM passages JOIN documents ON documents.id = document_id
        WHERE {here} AND name <> $3
        """,
        *(person_id, project_id, name),
    )
    if (used or 0) + sum(map(len, pages.values())) > MOST_CHARACTERS:
        return None
    await db.execute(f"DELETE FROM documents WHERE {here} AND name = $3", person_id, project_id, name)
    document_id = await db.fetchval(
        "INSERT INTO documents (person_id, project_id, name, at) VALUES ($1, $2, $3, $4) RETURNING id",
        *(person_id, project_id, name, now),
    )

    def rows() -> list[tuple[object, ...]]:
        parts = [(page, part) for page, text in pages.items() for part in passages.of_text(text)]
        return [
            (person_id, document_id, number, page, part, terms.index(part).tsvector)
            for number, (page, part) in enumerate(parts)
        ]

    await db.executemany(
        """
        INSERT INTO passages (person_id, document_id, number, page, text, terms)
        VALUES ($1, $2, $3, $4, $5, $6::text::tsvector)
        """,
        await asyncio.to_thread(rows),
    )
    return int(document_id)


async def listed(db: Db, person_id: int) -> list[Document]:
    rows = await db.fetch(
        "SELECT id, project_id, name FROM documents WHERE person_id = $1 ORDER BY id", person_id
    )
    return [Document(**row) for row in rows]


async def remove(db: Db, person_id: int, document_id: int) -> str | None:
    """Returns its name, if there was one."""
    name: str | None = await db.fetchval(
        "DELETE FROM documents WHERE (person_id, id) = ($1, $2) RETURNING name", person_id, document_id
    )
    return name


async def fetch(db: Db, person_id: int, ids: Sequence[int]) -> list[DocumentPassage]:
    rows = await db.fetch(
        """
        SELECT passages.id, name, page, text FROM passages JOIN documents ON documents.id = document_id
        WHERE passages.person_id = $1 AND passages.id = ANY($2) ORDER BY array_position($2, passages.id)
        """,
        person_id,
        ids,
    )
    return [DocumentPassage(**row) for row in rows]


async def embed_missing(pool: Pool, embedder: Embedder) -> None:
    is_current = "(SELECT is_current FROM embedding_models WHERE name = $1)"
    while rows := await pool.fetch(
        f"SELECT * FROM ({UNEMBEDDED}) owed WHERE {is_current} LIMIT $2", embedder.name, _BATCH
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
            *(
                embedder.name,
                [row["id"] for row in rows],
                [HalfVector(each) for each in found],
                found.shape[1],
            ),
        )


async def search(
    pool: Pool,
    embedder: Embedder,
    person_id: int,
    project_id: int | None,
    question: Question,
    *,
    now: datetime,
    limit: int,
) -> list[DocumentPassage]:
    """In a project's documents and the loose ones, by rare words and by meaning. Best first."""
    query_vector = await vectors.embed_question(pool, embedder, question)
    rows = await pool.fetch(
        """
        WITH scope AS MATERIALIZED (
            SELECT passages.id, terms,
                CASE WHEN model_id = $4 AND vector_dims(embedding) = vector_dims($3::halfvec)
                    THEN -(embedding <#> $3) ELSE 0 END AS cosine,
                CASE WHEN documents.id = ANY($6) THEN 0.4 / (1 + number / 20.0) ELSE 0 END AS novelty
            FROM documents JOIN passages ON document_id = documents.id
            WHERE documents.person_id = $1 AND (project_id = $2 OR project_id IS NULL)
        ), hits AS (
            SELECT id,
                ln(1 + (SELECT count(*) FROM scope)::float / count(*) OVER (PARTITION BY term)) AS rarity
            FROM unnest($5::text[]::tsquery[]) term JOIN scope ON terms @@ term
        ), matched AS (
            SELECT id, sum(rarity) / max(sum(rarity)) OVER () AS keywords FROM hits GROUP BY id
        )
        SELECT id FROM scope LEFT JOIN matched USING (id)
        WHERE keywords > 0 OR cosine >= $7 OR novelty > 0
        ORDER BY coalesce(keywords, 0) / 2 + cosine + novelty DESC, id LIMIT $8
        """,
        *(
            person_id,
            project_id,
            *((query_vector.vector, query_vector.model_id) if query_vector else (None, None)),
        ),
        [terms.any_of(keyword.forms) for keyword in question.keywords[:_MOST_TERMS]],
        *(await _meant(pool, person_id, project_id, question, now), _CLOSE_IN_MEANING, limit),
    )
    return await fetch(pool, person_id, [row["id"] for row in rows])


async def _meant(
    db: Db, person_id: int, project_id: int | None, question: Question, now: datetime
) -> list[int]:
    """The documents that a question is about as a whole, whose openings then count as matches."""
    rows = await db.fetch(
        """
        SELECT id, name, at FROM documents WHERE person_id = $1 AND (project_id = $2 OR project_id IS NULL)
        ORDER BY at
        """,
        person_id,
        project_id,
    )
    named = [
        id_
        for id_, name, _ in rows
        if terms.share_present(name.rpartition(".")[0] or name, question.text) == 1
    ]
    latest = [row["id"] for row in rows[-1:] if cue("a_document").search(question.text.lower())]
    return named or [row["id"] for row in rows if now - row["at"] < _JUST_SENT] or latest
