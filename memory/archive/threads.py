"""Threads: stretches of conversation, ended by a long silence and not by a change of platform."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from memory.database.connection import Connection, Db
from memory.text import terms

SILENCE = timedelta(hours=3)

_JOIN_NAMED = """
    INSERT INTO threads AS thread (person_id, started_at, ended_at, import_key, chat)
    VALUES ($1, $2, $3, $4, chat_of($4))
    ON CONFLICT (person_id, import_key) DO UPDATE
    SET started_at = least(thread.started_at, $2), ended_at = greatest(thread.ended_at, $3)
    RETURNING id
"""

# WITH clauses that end in `thread`: the one near the times $2 to $3, or a new one. $4 is SILENCE.
NEAREST = """
    joined AS (
        UPDATE threads SET started_at = least(started_at, $2), ended_at = greatest(ended_at, $3)
        WHERE started_at <= $3::timestamptz + $4::interval AND id = (
            SELECT id FROM threads
            WHERE person_id = $1 AND import_key IS NULL AND NOT is_closed
                AND ended_at >= $2::timestamptz - $4::interval
            ORDER BY ended_at LIMIT 1
        )
        RETURNING id
    ), begun AS (
        INSERT INTO threads (person_id, started_at, ended_at)
        SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM joined)
        RETURNING id
    ), thread AS (
        SELECT id FROM joined UNION ALL SELECT id FROM begun
    )
"""


async def assign(db: Connection, person_id: int, moments: Sequence[tuple[datetime, str | None]]) -> list[int]:
    """The thread for each (time, imported thread name), begun or stretched as needed."""
    named: defaultdict[str, list[int]] = defaultdict(list)
    stretches: list[list[int]] = []
    for index in sorted(range(len(moments)), key=lambda index: moments[index][0]):
        at, name = moments[index]
        if name is not None:
            named[name].append(index)
        elif stretches and at - moments[stretches[-1][-1]][0] <= SILENCE:
            stretches[-1].append(index)
        else:
            stretches.append([index])

    def span(group: list[int]) -> tuple[int, datetime, datetime]:
        return person_id, moments[group[0]][0], moments[group[-1]][0]

    rows = []
    if named:
        rows += await db.fetchmany(_JOIN_NAMED, [(*span(group), name) for name, group in named.items()])
    if stretches:
        rows += await db.fetchmany(
            f"WITH {NEAREST} SELECT id FROM thread", [(*span(group), SILENCE) for group in stretches]
        )
    groups = [*named.values(), *stretches]
    thread_of = {index: row["id"] for group, row in zip(groups, rows, strict=True) for index in group}
    return [thread_of[index] for index in range(len(moments))]


async def close(db: Connection, person_id: int, thread_id: int, waiting: Sequence[int]) -> None:
    """End a conversation. Those of its messages that are still `waiting` for an answer begin the next."""
    await db.execute(
        "UPDATE threads SET is_closed = true WHERE (person_id, id) = ($1, $2)", person_id, thread_id
    )
    await db.execute(
        """
        WITH moving AS (
            SELECT id, at FROM messages WHERE (person_id, thread_id) = ($1, $2) AND id = ANY($3)
        ), begun AS (
            INSERT INTO threads (person_id, started_at, ended_at)
            SELECT $1, min(at), max(at) FROM moving HAVING count(*) > 0 RETURNING id
        )
        UPDATE messages SET thread_id = (TABLE begun) WHERE id IN (SELECT id FROM moving)
        """,
        person_id,
        thread_id,
        waiting,
    )
    await trim(db, person_id, [thread_id])


async def trim(db: Db, person_id: int, ids: Sequence[int]) -> None:
    """Fit threads to the messages that they have left, and remove those that have none."""
    await db.execute(
        """
        MERGE INTO threads USING (
            SELECT id, span.* FROM unnest($2::bigint[]) touched (id),
                LATERAL (SELECT min(at), max(at) FROM messages WHERE thread_id = touched.id) span
        ) rest ON threads.id = rest.id AND person_id = $1
        WHEN MATCHED AND min IS NULL THEN DELETE
        WHEN MATCHED THEN UPDATE SET started_at = min, ended_at = max
        """,
        person_id,
        ids,
    )


async def name(db: Db, person_id: int, titles: Mapping[str, str]) -> None:
    """Give imported threads, by their keys, the titles that they came with."""
    await db.execute(
        """
        UPDATE threads SET title = new.title, terms = new.terms::tsvector
        FROM unnest($2::text[], $3::text[], $4::text[]) new (key, title, terms)
        WHERE person_id = $1 AND import_key = new.key AND threads.title IS NULL
        """,
        person_id,
        list(titles),
        list(titles.values()),
        [terms.index(title).tsvector for title in titles.values()],
    )


async def summarise(
    db: Db, person_id: int, thread_id: int, title: str, summary: str, until: datetime
) -> None:
    await db.execute(
        """
        UPDATE threads SET (title, summary, terms, summarised_until) = ($3, $4, $5::text::tsvector, $6)
        WHERE (person_id, id) = ($1, $2)
        """,
        person_id,
        thread_id,
        title,
        summary,
        terms.index(f"{title} {summary}").tsvector,
        until,
    )


async def clear_summaries(db: Db, person_id: int, ids: Collection[int]) -> None:
    await db.execute(
        """
        UPDATE threads SET (title, summary, terms, summarised_until) = (NULL, NULL, NULL, NULL)
        WHERE person_id = $1 AND id = ANY($2)
        """,
        person_id,
        ids,
    )
