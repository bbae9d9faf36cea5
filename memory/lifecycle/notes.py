"""Notes, which are kept as facts just as they were written: the person's own, or another assistant's."""

from datetime import datetime

from memory import archive, claims
from memory.archive import NewMessage
from memory.claims import Claim, attributes, edits
from memory.database.connection import Connection
from memory.errors import KenangError
from memory.learning.writeback import backlog
from memory.lifecycle import correcting


async def add(
    db: Connection,
    person_id: int,
    text: str,
    now: datetime,
    *,
    writer: str | None = None,
    platform: str | None = None,
    account_id: int | None = None,
) -> Claim:
    """With a `writer`, it is not the person's words, and is not learned from. `now` is in their zone."""
    text = correcting.checked(text, edits.LONGEST)
    if writer and await _was_struck(db, person_id, text):
        raise KenangError("The user has retired or corrected that very note, so it is not kept again.")
    at = await archive.present_query(person_id, now).run(db)
    note = NewMessage(
        at=at,
        # Each is a thread of its own, in a chat that is apart from the one with the bot.
        thread=f"mcp:notes {at.timestamp() * 1e6:.0f}" if writer else None,
        role="other" if writer else "user",
        text=text,
        origin="noted",
        speaker=writer,
        platform=platform,
        account_id=account_id,
    )
    message_id = await edits.remember(db, person_id, note)
    await backlog.enqueue(db, person_id, [message_id])
    return (await claims.from_messages(db, person_id, [message_id]))[message_id][0]


async def _was_struck(db: Connection, person_id: int, text: str) -> bool:
    endings = await db.fetch(
        """
        SELECT ending FROM claims
        WHERE (person_id, subject_key, value_key) = ($1, 'user', $2) AND attribute ^@ $3
        """,
        person_id,
        attributes.value_key(attributes.NOTE, text),
        attributes.NOTED_BY,
    )
    return any(row["ending"] in ("retired", "wrong") for row in endings)
