"""What each reply was given, so that the person can ask why."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from memory.database.connection import Db
from memory.database.query import Query, first


@dataclass(frozen=True, kw_only=True)
class Trace:
    lesson_ids: Sequence[int] = ()
    claim_ids: Sequence[int] = ()
    channels: Sequence[str] = ()  # those that stood out, as "stress_high"
    recalled_ids: Sequence[int] = ()
    recent_ids: Sequence[int] = ()
    passage_ids: Sequence[int] = ()
    thread_ids: Sequence[int] = ()  # whose summaries it was given
    overview_ids: Sequence[int] = ()

    def with_found(self, message_ids: Sequence[int]) -> "Trace":
        """The trace, with what the model looked up for itself first, since /why shows only the first."""
        return dataclasses.replace(self, recalled_ids=list(dict.fromkeys([*message_ids, *self.recalled_ids])))


def record_query(person_id: int, reply_id: int, trace: Trace) -> Query[None]:
    return Query(
        """
        INSERT INTO traces (
            reply_id, person_id, lesson_ids, claim_ids, channels, recalled_ids, recent_ids, passage_ids,
            thread_ids, overview_ids
        )
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
        """,
        reply_id,
        person_id,
        trace.lesson_ids,
        trace.claim_ids,
        trace.channels,
        trace.recalled_ids,
        trace.recent_ids,
        trace.passage_ids,
        trace.thread_ids,
        trace.overview_ids,
    )


def window_start_query(person_id: int) -> Query[int | None]:
    """The message with which the recent window began, for the last reply."""
    return Query(
        "SELECT recent_ids[1] AS start FROM traces WHERE person_id = $1 ORDER BY reply_id DESC LIMIT 1",
        person_id,
        read=first("start"),
    )


async def of_reply(db: Db, person_id: int, reply_id: int) -> Trace | None:
    """A reply's trace, if it has one. It names nothing that has been forgotten."""
    columns = ", ".join(field.name for field in dataclasses.fields(Trace))
    row = await db.fetchrow(
        f"SELECT {columns} FROM traces WHERE (person_id, reply_id) = ($1, $2)", person_id, reply_id
    )
    return Trace(**row) if row else None


async def latest(db: Db, person_id: int) -> Trace | None:
    """The trace of the last reply."""
    reply_id = await db.fetchval(
        """
        SELECT id FROM messages WHERE person_id = $1 AND role = 'assistant' AND origin = 'typed'
        ORDER BY at DESC, id DESC LIMIT 1
        """,
        person_id,
    )
    return await of_reply(db, person_id, reply_id)


async def replies(db: Db, person_id: int, limit: int, offset: int) -> list[int]:
    """The ids of the replies that have a trace, the latest first."""
    query = "SELECT reply_id FROM traces WHERE person_id = $1 ORDER BY reply_id DESC LIMIT $2 OFFSET $3"
    return [row[0] for row in await db.fetch(query, person_id, limit, offset)]
