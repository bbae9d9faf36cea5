"""Adding messages to the archive, and changing them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from memory.archive import threads
from memory.archive.messages import Message, NewMessage, Utterance
from memory.archive.traits import Traits
from memory.database.connection import Connection, Db
from memory.text import off_loop, storable, terms

# The columns that `_row` fills, with their types.
_TYPES = {
    "account_id": "bigint", "at": "timestamptz", "role": "text", "origin": "text", "platform": "text",
    "speaker": "text", "import_key": "text", "text": "text", "terms": "tsvector", "words": "integer",
    "asks": "real", "tells_time": "boolean", "tells_number": "boolean", "about_self": "boolean",
    "quoted": "text", "import_id": "bigint", "is_aside": "boolean",
}  # fmt: skip
_INSERT = f"INSERT INTO messages (person_id, thread_id, {', '.join(_TYPES)})"
_QUEUE_EMBEDDING = (
    "INSERT INTO unembedded (message_id, person_id) SELECT id, $1 FROM stored RETURNING message_id"
)


def _parameters(start: int, suffix: str = "") -> str:
    return ", ".join(f"${number}::{kind}{suffix}" for number, kind in enumerate(_TYPES.values(), start))


_ADD = f"""
    WITH {threads.NEAREST}, stored AS ({_INSERT} SELECT $1, id, {_parameters(5)} FROM thread RETURNING id)
    {_QUEUE_EMBEDDING}
"""
_APPEND = f"""
    WITH stored AS ({_INSERT} SELECT $1, * FROM unnest($2::bigint[], {_parameters(3, "[]")}) RETURNING id)
    {_QUEUE_EMBEDDING}
"""


async def add(db: Db, person_id: int, message: NewMessage) -> int:
    """Store one message of a live conversation, in one trip, and return its id."""
    row = await off_loop(lambda: _row(message), [message.text])
    message_id: int = await db.fetchval(
        _ADD, person_id, message.at, message.at, threads.SILENCE, *(row[column] for column in _TYPES)
    )
    return message_id


async def append(db: Connection, person_id: int, messages: Sequence[NewMessage]) -> list[int]:
    """Store many messages, each in the thread that it names or is near, and return their ids in order."""
    thread_ids = await threads.assign(db, person_id, [(message.at, message.thread) for message in messages])
    rows = await off_loop(lambda: list(map(_row, messages)), (each.text for each in messages))
    stored = await db.fetch(
        _APPEND, person_id, thread_ids, *([row[column] for row in rows] for column in _TYPES)
    )
    return sorted(row["message_id"] for row in stored)


def _row(message: NewMessage) -> dict[str, object]:
    """What is stored of a message. Its terms make it searchable by keyword at once."""
    text = storable(message.text)
    indexed, traits = terms.index(text, _labels(message)), Traits.of(text)
    return {
        "account_id": message.account_id,
        "at": message.at,
        "role": message.role,
        "origin": message.origin,
        "platform": message.platform,
        "speaker": message.speaker,
        "import_key": message.import_key,
        "text": text,
        "terms": indexed.tsvector,
        "words": indexed.words,
        "asks": traits.asks,
        "tells_time": traits.tells_time,
        "tells_number": traits.tells_number,
        "about_self": traits.about_self,
        "quoted": message.quoted and storable(message.quoted),
        "import_id": message.import_id,
        "is_aside": message.is_aside or message.origin == "noted",
    }


async def edit(db: Connection, person_id: int, message: Message, text: str, at: datetime | None) -> None:
    """Give a message a new text. With the time of its writer's edit, the earlier one is kept."""
    indexed, traits = await off_loop(lambda: terms.index(text, _labels(message)), [text]), Traits.of(text)
    await db.execute(
        """
        WITH kept AS (
            INSERT INTO earlier_texts (message_id, person_id, edited_at, text)
            SELECT id, person_id, $3, text FROM messages
            WHERE (person_id, id) = ($1, $2) AND $3::timestamptz IS NOT NULL
        ), stale AS (
            DELETE FROM vectors WHERE message_id = $2 AND person_id + 0 = $1::bigint
        ), queued AS (
            INSERT INTO unembedded (message_id, person_id) VALUES ($2, $1)
            ON CONFLICT (message_id) DO UPDATE SET due_at = now(), is_changed = true
        )
        UPDATE messages SET (text, terms, words, asks, tells_time, tells_number, about_self)
            = ($4, $5::text::tsvector, $6, $7, $8, $9, $10)
        WHERE (person_id, id) = ($1, $2)
        """,
        person_id,
        message.id,
        at,
        text,
        indexed.tsvector,
        indexed.words,
        traits.asks,
        traits.tells_time,
        traits.tells_number,
        traits.about_self,
    )


async def set_aside(db: Db, person_id: int, ids: Collection[int], *, is_aside: bool = True) -> None:
    """Keep these messages out of the recent window of every prompt, or let them back in."""
    query = "UPDATE messages SET is_aside = $3 WHERE person_id = $1 AND id = ANY($2) AND is_aside <> $3"
    await db.execute(query, person_id, ids, is_aside)


def _labels(message: Utterance) -> Iterator[str]:
    """Terms by which a question can be seen to name a speaker or a platform."""
    yield from map(terms.speaker_label, terms.words(message.name or "")[:1])
    yield from map(terms.platform_label, terms.words(message.platform or "")[:1])
