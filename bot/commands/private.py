"""/private: talking off the record."""

from datetime import datetime

from bot.app import App
from bot.commands.base import Request
from bot.locales import Voice
from bot.store import accounts, outbox
from bot.store.outbox import Recipient
from memory import people
from memory.archive import private
from memory.database.connection import Connection, transaction


async def switch(db: Connection, person_id: int, argument: str, now: datetime) -> str:
    """At once, or a message sent just after it would be archived while it waited for its turn."""
    talk_id, wish = await private.open_talk(db, person_id), argument.lower()
    if wish == "off" or (talk_id and not wish):
        await private.close(db, person_id)
        return f"off {talk_id or 0}"
    if not talk_id:
        await private.begin(db, person_id, now)
    return "on" if wish in ("", "on") else "on_with_text"


async def announce(request: Request) -> str:
    state, _, talk_id = request.argument.partition(" ")
    if state == "off":
        await private.erase(await request.transaction(), request.person.id, up_to=int(talk_id))
        return request.say("private.off" if int(talk_id) else "private.already_off")
    return request.say("private.on") + (
        f"\n\n{request.say('private.resend')}" if state == "on_with_text" else ""
    )


async def end_silent(app: App) -> None:
    """The person is told, so that they don't go on believing that they are off the record."""
    async with transaction(app.pool) as db:
        waiting = [
            row[0] for row in await db.fetch("SELECT person_id FROM inbox WHERE private_id IS NOT NULL")
        ]
        for person_id in await private.erase_silent(db, app.memory.clock(), spare=waiting):
            person = await people.get(db, person_id)
            for account in await accounts.of_person(db, person_id):
                await outbox.add(
                    db,
                    Recipient.of(account),
                    Voice(person.language if person else None)("private.lapsed"),
                )
