"""Notes, which are kept as facts just as they were written: the person's own, or another assistant's."""

from datetime import datetime

from memory import archive, claims
from memory.archive import NewMessage
from memory.claims import Claim, edits
from memory.database.connection import Connection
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
    note = NewMessage(
        at=await archive.present_query(person_id, now).run(db),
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
