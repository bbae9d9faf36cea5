"""Talk that is off the record. It is outside the archive, so nothing searches, learns from or exports it."""

from collections.abc import Collection
from datetime import datetime, timedelta

from memory.archive.messages import Message, Utterance
from memory.database.connection import Db
from memory.database.query import Query, first
from memory.text import storable

SILENCE = timedelta(days=1)  # after which it is erased


async def open_talk(db: Db, person_id: int) -> int | None:
    return await open_talk_query(person_id).run(db)


def open_talk_query(person_id: int, *, at: datetime | None = None) -> Query[int | None]:
    """The id of the talk that is open or, for all that the person knew, was open `at` some time.

    It is locked, so that it cannot be erased before the transaction has added to it.
    """
    return Query(
        """
        SELECT id FROM private_talks WHERE person_id = $1 AND (is_open OR lapsed_at > $2)
        ORDER BY id DESC FOR NO KEY UPDATE
        """,
        person_id,
        at,
        read=first("id"),
    )


async def begin(db: Db, person_id: int, now: datetime) -> None:
    await db.execute("INSERT INTO private_talks (person_id, last_at) VALUES ($1, $2)", person_id, now)


async def close(db: Db, person_id: int) -> None:
    """Put what comes next on the record again. What is still unanswered stays private."""
    await db.execute("UPDATE private_talks SET is_open = false WHERE person_id = $1", person_id)


async def erase(db: Db, person_id: int, *, up_to: int) -> None:
    await db.execute("DELETE FROM private_talks WHERE person_id = $1 AND id <= $2", person_id, up_to)


async def lock_all(db: Db) -> None:
    await db.execute("SELECT FROM private_talks ORDER BY id FOR NO KEY UPDATE")


async def erase_idle(db: Db, now: datetime, *, spare: Collection[int]) -> list[int]:
    """Erase talks that have gone silent, and return the people whose talk was still open.

    Those to `spare` are still waiting for an answer.
    """
    rows = await db.fetch(
        """
        WITH over AS (
            SELECT id FROM private_talks
            WHERE (last_at < $1::timestamptz - $2::interval OR lapsed_at IS NOT NULL) AND person_id <> ALL($3)
        ), erased AS (
            DELETE FROM private_messages WHERE talk_id IN (TABLE over)
        )
        UPDATE private_talks SET is_open = false, lapsed_at = $1 WHERE id IN (TABLE over) AND is_open
        RETURNING person_id
        """,
        now,
        SILENCE,
        spare,
    )
    return list({row["person_id"] for row in rows})


async def add(db: Db, person_id: int, talk_id: int, message: Utterance) -> int | None:
    """Store a message in a talk and return its id, or None if the talk has been erased."""
    message_id: int | None = await db.fetchval(
        """
        WITH talk AS (
            UPDATE private_talks SET last_at = greatest(last_at, $3) WHERE person_id = $1 AND id = $2
            RETURNING id
        )
        INSERT INTO private_messages (person_id, talk_id, at, role, origin, text, quoted)
        SELECT $1, id, $3, $4, $5, $6, $7 FROM talk RETURNING id
        """,
        person_id,
        talk_id,
        message.at,
        message.role,
        message.origin,
        storable(message.text),
        message.quoted,
    )
    return message_id


async def revise(db: Db, person_id: int, message_id: int, text: str | None) -> None:
    """Edit a message or, with no text, delete it."""
    where = "WHERE person_id = $1 AND id = $2"
    if text is None:
        await db.execute(f"DELETE FROM private_messages {where}", person_id, message_id)
    else:
        await db.execute(f"UPDATE private_messages SET text = $3 {where}", person_id, message_id, text)


async def talk_around(db: Db, person_id: int, message_id: int) -> list[Message]:
    """The talk that a message is in, oldest first. Its id stands as their thread's."""
    rows = await db.fetch(
        """
        SELECT id, talk_id AS thread_id, at, role, origin, text, quoted FROM private_messages
        WHERE person_id = $1 AND talk_id = (SELECT talk_id FROM private_messages WHERE id = $2) ORDER BY id
        """,
        person_id,
        message_id,
    )
    return [Message(**row) for row in rows]


async def latest(db: Db, person_id: int) -> list[Message]:
    """The person's oldest talk that is not yet erased, newest first."""
    first_id = await db.fetchval("SELECT min(id) FROM private_messages WHERE person_id = $1", person_id)
    return (await talk_around(db, person_id, first_id or 0))[::-1]
