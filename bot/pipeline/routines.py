"""A routine's turn: what it is asked, what it is told of the days ahead, and what happens if it fails."""

from datetime import datetime, timedelta

from bot.locales import Translator
from bot.services import reminder_wording
from bot.store import inbox, outbox
from bot.store.inbox import InboxItem
from memory import Memory, Message, Person, claims, prompts
from memory.companion import occasions, reminders
from memory.database.connection import Connection, Db
from memory.models.chat import ModelRefused
from memory.text import one_line
from memory.usage import TokenLimitReached

_PHRASES = prompts.table("reminders")["routine"]
_ATTEMPTS = 6  # which take a minute
_DAYS_AHEAD = 7
_LONGEST_LIST = 1200  # characters


async def asked(db: Db, item: InboxItem, now: datetime) -> list[Message]:
    """The routine's words, as a message that is in no archive."""
    routine = await reminders.get(db, item.person_id, item.routine_id or 0)
    return (
        [Message(id=0, thread_id=0, at=now, role="user", origin="scheduled", text=routine.text)]
        if routine
        else []
    )


async def situation(memory: Memory, person: Person) -> list[str]:
    pool, zone = memory.pool, person.zone(memory.default_zone)
    now = memory.clock().astimezone(zone)
    soon = [
        reminder_wording.describe(Translator("en"), each, zone)
        for each in await reminders.pending(pool, person.id)
        if not each.is_routine and each.due_at < now + timedelta(days=1)
    ]
    plans = await claims.due_query(person.id, now.date(), now.date() + timedelta(days=_DAYS_AHEAD)).run(pool)
    days = {each.wording: each.first_day for each in reversed(plans)}
    days |= {
        each.fact.wording: each.day for each in await occasions.coming(pool, person.id, now, _DAYS_AHEAD)
    }
    ahead = [f"{wording} ({day:%A %d %B})" for wording, day in days.items()]
    return [
        _PHRASES["running"].format(language=Translator(person.language)("language")),
        *(
            _PHRASES[name].format(listed=one_line("; ".join(listed), _LONGEST_LIST) or _PHRASES["nothing"])
            for name, listed in (("reminders", soon), ("plans", ahead))
        ),
    ]


async def fail(db: Connection, person: Person, item: InboxItem, error: Exception, now: datetime) -> None:
    """A routine is for its time, so it does not wait long for a model."""
    is_spent = isinstance(error, TokenLimitReached)
    if not (is_spent or isinstance(error, ModelRefused)) and item.failures + 1 < _ATTEMPTS:
        await inbox.retry_later(db, person.id, [item])
        return
    say = Translator(person.language)
    for routine in await asked(db, item, now):
        await outbox.add(
            db, item.sender, say("routine.spent" if is_spent else "routine.failed", text=routine.text)
        )
    await inbox.finish(db, [item])
