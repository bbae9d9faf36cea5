"""Finding the passages of documents that bear on a question."""

from datetime import datetime, timedelta

from memory.companion.documents.store import DocumentPassage, fetch
from memory.database.connection import Db, Pool
from memory.models.embedder import Embedder
from memory.recall import vectors
from memory.recall.question import Question
from memory.text import terms
from memory.text.languages import cue

_JUST_SENT = timedelta(minutes=15)  # for so long, "summarise this" means that document
_LEAST_COSINE = 0.35
_MOST_TERMS = 24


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
    """Search a project's documents and those in no project, by rare words and by meaning. Best first."""
    query_vector = vectors.comparable(
        await vectors.embed_question(embedder, question.text, question.context),
        await vectors.model_query(embedder).run(pool),
    )
    rows = await pool.fetch(
        """
        WITH scope AS MATERIALIZED (
            SELECT passages.id, terms,
                CASE WHEN model_id = $4 AND vector_dims(embedding) = vector_dims($3::halfvec)
                    THEN -(embedding <#> $3) ELSE 0 END AS cosine,
                CASE WHEN documents.id = ANY($6) THEN 0.4 / (1 + number / 20.0) ELSE 0 END AS opening_boost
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
        WHERE keywords > 0 OR cosine >= $7 OR opening_boost > 0
        ORDER BY coalesce(keywords, 0) / 2 + cosine + opening_boost DESC, id LIMIT $8
        """,
        person_id,
        project_id,
        query_vector.vector if query_vector else None,
        query_vector.model_id if query_vector else None,
        [terms.any_of(keyword.forms) for keyword in question.keywords[:_MOST_TERMS]],
        await _documents_referred_to(pool, person_id, project_id, question, now),
        _LEAST_COSINE,
        limit,
    )
    return await fetch(pool, person_id, [row["id"] for row in rows])


async def _documents_referred_to(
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
    if named:
        return named
    if just_sent := [row["id"] for row in rows if now - row["at"] < _JUST_SENT]:
        return just_sent
    if rows and cue("a_document").search(question.text.lower()):
        return [rows[-1]["id"]]
    return []
