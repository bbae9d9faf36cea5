"""Keeping what was forgotten from coming back in a file."""

from collections.abc import Sequence
from datetime import timedelta

from memory.archive import NewMessage
from memory.database.connection import Db

_OTHER_CLOCK = timedelta(hours=26)  # an export may give the same message in another zone
UNDATED = ("pins", "passages", "reminders")  # tables whose rows are known by their text alone


async def were_forgotten(db: Db, person_id: int, messages: Sequence[NewMessage]) -> set[int]:
    """The places, in a batch from a file, of messages that have been forgotten here."""
    if not await db.fetchval("SELECT true FROM tombstones WHERE person_id = $1 LIMIT 1", person_id):
        return set()
    rows = await db.fetch(
        """
        SELECT place - 1
        FROM unnest($2::text[], $3::timestamptz[], $4::text[]) WITH ORDINALITY new (text, at, key, place)
        WHERE EXISTS (
            SELECT FROM tombstones WHERE person_id = $1 AND of_text = fingerprint(new.text)
                AND at BETWEEN new.at - $5::interval AND new.at + $5::interval
        ) OR EXISTS (SELECT FROM tombstones
        WHERE person_id = $1 AND of_import_key = fingerprint(new.key) AND at = new.at)
        """,
        person_id,
        [message.text for message in messages],
        [message.at for message in messages],
        [message.import_key for message in messages],
        _OTHER_CLOCK,
    )
    return {row[0] for row in rows}


async def erase_and_mark(db: Db, person_id: int, table: str, texts: Sequence[str] | None) -> None:
    """Erase the rows of an undated table that have these texts, or else all."""
    await db.execute(
        f"""
        WITH erased AS (
            DELETE FROM {table} WHERE person_id = $1 AND (text = ANY($2) OR $2 IS NULL) RETURNING text
        )
        INSERT INTO tombstones SELECT DISTINCT $1, 'epoch'::timestamptz, fingerprint(text) FROM erased
        WHERE text <> ''
        """,
        person_id,
        texts,
    )


async def covers(db: Db, person_id: int, text: str) -> bool:
    return bool(
        await db.fetchval(
            "SELECT true FROM tombstones WHERE (person_id, of_text, at) = ($1, fingerprint($2), 'epoch')",
            person_id,
            text,
        )
    )
