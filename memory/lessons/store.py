"""Storing and reading lessons."""

from collections.abc import Collection, Sequence
from datetime import datetime

from memory.database.connection import Connection, Db
from memory.database.query import Query, rows_as
from memory.lessons.rules import MOST_IMPORTANT, PINNED_FROM, Correction, Lesson
from memory.text import terms

# Each time that this bot is taught a lesson again raises it. A corrected fact lapses when that fact changes.
_LESSONS = f"""
    SELECT id, mistake, rule, topic, is_instruction, importance, learned_at, quote, platform, is_edited,
        coalesce(pinned, importance >= {PINNED_FROM}) AS pinned, message_id
    FROM lessons, LATERAL (
        SELECT quote, source.at AS learned_at, message_id, platform, least(
            max(importance) OVER () + greatest(count(*) FILTER (WHERE origin <> 'imported') OVER () - 1, 0),
            {MOST_IMPORTANT}
        )::integer AS importance
        FROM lesson_sources source JOIN messages ON messages.id = message_id
        WHERE lesson_id = lessons.id ORDER BY source.at DESC LIMIT 1
    ) taught
    WHERE person_id = $1
"""
_IN_FORCE = f"""
    {_LESSONS} AND replaced_by IS NULL AND (dropped_at IS NULL OR dropped_at < learned_at) AND (
        is_instruction OR is_kept OR NOT EXISTS (
            SELECT FROM statements JOIN claims ON claims.id = claim_id
            WHERE message_id = taught.message_id AND ending IS NOT NULL
        )
    )
"""


async def record(
    db: Connection,
    person_id: int,
    correction: Correction,
    *,
    message_id: int,
    mistake_id: int | None,
    at: datetime,
    repeats: int | None = None,
    reverses: int | None = None,
    may_be_late: bool = False,
) -> None:
    """Add a lesson, or raise the one that it repeats. Of a lesson and its reverse, the later one stands.

    If it `may_be_late`, no model will see it beside later lessons, so one on its topic counts as its reverse.
    """
    known = [Lesson(**row) for row in await db.fetch(f"{_LESSONS} ORDER BY id", person_id)]
    words = terms.words(correction.rule)
    same = [each for each in known if each.id == repeats] or [
        each for each in known if each.id != reverses and terms.words(each.rule) == words
    ]
    lesson_id = same[0].id if same else await _add(db, person_id, correction)
    await db.execute(
        """
        INSERT INTO lesson_sources (lesson_id, message_id, mistake_id, person_id, at, importance, quote)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING
        """,
        lesson_id,
        message_id,
        mistake_id,
        person_id,
        at,
        correction.importance,
        correction.quote,
    )
    taught_at = max([at, *(each.learned_at for each in known if each.id == lesson_id)])
    topic = correction.topic if may_be_late else ""
    rivals = [
        each
        for each in known
        if each.id != lesson_id
        and (each.id == reverses or (topic == each.topic != "" and each.learned_at > taught_at))
    ]
    await db.execute(
        """
        UPDATE lessons SET replaced_by = CASE WHEN id = $2 THEN $3::bigint ELSE $2 END
        WHERE person_id = $1 AND (id = ANY($4) OR id = $2 AND ($3::bigint IS NOT NULL OR $5))
        """,
        person_id,
        lesson_id,
        next((each.id for each in rivals if each.learned_at > taught_at), None),
        [each.id for each in rivals if each.learned_at <= taught_at],
        at == taught_at,
    )


async def _add(db: Connection, person_id: int, correction: Correction) -> int:
    lesson_id: int = await db.fetchval(
        """
        INSERT INTO lessons (person_id, mistake, rule, topic, is_instruction, terms)
        VALUES ($1, $2, $3, $4, $5, $6::text::tsvector) RETURNING id
        """,
        person_id,
        correction.mistake,
        correction.rule,
        correction.topic,
        correction.is_instruction,
        terms.index(correction.rule).tsvector,
    )
    return lesson_id


async def in_force(db: Db, person_id: int) -> list[Lesson]:
    """Every lesson, oldest first."""
    return [Lesson(**row) for row in await db.fetch(f"{_IN_FORCE} ORDER BY id", person_id)]


