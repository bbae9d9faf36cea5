"""Ending a private talk that has gone silent."""

from datetime import datetime

from bot.locales import Translator
from bot.store import accounts, inbox, outbox
from bot.store.outbox import Recipient
from memory import people
from memory.archive import private
from memory.database.connection import Pool, transaction


async def end_idle(pool: Pool, now: datetime) -> None:
    """The person is told, so that they don't go on believing that they are off the record."""
    async with transaction(pool) as db:
        waiting = await inbox.people_with_private_messages(db)
        for person_id in await private.erase_idle(db, now, spare=waiting):
            person = await people.get(db, person_id)
            for account in await accounts.of_person(db, person_id):
                await outbox.add(
                    db,
                    Recipient.of(account),
                    Translator(person.language if person else None)("private.lapsed"),
                )
