"""Storing reminders, and rescheduling them when they are due."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from asyncpg import Record

from memory.companion.reminders.planning import NewReminder, once, plan
from memory.companion.reminders.schedule import Schedule
from memory.companion.reminders.when import Reading, When
from memory.database.connection import Connection, Db

MOST = 100  # pending, for one person
MOST_ROUTINES = 10  # of those
LONGEST = 500  # characters
_JUST_SENT = timedelta(days=1)
_OF_SCHEDULE = [each.name for each in fields(Schedule)]
_WRITTEN = ", ".join(["text", "due_at", "is_routine", *_OF_SCHEDULE])
_VALUES = ", ".join(f"${number}" for number in range(3, 6 + len(_OF_SCHEDULE)))
_SELECT = f"""
    SELECT id, text, coalesce(due_at, sent_at, set_at) AS due_at, due_at IS NULL AS is_over, is_routine,
        sent_at, {", ".join(_OF_SCHEDULE)}
    FROM reminders WHERE person_id = $1
"""


@dataclass(frozen=True, kw_only=True)
class Reminder(NewReminder):
    id: int
    is_over: bool  # it has come for the last time, which `due_at` then is, or was cancelled
    sent_at: datetime | None


def _from_row(row: Record) -> Reminder:
    own = dict(row)
    schedule = Schedule(**{name: own.pop(name) for name in _OF_SCHEDULE})
    return Reminder(**own, schedule=schedule)


def _values(reminder: NewReminder) -> list[object]:
    schedule = (getattr(reminder.schedule, name) for name in _OF_SCHEDULE)
    return [reminder.text, reminder.due_at, reminder.is_routine, *schedule]


async def add(db: Db, person_id: int, reminder: NewReminder, now: datetime) -> int:
    """Store a reminder. It replaces one for the same time that has the same text, or no text."""
    reminder_id: int = await db.fetchval(
        f"""
        WITH earlier AS (
            DELETE FROM reminders WHERE (person_id, due_at) = ($1, $4) AND text IN ($3, '')
                AND repeat IS NOT DISTINCT FROM ${6 + _OF_SCHEDULE.index("repeat")}
        )
        INSERT INTO reminders (person_id, set_at, {_WRITTEN}) VALUES ($1, $2, {_VALUES}) RETURNING id
        """,
        person_id,
        now,
        *_values(reminder),
    )
    return reminder_id


async def change(db: Db, person_id: int, reminder_id: int, new: NewReminder) -> None:
    query = f"UPDATE reminders SET ({_WRITTEN}) = ({_VALUES}) WHERE (person_id, id) = ($1, $2)"
    await db.execute(query, person_id, reminder_id, *_values(new))


def snooze(reminder: Reminder, when: When, now: datetime, zone: ZoneInfo) -> NewReminder:
    """What a reminder becomes if its next time is put off. After that it goes on as it would have.

    So long means from now if it has just come, and otherwise from when it is due.
    """
    has_come = reminder.is_over or (reminder.sent_at is not None and now - reminder.sent_at < _JUST_SENT)
    since = (now if has_come or (when.days and when.times) else max(now, reminder.due_at)).astimezone(zone)
    if when.days and not when.times:
        when = when.model_copy(update={"times": [f"{since:%H:%M}"]})
    until = plan(Reading(when=when, text=""), since, zone)[0].due_at
    schedule = reminder.schedule
    if reminder.is_over or not (schedule.repeat or has_come):
        schedule = once(reminder.due_at if has_come else until, zone, "", is_routine=False).schedule
    return NewReminder(text=reminder.text, schedule=schedule, due_at=until, is_routine=reminder.is_routine)


async def end_snooze(db: Db, person_id: int, reminder: Reminder, now: datetime, zone: ZoneInfo) -> None:
    if not reminder.is_over and (reminder.schedule.repeat or reminder.schedule.zone):
        await _reschedule(db, person_id, reminder.id, reminder.schedule.after(now, zone))


async def get(db: Db, person_id: int, reminder_id: int) -> Reminder | None:
    row = await db.fetchrow(f"{_SELECT} AND id = $2", person_id, reminder_id)
    return _from_row(row) if row else None


async def pending(db: Db, person_id: int) -> list[Reminder]:
    """The reminders that are still to come, soonest first."""
    query = f"{_SELECT} AND due_at IS NOT NULL ORDER BY due_at, id"
    return list(map(_from_row, await db.fetch(query, person_id)))


async def just_sent(db: Db, person_id: int, now: datetime) -> list[Reminder]:
    """The few that have come in the last day, the latest first."""
    query = f"{_SELECT} AND sent_at > $2 AND NOT is_routine ORDER BY sent_at DESC, id DESC LIMIT 5"
    return list(map(_from_row, await db.fetch(query, person_id, now - _JUST_SENT)))


async def cancel(db: Db, person_id: int, reminder_id: int) -> None:
    await _reschedule(db, person_id, reminder_id, None)


async def people_due(db: Db, now: datetime) -> list[int]:
    return [
        row[0] for row in await db.fetch("SELECT DISTINCT person_id FROM reminders WHERE due_at <= $1", now)
    ]


async def take_due(db: Connection, person_id: int, now: datetime, zone: ZoneInfo) -> list[Reminder]:
    """Return the reminders that are due, and reschedule each for its next time after now.

    So however many of its times were missed, a reminder comes once.
    """
    rows = await db.fetch(f"{_SELECT} AND due_at <= $2 ORDER BY due_at, id FOR UPDATE", person_id, now)
    due = list(map(_from_row, rows))
    for each in due:
        # A single one that has no zone was set wherever the person then was, so its `starts` says nothing.
        next_at = each.schedule.after(now, zone) if each.schedule.repeat or each.schedule.zone else None
        query = "UPDATE reminders SET (due_at, sent_at) = ($3, $4) WHERE (person_id, id) = ($1, $2)"
        await db.execute(query, person_id, each.id, next_at, now)
    return due


async def follow_zone(db: Db, person_id: int, now: datetime, zone: ZoneInfo) -> None:
    """Reschedule repeating reminders for a new time zone. A single one keeps its moment.

    "Every day at seven" is seven wherever the person is, unless it named a zone.
    """
    for each in await pending(db, person_id):
        if each.schedule.repeat and not each.schedule.zone and each.due_at > now:
            await _reschedule(db, person_id, each.id, each.schedule.after(now, zone) or each.due_at)


async def _reschedule(db: Db, person_id: int, reminder_id: int, due_at: datetime | None) -> None:
    await db.execute(
        "UPDATE reminders SET due_at = $3 WHERE (person_id, id) = ($1, $2)", person_id, reminder_id, due_at
    )
