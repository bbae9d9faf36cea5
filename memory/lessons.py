"""Layer 3: what the bot got wrong, and the rule that it follows from then on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from memory import terms
from memory.database.connection import Connection, Db

PINNED_FROM = 3  # the importance at which a lesson is in every prompt
MOST_IMPORTANT = 5


@dataclass(frozen=True, kw_only=True)
class Correction:
    mistake: str
    rule: str
    importance: int
    quote: str  # the user's exact words


@dataclass(frozen=True, kw_only=True)
class Lesson(Correction):
    id: int
    pinned: bool
    learned_at: datetime


async def record(
    db: Connection,
    person_id: int,
    correction: Correction,
    *,
    message_id: int,
    mistake_id: int | None,
    at: datetime,
) -> None:
    """Add a lesson or, if it was taught before, raise its importance."""
    known = await db.fetch("SELECT id, rule FROM lessons WHERE person_id = $1", person_id)
    rule = terms.words(correction.rule)
    lesson_id = next((row["id"] for row in known if terms.words(row["rule"]) == rule), None)
    if lesson_id is None:
        lesson_id = await db.fetchval(
            """
            INSERT INTO lessons (person_id, mistake, rule, importance, learned_at, terms)
            VALUES ($1, $2, $3, $4, $5, $6::text::tsvector) RETURNING id
            """,
            person_id,
            correction.mistake,
            correction.rule,
            correction.importance,
            at,
            terms.index(f"{correction.mistake} {correction.rule} {correction.quote}").tsvector,
        )
    else:
        await db.execute(
            """
            UPDATE lessons SET dropped = false, learned_at = greatest(learned_at, $3),
                importance = least(greatest(importance + 1, $2), $4)
            WHERE id = $1 AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = $1 AND message_id = $5)
            """,
            lesson_id,
            correction.importance,
            at,
            MOST_IMPORTANT,
            message_id,
        )
    await db.execute(
        """
        INSERT INTO lesson_sources (person_id, lesson_id, message_id, mistake_id, quote)
        VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING
        """,
        person_id,
        lesson_id,
        message_id,
        mistake_id,
        correction.quote,
    )


_IN_FORCE = f"""
    SELECT id, mistake, rule, importance, learned_at, coalesce(pinned, importance >= {PINNED_FROM}) AS pinned,
        (SELECT quote FROM lesson_sources WHERE lesson_id = id ORDER BY message_id DESC LIMIT 1) AS quote
    FROM lessons WHERE person_id = $1 AND NOT dropped
"""


async def in_force(db: Db, person_id: int) -> list[Lesson]:
    """Every lesson, oldest first."""
    return [Lesson(**row) for row in await db.fetch(f"{_IN_FORCE} ORDER BY id", person_id)]


async def for_turn(db: Db, person_id: int, keywords: Sequence[str], sources: Collection[int]) -> list[Lesson]:
    """The pinned lessons, most important first, then those that share a keyword or a source with a turn."""
    rows = await db.fetch(
        f"""
        {_IN_FORCE} AND (
            coalesce(pinned, importance >= {PINNED_FROM}) OR terms @@ nullif($2, '')::tsquery
            OR id IN (SELECT lesson_id FROM lesson_sources WHERE message_id = ANY($3) OR mistake_id = ANY($3))
        )
        ORDER BY 6 DESC, importance DESC, learned_at DESC
        """,
        person_id,
        terms.any_of(keywords),
        sources,
    )
    return [Lesson(**row) for row in rows]


async def pin(db: Db, person_id: int, lesson_id: int, *, pinned: bool) -> None:
    await db.execute(
        "UPDATE lessons SET pinned = $3 WHERE person_id = $1 AND id = $2", person_id, lesson_id, pinned
    )


async def drop(db: Db, person_id: int, lesson_id: int) -> None:
    await db.execute(
        "UPDATE lessons SET dropped = true WHERE person_id = $1 AND id = $2", person_id, lesson_id
    )
