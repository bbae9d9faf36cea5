"""What a reader makes of a file."""

from dataclasses import dataclass

from bot.store.inbox import InboxItem
from memory import Message, archive
from memory.archive import private
from memory.database.connection import Db

ATTEMPTS = 3  # when a model fails on a file; after that, the person's other messages go ahead


@dataclass(frozen=True, kw_only=True)
class Outcome:
    notice: str | None = None  # to tell the person
    first_line: str | None = None  # a transcript or a description, for the message that stands for the file
    is_kept: bool = False  # as a document or an upload, though there is no line for it
    extension: str | None = None  # if set, the file is stored, with this extension


async def message_of(db: Db, item: InboxItem) -> Message | None:
    """The message that an inbox item stands for, from the private talk or from the archive."""
    if item.private_id:
        talk = await private.talk_around(db, item.person_id, item.private_id)
        return next((each for each in talk if each.id == item.private_id), None)
    found = await archive.fetch(db, item.person_id, [item.message_id or 0])
    return found[0] if found else None
