"""Browsing the archive by chat: the talk with the bot, on every platform, or one that was imported.

A chat is made of threads. It is known by their `chat`, which is empty for the talk with the bot.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from memory.archive.messages import COLUMNS, Message, Role
from memory.database.connection import Db
from memory.text import terms

# Forgetting can take one thread's title, which a model then makes up anew.
_NAME = """(
    SELECT mode() WITHIN GROUP (ORDER BY title) FROM (
        SELECT title FROM threads named
        WHERE named.person_id = $1 AND named.chat = thread.chat AND title IS NOT NULL
        ORDER BY ended_at DESC LIMIT 25
    ) titles
)"""
_TITLE = f"CASE WHEN chat = '' THEN title ELSE {_NAME} END AS title"

# Person $1's threads that had talk from $4 until $5, with the last moment of that. $6 and $7 narrow them.
_PIECES = """
    SELECT id, chat, CASE
        WHEN ended_at < $5 THEN ended_at
        ELSE (SELECT max(at) FROM messages WHERE thread_id = threads.id AND at >= $4 AND at < $5)
    END AS last_at
    FROM threads
    WHERE person_id = $1 AND ended_at >= $4 AND started_at < $5
        AND ($6 = '' OR terms @@ nullif($6, '')::tsquery)
        AND ($7 = '' OR EXISTS (SELECT FROM messages WHERE thread_id = threads.id AND lower(platform) = $7))
"""
_ALWAYS = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A thread with the bot, or an imported chat, as far as it lies in some period."""

    at: datetime  # of the message to open it at
    message_id: int
    opening: str  # the start of that message
    role: Role
    first_at: datetime
    last_at: datetime
    messages: int
    platforms: list[str]
    title: str | None
    summary: str | None


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What a thread is shown under."""

    chat: str
    title: str | None


@dataclass(frozen=True, kw_only=True)
class Stretch:
    messages: list[Message]  # oldest first
    earlier: Message | None  # the one before those, if the chat has any
    later: Message | None


async def conversations(
    db: Db,
    person_id: int,
    limit: int,
    offset: int = 0,
    *,
    since: datetime | None = None,
    before: datetime | None = None,
    titled: str = "",
    platform: str = "",
) -> list[Conversation]:
    """Those that had talk in a period, the latest first. `titled` is words of a title or a summary.

    One opens at its first message in the period. With no period, an imported chat opens at its last day.
    """
    words = terms.all_in_any_form(terms.search_words(titled))
    if titled and not words:
        return []
    rows = await db.fetch(
        f"""
        WITH listed AS (
            SELECT max(last_at) AS last_at, array_agg(id ORDER BY last_at DESC, id DESC) AS ids
            FROM ({_PIECES}) pieces WHERE last_at IS NOT NULL
            GROUP BY chat, CASE chat WHEN '' THEN id END
            ORDER BY 1 DESC, max(id) DESC LIMIT $2 OFFSET $3
        )
        SELECT last_at, {_TITLE}, CASE cardinality(ids) WHEN 1 THEN summary END AS summary,
            contents.*, first.*
        FROM listed JOIN threads thread ON thread.id = ids[1], LATERAL (
            SELECT count(*) AS messages, min(at) AS first_at,
                array_remove(array_agg(DISTINCT platform), NULL) AS platforms
            FROM messages WHERE thread_id = ANY(ids) AND at >= $4 AND at < $5
        ) contents, LATERAL (
            SELECT at, id AS message_id, left(text, 300) AS opening, role FROM messages
            WHERE thread_id = ANY(ids) AND at < $5
                AND at >= CASE WHEN $8 OR chat = '' THEN $4 ELSE last_at - interval '1 day' END
            ORDER BY at, id LIMIT 1
        ) first
        ORDER BY last_at DESC, thread.id DESC
        """,
        person_id,
        limit,
        offset,
        since or _ALWAYS[0],
        before or _ALWAYS[1],
        words,
        platform,
        bool(since or before),
    )
    return [Conversation(**row) for row in rows]


async def headings(db: Db, person_id: int, thread_ids: Collection[int]) -> dict[int, Heading]:
    query = f"SELECT id, chat, {_TITLE} FROM threads thread WHERE person_id + 0 = $1::bigint AND id = ANY($2)"
    return {
        id_: Heading(chat=chat, title=title)
        for id_, chat, title in await db.fetch(query, person_id, thread_ids)
    }


async def stretch(db: Db, person_id: int, message: Message, before: int, after: int) -> Stretch:
    """A message among so many on either side of it in its chat, whatever silences lie between."""
    earlier = await _beside(db, person_id, message, before + 1, is_later=False)
    later = await _beside(db, person_id, message, after + 1, is_later=True)
    return Stretch(
        messages=[*reversed(earlier[:before]), message, *later[:after]],
        earlier=next(iter(earlier[before:]), None),
        later=next(iter(later[after:]), None),
    )


async def _beside(db: Db, person_id: int, message: Message, count: int, *, is_later: bool) -> list[Message]:
    """The nearest first. It goes by threads, so that it never reads past the messages of other chats."""
    side, order = (">", "ASC") if is_later else ("<", "DESC")
    near_end, far_end = ("started_at", "ended_at") if is_later else ("ended_at", "started_at")
    rows = await db.fetch(
        f"""
        WITH own AS (
            SELECT id, {near_end} AS at FROM threads
            WHERE person_id = $1 AND chat = (SELECT chat FROM threads WHERE id = $2) AND {far_end} {side}= $3
        ), near AS (
            SELECT id FROM own WHERE NOT at {side} $3
            UNION ALL (SELECT id FROM own WHERE at {side} $3 ORDER BY at {order}, id {order} LIMIT $5)
        )
        SELECT {COLUMNS} FROM messages WHERE id IN (
            SELECT message.id FROM near, LATERAL (
                SELECT id, at FROM messages WHERE thread_id = near.id AND (at, id) {side} ($3, $4)
                ORDER BY at {order}, id {order} LIMIT $5
            ) message
            ORDER BY at {order}, message.id {order} LIMIT $5
        )
        ORDER BY at {order}, id {order}
        """,
        person_id,
        message.thread_id,
        message.at,
        message.id,
        count,
    )
    return [Message(**row) for row in rows]


async def said_between(
    db: Db, person_id: int, since: datetime, before: datetime, limit: int, offset: int
) -> list[Message]:
    """Every message of a period, a chat at a time, in the order that the chats began then."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM messages JOIN (
            SELECT message.id, chat, min(at) OVER (PARTITION BY chat) AS began, at AS said_at
            FROM messages message JOIN threads ON threads.id = thread_id
            WHERE message.person_id = $1 AND at >= $2 AND at < $3
            ORDER BY began, chat, at, message.id LIMIT $4 OFFSET $5
        ) page USING (id)
        ORDER BY began, chat, said_at, id
        """,
        person_id,
        since,
        before,
        limit,
        offset,
    )
    return [Message(**row) for row in rows]
