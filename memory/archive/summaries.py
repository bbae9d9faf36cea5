"""Reading summaries: of threads, and the overviews of months and of people."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from memory.database.connection import Db
from memory.database.query import Query, rows_as
from memory.text import terms
from memory.text.periods import Period

_MOST_MONTHS = 14
_MOST_PEOPLE = 6
_MOST_THREADS = 20
_BY_KEYWORD = 3
_LATEST_MONTHS = 3  # in a portrait
_TOLD_BY_THREADS = timedelta(days=45)  # a longer period is told by its months

_THREADS = """
    SELECT 'thread' AS kind, id, title, summary AS text, started_at AS first_at, ended_at AS last_at
    FROM threads WHERE person_id + 0 = $1::bigint AND summary IS NOT NULL
"""
_OVERVIEWS = """
    SELECT CASE WHEN key ^@ '@' THEN 'person' ELSE 'month' END AS kind, overviews.id,
        coalesce(label, key) AS title, text, first_at, last_at
    FROM overviews LEFT JOIN entities USING (person_id, key) WHERE person_id = $1 AND text <> ''
"""


@dataclass(frozen=True, kw_only=True)
class Summary:
    kind: Literal["person", "month", "thread"]
    id: int  # of its thread, or else of its overview
    title: str
    text: str
    first_at: datetime
    last_at: datetime


def relevant_query(
    person_id: int,
    period: Period | None,
    keywords: Sequence[str],
    names: Sequence[str],
    *,
    portrait: bool,
    also: Sequence[int] = (),
) -> Query[list[Summary]]:
    """Those of the people whom some words name, of a period, of threads with some keywords, and `also`."""
    is_short = period is not None and period.end - period.start <= _TOLD_BY_THREADS
    return Query(
        f"""
        (
            {_OVERVIEWS} AND label IS NOT NULL
            AND ($6 OR string_to_array(lower(name), ' ') && $5 OR EXISTS (
                SELECT FROM claims WHERE (person_id, subject_key, value_key) = ($1, 'user', key)
                    AND attribute = ANY($5)
                UNION ALL
                SELECT FROM claims WHERE (person_id, subject_key, attribute) = ($1, key, 'nickname')
                    AND lower(value) = ANY($5)
            ))
            ORDER BY cardinality(thread_ids) DESC LIMIT {_MOST_PEOPLE}
        ) UNION ALL (
            {_OVERVIEWS} AND NOT key ^@ '@' AND ($6 OR first_at < $3 AND last_at >= $2)
            ORDER BY key DESC LIMIT CASE WHEN $6 THEN {_LATEST_MONTHS} ELSE {_MOST_MONTHS} END
        ) UNION ALL (
            {_THREADS} AND owned_terms(person_id, terms) @@ nullif($4, '')::tsquery
                AND (started_at < $3 AND ended_at >= $2) IS NOT FALSE
            ORDER BY ts_rank(terms, nullif($8, '')::tsquery) DESC, ended_at DESC LIMIT {_BY_KEYWORD}
        ) UNION ALL (
            {_THREADS} AND person_id = $1 AND started_at < $3 AND ended_at >= $2 AND (
                $7 OR NOT EXISTS (SELECT FROM overviews WHERE person_id = $1 AND threads.id = ANY(thread_ids)
                    AND NOT key ^@ '@')
            )
            ORDER BY ended_at DESC LIMIT {_MOST_THREADS}
        ) UNION ALL {_THREADS} AND id = ANY($9)
        """,
        person_id,
        period.start if period else None,
        period.end if period else None,
        terms.owned(person_id, terms.any_of(keywords)) if keywords else "",
        names,
        portrait,
        is_short,
        terms.any_of(keywords),
        also,
        read=lambda rows: list(dict.fromkeys(Summary(**row) for row in rows)),
    )


def fetch_query(
    person_id: int, thread_ids: Collection[int], overview_ids: Collection[int] = ()
) -> Query[list[Summary]]:
    return Query(
        f"{_OVERVIEWS} AND overviews.id = ANY($3) UNION ALL {_THREADS} AND id = ANY($2)",
        person_id,
        thread_ids,
        overview_ids,
        read=rows_as(Summary),
    )


async def overview(db: Db, person_id: int, key: str) -> str | None:
    """That of a month, as in "2026-03", or of an entity."""
    query = "SELECT nullif(text, '') FROM overviews WHERE (person_id, key) = ($1, $2)"
    text: str | None = await db.fetchval(query, person_id, key)
    return text


async def store_overview(
    db: Db,
    person_id: int,
    key: str,
    text: str,
    first_at: datetime,
    last_at: datetime,
    thread_ids: Collection[int] = (),
    digest: str = "",
) -> None:
    """With no text, one that is there already only gets the new digest of its sources."""
    replaced = ", (text, first_at, last_at, thread_ids) = ($3, $4, $5, $6)"
    await db.execute(
        f"""
        INSERT INTO overviews (person_id, key, text, first_at, last_at, thread_ids, digest)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (person_id, key)
        DO UPDATE SET digest = $7{replaced if text else ""}
        """,
        person_id,
        key,
        text,
        first_at,
        last_at,
        sorted(thread_ids),
        digest,
    )


async def drop_overviews(
    db: Db, person_id: int, thread_ids: Collection[int], keys: Collection[str] = ()
) -> None:
    """Those that were drawn from any of these threads, or are of these entities."""
    await db.execute(
        "DELETE FROM overviews WHERE person_id = $1 AND (thread_ids && $2::bigint[] OR key = ANY($3))",
        person_id,
        thread_ids,
        keys,
    )
