"""Storing reminders, and rescheduling them when they are due."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from asyncpg import Record

from memory.companion.reminders.reading import NewReminder
from memory.companion.reminders.schedule import Schedule
from memory.database.connection import Connection, Db

MOST = 100  # pending, for one person
LONGEST = 500  # characters
_COLUMNS = "id, text, due_at, starts, repeat, every, weekdays"


@dataclass(frozen=True, kw_only=True)
class Reminder(NewReminder):
    id: int


def _from_row(row: Record) -> Reminder:
    schedule = Schedule(
        starts=row["starts"], repeat=row["repeat"], every=row["every"], weekdays=row["weekdays"]
    )
    return Reminder(id=row["id"], text=row["text"], due_at=row["due_at"], schedule=schedule)


async def add(db: Db, person_id: int, reminder: NewReminder, now: datetime) -> None:
    """Store a reminder. It replaces one for the same time that has the same text, or no text."""
    schedule = reminder.schedule
    await db.execute(
        """
        WITH earlier AS (
            DELETE FROM reminders WHERE (person_id, due_at) = ($1, $4) AND text IN ($2, '')
                AND repeat IS NOT DISTINCT FROM $5
        )
        INSERT INTO reminders (person_id, text, set_at, due_at, repeat, every, weekdays, starts)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
        """,
        person_id,
        reminder.text,
        now,
        reminder.due_at,
        schedule.repeat,
        schedule.every,
        schedule.weekdays,
        schedule.starts,
    )


async def pending(db: Db, person_id: int) -> list[Reminder]:
    """The reminders that are still to come, soonest first."""
    query = (
        f"SELECT {_COLUMNS} FROM reminders WHERE person_id = $1 AND due_at IS NOT NULL ORDER BY due_at, id"
    )
    return list(map(_from_row, await db.fetch(query, person_id)))


async def cancel(db: Db, person_id: int, reminder_id: int) -> None:
    await db.execute(
        "UPDATE reminders SET due_at = NULL WHERE (person_id, id) = ($1, $2)", person_id, reminder_id
    )


async def people_due(db: Db, now: datetime) -> list[int]:
    return [
        row[0] for row in await db.fetch("SELECT DISTINCT person_id FROM reminders WHERE due_at <= $1", now)
    ]


async def take_due(db: Connection, person_id: int, now: datetime, zone: ZoneInfo) -> list[Reminder]:
    """Return the reminders that are due, and reschedule each for its next time after now.

    So however many of its times were missed, a reminder comes once.
    """
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM reminders WHERE person_id = $1 AND due_at <= $2
        ORDER BY due_at, id FOR UPDATE
        """,
        person_id,
        now,
    )
    due = list(map(_from_row, rows))
    for each in due:
        await _reschedule(
            db, person_id, each, each.schedule.after(now, zone) if each.schedule.repeat else None
        )
    return due


async def follow_zone(db: Db, person_id: int, now: datetime, zone: ZoneInfo) -> None:
    """Reschedule repeating reminders for a new time zone. A single one keeps its moment.

    "Every day at seven" is seven wherever the person is.
    """
    for each in await pending(db, person_id):
        if each.schedule.repeat and each.due_at > now:
            await _reschedule(db, person_id, each, each.schedule.after(now, zone))


async def _reschedule(db: Db, person_id: int, reminder: Reminder, due_at: datetime | None) -> None:
    await db.execute(
        "UPDATE reminders SET due_at = $3 WHERE (person_id, id) = ($1, $2)", person_id, reminder.id, due_at
    )
