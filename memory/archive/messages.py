"""Messages, and reading them from the archive."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from memory.database.connection import Db
from memory.database.query import Query, known, rows_as

Role = Literal["user", "assistant", "other"]  # the last: someone in an imported chat, or another assistant
# "noted" is with /remember, or over MCP. "scheduled" is what the bot says unprompted.
Origin = Literal["typed", "transcribed", "photo", "forwarded", "imported", "noted", "scheduled"]

_SPELLINGS = {"chatgpt": "ChatGPT", "whatsapp": "WhatsApp", "mcp": "MCP"}
LONGEST_SETBACK = timedelta(hours=25)  # of a clock, through which messages keep their order
TEXT_LIMIT = 1_000_000  # characters in one message


@dataclass(frozen=True, kw_only=True)
class Utterance:
    """Something that was said."""

    at: datetime
    role: Role
    text: str
    origin: Origin = "typed"
    platform: str | None = None  # where it was said
    speaker: str | None = None  # a display name
    quoted: str | None = None  # the words that it replies to
    import_key: str | None = None  # its id in the file that it came from

    @property
    def name(self) -> str | None:
        """The speaker, unless that is only the display name of the person's own account."""
        return self.speaker if self.origin == "imported" or self.role == "other" else None


@dataclass(frozen=True, kw_only=True)
class NewMessage(Utterance):
    thread: str | None = None  # what an imported file calls its thread
    account_id: int | None = None
    import_id: int | None = None
    is_aside: bool = False  # it is no part of the conversation with the bot


@dataclass(frozen=True, kw_only=True)
class Message(Utterance):
    id: int
    thread_id: int


COLUMNS = "id, thread_id, at, role, text, origin, platform, speaker, quoted, import_key"

_CLOSED = "FROM threads WHERE person_id = $1 AND is_closed ORDER BY ended_at DESC LIMIT 1"
_SINCE_CLOSED = f"""
    at >= coalesce((SELECT started_at {_CLOSED}), '-infinity')
    AND thread_id IS DISTINCT FROM (SELECT id {_CLOSED})
"""


async def fetch(db: Db, person_id: int, ids: Collection[int]) -> list[Message]:
    return await fetch_query(person_id, ids).run(db)


def fetch_query(person_id: int, ids: Collection[int]) -> Query[list[Message]]:
    """These messages, oldest first."""
    if not ids:
        return known([])
    # Here and elsewhere, "+ 0" keeps the planner from preferring the person's index to a narrower one.
    return Query(
        f"SELECT {COLUMNS} FROM messages WHERE person_id + 0 = $1::bigint AND id = ANY($2) ORDER BY at, id",
        person_id,
        ids,
        read=rows_as(Message),
    )


def latest_query(
    person_id: int,
    limit: int,
    *,
    until: datetime,
    skip: Collection[int] = (),
    answering: int | None = None,
    with_closed: bool = False,
    with_aside: bool = False,
) -> Query[list[Message]]:
    """The last messages on any platform, newest first. Of the user's, none that came after `answering`."""
    return Query(
        f"""
        SELECT {COLUMNS} FROM messages
        WHERE person_id = $1 AND at <= $2::timestamptz + $6::interval AND (at <= $2 OR import_id IS NULL)
            AND id <> ALL($3) AND {"origin <> 'noted'" if with_aside else "NOT is_aside"}
            AND (role = 'assistant' OR origin = 'imported' OR id < $5 IS NOT FALSE)
            AND {with_closed or _SINCE_CLOSED}
        ORDER BY at DESC, id DESC LIMIT $4
        """,
        person_id,
        until,
        skip,
        limit,
        answering,
        LONGEST_SETBACK,
        read=rows_as(Message),
    )


def present_query(person_id: int, now: datetime) -> Query[datetime]:
    """The time to give what is said now: just after the last message, if the clock has gone back since that.

    All that reads the archive goes by its times, so they must never contradict its sequence.
    """
    return Query(
        """
        SELECT max(at) + interval '1 microsecond' AS at FROM messages
        WHERE person_id = $1 AND at > $2 AND at <= $2::timestamptz + $3::interval AND import_id IS NULL
        """,
        person_id,
        now,
        LONGEST_SETBACK,
        read=lambda rows: (rows[0]["at"] or now).astimezone(now.tzinfo),
    )


async def just_before(db: Db, person_id: int, ids: Collection[int]) -> dict[int, Message]:
    """For each of these messages, the one before it in its thread."""
    rows = await db.fetch(
        f"""
        SELECT anchor.id AS anchor, earlier.* FROM messages anchor, LATERAL (
            SELECT {COLUMNS} FROM messages
            WHERE thread_id = anchor.thread_id AND (at, id) < (anchor.at, anchor.id)
            ORDER BY at DESC, id DESC LIMIT 1
        ) earlier
        WHERE anchor.person_id + 0 = $1::bigint AND anchor.id = ANY($2)
        """,
        person_id,
        ids,
    )
    found = {}
    for fields in map(dict, rows):
        anchor = fields.pop("anchor")
        found[anchor] = Message(**fields)
    return found


async def around(db: Db, person_id: int, message: Message, before: int, after: int) -> list[Message]:
    """A message, among so many of those on either side of it in its thread."""
    beside = f"SELECT {COLUMNS} FROM messages WHERE thread_id = $2 AND person_id + 0 = $1::bigint"
    rows = await db.fetch(
        f"""
        ({beside} AND (at, id) < ($3, $4) ORDER BY at DESC, id DESC LIMIT $5)
        UNION ALL ({beside} AND (at, id) >= ($3, $4) ORDER BY at, id LIMIT $6 + 1)
        ORDER BY at, id
        """,
        person_id,
        message.thread_id,
        message.at,
        message.id,
        before,
        after,
    )
    return [Message(**row) for row in rows]


async def as_of(db: Db, person_id: int, ids: Collection[int], at: datetime) -> list[Message]:
    """These messages as they read at some time, before any later edit by their writer."""
    rows = await db.fetch(
        """
        SELECT DISTINCT ON (message_id) message_id, text FROM earlier_texts
        WHERE person_id = $1 AND message_id = ANY($2) AND edited_at > $3 ORDER BY message_id, edited_at
        """,
        person_id,
        ids,
        at,
    )
    then = {row["message_id"]: row["text"] for row in rows}
    return [replace(each, text=then.get(each.id, each.text)) for each in await fetch(db, person_id, ids)]


async def size(db: Db, person_id: int) -> int:
    return await db.fetchval("SELECT messages FROM archive_sizes WHERE person_id = $1", person_id) or 0


def platform_name(platform: str | None) -> str:
    """A platform as people write it."""
    name = platform or ""
    return _SPELLINGS.get(name) or (name.capitalize() if name.islower() else name)
