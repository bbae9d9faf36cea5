"""Storing and reading messages."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memory.archive import threads
from memory.archive.traits import Traits
from memory.database.connection import Connection, Db
from memory.text import storable, terms

Role = Literal["user", "assistant", "other"]  # the last: someone else, in an imported chat
# "noted" is with /remember, or as an edit. "scheduled" is what the bot says unasked.
Origin = Literal["typed", "transcribed", "photo", "forwarded", "imported", "noted", "scheduled"]

_SPELLINGS = {"chatgpt": "ChatGPT", "whatsapp": "WhatsApp"}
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


async def append(db: Connection, person_id: int, messages: Sequence[NewMessage]) -> list[int]:
    """Store messages, searchable by keyword at once, and return their ids in order."""
    thread_ids = await threads.assign(db, person_id, [(message.at, message.thread) for message in messages])
    texts = [storable(message.text) for message in messages]
    indexed = [terms.index(text, _labels(message)) for text, message in zip(texts, messages, strict=True)]
    traits = [Traits.of(text) for text in texts]
    rows = await db.fetch(
        """
        WITH stored AS (
            INSERT INTO messages (
                person_id, thread_id, account_id, at, role, origin, platform, speaker, import_key,
                text, terms, words, asks, tells_time, tells_number, about_self, quoted, import_id, is_aside
            )
            SELECT $1, * FROM unnest(
                $2::bigint[], $3::bigint[], $4::timestamptz[], $5::text[], $6::text[], $7::text[],
                $8::text[], $9::text[], $10::text[], $11::text[]::tsvector[], $12::integer[],
                $13::real[], $14::boolean[], $15::boolean[], $16::boolean[], $17::text[],
                $18::bigint[], $19::boolean[]
            )
            RETURNING id
        )
        INSERT INTO unembedded SELECT id, $1 FROM stored RETURNING message_id
        """,
        person_id,
        thread_ids,
        [message.account_id for message in messages],
        [message.at for message in messages],
        [message.role for message in messages],
        [message.origin for message in messages],
        [message.platform for message in messages],
        [message.speaker for message in messages],
        [message.import_key for message in messages],
        texts,
        [entry.tsvector for entry in indexed],
        [entry.words for entry in indexed],
        [each.asks for each in traits],
        [each.tells_time for each in traits],
        [each.tells_number for each in traits],
        [each.about_self for each in traits],
        [message.quoted and storable(message.quoted) for message in messages],
        [message.import_id for message in messages],
        [message.is_aside or message.origin == "noted" for message in messages],
    )
    return sorted(row["message_id"] for row in rows)


async def edit(db: Connection, person_id: int, message: Message, text: str, at: datetime | None) -> None:
    """Give a message a new text. With the time of its writer's edit, the earlier one is kept."""
    indexed, traits = terms.index(text, _labels(message)), Traits.of(text)
    await db.execute(
        """
        WITH kept AS (
            INSERT INTO earlier_texts SELECT id, person_id, $3, text FROM messages
            WHERE (person_id, id) = ($1, $2) AND $3::timestamptz IS NOT NULL
        ), stale AS (
            DELETE FROM vectors WHERE message_id = $2
        ), owed AS (
            INSERT INTO unembedded VALUES ($2, $1)
            ON CONFLICT (message_id) DO UPDATE SET due_at = now(), is_changed = true
        )
        UPDATE messages SET (text, terms, words, asks, tells_time, tells_number, about_self)
            = ($4, $5::text::tsvector, $6, $7, $8, $9, $10)
        WHERE (person_id, id) = ($1, $2)
        """,
        *(person_id, message.id, at, text, indexed.tsvector, indexed.words),
        *(traits.asks, traits.tells_time, traits.tells_number, traits.about_self),
    )


async def set_aside(db: Db, person_id: int, ids: Collection[int]) -> None:
    await db.execute(
        "UPDATE messages SET is_aside = true WHERE person_id = $1 AND id = ANY($2)", person_id, ids
    )


def _labels(message: Utterance) -> Iterator[str]:
    """Terms by which a question can be seen to name a speaker or a platform."""
    if message.origin == "imported":  # elsewhere the speaker is just the account's display name
        yield from map(terms.speaker_label, terms.words(message.speaker or "")[:1])
    yield from map(terms.platform_label, terms.words(message.platform or "")[:1])


