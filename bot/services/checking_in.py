"""Writing first, to someone who has asked for that."""

import logging
from dataclasses import replace
from datetime import date

from bot.locales import Translator
from bot.models import Models
from bot.services import proactive
from bot.settings import Settings
from bot.store import inbox
from bot.store.queue import Wake
from memory import Completion, Memory, Message, Person, context, people, prompts, usage
from memory.claims import Claim, entities
from memory.companion import checkins
from memory.companion.checkins import CheckInReason
from memory.companion.occasions import Occasion
from memory.context import persona
from memory.database import leases
from memory.database.connection import Pool
from memory.models.chat import ModelFailed

log = logging.getLogger(__name__)


async def wake_those_due(pool: Pool, wake: Wake) -> None:
    for person_id in await checkins.people_opted_in(pool):
        await wake(pool, "check in", person_id)


async def check_in(memory: Memory, models: Models, settings: Settings, person_id: int) -> None:
    async with leases.hold(memory.pool, person_id, "check in") as lease:
        person = await people.get(memory.pool, person_id)
        to = await proactive.recipient(memory.pool, person_id)
        if not (lease and person and to) or await inbox.waiting(memory.pool, person_id):
            return
        zone = person.zone(memory.default_zone)
        reason = await checkins.find_reason(memory.pool, person_id, memory.clock().astimezone(zone))
        if reason is None:
            return
        say, written = Translator(person.language), await _compose(memory, models, settings, person, reason)
        plain = _in_fixed_words(say, reason, memory.clock().astimezone(zone).date())
        async with lease.transaction() as db:
            now = memory.clock()
            # They may have written meanwhile.
            if await checkins.find_reason(db, person_id, now.astimezone(zone)):
                await checkins.save_preferences(
                    db, person_id, replace(await checkins.preferences(db, person_id), last_at=now)
                )
                await proactive.send(
                    db, person_id, to, written.text if written else plain, now, markdown=bool(written)
                )


def _in_fixed_words(say: Translator, reason: CheckInReason, today: date) -> str:
    if reason.occasions:
        return "\n".join(_occasion(say, each, today) for each in reason.occasions)
    return say("checkins.plan", quote=_in_their_words(reason.plan)) if reason.plan else say("checkins.hello")


def _occasion(say: Translator, occasion: Occasion, today: date) -> str:
    fact = occasion.fact
    when = say("checkins.today") if occasion.day == today else say.weekday_and_day(occasion.day)
    if fact.subject_key != entities.USER:
        return say("checkins.of_someone", when=when, name=fact.subject, what=say.attribute(fact.attribute))
    if fact.attribute == "birthday":
        return say("checkins.birthday")
    return say("checkins.own", when=when, what=say.attribute(fact.attribute))


def _in_their_words(plan: Claim) -> str:
    return plan.quote or plan.wording  # an edit has no quote


async def _compose(
    memory: Memory, models: Models, settings: Settings, person: Person, reason: CheckInReason
) -> Completion | None:
    """Have the model write the check-in. None if the fixed wording will have to do."""
    models = models.answering
    if models.chat_profile.is_small:
        return None
    now, plan, zone = memory.clock(), reason.plan, person.zone(memory.default_zone)
    cue = prompts.table("checkins")["occasions" if reason.occasions else "plan" if plan else "silence"]
    text = cue.format(
        quote=plan and _in_their_words(plan),
        listed="; ".join(f"{each.fact.wording} (next on {each.day:%A %d %B})" for each in reason.occasions),
        language=Translator(person.language)("language"),
    )
    request = context.PromptRequest(
        person=person,
        asked=[Message(id=0, thread_id=0, at=now, role="user", text=text)],
        now=now,
        zone=zone,
        profile=models.chat_profile,
        tokens=models.chat_abilities.context_tokens,
        character=persona.owners(settings.home),
    )
    prompt = await context.build(memory.pool, memory.embedder, request)
    try:
        await usage.check_ceiling(memory.pool, settings.daily_tokens, now)
        written = await models.chat.reply(prompt.turns)
    except ModelFailed as error:
        log.warning("A check-in goes in plain words. %s", error)
        return None
    await usage.record_paid(memory.pool, person.id, "check-ins", written, now)
    return written
