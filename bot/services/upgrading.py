"""Telling the owner, once, what an upgrade has made possible."""

import shlex

from bot import models
from bot.locales import Translator
from bot.services import proactive
from bot.settings import Settings, profiles
from bot.store import outbox
from memory import Person, people
from memory.database.connection import Db, Pool, transaction
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching


async def tell_owner(pool: Pool, settings: Settings) -> None:
    """Send the notice, if there is one. It waits until the owner has an account to get it on."""
    async with transaction(pool) as db:
        owner = await people.find(db, people.OWNER)
        to = owner and await proactive.recipient(db, owner.id)
        if owner and to and (notice := await take_notice(db, settings, owner)):
            await outbox.add(db, to, notice)


async def take_notice(db: Db, settings: Settings, owner: Person) -> str | None:
    """Whose facts an earlier release drew, and what drawing them again would cost. It is given only once."""
    due = await relearning.take_people_due(db)
    say, lines = Translator(owner.language), []
    for person in await people.everyone(db) if due else ():
        if person.id in due:
            cost = await relearning.cost(
                db, person.id, "again", Batching.in_bulk(profiles.writeback(settings))
            )
            whose = "" if person.is_owner else f" --person {shlex.quote(person.name)}"
            if cost.calls:
                lines.append(say("upgrade.cost", whose=whose, calls=cost.calls, tokens=cost.tokens))
    if not lines:
        return None
    if profiles.writeback(settings).is_small:
        lines.append(say("upgrade.small_model"))
    if models.keeps_older_builtin(settings):
        lines.append(say("upgrade.newer_model"))
    heading = say("upgrade.relearn", model=settings.writeback_model or models.name(settings))
    return "\n".join([heading, *lines])
