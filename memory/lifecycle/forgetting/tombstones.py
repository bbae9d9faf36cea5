"""Keeping what was forgotten from coming back in a file."""

from collections.abc import Sequence
from datetime import timedelta

from memory.archive import NewMessage
from memory.database.connection import Db

_ZONE_TOLERANCE = timedelta(hours=26)  # an export may give the same message in another zone


async def were_forgotten(db: Db, person_id: int, messages: Sequence[NewMessage]) -> set[int]:
    """Find the messages of a batch that have been forgotten here, and return their indexes."""
    if not await db.fetchval("SELECT true FROM tombstones WHERE person_id = $1 LIMIT 1", person_id):
        return set()
    rows = await db.fetch(
        """
        SELECT position - 1
        FROM unnest($2::text[], $3::timestamptz[], $4::text[]) WITH ORDINALITY new (text, at, key, position)
        WHERE EXISTS (
            SELECT FROM tombstones WHERE person_id = $1 AND of_text = fingerprint(new.text)
                AND at BETWEEN new.at - $5::interval AND new.at + $5::interval
        ) OR EXISTS (
            SELECT FROM tombstones WHERE person_id = $1 AND of_import_key = fingerprint(new.key)
                AND at = new.at
        )
        """,
        person_id,
        [message.text for message in messages],
        [message.at for message in messages],
        [message.import_key for message in messages],
        _ZONE_TOLERANCE,
    )
    return {row[0] for row in rows}


async def delete_rows(db: Db, person_id: int, table: str, column: str, texts: Sequence[str] | None) -> None:
    """Delete the rows that have these texts in a column, or else all, and leave tombstones with no date."""
    await db.execute(
        f"""
        WITH erased AS (
            DELETE FROM {table} WHERE person_id = $1 AND ({column} = ANY($2) OR $2 IS NULL)
            RETURNING {column} AS text
        )
        INSERT INTO tombstones (person_id, at, of_text)
        SELECT DISTINCT $1, 'epoch'::timestamptz, fingerprint(text) FROM erased WHERE text <> ''
        """,
        person_id,
        texts,
    )


async def was_deleted(db: Db, person_id: int, text: str) -> bool:
    """Check whether `delete_rows` has left a tombstone for this text."""
    return bool(
        await db.fetchval(
            "SELECT true FROM tombstones WHERE (person_id, of_text, at) = ($1, fingerprint($2), 'epoch')",
            person_id,
            text,
        )
    )