async def fetch(db: Db, person_id: int, ids: Collection[int]) -> list[Message]:
    """These messages, oldest first."""
    rows = await db.fetch(
        f"SELECT {COLUMNS} FROM messages WHERE person_id + 0 = $1::bigint AND id = ANY($2) ORDER BY at, id",
        person_id,
        ids,
    )
    return [Message(**row) for row in rows]


async def latest(
    db: Db,
    person_id: int,
    limit: int,
    *,
    until: datetime,
    skip: Collection[int] = (),
    answering: int | None = None,
) -> list[Message]:
    """The last messages on any platform, newest first. Of the user's, none that came after `answering`."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM messages
        WHERE person_id = $1 AND at <= $2 AND id <> ALL($3) AND NOT is_aside
            AND (role = 'assistant' OR origin = 'imported' OR id < $5 IS NOT FALSE)
        ORDER BY at DESC, id DESC LIMIT $4
        """,
        person_id,
        until,
        skip,
        limit,
        answering,
    )
    return [Message(**row) for row in rows]


async def neighbours(
    db: Db, person_id: int, ids: Collection[int]
) -> tuple[dict[int, Message], dict[int, Message]]:
    """For each of these messages, the one before it in its thread, and the one after."""
    beside = f"SELECT {COLUMNS} FROM messages WHERE thread_id = anchor.thread_id"
    rows = await db.fetch(
        f"""
        SELECT anchor.id AS anchor, (neighbour.at, neighbour.id) > (anchor.at, anchor.id) AS is_after,
            neighbour.*
        FROM messages anchor, LATERAL (
            ({beside} AND (at, id) < (anchor.at, anchor.id) ORDER BY at DESC, id DESC LIMIT 1)
            UNION ALL ({beside} AND (at, id) > (anchor.at, anchor.id) ORDER BY at, id LIMIT 1)
        ) neighbour
        WHERE anchor.person_id + 0 = $1::bigint AND anchor.id = ANY($2)
        """,
        person_id,
        ids,
    )
    sides: tuple[dict[int, Message], dict[int, Message]] = {}, {}
    for fields in map(dict, rows):
        anchor, is_after = fields.pop("anchor"), fields.pop("is_after")
        sides[is_after][anchor] = Message(**fields)
    return sides


async def around(db: Db, person_id: int, message: Message, before: int, after: int) -> list[Message]:
    """A message, among so many of those on either side of it in its thread."""
    beside = f"SELECT {COLUMNS} FROM messages WHERE thread_id = $2 AND person_id + 0 = $1::bigint"
    rows = await db.fetch(
        f"""
        ({beside} AND (at, id) < ($3, $4) ORDER BY at DESC, id DESC LIMIT $5)
        UNION ALL ({beside} AND (at, id) >= ($3, $4) ORDER BY at, id LIMIT $6 + 1)
        ORDER BY at, id
        """,
        *(person_id, message.thread_id, message.at, message.id, before, after),
    )
    return [Message(**row) for row in rows]


async def having(db: Db, person_id: int, phrase: str, limit: int, offset: int = 0) -> list[Message]:
    """Every message that has each of a phrase's search words, in some form. Newest first."""
    if not (words := terms.search_words(phrase)):
        return []
    rows = await db.fetch(
        """
        WITH found AS MATERIALIZED (
            SELECT id, at FROM messages WHERE owned_terms(person_id, terms) @@ $1::text::tsquery
        )
        SELECT id FROM found ORDER BY at DESC, id DESC LIMIT $2 OFFSET $3
        """,
        *(terms.owned(person_id, *(terms.any_of(terms.forms(word)) for word in words)), limit, offset),
    )
    found = await fetch(db, person_id, [row["id"] for row in rows])
    return sorted(found, key=lambda each: (each.at, each.id), reverse=True)


async def size(db: Db, person_id: int) -> int:
    return await db.fetchval("SELECT messages FROM archive_sizes WHERE person_id = $1", person_id) or 0


def platform_name(platform: str | None) -> str:
    """A platform as people write it."""
    name = platform or ""
    return _SPELLINGS.get(name) or (name.capitalize() if name.islower() else name)