def in_force_before_query(person_id: int, at: datetime, message_id: int) -> Query[list[Lesson]]:
    """The lessons that were in force when a message was written, whatever has become of them since."""
    return Query(
        f"""
        {_LESSONS} AND EXISTS (
            SELECT FROM lesson_sources own
            WHERE own.lesson_id = lessons.id AND (own.at, own.message_id) < ($2, $3)
                AND (dropped_at BETWEEN own.at AND $2) IS NOT TRUE
                AND NOT EXISTS (
                    SELECT FROM lesson_sources later
                    WHERE later.lesson_id = replaced_by AND later.at >= own.at
                        AND (later.at, later.message_id) < ($2, $3)
                )
        )
        """,
        person_id,
        at,
        message_id,
        read=rows_as(Lesson),
    )


async def fetch(db: Db, person_id: int, ids: Sequence[int]) -> list[Lesson]:
    rows = await db.fetch(f"{_LESSONS} AND id = ANY($2) ORDER BY array_position($2, id)", person_id, ids)
    return [Lesson(**row) for row in rows]


def for_turn_query(person_id: int, keywords: Sequence[str], sources: Collection[int]) -> Query[list[Lesson]]:
    """The pinned lessons, most important first, then those that share a keyword or a source with a turn."""
    return Query(
        f"""
        {_IN_FORCE} AND (
            coalesce(pinned, importance >= {PINNED_FROM}) OR terms @@ nullif($2, '')::tsquery
            OR id IN (SELECT lesson_id FROM lesson_sources WHERE message_id = ANY($3) OR mistake_id = ANY($3))
        )
        ORDER BY lessons.pinned IS TRUE DESC, coalesce(lessons.pinned, importance >= {PINNED_FROM}) DESC,
            is_instruction DESC, importance DESC, learned_at DESC
        """,
        person_id,
        terms.any_of(keywords),
        sources,
        read=rows_as(Lesson),
    )


async def remove_sources(db: Connection, person_id: int, message_ids: Collection[int]) -> None:
    """Take back what was drawn from these messages, except lessons that the owner has ruled on."""
    await db.execute(  # one of those stays, but what it reversed is for a model to say again
        """
        UPDATE lessons SET replaced_by = NULL WHERE person_id = $1 AND (
            SELECT message_id FROM lesson_sources WHERE lesson_id = replaced_by
            ORDER BY at, message_id LIMIT 1
        ) = ANY($2)
        """,
        person_id,
        message_ids,
    )
    await db.execute(
        """
        DELETE FROM lesson_sources USING lessons
        WHERE id = lesson_id AND lessons.person_id = $1 AND message_id = ANY($2) AND NOT is_kept
        """,
        person_id,
        message_ids,
    )
    await db.execute(
        """
        DELETE FROM lessons WHERE person_id = $1
            AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = id)
        """,
        person_id,
    )


async def pin(db: Db, person_id: int, lesson_id: int, *, pinned: bool) -> None:
    await _edit(db, person_id, lesson_id, "pinned = $3", pinned)


async def drop(db: Db, person_id: int, lesson_id: int, now: datetime) -> None:
    """Drop a lesson, until it is taught again."""
    await _edit(db, person_id, lesson_id, "dropped_at = $3", now)


async def reword(db: Db, person_id: int, lesson_id: int, rule: str) -> None:
    change = "(rule, terms, is_edited) = ($3, $4::text::tsvector, true)"
    await _edit(db, person_id, lesson_id, change, rule, terms.index(rule).tsvector)


async def _edit(db: Db, person_id: int, lesson_id: int, change: str, *values: object) -> None:
    """Make a change of the owner's, which relearning then keeps."""
    await db.execute(
        f"UPDATE lessons SET is_kept = true, {change} WHERE person_id = $1 AND id = $2",
        person_id,
        lesson_id,
        *values,
    )


async def taught_by(db: Db, person_id: int, message_ids: Sequence[int]) -> dict[int, list[Lesson]]:
    """The lessons in force that each of these messages taught."""
    rows = await db.fetch(
        f"""
        SELECT said.message_id AS taught_in, lesson.*
        FROM lesson_sources said JOIN ({_IN_FORCE}) lesson ON lesson.id = said.lesson_id
        WHERE said.message_id = ANY($2) ORDER BY lesson.id
        """,
        person_id,
        message_ids,
    )
    found: dict[int, list[Lesson]] = {}
    for fields in map(dict, rows):
        found.setdefault(fields.pop("taught_in"), []).append(Lesson(**fields))
    return found
