"""Reminders that the first release stored keep their times."""

import itertools
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from memory import Memory
from memory.companion import reminders
from memory.database import migrate
from memory.database.connection import transaction

ZONE = ZoneInfo("America/New_York")
# Its repeat, how many of those apart, its weekdays, and the times that it comes, from its first.
STORED = [
    (None, 1, [], ["2027-01-31 09:00"]),
    ("day", 20, [], ["2027-03-01 07:00", "2027-03-21 07:00", "2027-04-10 07:00"]),
    ("week", 1, [], ["2027-03-02 07:00", "2027-03-09 07:00", "2027-03-16 07:00"]),
    ("week", 2, [1, 4], ["2027-03-04 18:30", "2027-03-15 18:30", "2027-03-18 18:30"]),
    ("month", 1, [], ["2027-01-31 09:00", "2027-02-28 09:00", "2027-03-31 09:00"]),
    ("year", 1, [], ["2028-02-29 09:00", "2029-02-28 09:00", "2030-02-28 09:00"]),
]


async def test_they_come_when_they_would_have(blank_database_url, embedder):
    async with migrate.changing_schema(blank_database_url) as (db, upgrade):
        await db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        await upgrade("0004")
        await db.execute("INSERT INTO people (name, name_key, is_owner) VALUES ('me', 'me', true)")
        for *rule, times in STORED:
            starts = datetime.fromisoformat(times[0])
            await db.execute(
                """
                INSERT INTO reminders (person_id, text, set_at, repeat, every, weekdays, starts, due_at)
                VALUES (1, '', now(), $1, $2, $3, $4, $5)
                """,
                *rule,
                starts,
                starts.replace(tzinfo=ZONE),
            )
    came = {number: [] for number in range(1, len(STORED) + 1)}
    async with Memory.open(blank_database_url, embedder) as memory, transaction(memory.pool) as db:
        while (now := (await reminders.pending(db, 1))[0].due_at) < datetime(2030, 3, 1, tzinfo=UTC):
            for each in await reminders.take_due(db, 1, now, ZONE):
                came[each.id].append(f"{now.astimezone(ZONE):%Y-%m-%d %H:%M}")
    assert [list(itertools.islice(each, 3)) for each in came.values()] == [times for *_, times in STORED]
