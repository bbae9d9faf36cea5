"""BM25 over the tsvector index, with each person's own term rarity."""

from collections.abc import Sequence

from memory import terms
from memory.database.connection import Db

_MOST_TERMS = 12


async def best(db: Db, person_id: int, keywords: Sequence[str], limit: int) -> dict[int, float]:
    rarest = [
        row["term"]
        for row in await db.fetch(
            "SELECT term FROM term_counts WHERE person_id = $1 AND term = ANY($2) ORDER BY messages LIMIT $3",
            person_id,
            keywords,
            _MOST_TERMS,
        )
    ]
    if not rarest:
        return {}
    rows = await db.fetch(
        """
        SELECT id, sum(
            ln(1 + (size.messages - counted.messages + 0.5) / (counted.messages + 0.5)::float)
            * cardinality(positions)
            / (cardinality(positions) + 0.3 + 0.9 * message.words * size.messages / size.words::float)
        ) AS score
        FROM messages message JOIN archive_sizes size USING (person_id),
            unnest(ts_filter(setweight(terms, 'A', $2), '{a}')) matched, term_counts counted
        WHERE message.person_id = $1 AND owned_terms(message.person_id, terms) @@ $3::text::tsquery
            AND counted.person_id = $1 AND counted.term = matched.lexeme
        GROUP BY id ORDER BY score DESC LIMIT $4
        """,
        person_id,
        rarest,
        f"'@{person_id}' & ({terms.any_of(rarest)})",
        limit,
    )
    return {row["id"]: row["score"] for row in rows}
