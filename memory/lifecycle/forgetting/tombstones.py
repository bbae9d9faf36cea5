"""Keeping what was forgotten from coming back in a file."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from memory.archive import Message, NewMessage
from memory.database.connection import Db
from memory.lifecycle.forgetting.cutting import GAP

_ZONE_TOLERANCE = timedelta(hours=26)  # an export may give the same message in another zone


async def were_forgotten(db: Db, person_id: int, messages: Sequence[NewMessage]) -> set[int]:
    """Find the messages of a batch that have been forgotten here, and return their indexes."""
    if not await db.fetchval("SELECT true FROM tombstones WHERE person_id = $1 LIMIT 1", person_id):
        return set()
    rows = await db.fetch(
        """
        SELECT position - 1
        FROM unnest($2::text[], $3::timestamptz[], $4::text[], $6::boolean[])
            WITH ORDINALITY new (text, at, key, was_said_here, position)
        WHERE EXISTS (
            SELECT FROM tombstones WHERE person_id = $1 AND of_text = fingerprint(new.text)
                AND at BETWEEN new.at - $5::interval AND new.at + $5::interval
        ) OR EXISTS (
            SELECT FROM tombstones WHERE person_id = $1 AND of_import_key = fingerprint(new.key)
                AND at = new.at
        ) OR was_said_here AND at IN (  -- it may have been edited since, but its time is its own
            SELECT at FROM tombstones WHERE person_id = $1
        )
        """,
        person_id,
        [message.text for message in messages],
        [message.at for message in messages],
        [message.import_key for message in messages],
        _ZONE_TOLERANCE,
        [message.origin != "imported" for message in messages],
    )
    return {row[0] for row in rows}


async def mark_messages(db: Db, person_id: int, ids: Collection[int] | None) -> None:
    """Leave a tombstone for each of these messages as it now reads, or else for all."""
    await db.execute(
        """
        INSERT INTO tombstones (person_id, at, of_text, of_import_key)
        SELECT $1, at, fingerprint(text), fingerprint(import_key) FROM messages
        WHERE person_id = $1 AND (id = ANY($2) OR $2 IS NULL)
        """,
        person_id,
        ids,
    )


async def mark_texts(db: Db, person_id: int, texts: Collection[str]) -> None:
    """Leave tombstones with no date, for pins, names, titles and the like."""
    await db.execute(
        """
        INSERT INTO tombstones (person_id, at, of_text)
        SELECT DISTINCT $1::bigint, 'epoch'::timestamptz, fingerprint(text) FROM unnest($2::text[]) text
        """,
        person_id,
        texts,
    )


async def marked(db: Db, person_id: int, texts: Collection[str | None]) -> set[str]:
    """Those of these texts that `mark_texts` was given."""
    rows = await db.fetch(
        """
        SELECT text FROM unnest($2::text[]) text JOIN tombstones ON of_text = fingerprint(text)
        WHERE person_id = $1 AND at = 'epoch'
        """,
        person_id,
        texts,
    )
    return {row[0] for row in rows}


async def mark_edits(db: Db, person_id: int, statement_ids: Collection[int] | None) -> None:
    """An edit has no message to be known by, but no other has its time and effect."""
    await db.execute(
        """
        INSERT INTO tombstones (person_id, at, of_text)
        SELECT $1, at, fingerprint('edit ' || effect) FROM statements
        WHERE person_id = $1 AND message_id IS NULL AND (id = ANY($2) OR $2 IS NULL)
        """,
        person_id,
        statement_ids,
    )


async def drop_marked_edits(db: Db, person_id: int, after_id: int) -> None:
    """Delete the forgotten edits that an import has just added."""
    await db.execute(
        """
        DELETE FROM statements edit USING tombstones stone
        WHERE edit.person_id = $1 AND id > $2 AND message_id IS NULL
            AND (stone.person_id, stone.at, of_text) = ($1, edit.at, fingerprint('edit ' || effect))
        """,
        person_id,
        after_id,
    )


async def was_cut(db: Db, person_id: int, message: Message) -> bool:
    """Whether a part of a message has been forgotten. Its writer's copy still has that part."""
    query = "SELECT true FROM tombstones WHERE (person_id, at) = ($1, $2)"
    return GAP in message.text and bool(await db.fetchval(query, person_id, message.at))
