"""Sending the reminders that are due, and starting the routines."""

from datetime import timedelta

from bot.locales import Translator
from bot.services import proactive
from bot.store import inbox
from bot.store.buttons import Choice, Choices
from bot.store.outbox import Recipient
from memory import Memory, people
from memory.companion import reminders
from memory.companion.reminders import Reminder
from memory.database.connection import transaction

_LATE = timedelta(minutes=2)
_SNOOZES = {"minutes": 10, "hour": 60, "day": 24 * 60}


async def send_due(memory: Memory) -> None:
    for person_id in await reminders.people_due(memory.pool, memory.clock()):
        if recipient := await proactive.recipient(memory.pool, person_id):
            await send_due_to(memory, person_id, recipient)


async def send_due_to(memory: Memory, person_id: int, recipient: Recipient) -> list[Reminder]:
    """Send a person's due reminders. Rescheduling and queueing share a transaction, so each is sent once."""
    async with transaction(memory.pool) as db:
        await people.lock_row(db, person_id)
        if (person := await people.get(db, person_id)) is None:
            return []
        now, zone, say = memory.clock(), person.zone(memory.default_zone), Translator(person.language)
        due = await reminders.take_due(db, person_id, now, zone)
        for reminder in due:
            if reminder.is_routine:
                await inbox.add_routine(db, recipient, reminder.id)
                continue
            text = say("remind.fire", text=reminder.text) if reminder.text else say("remind.fire_bare")
            if now - reminder.due_at > _LATE:
                text += f"\n{say('remind.late', when=say.stamp(reminder.due_at.astimezone(zone)))}"
            await proactive.send(db, person_id, recipient, text, now, choices=_choices(say, reminder))
        return due


def _choices(say: Translator, reminder: Reminder) -> Choices:
    # Snoozing for a day would skip the next time of one that repeats more often than monthly.
    snoozes = [
        Choice(say(f"button.snooze_{name}"), f"/remind snooze {reminder.id} {minutes}", is_final=True)
        for name, minutes in _SNOOZES.items()
        if name != "day" or reminder.schedule.repeat in (None, "month", "year")
    ]
    return [[Choice(say("button.done"), f"/remind done {reminder.id}", is_final=True)], snoozes]
