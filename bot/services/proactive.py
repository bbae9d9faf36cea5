"""Messages that the bot sends unprompted. They are archived, so that it knows what an answer refers to."""

from datetime import datetime

from bot.store import accounts, outbox
from bot.store.buttons import Choices
from bot.store.outbox import Recipient
from memory import archive
from memory.archive import NewMessage
from memory.database.connection import Connection, Db


async def recipient(db: Db, person_id: int) -> Recipient | None:
    """The account that the person used last, of those that will take a message."""
    theirs = [each for each in await accounts.by_recency(db, person_id=person_id) if not each.is_blocking]
    return Recipient.of(theirs[0]) if theirs else None


async def send(
    db: Connection,
    person_id: int,
    to: Recipient,
    text: str,
    now: datetime,
    *,
    markdown: bool = False,
    choices: Choices = (),
) -> None:
    at = await archive.present_query(person_id, now).run(db)
    message = NewMessage(at=at, role="assistant", origin="scheduled", text=text, platform=to.platform)
    await archive.add(db, person_id, message)
    await outbox.add(db, to, text, markdown=markdown, choices=choices)
