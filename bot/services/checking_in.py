"""Writing first, to someone who has asked for that."""

import logging
from dataclasses import replace

from bot import models
from bot.app import App
from bot.locales import Translator
from bot.services import proactive
from bot.store import inbox
from memory import Completion, Message, Person, context, people, prompts, usage
from memory.companion import checkins
from memory.companion.checkins import Occasion
from memory.context import persona
from memory.database import leases
from memory.models.chat import ModelFailed

log = logging.getLogger(__name__)


async def wake_those_due(app: App) -> None:
    for person_id in await checkins.people_wanting(app.pool):
        await app.wake(app.pool, "check in", person_id)


async def check_in(app: App, person_id: int) -> None:
    async with leases.hold(app.pool, person_id, "check in") as lease:
        person, to = await people.get(app.pool, person_id), await proactive.recipient(app.pool, person_id)
        if not (lease and person and to) or await inbox.waiting(app.pool, person_id):
            return
        zone = person.zone(app.memory.default_zone)
        if (
            occasion := await checkins.occasion(app.pool, person_id, app.memory.clock().astimezone(zone))
        ) is None:
            return
        say, written = Translator(person.language), await _written(app, person, occasion)
        plain = say("checkins.plan", quote=occasion.plan.quote) if occasion.plan else say("checkins.hello")
        async with lease.transaction() as db:
            now = app.memory.clock()
            if written:
                await usage.record(db, person_id, "check-ins", written, now)
            if await checkins.occasion(
                db, person_id, now.astimezone(zone)
            ):  # they may have written meanwhile
                await checkins.prefer(
                    db, person_id, replace(await checkins.preferences(db, person_id), last_at=now)
                )
                await proactive.send(
                    db, person_id, to, written.text if written else plain, now, markdown=bool(written)
                )


async def _written(app: App, person: Person, occasion: Occasion) -> Completion | None:
    """None if our own plain words will have to do."""
    if models.is_small(app.models.context_tokens):
        return None
    now, plan = app.memory.clock(), occasion.plan
    cue = prompts.table("checkins")["plan" if plan else "silence"]
    text = cue.format(quote=plan and plan.quote, language=Translator(person.language)("language"))
    prompt = await context.build(
        *(
            app.pool,
            app.memory.embedder,
            person,
            [Message(id=0, thread_id=0, at=now, role="user", text=text)],
        ),
        now=now,
        zone=person.zone(app.memory.default_zone),
        tokens=app.models.context_tokens,
        character=persona.owners(app.settings.home),
        private=(),  # the cue is in no archive
    )
    try:
        return await app.models.chat.reply(prompt.turns)
    except ModelFailed as error:
        log.warning("A check-in goes in plain words. %s", error)
        return None
