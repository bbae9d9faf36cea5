"""Browsing the archive by chat: the talk with the bot, on every platform, or one that was imported.

A chat is made of threads. It is known by their `chat`, which is empty for the talk with the bot.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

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
_IN_PERIOD = "at >= coalesce($4, '-infinity'::timestamptz) AND at < coalesce($5, 'infinity'::timestamptz)"
_OF_PERIOD = f"FROM messages WHERE thread_id = ANY(thread_ids) AND {_IN_PERIOD}"


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A thread with the bot, or an imported chat, as far as it lies in some period."""

    at: datetime  # of the message to open it at
    message_id: int
    opening: str  # the start of that message
    role: Role
    messages: int
    platforms: list[str]
    title: str | None
    summary: str | None


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What a thread is shown under."""

    chat: str
    title: str | None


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

    One opens at its first message in the period. With no period, an imported chat is its latest thread alone,
    and opens at its last day.
    """
    words = [terms.any_of(terms.forms(word)) for word in terms.search_words(titled)]
    if titled and not words:
        return []
    is_bounded = bool(since or before)
    rows = await db.fetch(
        f"""
        WITH pieces AS (
            SELECT id, chat, CASE
                WHEN ended_at < coalesce($5, 'infinity'::timestamptz) THEN ended_at
                ELSE (SELECT max(at) FROM messages WHERE thread_id = threads.id AND {_IN_PERIOD})
            END AS last_at
            FROM threads
            WHERE person_id = $1 AND (ended_at >= $4 AND started_at < $5) IS NOT FALSE
                AND {"owned_terms(person_id, terms) @@ $6::text::tsquery" if words else "$6::text = ''"}
                AND ($7 = '' OR EXISTS (
                    SELECT FROM messages WHERE thread_id = threads.id AND lower(platform) = lower($7)
                ))
        ), latest AS (
            SELECT DISTINCT ON (chat, CASE chat WHEN '' THEN id END) * FROM pieces WHERE last_at IS NOT NULL
            ORDER BY chat, CASE chat WHEN '' THEN id END, last_at DESC, id DESC
        ), listed AS (
            SELECT *, CASE WHEN chat = '' OR {not is_bounded} THEN ARRAY[id] ELSE ARRAY(
                SELECT id FROM pieces WHERE chat = page.chat
            ) END AS thread_ids
            FROM (TABLE latest ORDER BY last_at DESC, id DESC LIMIT $2 OFFSET $3) page
        )
        SELECT {_TITLE}, CASE WHEN cardinality(thread_ids) = 1 THEN summary END AS summary,
            contents.*, first.*
        FROM listed JOIN threads thread USING (id, chat), LATERAL (
            SELECT count(*) AS messages, array_remove(array_agg(DISTINCT platform), NULL) AS platforms
            {_OF_PERIOD}
        ) contents, LATERAL (
            SELECT at, id AS message_id, left(text, 300) AS opening, role FROM messages WHERE id = (
                SELECT id {_OF_PERIOD} AND ({is_bounded} OR chat = '' OR at > last_at - interval '1 day')
                ORDER BY at, id LIMIT 1
            )
        ) first
        ORDER BY last_at DESC, listed.id DESC
        """,
        person_id,
        limit,
        offset,
        since,
        before,
        terms.owned(person_id, *words) if words else "",
        platform,
    )
    return [Conversation(**row) for row in rows]


async def headings(db: Db, person_id: int, thread_ids: Collection[int]) -> dict[int, Heading]:
    query = f"SELECT id, chat, {_TITLE} FROM threads thread WHERE person_id + 0 = $1::bigint AND id = ANY($2)"
    return {
        id_: Heading(chat=chat, title=title)
        for id_, chat, title in await db.fetch(query, person_id, thread_ids)
    }


async def earlier(db: Db, person_id: int, message: Message, count: int) -> list[Message]:
    """So many of the messages before one in its chat, whatever silences lie between. Oldest first."""
    found = await _beside(db, person_id, message, count, "started_at <= $3", "ended_at", "<", "DESC")
    return found[::-1]


async def later(db: Db, person_id: int, message: Message, count: int) -> list[Message]:
    return await _beside(db, person_id, message, count, "ended_at >= $3", "started_at", ">", "ASC")


async def _beside(
    db: Db, person_id: int, message: Message, count: int, reaches: str, near_end: str, side: str, order: str
) -> list[Message]:
    """It goes by threads, so that it never has to read past the messages of other chats."""
    rows = await db.fetch(
        f"""
        WITH own AS (
            SELECT id, {near_end} AS at FROM threads
            WHERE person_id = $1 AND chat = (SELECT chat FROM threads WHERE id = $2) AND {reaches}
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
